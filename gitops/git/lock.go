package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	commandWait = time.Minute
	indexWait   = time.Second
	// indexLockMark tells our index.lock from git's, so that only a dead one of ours is ever removed.
	indexLockMark = "git loopengine is updating the work tree. If it was interrupted, run: git loopengine status\n"
)

// StateFile returns the path of a file in which this tool keeps something for this work tree.
func (r *Repo) StateFile(name string) string {
	return filepath.Join(r.GitDir, "loopengine", name)
}

// Lock waits until no other command of ours changes this work tree, and holds them off until
// Close. It first repairs what an interrupted one left, and says how.
func (r *Repo) Lock() (repaired string, err error) {
	if r.unlock != nil {
		return "", nil
	}
	if err := os.MkdirAll(r.StateFile(""), 0o777); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(r.ctx, commandWait)
	defer cancel()
	lock := flock.New(r.StateFile("lock"), flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return "", errors.New("another git loopengine command is still changing this work tree\nrun this one again when it has ended")
	} else if err != nil {
		return "", err
	}
	r.unlock = func() { _ = lock.Unlock() }
	if repaired, err = r.repair(); err != nil {
		return "", err
	}
	r.scratch.remove()
	r.scratch.dir, r.scratch.spilled = r.workDir(), nil
	return repaired, os.Mkdir(r.workDir(), 0o777)
}

// Repair is Lock for a command that only reads: it neither waits nor keeps the lock.
func (r *Repo) Repair() (repaired string, err error) {
	if !exists(r.workDir()) || r.unlock != nil {
		return "", nil
	}
	lock := flock.New(r.StateFile("lock"))
	if locked, err := lock.TryLock(); !locked {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()
	return r.repair()
}

// workDir exists while a command holds the lock, and after one has died.
func (r *Repo) workDir() string {
	return r.StateFile("work")
}

// lockIndex takes git's own lock on the index, waiting a moment for an editor's `git status`.
func (r *Repo) lockIndex() error {
	name := r.IndexFile + ".lock"
	for deadline := time.Now().Add(indexWait); ; time.Sleep(20 * time.Millisecond) {
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err == nil {
			_, err = file.WriteString(indexLockMark)
			if err = errors.Join(err, file.Close()); err != nil {
				_ = os.Remove(name)
			}
			return err
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%s exists, so another git command seems to be running; nothing was changed\n"+
				"run this again when it has ended, or delete that file if none is running", name)
		}
	}
}

func (r *Repo) holdsIndexLock() bool {
	mark, _ := os.ReadFile(r.IndexFile + ".lock")
	return string(mark) == indexLockMark
}

func (r *Repo) unlockIndex() {
	if r.holdsIndexLock() {
		_ = os.Remove(r.IndexFile + ".lock")
	}
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}
