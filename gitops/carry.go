package gitops

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"git-loopengine/ability/finding"
	"git-loopengine/ability/merging"
	"git-loopengine/gitops/git"
)

// carry makes a move take the uncommitted changes of its files along, staged ones staged. It
// merges them in memory beforehand, so there is no stash that could be left behind or fail to apply.
func (w *Workspace) carry(move *git.Move) error {
	changes, err := move.From.Diff(move.To)
	if err != nil {
		return err
	}
	status, err := w.Repo.Status()
	if err != nil {
		return err
	}
	changing := map[string]git.Change{}
	for _, change := range changes {
		changing[change.Path] = change
	}
	status = slices.DeleteFunc(status, func(file git.Uncommitted) bool { return changing[file.Path].Path == "" || file.Unmerged })
	if len(status) > 0 {
		w.ahead.Wait() // Harden needs the repository to itself
		w.Repo.Harden()
	}
	onDisk, err := w.Repo.OnDisk(status)
	if err != nil {
		return err
	}
	carried, clashing := git.Edits{}, []string(nil)
	move.Carried = git.Edits{}
	for _, file := range status {
		inWorkTree, okWorkTree, errWorkTree := w.carryOne(changing[file.Path], onDisk[file.Path])
		inIndex, okIndex, errIndex := w.carryOne(changing[file.Path], file.Index)
		if err := errors.Join(errWorkTree, errIndex); err != nil {
			return err
		}
		if !okWorkTree || !okIndex {
			clashing = append(clashing, file.Path)
		}
		carried[file.Path], move.Carried[file.Path] = inWorkTree, inIndex
	}
	if len(clashing) > 0 {
		return fmt.Errorf("the uncommitted changes of these files clash with what is coming, so nothing was changed:\n  %s\ncommit them, then run this again",
			strings.Join(clashing, "\n  "))
	}
	if move.From, err = move.From.Edit(onDisk); err != nil {
		return err
	}
	move.To, err = move.To.Edit(carried)
	return err
}

// carryOne applies a change to the user's version of the file, if it can.
func (w *Workspace) carryOne(change git.Change, ours git.Entry) (merged git.Entry, ok bool, err error) {
	if ours == change.From || ours == change.To {
		return change.To, true, nil
	}
	var texts [3][]byte
	for i, entry := range []git.Entry{change.From, ours, change.To} {
		if !entry.IsFile() {
			return merged, false, nil
		}
		if texts[i], err = w.Repo.Blob(entry.ID); err != nil {
			return merged, false, err
		}
	}
	merger := SharedMerger{Repo: w.Repo, Labels: merging.Labels{Base: "base", Ours: "ours", Theirs: "theirs"}}
	result, err := merger.Merge(change.Path, merging.Sides{Base: texts[0], Ours: texts[1], Theirs: texts[2]})
	// A shared file that does not parse, or a binary one, cannot be merged.
	if _, unparsed := errors.AsType[finding.List](err); unparsed || git.ExitCode(err) > 0 {
		return merged, false, nil
	}
	merged = git.Entry{Mode: change.To.Mode, ID: w.Repo.PutBlob(result.Text)}
	if ours.Mode != change.From.Mode {
		merged.Mode = ours.Mode
	}
	return merged, len(result.Conflicts) == 0, err
}
