package gitops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"git-loopengine/ability/agent"
	"git-loopengine/ability/source"
	"git-loopengine/ability/toolindex"
	"git-loopengine/gitops/merge"
	"git-loopengine/internal/git"
	"git-loopengine/project"
)

// RemoveOptions say how an ability is removed.
type RemoveOptions struct {
	// Force drops edits, which history still holds.
	Force bool
	// Base is a spec that supplies the installed version of an ability that has to be adopted first.
	Base string
}

// Remove reverts the net effect of an ability's vendor commits.
func (p *Plan) Remove(ctx context.Context, installed project.Ability, options RemoveOptions) error {
	adopted, err := p.adoptIfNeeded(ctx, installed, options.Base)
	if errors.Is(err, ErrNotAdoptable) && options.Force {
		adopted, err = asItIs(installed)
	}
	if err == nil {
		adopted, err = withoutTakenOver(adopted)
	}
	if err != nil {
		return err
	}
	a, lock := adopted.Agent, adopted.Lock
	result := newResult(Remove, a, lock.Pin)
	after, err := merge.Replace(a, lock, nil, nil)
	if err != nil {
		return err
	}
	if err := p.refuseEdited(ctx, adopted, after, &result, options.Force); err != nil {
		return err
	}
	rules, err := after.Rules()
	if err != nil {
		return err
	}
	tools := lock.Tools()
	for _, rule := range rules.Rules {
		if slices.ContainsFunc(tools, func(tool toolindex.Tool) bool { return tool.Installed == rule.Tool }) {
			result.note(fmt.Sprintf("%s at %s:%d is not the ability's and stays, though its tool %s goes",
				rule.Label(), a.Path(agent.RulesFile), rule.Line, rule.Tool))
		}
	}
	reverted, err := vendorCommits(p.head.ID, adopted)
	if err != nil {
		return err
	}
	edits := git.Edits{}
	if err := merge.DropGrantsOf(a, edits, lock, after); err != nil {
		return err
	}
	if err := dropCreatedFiles(after, edits, lock.Name, reverted); err != nil {
		return err
	}
	if after, err = merge.Edit(after, edits); err != nil {
		return err
	}
	if err := refuseBroken(p.checker, a, after, "removing "+lock.Name); err != nil {
		return err
	}
	if result.Files, err = fileChanges(a.Tree(), after.Tree()); err != nil {
		return err
	}
	var body []string
	for _, commit := range reverted {
		body = append(body, fmt.Sprintf("This reverts commit %s.", commit.ID))
	}
	title := subject("revert", a.ID, fmt.Sprintf("remove %s %s", lock.Name, lock.Version))
	err = result.describeAccess(a, after)
	p.push(step{
		result: result, form: Revert, ability: adopted, tree: after.Tree(),
		message: commitMessage(title, body, a, Remove, lock),
	})
	return err
}

// unprovenAssets returns the assets that may be the user's own text.
// They were adopted from history, and today's source does not have them.
func unprovenAssets(
	ctx context.Context, sources *project.Sources, installed project.Ability,
) (unproven []string, err error) {
	if !installed.Lock.Unproven() {
		return nil, nil
	}
	current := sync.OnceValue(func() *source.Package {
		// Without it, none is proven.
		pkg, _ := sources.Of(installed.Agent.Project).FetchRecorded(ctx, installed.Lock.Spec)
		return pkg
	})
	for _, asset := range installed.Lock.Assets() {
		ours, err := installed.Agent.Tree().Entry(installed.Agent.Path(asset.Installed))
		proven := string(ours.ID) != asset.ID // then it is listed as edited, or is gone
		if err == nil && !proven && current() != nil {
			if content, found := current().File(asset.Published); found {
				proven, err = installed.Agent.Supplies(asset, content)
			}
		}
		if err != nil {
			return nil, err
		} else if !proven {
			unproven = append(unproven, fmt.Sprintf("file %s, perhaps: nothing shows what was published",
				installed.Agent.Path(asset.Installed)))
		}
	}
	return unproven, nil
}

