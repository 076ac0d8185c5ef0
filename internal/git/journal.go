package git

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// journal describes a checkout that is under way, so that the next command can repair it.
type journal struct {
	Reason  string
	Refs    []RefUpdate
	Files   []journalFile
	Message string
	// Autostash is the stash entry that holds the uncommitted work meanwhile.
	Autostash ID `json:",omitempty"`
	// RefsOnly marks a checkout that leaves the index and the files alone, and so can leave nothing but locks.
	RefsOnly bool `json:",omitempty"`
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

func (w *Worktree) stamp(at string) stamp {
	info, err := os.Lstat(w.repo.Path(at))
	if err != nil || info.IsDir() {
		return stamp{}
	}
	return stamp{Exists: true, Size: info.Size(), Modified: info.ModTime().UnixNano()}
}

func (w *Worktree) journalFile() string {
	return filepath.Join(w.workDir(), "journal")
}

func (w *Worktree) writeJournal(log journal) error {
	data, err := json.Marshal(log)
	if err != nil {
		return err
	}
	config, err := w.repo.Config()
	if err != nil {
		return err
	}
	return w.repo.writeThenName(w.journalFile(), 0o666, w.repo.durable ||
		config.syncs("index"), func(to io.Writer) (string, error) {
		_, err := to.Write(data)
		return w.journalFile(), err
	})
}

// writeMessage keeps the waiting commit message in step with CHERRY_PICK_HEAD.
func (w *Worktree) writeMessage(log journal) error {
	file := filepath.Join(w.repo.GitDir, "MERGE_MSG")
	i := slices.IndexFunc(log.Refs, func(update RefUpdate) bool { return update.Name == CherryPickHead })
	switch {
	case i < 0:
		return nil
	case log.Refs[i].New == "":
		return os.RemoveAll(file)
	}
	if err := os.WriteFile(file, []byte(log.Message), 0o666); err != nil {
		return err
	}
	return w.repo.share(file)
}

// repair runs under the lock, so whatever is in the work folder belongs to a command that died.
func (w *Worktree) repair() (repaired string, err error) {
	if !exists(w.workDir()) {
		return "", nil
	}
	data, err := os.ReadFile(w.journalFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	// Without a whole journal, no file had been touched yet.
	var log journal
	if json.Unmarshal(data, &log) == nil {
		if repaired, err = w.repairCheckout(w.repo.ctx, log); err != nil {
			return "", fmt.Errorf("%q was interrupted, and repairing that failed: %w\n"+
				"mend the cause and run this again", log.Reason, err)
		}
	} else if w.holdsIndexLock() {
		repaired = "a git loopengine command was interrupted before it changed anything; its lock was removed"
	}
	if err := w.endCheckout(); err != nil {
		return "", err
	}
	return repaired, os.RemoveAll(w.workDir())
}

// endCheckout deletes the journal first. A journal without its copy of the index would look like
// a checkout that must be finished.
func (w *Worktree) endCheckout() error {
	if err := os.Remove(w.journalFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	w.unlockIndex()
	return nil
}

func (w *Worktree) repairCheckout(ctx context.Context, log journal) (string, error) {
	w.removeRefLocks(ctx, log)
	if log.RefsOnly {
		return fmt.Sprintf("%q was interrupted; its locks were removed, and `git branch` shows whether it landed",
			log.Reason), nil
	}
	repaired, whole, err := w.undoOrFinish(ctx, log)
	switch {
	case err != nil || log.Autostash == "":
		return repaired, err
	case whole:
		return repaired, w.dropStash(ctx, log.Autostash)
	}
	return repaired + "\nyour uncommitted work as it was before is in `git stash list`", nil
}

// undoOrFinish also says whether the work tree is now wholly as before the checkout, or as after it.
func (w *Worktree) undoOrFinish(ctx context.Context, log journal) (repaired string, whole bool, err error) {
	objects := newObjects(ctx, w.repo.git)
	defer objects.Close()
	var waiting []RefUpdate
	pruned := false
	for _, update := range log.Refs {
		now, err := objects.Headers(update.Name, cmp.Or(string(update.New), "HEAD"))
		switch {
		case err != nil:
			return "", false, err
		case now[0].ID == update.Old:
			waiting, pruned = append(waiting, update), pruned || now[1].ID == ""
		case now[0].ID != update.New && !update.Optional:
			return fmt.Sprintf("%q was interrupted, and HEAD has moved since; `git status` shows anything that it left",
				log.Reason), false, nil
		}
	}
	if exists(w.nextIndex()) {
		kept, err := w.undo(ctx, log)
		repaired := fmt.Sprintf("%q was interrupted and has been undone; run it again", log.Reason)
		if len(kept) > 0 {
			repaired += "\nthese files were edited since and are left as they are:\n  " + strings.Join(kept, "\n  ")
		}
		return repaired, len(kept) == 0, err
	}
	if pruned {
		return fmt.Sprintf("%q was interrupted, and `git gc` has since deleted its commit; "+
			"`git status` shows what it had staged", log.Reason), false, nil
	}
	undisturbed := w.holdsIndexLock()
	if !undisturbed {
		// The user has deleted our lock, and may have reset the index since.
		if staged, err := w.stagesAny(log.Files); err != nil || !staged {
			return fmt.Sprintf("%q was interrupted, and nothing of it is staged any more; "+
				"`git log` shows whether it landed", log.Reason), false, err
		}
	}
	if err := w.writeMessage(log); err != nil {
		return "", false, err
	}
	refs, _, err := w.repo.lockRefs(ctx, w.repo.beginRefs(ctx, log.Reason), waiting)
	if err != nil {
		return "", false, err
	}
	return fmt.Sprintf("%q was interrupted and has now been finished", log.Reason), undisturbed, refs.commit()
}

func (w *Worktree) stagesAny(files []journalFile) (bool, error) {
	status, err := w.Status()
	staged := map[string]bool{}
	for _, file := range status {
		staged[file.Path] = file.Staged
	}
	return slices.ContainsFunc(files, func(file journalFile) bool { return staged[file.Path] }), err
}

// undo puts back the files that a checkout wrote, wholly or in part. It returns those that it
// left alone because somebody has edited them since.
func (w *Worktree) undo(ctx context.Context, log journal) (kept []string, err error) {
	// These reads must work after Ctrl-C has ended the repository's own reader.
	objects := newObjects(ctx, w.repo.git)
	defer objects.Close()
	var restore []string
	for _, file := range log.Files {
		now := w.stamp(file.Path)
		if now == file.Before {
			continue
		}
		if now.Exists {
			if ours, err := w.isStartOf(ctx, objects, file.Path, file.To, file.From); err != nil {
				return nil, err
			} else if !ours {
				kept = append(kept, file.Path)
				continue
			}
			if err := os.Remove(w.repo.Path(file.Path)); err != nil {
				return nil, err
			}
		}
		if file.Before.Exists {
			restore = append(restore, w.indexLine(file.Path, file.From, 0))
		}
		for dir := path.Dir(file.Path); !file.Before.Exists && dir != "." && os.Remove(w.repo.Path(dir)) == nil; {
			dir = path.Dir(dir)
		}
	}
	if len(restore) == 0 {
		return kept, nil
	}
	index := filepath.Join(w.workDir(), "undo-index")
	_, _ = os.Remove(index), os.Remove(index+".lock")
	git := w.repo.git.withEnv("GIT_INDEX_FILE="+index).withConfig("core.sparseCheckout=false", "core.splitIndex=false")
	if err := setIndex(ctx, git, restore); err != nil {
		return nil, err
	}
	_, err = git.output(ctx, "checkout-index", "--all")
	return kept, err
}

// An interrupted write ends on a disk block. A user's edit rarely does.
const diskBlock = 512

// isStartOf says whether the file on disk is all or the first blocks of one of the versions.
func (w *Worktree) isStartOf(ctx context.Context, objects *Objects, at string, versions ...Entry) (bool, error) {
	onDisk, err := os.ReadFile(w.repo.Path(at))
	if err != nil {
		return false, err
	}
	starts := func(content []byte) bool {
		return bytes.HasPrefix(content, onDisk) && (len(onDisk) == len(content) || len(onDisk)%diskBlock == 0)
	}
	whole := w.repo.PutBlob(onDisk)
	for _, version := range versions {
		if !version.Exists() {
			continue
		} else if version.ID == whole {
			return true, nil
		}
		content, err := objects.Blob(version.ID)
		if errors.Is(err, ErrMissing) {
			continue // `git gc` has deleted what was never committed
		}
		if err == nil && !starts(content) {
			content, err = w.repo.git.output(ctx, "cat-file", "--filters", "--path="+at, string(version.ID))
		}
		if err != nil || starts(content) {
			return err == nil, err
		}
	}
	return false, nil
}
