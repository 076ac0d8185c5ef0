package gitops

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"git-loopengine/internal/git"
	"git-loopengine/project"
)

// stoppedFile holds a stoppedMove.
const stoppedFile = "stopped"

// stoppedCheckout is what an upgrade changed before it stopped at a conflict, for an abort to take back.
type stoppedCheckout struct {
	Picked git.ID
	Paths  []string
	Vendor []git.RefUpdate
}

// ErrNothingStopped says that no upgrade waits for its conflicts to be resolved.
var ErrNothingStopped = errors.New("no upgrade is waiting for conflicts to be resolved\n" +
	"see `git status` for anything that git itself has under way")

// Stopped returns what the upgrade that stopped at a conflict is bringing in.
func Stopped(repo *git.Repo) (Trailers, error) {
	if operation, err := repo.Worktree.UnderWay(); err != nil {
		return Trailers{}, err
	} else if operation != git.CherryPick {
		return Trailers{}, ErrNothingStopped
	}
	picked, err := repo.Commit(git.CherryPickHead)
	if err != nil {
		return Trailers{}, err
	}
	stopped, ours := ReadTrailers(picked.Message)
	if !ours {
		return Trailers{}, ErrNothingStopped
	}
	return stopped, nil
}

// Continue commits a stopped upgrade whose conflicts are resolved, as plain `git commit` would.
// The work tree must be locked.
func Continue(ctx context.Context, l *project.Locator, noVerify bool) (*Result, error) {
	repo := l.Repo
	stopped, err := Stopped(repo)
	if err != nil {
		return nil, err
	}
	if err := repo.Worktree.RefuseUnresolved(); err != nil {
		return nil, err
	}
	if !noVerify {
		if found, err := stagedErrors(ctx, l); err != nil {
			return nil, err
		} else if len(found) > 0 {
			return nil, fmt.Errorf("what is staged has errors, so nothing was committed:\n%w\n"+
				"mend each file and `git add` it, then run this again", found)
		}
	}
	if err := repo.Worktree.CommitResolved(noVerify); err != nil {
		return nil, err
	}
	head, err := repo.Head()
	return &Result{
		Action: stopped.Action, Outcome: Done, Agent: stopped.Agent, Ability: stopped.Name, Version: stopped.Version,
		Form: CherryPick, Commit: head.ID,
	}, err
}

// Abort undoes a stopped upgrade, the move of its vendor branch too. Files that the upgrade did not
// write stay as they are, and are only unstaged: nothing was staged when it began.
// The work tree must be locked.
func Abort(repo *git.Repo) (*Result, error) {
	stopped, err := Stopped(repo)
	if err != nil {
		return nil, err
	}
	picked, err := repo.Commit(git.CherryPickHead)
	if err != nil {
		return nil, err
	}
	var moved stoppedCheckout
	if data, err := os.ReadFile(repo.StateFile(stoppedFile)); err != nil || json.Unmarshal(data, &moved) != nil ||
		moved.Picked != picked.ID {
		return nil, errors.New("this cherry-pick was not begun by this program, so nothing was changed\n" +
			"undo it with `git cherry-pick --abort`, which also discards whatever is staged")
	}
	head, errHead := repo.HeadTree()
	status, err := repo.Worktree.Status()
	if err = cmp.Or(errHead, err); err != nil {
		return nil, err
	}
	var staged []string
	for _, file := range status {
		if file.Staged {
			staged = append(staged, file.Path)
		}
	}
	checkout := git.Checkout{
		Reason: "loopengine: abort", Refs: []git.RefUpdate{{Name: git.CherryPickHead, Old: picked.ID}},
	}
	for _, update := range moved.Vendor {
		checkout.Refs = append(checkout.Refs, git.RefUpdate{
			Name: update.Name, Old: update.New, New: update.Old, Optional: true,
		})
	}
	if checkout.Staged, err = head.FilesAt(staged); err != nil {
		return nil, err
	}
	restored, err := head.FilesAt(moved.Paths)
	if err != nil {
		return nil, err
	}
	if checkout, err = repo.Worktree.Overwrite(checkout, restored); err != nil {
		return nil, err
	}
	_, err = repo.Worktree.Apply(checkout)
	return &Result{
		Action: stopped.Action, Outcome: Unchanged, Agent: stopped.Agent, Ability: stopped.Name,
		Version: stopped.Version,
	}, err
}

func rememberStopped(repo *git.Repo, checkout git.Checkout, picked git.ID) error {
	moved := stoppedCheckout{Picked: picked, Vendor: checkout.Refs}
	changes, err := checkout.From.Diff(checkout.To)
	if err != nil {
		return err
	}
	for _, change := range changes {
		moved.Paths = append(moved.Paths, change.Path)
	}
	for _, conflict := range checkout.Conflicts {
		moved.Paths = append(moved.Paths, conflict.Path)
	}
	data, err := json.Marshal(moved)
	if err != nil {
		return err
	}
	return repo.WriteState(stoppedFile, data)
}

func refuseUnfinished(repo *git.Repo) error {
	operation, err := repo.Worktree.UnderWay()
	if err != nil || operation == "" {
		return err
	}
	if stopped, err := Stopped(repo); err == nil {
		return fmt.Errorf("the %s of %s is waiting for its conflicts to be resolved\n"+
			"finish it with `git loopengine upgrade --continue`, or undo it with `git loopengine upgrade --abort`",
			stopped.Action, stopped.Name)
	} else if !errors.Is(err, ErrNothingStopped) {
		return err
	}
	return fmt.Errorf("a %s is under way, so nothing was changed\n"+
		"finish it with `git %[1]s --continue`, or undo it with `git %[1]s --abort`", operation)
}
