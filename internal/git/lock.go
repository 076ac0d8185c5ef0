package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	commandWait = time.Minute
	indexWait   = time.Second
	// indexLockMark tells our index.lock from git's, so that only a dead one of ours is ever removed.
	indexLockMark = "git loopengine is updating the work tree. If it was interrupted, run: git loopengine status\n"
)

// Lock waits until no other command of ours changes this work tree, and holds them off until
// Close. It first repairs what an interrupted one left, and says how.
func (w *Worktree) Lock() (repaired string, err error) {
	if w.unlock != nil {
		return "", nil
	}
	if err := w.repo.makeDir(w.repo.StateFile("")); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(w.repo.ctx, commandWait)
	defer cancel()
	lock := flock.New(w.repo.StateFile("lock"), flock.SetPermissions(0o666))
	isNew := !exists(lock.Path())
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return "", errors.New("another git loopengine command is still changing this work tree\n" +
			"run this one again when it has ended")
	} else if err != nil {
		return "", err
	}
	w.unlock = func() { _ = lock.Unlock() }
	if isNew {
		if err := w.repo.share(lock.Path()); err != nil {
			return "", err
		}
	}
	if repaired, err = w.repair(); err != nil {
		return "", err
	}
	w.repo.scratch.remove()
	w.repo.scratch.dir, w.repo.scratch.written = w.workDir(), nil
	return repaired, w.repo.makeDir(w.workDir())
}

// Repair is Lock for a command that only reads: it neither waits nor keeps the lock.
func (w *Worktree) Repair() (repaired string, err error) {
	if !exists(w.workDir()) || w.unlock != nil {
		return "", nil
	}
	lock := flock.New(w.repo.StateFile("lock"))
	if locked, err := lock.TryLock(); !locked {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()
	return w.repair()
}

// workDir exists while a command holds the lock, and after one has died.
func (w *Worktree) workDir() string {
	return w.repo.StateFile("work")
}

// lockIndex takes git's own lock on the index, waiting a moment for an editor's `git status`.
// The lock is a link to a file that has our mark already, so that no kill can leave it unmarked.
func (w *Worktree) lockIndex() error {
	name, marked := w.indexFile+".lock", filepath.Join(w.workDir(), "mark")
	if err := os.WriteFile(marked, []byte(indexLockMark), 0o666); err != nil {
		return err
	}
	for deadline := time.Now().Add(indexWait); ; time.Sleep(20 * time.Millisecond) {
		err := os.Link(marked, name)
		if err != nil && !errors.Is(err, fs.ErrExist) {
			err = createMarked(name) // the file system has no hard links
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

func createMarked(name string) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(indexLockMark)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(name)
	}
	return err
}

func (w *Worktree) holdsIndexLock() bool {
	mark, _ := os.ReadFile(w.indexFile + ".lock")
	return string(mark) == indexLockMark
}

func (w *Worktree) unlockIndex() {
	if w.holdsIndexLock() {
		_ = os.Remove(w.indexFile + ".lock")
	}
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// lockingTime is more than git takes, after the journal is written, to lock what a checkout changes.
const lockingTime = 10 * time.Second

// removeRefLocks clears up after a git that was killed along with us. If our index.lock is still there,
// nobody else was committing, so every lock is ours. Otherwise a lock is ours if it holds an id that we were
// writing, or if it is empty and as old as the journal.
func (w *Worktree) removeRefLocks(ctx context.Context, log journal) {
	undisturbed := w.holdsIndexLock()
	begun, noJournal := os.Stat(w.journalFile())
	for _, lock := range w.refLocks(ctx, log) {
		info, err := os.Stat(lock)
		if err != nil || noJournal != nil {
			continue
		}
		content, _ := os.ReadFile(lock)
		id, age := ID(bytes.TrimSpace(content)), info.ModTime().Sub(begun.ModTime())
		ours := age >= 0 && age < lockingTime
		if len(id) == 2*w.repo.idBytes {
			ours = id == log.Autostash || slices.ContainsFunc(log.Refs, func(update RefUpdate) bool {
				return update.New == id
			})
		}
		if undisturbed || ours {
			_ = os.Remove(lock)
		}
	}
}

// refLocks returns the files that git may hold for a checkout.
func (w *Worktree) refLocks(ctx context.Context, log journal) []string {
	common := func(name string) string { return filepath.Join(w.repo.CommonDir, name) }
	locks := []string{common("reftable/tables.list.lock"), filepath.Join(w.repo.GitDir, "reftable", "tables.list.lock")}
	if branch, err := w.repo.git.line(ctx, "symbolic-ref", "-q", "HEAD"); err == nil {
		locks = append(locks, common(branch+".lock"))
	}
	updates := log.Refs
	if log.Autostash != "" {
		updates, locks = append(slices.Clip(updates), RefUpdate{Name: stashRef}),
			append(locks, common("logs/"+stashRef+".lock"))
	}
	for _, update := range updates {
		if strings.HasPrefix(update.Name, "refs/") {
			locks = append(locks, common(update.Name+".lock"))
		} else {
			locks = append(locks, filepath.Join(w.repo.GitDir, update.Name+".lock"))
		}
		if update.New == "" {
			locks = append(locks, common("packed-refs.new"), common("packed-refs.lock"))
		}
	}
	return locks
}
