package gitops

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/gitops/git"
)

// RemoveOptions say how an ability is removed.
type RemoveOptions struct {
	// Force drops edits, which history still holds.
	Force bool
	// Base is a spec that supplies the installed version of an ability that has to be adopted first.
	Base string
}

// Remove reverts the net effect of an ability's vendor commits.
func (p *Plan) Remove(installed Installed, options RemoveOptions) error {
	adopted, err := p.adoptIfNeeded(installed, options.Base)
	if errors.Is(err, ErrNotAdoptable) && options.Force {
		adopted, err = asItIs(installed)
	}
	if err == nil {
		adopted, err = adopted.withoutTakenOver()
	}
	if err != nil {
		return err
	}
	a, install := adopted.Agent, adopted.Install
	result := newResult(Remove, a, install.Pin)
	result.Form = Revert
	going := install
	if install.Unproven() && adopted.Entry != nil && !options.Force {
		going = p.w.provenPart(adopted, result)
	}
	after, err := a.replace(going, nil, nil)
	if err != nil {
		return err
	}
	if err := p.w.refuseEdited(adopted, after, result, options.Force); err != nil {
		return err
	}
	rules, err := after.Rules()
	if err != nil {
		return err
	}
	tools := install.Tools()
	for _, rule := range rules.Rules {
		if slices.ContainsFunc(tools, func(tool agent.Tool) bool { return tool.Installed == rule.Tool }) {
			result.note(fmt.Sprintf("%s at %s:%d is not the ability's and stays, though its tool %s goes", rule.Label(), a.Path(agent.RulesFile), rule.Line, rule.Tool))
		}
	}
	reverted, err := p.w.vendorCommits(a, install.Name)
	if err != nil {
		return err
	}
	edits := git.Edits{}
	if err := after.dropStaleGrants(edits, a, after); err != nil {
		return err
	}
	if err := after.dropCreatedFiles(edits, install.Name, reverted); err != nil {
		return err
	}
	if after, err = after.edit(edits); err != nil {
		return err
	}
	if result.Files, err = fileChanges(a.Root, after.Root); err != nil {
		return err
	}
	var body []string
	for _, commit := range reverted {
		body = append(body, fmt.Sprintf("This reverts commit %s.", commit.ID))
	}
	subject := Subject("revert", a.ID, fmt.Sprintf("remove %s %s", install.Name, install.Version))
	p.push(step{result: result, tree: after.Root, message: commitMessage(subject, body, a, Remove, install), vendorBranch: a.VendorBranch(install.Name)})
	return result.describeEffect(a, after)
}

// provenPart leaves out the assets that may be the user's own: those that came with the install,
// and that the source as it is now does not have.
func (w *Workspace) provenPart(installed Installed, result *Result) *ability.Install {
	pkg, _ := w.Successor(installed, "") // without the source, none is proven
	proven, hashed := *installed.Install, ability.HashedPaths(*installed.Entry)
	proven.Files = slices.DeleteFunc(slices.Clone(proven.Files), func(file ability.File) bool {
		published := slices.Contains(hashed, file.Installed)
		if !published && pkg != nil {
			_, published = pkg.File(file.Published)
		}
		if !published {
			result.note(installed.Agent.Path(file.Installed) + " stays, since history cannot show that it is not your own")
		}
		return !published
	})
	return &proven
}

// refuseEdited lets a deletion pass, since it leaves nothing to lose. Files of the user's own stay.
func (w *Workspace) refuseEdited(installed Installed, after *Agent, result *Result, force bool) error {
	edits, err := w.Edits(installed)
	if err != nil {
		return err
	}
	var edited []string
	for _, file := range SharedFiles {
		now, err := installed.Agent.Content(file)
		if err != nil {
			return err
		}
		rest, err := after.Content(file)
		if err != nil {
			return err
		}
		for _, comment := range lostComments(file, now, rest) {
			edited = append(edited, fmt.Sprintf("comment in %s: %s", after.Path(file), comment))
		}
	}
	for _, edit := range edits {
		name := edit.Name
		if edit.Kind == EditedFile {
			name = installed.Agent.Path(name)
		}
		switch {
		case edit.Change == Modified:
			edited = append(edited, fmt.Sprintf("%s %s", edit.Kind, name))
		case edit.Change == Added:
			result.note(name + " is your own file, and stays")
		case edit.Kind == EditedFile:
			to, err := w.MovedTo(installed.Agent, name)
			if err != nil {
				return err
			}
			if to != "" {
				edited = append(edited, fmt.Sprintf("file %s, moved to %s", name, to))
				result.note(to + ", which you moved there, stays")
			}
		}
	}
	if len(edited) == 0 {
		return nil
	}
	if force {
		result.note("your edits are still in history, at commit " + w.Head.ID.Short())
		return nil
	}
	return fmt.Errorf("%s has been edited, so nothing was removed:\n  %s\nsee the edits with `git loopengine diff %s`, or drop them with `git loopengine remove %[3]s --force`",
		installed.Name, strings.Join(edited, "\n  "), installed.Arguments())
}

// vendorCommits returns the ability's add and upgrades that history still has, newest first.
func (w *Workspace) vendorCommits(a *Agent, name string) ([]git.Commit, error) {
	var commits []git.Commit
	trailers := a.Path(ability.TrailersPath(name))
	for commit, err := range w.Repo.Changing(w.Head.ID, trailers) {
		if err != nil {
			return nil, err
		}
		if there, err := commit.Tree.Entry(trailers); err != nil || !there.Exists() {
			return commits, err // an earlier removal
		}
		made, ours := ReadProvenance(commit.Message)
		if !ours || made.Name != name || len(commit.Parents) > 1 {
			continue
		}
		if commits = append(commits, commit); made.Action == Add {
			break
		}
	}
	return commits, nil
}

// dropCreatedFiles deletes the shared files that the add created, if nothing else has come into them since.
func (a *Agent) dropCreatedFiles(edits git.Edits, name string, vendorCommits []git.Commit) error {
	i := slices.IndexFunc(vendorCommits, func(commit git.Commit) bool {
		made, _ := ReadProvenance(commit.Message)
		return made.Action == Add && len(commit.Parents) == 1
	})
	if i < 0 {
		return nil
	}
	parent, err := a.repo.Commit(string(vendorCommits[i].Parents[0]))
	if errors.Is(err, git.ErrMissing) {
		return nil // a shallow clone ends here
	} else if err != nil {
		return err
	}
	var created []string
	for _, file := range SharedFiles {
		if before, err := parent.Tree.Entry(a.Path(file)); err != nil {
			return err
		} else if !before.Exists() {
			created = append(created, file)
		}
	}
	if len(created) == 0 {
		return nil
	}
	first, found, err := a.At(vendorCommits[i].Tree).Ability(name)
	if err != nil || !found || first.Install == nil {
		return err
	}
	bare, err := a.At(parent.Tree).replace(nil, first.Install, first.Entry)
	if err != nil {
		return err
	}
	if bare, err = bare.replace(first.Install, nil, nil); err != nil {
		return err
	}
	for _, file := range created {
		if same, err := a.Root.SameAt(bare.Root, a.Path(file)); err != nil {
			return err
		} else if same {
			edits[a.Path(file)] = git.Entry{}
		}
	}
	return nil
}
