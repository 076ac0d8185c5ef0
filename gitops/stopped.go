package gitops

import (
	"encoding/json"
	"errors"
	"os"
	"slices"

	"git-loopengine/gitops/git"
)

const (
	cherryPickHead = "CHERRY_PICK_HEAD"
	// vendorUndoFile holds the vendor branch's last move, for an abort to take back.
	vendorUndoFile = "vendor-undo"
)

// ErrNothingStopped says that no upgrade waits for its conflicts to be resolved.
var ErrNothingStopped = errors.New("no upgrade is waiting for conflicts to be resolved\nsee `git status` for anything that git itself has under way")

// Stopped returns what the upgrade that stopped at a conflict is bringing in.
func (w *Workspace) Stopped() (Provenance, error) {
	if operation, err := w.Repo.UnderWay(); err != nil {
		return Provenance{}, err
	} else if operation != git.CherryPick {
		return Provenance{}, ErrNothingStopped
	}
	picked, err := w.Repo.Commit(cherryPickHead)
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
	if err := w.Repo.CommitResolved(noVerify); err != nil {
		return nil, err
	}
	head, err := w.Repo.Head()
	return &Result{Action: stopped.Action, Outcome: Done, Agent: stopped.Agent, Ability: stopped.Name, Version: stopped.Version, Form: CherryPick, Commit: head.ID}, err
}

// Abort undoes a stopped upgrade, the move of its vendor branch too.
func (w *Workspace) Abort() (*Result, error) {
	stopped, err := w.lockStopped()
	if err != nil {
		return nil, err
	}
	picked, err := w.Repo.Commit(cherryPickHead)
	if err != nil {
		return nil, err
	}
	if _, err := w.Repo.Output(w.ctx, "cherry-pick", "--abort"); err != nil {
		return nil, err
	}
	var moved git.RefUpdate
	if data, err := os.ReadFile(w.Repo.StateFile(vendorUndoFile)); err == nil && json.Unmarshal(data, &moved) == nil && moved.New == picked.ID {
		if _, err := w.Repo.UpdateRefs("loopengine: abort", []git.RefUpdate{{Name: moved.Name, Old: moved.New, New: moved.Old, Optional: true}}); err != nil {
			return nil, err
		}
	}
	return &Result{Action: stopped.Action, Outcome: Unchanged, Agent: stopped.Agent, Ability: stopped.Name, Version: stopped.Version}, nil
}

func (w *Workspace) rememberVendor(updates []git.RefUpdate, stopping step) error {
	i := slices.IndexFunc(updates, func(update git.RefUpdate) bool { return update.New == stopping.result.VendorCommit })
	if i < 0 {
		return nil
	}
	data, err := json.Marshal(updates[i])
	if err != nil {
		return err
	}
	return os.WriteFile(w.Repo.StateFile(vendorUndoFile), data, 0o666)
}
