package git

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// UncommittedError names the files that a checkout would change and that have uncommitted changes.
type UncommittedError struct{ Paths []string }

func (e *UncommittedError) Error() string {
	return "these files have uncommitted changes, so nothing was changed:\n  " + strings.Join(e.Paths, "\n  ") +
		"\ncommit them, or pass --autostash to carry them across"
}

// UntrackedError names the files that git does not track and that a checkout would overwrite.
type UntrackedError struct{ Paths []string }

func (e *UntrackedError) Error() string {
	return "these untracked or ignored files are in the way, so nothing was changed:\n  " +
		strings.Join(e.Paths, "\n  ") +
		"\ncommit them or move them away, then run this again"
}

// CanApply returns the refusal that Apply would give, without changing anything.
func (w *Worktree) CanApply(checkout Checkout) error {
	changes, err := checkout.From.Diff(checkout.To)
	if err != nil {
		return err
	}
	if _, err := w.checkObstacles(changes); err != nil {
		return err
	}
	return w.uncommittedAmong(slices.DeleteFunc(changes, func(change Change) bool {
		_, staged := checkout.Staged[change.Path]
		return staged
	}), nil)
}

// checkObstacles notes how each path looks before a checkout. It refuses what read-tree lets pass: an ignored
// file in the way, a link in place of a folder, and a deletion that is not committed.
func (w *Worktree) checkObstacles(changes []Change) ([]journalFile, error) {
	leaving := map[string]bool{}
	for _, change := range changes {
		if !change.To.Exists() {
			leaving[change.Path] = true
		}
	}
	files := make([]journalFile, len(changes))
	var untracked []string
	var missing []Change
	seenDirs := map[string]bool{".": true}
	for i, change := range changes {
		files[i] = journalFile{Change: change, Before: w.stamp(change.Path)}
		if !change.From.Exists() {
			untracked = append(untracked, w.filesAt(change.Path, leaving)...)
		} else if !files[i].Before.Exists {
			missing = append(missing, change)
		}
		for dir := path.Dir(change.Path); !seenDirs[dir]; dir = path.Dir(dir) {
			seenDirs[dir] = true
			if info, err := os.Lstat(w.repo.Path(dir)); err == nil && !info.IsDir() && !leaving[dir] {
				untracked = append(untracked, dir)
			}
		}
	}
	if len(untracked) > 0 {
		return nil, &UntrackedError{Paths: untracked}
	}
	if len(missing) > 0 {
		// In a sparse checkout a missing file is no change, and git knows which it is.
		return files, w.uncommittedAmong(missing, nil)
	}
	return files, nil
}

// filesAt lists the files on disk at or below a path that are not about to leave.
func (w *Worktree) filesAt(at string, leaving map[string]bool) []string {
	var found []string
	_ = filepath.WalkDir(w.repo.Path(at), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			relative := at + filepath.ToSlash(strings.TrimPrefix(name, w.repo.Path(at)))
			if !leaving[relative] && !w.leavingInOtherCase(relative, leaving) {
				found = append(found, relative)
			}
		}
		return nil
	})
	return found
}

// leavingInOtherCase recognises a rename of Readme.md to README.md where the two are one file.
func (w *Worktree) leavingInOtherCase(at string, leaving map[string]bool) bool {
	for other := range leaving {
		if strings.EqualFold(other, at) {
			a, errA := os.Lstat(w.repo.Path(at))
			b, errB := os.Lstat(w.repo.Path(other))
			return errors.Join(errA, errB) == nil && os.SameFile(a, b)
		}
	}
	return false
}

// uncommittedAmong returns the error that names the changed paths with uncommitted changes, or otherwise.
func (w *Worktree) uncommittedAmong(changes []Change, otherwise error) error {
	status, err := w.Status()
	if err != nil {
		return err
	}
	changing := map[string]bool{}
	for _, change := range changes {
		changing[change.Path] = true
	}
	var paths []string
	for _, file := range status {
		if file.Unmerged {
			return errors.New(file.Path +
				" has an unresolved conflict, so nothing was changed\nresolve it and `git add` it, then run this again")
		}
		if changing[file.Path] {
			paths = append(paths, file.Path)
		}
	}
	if len(paths) == 0 {
		return otherwise
	}
	return &UncommittedError{Paths: paths}
}
