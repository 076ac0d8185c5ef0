package gitops

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"git-loopengine/internal/git"
)

// stoppedFile holds a stoppedMove.
const stoppedFile = "stopped"

// stoppedMove is what an upgrade changed before it stopped at a conflict, for an abort to take back.
type stoppedMove struct {
	Picked git.ID
	Paths  []string
	Vendor []git.RefUpdate
}

// ErrNothingStopped says that no upgrade waits for its conflicts to be resolved.
var ErrNothingStopped = errors.New("no upgrade is waiting for conflicts to be resolved\nsee `git status` for anything that git itself has under way")

// Stopped returns what the upgrade that stopped at a conflict is bringing in.
func (w *Workspace) Stopped() (Provenance, error) {
	if operation, err := w.Repo.UnderWay(); err != nil {
		return Provenance{}, err
	} else if operation != git.CherryPick {
		return Provenance{}, ErrNothingStopped
	}
	picked, err := w.Repo.Commit(git.CherryPickHead)
	if err != nil {
		return Provenance{}, err
	}
	stopped, ours := ReadProvenance(picked.Message)
	if !ours {
		return Provenance{}, ErrNothingStopped
	}
	return stopped, nil
}

func (w *Workspace) lockStopped() (Provenance, error) {
	if err := w.Lock(); err != nil {
		return Provenance{}, err
	}
	return w.Stopped()
}

// Continue commits a stopped upgrade whose conflicts are resolved, as plain `git commit` would.
func (w *Workspace) Continue(noVerify bool) (*Result, error) {
	stopped, err := w.lockStopped()
	if err != nil {
		return nil, err
	}
	if err := w.Repo.RefuseUnresolved(); err != nil {
		return nil, err
	}
	if !noVerify {
		if found, err := w.stagedErrors(); err != nil {
			return nil, err
		} else if len(found) > 0 {
			return nil, fmt.Errorf("what is staged has errors, so nothing was committed:\n%w\nmend each file and `git add` it, then run this again", found)
		}
	}
	if err := w.Repo.CommitResolved(noVerify); err != nil {
		return nil, err
	}
	head, err := w.Repo.Head()
	return &Result{Action: stopped.Action, Outcome: Done, Agent: stopped.Agent, Ability: stopped.Name, Version: stopped.Version, Form: CherryPick, Commit: head.ID}, err
}

// Abort undoes a stopped upgrade, the move of its vendor branch too. Files that the upgrade did not
// write stay as they are, and are only unstaged: nothing was staged when it began.
func (w *Workspace) Abort() (*Result, error) {
	stopped, err := w.lockStopped()
	if err != nil {
		return nil, err
	}
	picked, err := w.Repo.Commit(git.CherryPickHead)
	if err != nil {
		return nil, err
	}
	var moved stoppedMove
	if data, err := os.ReadFile(w.Repo.StateFile(stoppedFile)); err != nil || json.Unmarshal(data, &moved) != nil || moved.Picked != picked.ID {
		return nil, errors.New("this cherry-pick was not begun by this program, so nothing was changed\n" +
			"undo it with `git cherry-pick --abort`, which also discards whatever is staged")
	}
	status, err := w.Repo.Status()
	if err != nil {
		return nil, err
	}
	var staged []string
	for _, file := range status {
		if file.Staged {
			staged = append(staged, file.Path)
		}
	}
	move := git.Checkout{Reason: "loopengine: abort", Refs: []git.RefUpdate{{Name: git.CherryPickHead, Old: picked.ID}}}
	for _, update := range moved.Vendor {
		move.Refs = append(move.Refs, git.RefUpdate{Name: update.Name, Old: update.New, New: update.Old, Optional: true})
	}
	if move.Staged, err = w.Head.Tree.FilesAt(staged); err != nil {
		return nil, err
	}
	restored, err := w.Head.Tree.FilesAt(moved.Paths)
	if err != nil {
		return nil, err
	}
	if move, err = w.Repo.Overwrite(move, restored); err != nil {
		return nil, err
	}
	_, err = w.Repo.Apply(move)
	return &Result{Action: stopped.Action, Outcome: Unchanged, Agent: stopped.Agent, Ability: stopped.Name, Version: stopped.Version}, err
}

func (w *Workspace) rememberStopped(move git.Checkout, picked git.ID) error {
	moved := stoppedMove{Picked: picked, Vendor: move.Refs}
	changes, err := move.From.Diff(move.To)
	if err != nil {
		return err
	}
	for _, change := range changes {
		moved.Paths = append(moved.Paths, change.Path)
	}
	for _, conflict := range move.Conflicts {
		moved.Paths = append(moved.Paths, conflict.Path)
	}
	data, err := json.Marshal(moved)
	if err != nil {
		return err
	}
	return w.Repo.WriteState(stoppedFile, data)
}
