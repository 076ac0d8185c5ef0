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
	return os.WriteFile(r.journalFile(), data, 0o666)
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
		if repaired, err = r.repairMove(log); err != nil {
			return "", fmt.Errorf("%q was interrupted, and repairing that failed: %w\nmend the cause and run this again", log.Reason, err)
		}
	} else if r.holdsIndexLock() {
		repaired = "a git loopengine command was interrupted before it changed anything; its lock was removed"
	}
	r.unlockIndex()
	if err := os.Remove(r.journalFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return repaired, os.RemoveAll(r.workDir())
}

func (r *Repo) repairMove(log journal) (string, error) {
	if r.holdsIndexLock() {
		r.removeRefLocks(log)
	}
	var waiting []RefUpdate
	for _, update := range log.Refs {
		now, err := r.Headers(update.Name)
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
		kept, err := r.undo(r.ctx, log)
		repaired := fmt.Sprintf("%q was interrupted and has been undone; run it again", log.Reason)
		if len(kept) > 0 {
			repaired += "\nthese files were edited since and are left as they are:\n  " + strings.Join(kept, "\n  ")
		}
		return repaired, err
	}
	if err := r.writeMessage(log); err != nil {
		return "", err
	}
	_, err := r.UpdateRefs(log.Reason, waiting)
	return fmt.Sprintf("%q was interrupted and has now been finished", log.Reason), err
}

// removeRefLocks clears up after a git that was killed along with us. Nobody else can have
// been committing, since our index.lock is still there.
func (r *Repo) removeRefLocks(log journal) {
	locks := []string{filepath.Join(r.CommonDir, "reftable", "tables.list"), filepath.Join(r.GitDir, "reftable", "tables.list")}
	if branch, err := r.Line(r.ctx, "symbolic-ref", "-q", "HEAD"); err == nil {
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

// isStartOf says whether the file on disk is all or the first part of one of the versions.
func (r *Repo) isStartOf(ctx context.Context, objects *Objects, at string, versions ...Entry) (bool, error) {
	onDisk, err := os.ReadFile(r.Path(at))
	if err != nil {
		return false, err
	}
	for _, version := range versions {
		if !version.Exists() {
			continue
		}
		content, err := objects.Blob(version.ID)
		if err == nil && !bytes.HasPrefix(content, onDisk) {
			content, err = r.Output(ctx, "cat-file", "--filters", "--path="+at, string(version.ID))
		}
		if err != nil || bytes.HasPrefix(content, onDisk) {
			return err == nil, err
		}
	}
	return false, nil
}
