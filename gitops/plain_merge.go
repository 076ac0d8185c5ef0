package gitops

import (
	"slices"

	"git-loopengine/gitops/merge"
	"git-loopengine/internal/git"
	"git-loopengine/internal/sets"
	"git-loopengine/project"
)

// plainMerge is what plain git makes of a vendor commit on the newest pristine ancestor.
// `git rebase` drops merge commits. So we record a merge only when plain git would reach the same result by itself.
type plainMerge struct {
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

func tryPlainMerge(p Proposal, pristine ancestor) (plainMerge, error) {
	ours := p.Installed.Agent
	if pristine.ID == "" {
		return plainMerge{}, nil
	}
	vendor, err := merge.Replace(ours.At(pristine.Tree), p.Installed.Lock, &p.placement.Lock, &p.entry)
	if err != nil {
		// The new version does not fit the older project, which only rules this form out.
		return plainMerge{}, nil //nolint:nilerr
	}
	merged, err := ours.Repo().PlainMerge(git.TreeSides{Base: pristine.Tree, Ours: ours.Tree(), Theirs: vendor.Tree()})
	return plainMerge{pristine: pristine, vendor: vendor.Tree(), merged: merged}, err
}

// pristineAncestors finds, in one walk, the newest commit that gave each edited ability its lock
// and has the ability exactly as published. The keys are the paths of the locks.
func pristineAncestors(head git.Commit, abilities []project.Ability) (map[string]ancestor, error) {
	wanted, found, left := map[string]project.Ability{}, map[string]ancestor{}, map[string]bool{}
	for _, installed := range abilities {
		if !isPristineIn(head.Tree, installed) {
			wanted[installed.LockFile()] = installed
		}
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	repo := abilities[0].Agent.Repo()
	for commit, err := range repo.Changing(head.ID, sets.SortedKeys(wanted)...) {
		if err != nil {
			return nil, err
		}
		for lockFile, installed := range wanted {
			if gave, err := introduces(repo, commit, head.Tree, lockFile); err != nil {
				return nil, err
			} else if gave && isPristineIn(commit.Tree, installed) {
				found[lockFile] = ancestor{commit, left[lockFile]}
				delete(wanted, lockFile)
			} else if gave {
				left[lockFile] = true
			}
		}
		if len(wanted) == 0 {
			break
		}
	}
	return found, nil
}

// introduces says whether a commit has head's version of a file, and none of its parents has.
func introduces(repo *git.Repo, commit git.Commit, head git.Tree, at string) (bool, error) {
	if has, err := commit.Tree.SameAt(head, at); err != nil || !has {
		return false, err
	}
	for _, id := range commit.Parents {
		parent, err := repo.Commit(string(id))
		if err != nil {
			continue // a shallow clone ends here
		}
		if had, err := parent.Tree.SameAt(head, at); err != nil || had {
			return false, err
		}
	}
	return true, nil
}

// isPristineIn says whether a tree has the ability exactly as published, style included.
// The user's own files in a skill do not count. It is false if a shared file does not parse.
func isPristineIn(tree git.Tree, installed project.Ability) bool {
	there, errAbility := installed.Agent.At(tree).Ability(installed.Name)
	if errAbility != nil || there.State() != project.Managed {
		return false
	}
	edits, err := there.Edits(project.Exactly)
	return err == nil && !slices.ContainsFunc(edits, func(edit project.Difference) bool {
		return edit.Kind != project.FilePart || edit.Change != project.Added
	})
}
