package gitops

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/source"
	"git-loopengine/ability/toolindex"
	"git-loopengine/internal/git"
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
	a, install := adopted.Agent, adopted.Lock
	result := newResult(Remove, a, install.Pin)
	result.Form = Revert
	after, err := a.replace(install, nil, nil)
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
		if slices.ContainsFunc(tools, func(tool toolindex.Tool) bool { return tool.Installed == rule.Tool }) {
			result.note(fmt.Sprintf("%s at %s:%d is not the ability's and stays, though its tool %s goes", rule.Label(), a.Path(agent.RulesFile), rule.Line, rule.Tool))
		}
	}
	reverted, err := p.w.vendorCommits(a, install.Name)
	if err != nil {
		return err
	}
	edits := git.Edits{}
	if err := a.dropGrantsOf(edits, install, after); err != nil {
		return err
	}
	if err := after.dropCreatedFiles(edits, install.Name, reverted); err != nil {
		return err
	}
	if after, err = after.edit(edits); err != nil {
		return err
	}
	if err := p.refuseBroken(a, after, "removing "+install.Name); err != nil {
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
	p.push(step{
		result: result, tree: after.Root, message: commitMessage(subject, body, a, Remove, install),
		vendorBranch: a.VendorBranch(install.Name), removedTrailers: a.Path(ability.LockPath(install.Name)),
	})
	return result.describeEffect(a, after)
}

// unprovenAssets returns the assets that may be the user's own text: those of an adoption from history
// that the source, as it is now, does not have.
func (w *Workspace) unprovenAssets(installed Installed) (unproven []string, err error) {
	if !installed.Lock.Unproven() {
		return nil, nil
	}
	current := sync.OnceValue(func() *source.Package {
		pkg, _ := w.Fetcher(installed.Agent.Project).FetchRecorded(w.ctx, installed.Lock.Spec) // without it, none is proven
		return pkg
	})
	for _, asset := range installed.Lock.Assets() {
		ours, err := installed.Agent.Root.Entry(installed.Agent.Path(asset.Installed))
		proven := string(ours.ID) != asset.ID // then it is listed as edited, or is gone
		if err == nil && !proven && current() != nil {
			if content, found := current().File(asset.Published); found {
				proven, err = w.StoreAs(installed.Agent, asset, content)
			}
		}
		if err != nil {
			return nil, err
		} else if !proven {
			unproven = append(unproven, fmt.Sprintf("file %s, perhaps: nothing shows what was published", installed.Agent.Path(asset.Installed)))
		}
	}
	return unproven, nil
}

// refuseEdited lets a deletion pass, since it leaves nothing to lose. Files of the user's own stay.
func (w *Workspace) refuseEdited(installed Installed, after *Agent, result *Result, force bool) error {
	edits, err := w.Edits(installed)
	if err != nil {
		return err
	}
	var edited []string
	if !force {
		unproven, err := w.unprovenAssets(installed)
		if err != nil {
			return err
		}
		edited = append(edited, unproven...)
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
		if edited, err = lostText(installed.Agent, after, installed.Lock, nil); err != nil {
			return err
		}
	}
	if len(edited) == 0 && (!force || !installed.Lock.Unproven()) {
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
	trailers := a.Path(ability.LockPath(name))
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
	if err != nil || !found || first.Lock == nil {
		return err
	}
	bare, err := a.At(parent.Tree).replace(nil, first.Lock, first.Entry)
	if err != nil {
		return err
	}
	if bare, err = bare.replace(first.Lock, nil, nil); err != nil {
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
