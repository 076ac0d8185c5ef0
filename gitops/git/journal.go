package git

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// journal describes a move that is under way, so that the next command can repair it.
type journal struct {
	Reason  string
	Refs    []RefUpdate
	Files   []journalFile
	Message string
}

type journalFile struct {
	Change
	Before stamp
}

// stamp tells whether a file has been written since.
type stamp struct {
	Exists         bool
	Size, Modified int64
}

func (r *Repo) stamp(at string) stamp {
	info, err := os.Lstat(r.Path(at))
	if err != nil || info.IsDir() {
		return stamp{}
	}
	return stamp{Exists: true, Size: info.Size(), Modified: info.ModTime().UnixNano()}
}

func (r *Repo) journalFile() string {
	return filepath.Join(r.workDir(), "journal")
}

func (r *Repo) writeJournal(log journal) error {
	data, err := json.Marshal(log)
	if err != nil {
		return err
	}
	file, err := os.Create(r.journalFile())
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil && r.durable {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// Harden makes the objects and the journal that are written from now on reach the disk before
// a move touches a file. Git by default does not wait for that, and neither do we, unless the
// move rewrites uncommitted work, of which they are then the only copy.
func (r *Repo) Harden() {
	config, _ := r.Config() // its error comes again when the commit is made
	r.Runner = r.WithConfig("core.fsync=loose-object,index," + config["core.fsync"])
	r.runner, r.durable = r.Runner, true
}

func (r *Repo) writeMessage(log journal) error {
	if log.Message == "" {
		return nil
	}
	return os.WriteFile(filepath.Join(r.GitDir, "MERGE_MSG"), []byte(log.Message), 0o666)
}

// repair runs under the lock, so whatever is in the work folder belongs to a command that died.
func (r *Repo) repair() (repaired string, err error) {
	if !exists(r.workDir()) {
		return "", nil
	}
	data, err := os.ReadFile(r.journalFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	// A journal that was cut short means that no file had been touched yet.
	var log journal
	if json.Unmarshal(data, &log) == nil {
		if repaired, err = r.repairMove(r.ctx, log); err != nil {
			return "", fmt.Errorf("%q was interrupted, and repairing that failed: %w\nmend the cause and run this again", log.Reason, err)
		}
	} else if r.holdsIndexLock() {
		repaired = "a git loopengine command was interrupted before it changed anything; its lock was removed"
	}
	if err := r.endMove(); err != nil {
		return "", err
	}
	return repaired, os.RemoveAll(r.workDir())
}

// endMove deletes the journal before anything else: without the index beside it, it would
// describe a move that must be finished.
func (r *Repo) endMove() error {
	if err := os.Remove(r.journalFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	r.unlockIndex()
	return nil
}

func (r *Repo) repairMove(ctx context.Context, log journal) (string, error) {
	undisturbed := r.holdsIndexLock()
	if undisturbed {
		r.removeRefLocks(ctx, log)
	}
	objects := NewObjects(ctx, r.Runner)
	defer objects.Close()
	var waiting []RefUpdate
	for _, update := range log.Refs {
		now, err := objects.Headers(update.Name)
		switch {
		case err != nil:
			return "", err
		case now[0].ID == update.Old:
			waiting = append(waiting, update)
		case now[0].ID != update.New && !update.Optional:
			return fmt.Sprintf("%q was interrupted, and HEAD has moved since; `git status` shows anything that it left", log.Reason), nil
		}
	}
	if exists(r.nextIndex()) {
		kept, err := r.undo(ctx, log)
		repaired := fmt.Sprintf("%q was interrupted and has been undone; run it again", log.Reason)
		if len(kept) > 0 {
			repaired += "\nthese files were edited since and are left as they are:\n  " + strings.Join(kept, "\n  ")
		}
		return repaired, err
	}
	if !undisturbed {
		// The user has deleted our lock, and may have reset the index since.
		if staged, err := r.stagesAny(log.Files); err != nil || !staged {
			return fmt.Sprintf("%q was interrupted, and nothing of it is staged any more; `git log` shows whether it landed", log.Reason), err
		}
	}
	if err := r.writeMessage(log); err != nil {
		return "", err
	}
	refs, _, err := r.lockRefs(ctx, r.beginRefs(ctx, log.Reason), waiting)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%q was interrupted and has now been finished", log.Reason), refs.commit()
}

func (r *Repo) stagesAny(files []journalFile) (bool, error) {
	status, err := r.Status()
	staged := map[string]bool{}
	for _, file := range status {
		staged[file.Path] = file.Staged
	}
	return slices.ContainsFunc(files, func(file journalFile) bool { return staged[file.Path] }), err
}

// removeRefLocks clears up after a git that was killed along with us. Nobody else can have
// been committing, since our index.lock is still there.
func (r *Repo) removeRefLocks(ctx context.Context, log journal) {
	locks := []string{filepath.Join(r.CommonDir, "reftable", "tables.list"), filepath.Join(r.GitDir, "reftable", "tables.list")}
	if branch, err := r.Line(ctx, "symbolic-ref", "-q", "HEAD"); err == nil {
		locks = append(locks, filepath.Join(r.CommonDir, branch))
	}
	for _, update := range log.Refs {
		if !strings.HasPrefix(update.Name, "refs/") {
			locks = append(locks, filepath.Join(r.GitDir, update.Name))
			continue
		}
		locks = append(locks, filepath.Join(r.CommonDir, update.Name))
		if update.New == "" {
			locks = append(locks, filepath.Join(r.CommonDir, "packed-refs"))
			_ = os.Remove(filepath.Join(r.CommonDir, "packed-refs.new"))
		}
	}
	for _, lock := range locks {
		_ = os.Remove(lock + ".lock")
	}
}

// undo puts back the files that a move wrote, wholly or in part. It returns those that it
// left alone because somebody has edited them since.
func (r *Repo) undo(ctx context.Context, log journal) (kept []string, err error) {
	// These reads must work after Ctrl-C has ended the repository's own reader.
	objects := NewObjects(ctx, r.Runner)
	defer objects.Close()
	var restore []string
	for _, file := range log.Files {
		now := r.stamp(file.Path)
		if now == file.Before {
			continue
		}
		if now.Exists {
			if ours, err := r.isStartOf(ctx, objects, file.Path, file.To, file.From); err != nil {
				return nil, err
			} else if !ours {
				kept = append(kept, file.Path)
				continue
			}
			if err := os.Remove(r.Path(file.Path)); err != nil {
				return nil, err
			}
		}
		if file.Before.Exists {
			restore = append(restore, r.indexLine(file.Path, file.From, 0))
		}
		for dir := path.Dir(file.Path); !file.Before.Exists && dir != "." && os.Remove(r.Path(dir)) == nil; {
			dir = path.Dir(dir)
		}
	}
	if len(restore) == 0 {
		return kept, nil
	}
	index := filepath.Join(r.workDir(), "undo-index")
	_, _ = os.Remove(index), os.Remove(index+".lock")
	git := r.WithEnv("GIT_INDEX_FILE="+index).WithConfig("core.sparseCheckout=false", "core.splitIndex=false")
	if err := setIndex(ctx, git, restore); err != nil {
		return nil, err
	}
	_, err = git.Output(ctx, "checkout-index", "--all")
	return kept, err
}

// diskBlock divides the size of a file whose writing was cut short, and seldom that of one whose end the user deleted.
const diskBlock = 512

// isStartOf says whether the file on disk is all or the first blocks of one of the versions.
func (r *Repo) isStartOf(ctx context.Context, objects *Objects, at string, versions ...Entry) (bool, error) {
	onDisk, err := os.ReadFile(r.Path(at))
	if err != nil {
		return false, err
	}
	starts := func(content []byte) bool {
		return bytes.HasPrefix(content, onDisk) && (len(onDisk) == len(content) || len(onDisk)%diskBlock == 0)
	}
	for _, version := range versions {
		if !version.Exists() {
			continue
		}
		content, err := objects.Blob(version.ID)
		if err == nil && !starts(content) {
			content, err = r.Output(ctx, "cat-file", "--filters", "--path="+at, string(version.ID))
		}
		if err != nil || starts(content) {
			return err == nil, err
		}
	}
	return false, nil
}
