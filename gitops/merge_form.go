package gitops

import (
	"maps"
	"slices"

	"git-loopengine/ability"
	"git-loopengine/internal/git"
)

// mergeTrial is what plain git makes of a vendor commit on the newest pristine ancestor. The
// merge form fits only if that is exactly our result: a rebase drops the merge and replays the
// vendor commit, so the merge must hold nothing that git would not work out again.
type mergeTrial struct {
	pristine ancestor
	vendor   git.Tree
	// merged is empty if there is no such ancestor, or git would conflict.
	merged git.ID
}

// ancestor is a commit that has an ability exactly as published.
type ancestor struct {
	git.Commit
	// left says that the ability was at another version since, and came back by a revert.
	left bool
}

func (p *Plan) tryMergeForm(c *Change) (mergeTrial, error) {
	ancestors, err := p.ancestors()
	pristine, found := ancestors[c.Before.Path(ability.LockPath(c.from.Name))]
	if !found {
		return mergeTrial{}, err
	}
	vendor, err := c.Before.At(pristine.Tree).replace(c.from, c.to, &c.entry)
	if err != nil {
		return mergeTrial{}, nil //nolint:nilerr // the new version does not fit the older project, which only rules this form out
	}
	merged, err := p.w.Repo.PlainMerge(git.TreeSides{Base: pristine.Tree, Ours: c.Before.Root, Theirs: vendor.Root})
	return mergeTrial{pristine: pristine, vendor: vendor.Root, merged: merged}, err
}

// searchAncestors walks history for the merge form while the new versions are on their way.
func (p *Plan) searchAncestors(abilities ...Installed) {
	p.ancestors = startAhead(p.w, func() (map[string]ancestor, error) {
		config, err := p.w.Repo.Config()
		if err != nil || p.options.Linear || config.Bool("loopengine.linear") {
			return nil, err
		}
		edited := map[string]Installed{}
		for _, installed := range abilities {
			if installed.Lock != nil && !installed.NeedsAdoption() && !installed.isPristineIn(installed.Agent.Root) {
				edited[installed.Agent.Path(ability.LockPath(installed.Name))] = installed
			}
		}
		return p.w.pristineAncestors(edited)
	})
}

// pristineAncestors finds, in one walk, the newest commit that gave each ability its trailer
// file and has the ability exactly as published.
func (w *Workspace) pristineAncestors(wanted map[string]Installed) (map[string]ancestor, error) {
	found, left := map[string]ancestor{}, map[string]bool{}
	if len(wanted) == 0 {
		return found, nil
	}
	for commit, err := range w.Repo.Changing(w.Head.ID, slices.Sorted(maps.Keys(wanted))...) {
		if err != nil {
			return nil, err
		}
		for trailers, installed := range wanted {
			if gave, err := w.introduces(commit, trailers); err != nil {
				return nil, err
			} else if gave && installed.isPristineIn(commit.Tree) {
				found[trailers] = ancestor{commit, left[trailers]}
				delete(wanted, trailers)
			} else if gave {
				left[trailers] = true
			}
		}
		if len(wanted) == 0 {
			break
		}
	}
	return found, nil
}

// introduces says whether a commit has HEAD's version of a file, and none of its parents has.
func (w *Workspace) introduces(commit git.Commit, at string) (bool, error) {
	if has, err := commit.Tree.SameAt(w.Head.Tree, at); err != nil || !has {
		return false, err
	}
	for _, id := range commit.Parents {
		parent, err := w.Repo.Commit(string(id))
		if err != nil {
			continue // a shallow clone ends here
		}
		if had, err := parent.Tree.SameAt(w.Head.Tree, at); err != nil || had {
			return false, err
		}
	}
	return true, nil
}

// isPristineIn is false too where a shared file does not parse.
func (i Installed) isPristineIn(root git.Tree) bool {
	reset, err := i.Agent.At(root).WithPublished(i.Lock)
	return err == nil && reset.Root.ID == root.ID
}