// refuseEdited refuses to remove an ability with edits. A deleted part is no obstacle, since nothing is left to lose.
func (p *Plan) refuseEdited(
	ctx context.Context, installed project.Ability, after *project.Agent, result *Result, force bool,
) error {
	// A rule that was lowered to a limit holds nothing of the user's.
	allowed, _ := installed.Agent.Snapshot.Policy(installed.Agent.Project) // without one, it counts as an edit
	unlimited, err := withoutLowerings(installed, allowed.Limits)
	if installed.Agent = unlimited; err != nil {
		return err
	}
	edits, err := installed.Edits(p.in.Formatter.Ignore(ctx, installed))
	if err != nil {
		return err
	}
	var edited []string
	if !force {
		unproven, err := unprovenAssets(ctx, p.in.Sources, installed)
		if err != nil {
			return err
		}
		edited = append(edited, unproven...)
	}
	for _, edit := range edits {
		name := edit.Name
		if edit.Kind == project.FilePart {
			name = installed.Agent.Path(name)
		}
		switch {
		case edit.Change == project.Modified:
			edited = append(edited, fmt.Sprintf("%s %s", edit.Kind, name))
		case edit.Change == project.Added:
			result.note(name + " is your own file, and stays")
		case edit.Kind == project.FilePart:
			to, err := installed.Agent.MovedTo(name)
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
		if edited, err = merge.LostText(installed.Agent, after, installed.Lock, nil); err != nil {
			return err
		}
	}
	if len(edited) == 0 && (!force || !installed.Lock.Unproven()) {
		return nil
	}
	if force {
		result.note("your edits are still in history, at commit " + p.head.ID.Short())
		return nil
	}
	return fmt.Errorf("%s has been edited, so nothing was removed:\n  %s\n"+
		"see the edits with `git loopengine diff %s`, or drop them with `git loopengine remove %[3]s --force`",
		installed.Name, strings.Join(edited, "\n  "), installed.Arguments())
}

// vendorCommits returns the ability's add and upgrades that history still has, newest first.
func vendorCommits(head git.ID, installed project.Ability) ([]git.Commit, error) {
	var commits []git.Commit
	name, trailers := installed.Name, installed.LockFile()
	for commit, err := range installed.Agent.Repo().Changing(head, trailers) {
		if err != nil {
			return nil, err
		}
		if there, err := commit.Tree.Entry(trailers); err != nil || !there.Exists() {
			return commits, err // an earlier removal
		}
		made, ours := ReadTrailers(commit.Message)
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
func dropCreatedFiles(a *project.Agent, edits git.Edits, name string, vendorCommits []git.Commit) error {
	i := slices.IndexFunc(vendorCommits, func(commit git.Commit) bool {
		made, _ := ReadTrailers(commit.Message)
		return made.Action == Add && len(commit.Parents) == 1
	})
	if i < 0 {
		return nil
	}
	parent, err := a.Repo().Commit(string(vendorCommits[i].Parents[0]))
	if errors.Is(err, git.ErrMissing) {
		return nil // a shallow clone ends here
	} else if err != nil {
		return err
	}
	var created []string
	for _, file := range agent.SharedFiles {
		if before, err := parent.Tree.Entry(a.Path(file)); err != nil {
			return err
		} else if !before.Exists() {
			created = append(created, file)
		}
	}
	if len(created) == 0 {
		return nil
	}
	first, err := a.At(vendorCommits[i].Tree).Ability(name)
	if err != nil || first.Lock == nil {
		return err
	}
	bare, err := merge.Replace(a.At(parent.Tree), nil, first.Lock, first.Entry)
	if err != nil {
		return err
	}
	if bare, err = merge.Replace(bare, first.Lock, nil, nil); err != nil {
		return err
	}
	for _, file := range created {
		if same, err := a.Tree().SameAt(bare.Tree(), a.Path(file)); err != nil {
			return err
		} else if same {
			edits[a.Path(file)] = git.Entry{}
		}
	}
	return nil
}
