package gitops

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"git-loopengine/gitops/merge"
	"git-loopengine/internal/git"
	"git-loopengine/project"
)

// autostash makes a checkout take the uncommitted changes of its files along, staged ones staged. It
// merges them in memory beforehand, so nothing can fail to apply. The stash entry is only for a crash.
func autostash(s *project.Snapshot, head git.Commit, checkout *git.Checkout) error {
	repo := s.Repo
	changes, err := checkout.From.Diff(checkout.To)
	if err != nil {
		return err
	}
	status, err := repo.Worktree.Status()
	if err != nil {
		return err
	}
	changing := map[string]git.Change{}
	for _, change := range changes {
		changing[change.Path] = change
	}
	status = slices.DeleteFunc(status, func(file git.Uncommitted) bool {
		return changing[file.Path].Path == "" || file.Unmerged
	})
	if len(status) > 0 {
		repo.EnableFsync()
	}
	onDisk, err := repo.Worktree.OnDisk(status)
	if err != nil {
		return err
	}
	staged, merged, clashing := git.Edits{}, git.Edits{}, []string(nil)
	checkout.Staged = git.Edits{}
	for _, file := range status {
		change := changing[file.Path]
		inWorkTree, clashes, errWorkTree := merge.File(s, git.Stages{
			Path: file.Path, Base: change.From, Ours: onDisk[file.Path], Theirs: change.To,
		})
		inIndex, stagedClashes, errIndex := merge.File(s, git.Stages{
			Path: file.Path, Base: change.From, Ours: file.Index, Theirs: change.To,
		})
		if err := errors.Join(errWorkTree, errIndex); err != nil {
			return err
		}
		if clashes = append(clashes, stagedClashes...); len(clashes) > 0 {
			clashing = append(clashing, file.Path+": "+clashes[0])
		}
		staged[file.Path], merged[file.Path], checkout.Staged[file.Path] = file.Index, inWorkTree, inIndex
	}
	if len(clashing) > 0 {
		return fmt.Errorf("the uncommitted changes of these files clash with what is coming, "+
			"so nothing was changed:\n  %s\ncommit them, then run this again",
			strings.Join(clashing, "\n  "))
	}
	index, err := checkout.From.Edit(staged)
	if err != nil {
		return err
	}
	if checkout.From, err = checkout.From.Edit(onDisk); err != nil {
		return err
	}
	if len(status) > 0 {
		checkout.Autostash = repo.Worktree.NewStash(head, index, checkout.From)
	}
	checkout.To, err = checkout.To.Edit(merged)
	return err
}
