package git

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const stashRef = "refs/stash"

// NewStash returns the commit of a stash entry, as git-stash(1) lays one out. It may stay pending.
func (w *Worktree) NewStash(head Commit, index, workTree Tree) ID {
	ident := fmt.Sprintf("git loopengine <> %d +0000", time.Now().Unix())
	staged := w.repo.putCommit(index, []ID{head.ID}, ident, ident, "index on "+head.ID.Short()+"\n")
	return w.repo.putCommit(workTree, []ID{head.ID, staged}, ident, ident, "autostash on "+head.ID.Short()+"\n")
}

func (w *Worktree) storeStash(ctx context.Context, log journal) error {
	if log.Autostash == "" {
		return nil
	}
	_, err := w.repo.git.output(ctx, "stash", "store", "--quiet", "--message", "autostash before "+log.Reason,
		string(log.Autostash))
	return err
}

// dropStash finds the entry by its id, since others may have been pushed on top. It may not be there at all.
func (w *Worktree) dropStash(ctx context.Context, id ID) error {
	if id == "" {
		return nil
	}
	drop := func() error {
		out, err := w.repo.git.output(ctx, "rev-list", "--walk-reflogs", "--ignore-missing", stashRef, "--")
		if i := slices.Index(parseIDs(out), id); err == nil && i >= 0 {
			_, err = w.repo.git.output(ctx, "stash", "drop", "--quiet", fmt.Sprintf("stash@{%d}", i))
		}
		return err
	}
	if err := drop(); !wasKilled(err) {
		return err
	}
	return drop() // a terminal's Ctrl-C reaches git too
}
