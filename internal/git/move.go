package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Checkout takes the work tree, the index and some refs from one state to the next. Paths that
// do not differ between From and To are left as they are, staged or not.
type Checkout struct {
	// Reason goes into the reflog, and names the move if it has to be repaired.
	Reason   string
	From, To Tree
	Refs     []RefUpdate
	// Staged are the paths where From has the work tree's uncommitted content, with what is to be staged there.
	Staged Edits
	// Autostash is a commit of NewStash. It is in the stash list while the files are being rewritten.
	Autostash ID
	// Conflicts are left unmerged in the index, and Message waits for the commit that resolves them.
	Conflicts []Stages
	Message   string
}

// Apply makes the move, or changes nothing. It returns the optional refs that git refused.
// The repository must be locked.
//
// Git works on a copy of the index while we hold index.lock. The journal is written, and then the refs
// are locked, before the first file is. Putting the copy in place is the point of no return: repair undoes a
// move that died before it, and finishes one that died after it.
func (r *Repo) Apply(move Checkout) (dropped []string, err error) {
	changes, err := move.From.Diff(move.To)
	if err != nil {
		return nil, err
	}
	files, err := r.checkObstacles(changes)
	if err != nil {
		return nil, err
	}
	// Ctrl-C must not stop what tidies up.
	ctx := context.WithoutCancel(r.ctx)
	var aside sync.WaitGroup
	defer aside.Wait()
	flushed := make(chan error, 1)
	aside.Go(func() {
		flushed <- r.Flush(move.objects()...)
		r.scratch.dropObjects() // now rather than at Close, when nothing else is left to wait for
	})
	begun := r.beginRefs(ctx, move.Reason)
	defer begun.abort()
	if err := <-flushed; err != nil {
		return nil, err
	}
	if err := r.lockIndex(); err != nil {
		return nil, err
	}
	defer func() {
		// While a move waits to be repaired, the lock keeps git from committing half of it.
		if !r.scratch.keep {
			_ = r.dropStash(ctx, move.Autostash) // an entry too many loses nothing
			err = errors.Join(err, r.endMove())
		}
	}()
	log := journal{Reason: move.Reason, Refs: move.Refs, Files: files, Message: move.Message, Autostash: move.Autostash}
	if err := errors.Join(copyIndex(r.IndexFile, r.nextIndex()), r.ctx.Err()); err != nil {
		return nil, err
	}
	if err := r.writeJournal(log); err != nil {
		return nil, err
	}

	var refs *refTransaction
	if err = r.storeStash(ctx, log); err == nil {
		refs, dropped, err = r.lockRefs(ctx, begun, move.Refs)
	}
	if err != nil {
		if wasKilled(err) {
			r.removeRefLocks(ctx, log)
		}
		return nil, err
	}
	defer refs.abort()
	if err := r.checkOut(ctx, move, changes); err != nil {
		if _, undoErr := r.undo(ctx, log); undoErr != nil {
			r.scratch.keep = true
			return nil, fmt.Errorf("%w\nputting the files back failed too (%w)\nmend the cause, then run `git loopengine status`, which will do it", err, undoErr)
		}
		return nil, err
	}
	if err = r.writeMessage(log); err == nil {
		if err = refs.commit(); wasKilled(err) {
			// A terminal's Ctrl-C reaches git too.
			_, err = r.repairMove(ctx, log)
		}
	}
	if err != nil {
		r.scratch.keep = true
		return nil, fmt.Errorf("%w\nthe files are written but not committed\nmend the cause, then run `git loopengine status`, which will finish that", err)
	}
	return dropped, nil
}

func (m Checkout) objects() []ID {
	ids := []ID{m.From.ID, m.To.ID, m.Autostash}
	for _, update := range m.Refs {
		ids = append(ids, update.New)
	}
	for _, entry := range m.Staged {
		ids = append(ids, entry.ID)
	}
	for _, conflict := range m.Conflicts {
		ids = append(ids, conflict.Base.ID, conflict.Ours.ID, conflict.Theirs.ID)
	}
	return ids
}

func (r *Repo) nextIndex() string {
	return filepath.Join(r.workDir(), "index")
}

// copyIndex keeps the time, by which git knows which entries it may trust.
func copyIndex(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return fmt.Errorf("%w\nrun `git reset` to make the index again", err)
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// checkOut writes the files and ends by putting the new index in place.
func (r *Repo) checkOut(ctx context.Context, move Checkout, changes []Change) error {
	git := r.WithEnv("GIT_INDEX_FILE=" + r.nextIndex()).WithConfig(lowMemory...)
	var before, after []string
	for path, staged := range move.Staged {
		entry, err := move.From.Entry(path)
		if err != nil {
			return err
		}
		before, after = append(before, r.indexLine(path, unlessDir(entry), 0)), append(after, r.indexLine(path, staged, 0))
	}
	for _, conflict := range move.Conflicts {
		after = append(after, r.indexLine(conflict.Path, Entry{}, 0))
		for i, side := range []Entry{conflict.Base, conflict.Ours, conflict.Theirs} {
			if side.Exists() {
				after = append(after, r.indexLine(conflict.Path, side, i+1))
			}
		}
	}
	if err := setIndex(ctx, git, before); err != nil {
		return err
	}
	readTree := []string{"read-tree", "-m", "-u", "--no-recurse-submodules", string(move.From.ID), string(move.To.ID)}
	_, err := git.Output(ctx, readTree...)
	if refusedAsDirty(err) {
		// A file that was only touched looks changed until the index is refreshed.
		_, _ = git.Output(ctx, "update-index", "-q", "--refresh")
		_, err = git.Output(ctx, readTree...)
	}
	if refusedAsDirty(err) {
		return r.uncommittedAmong(changes, fmt.Errorf("%w\nthat file has changes which `git status` is told to hide, so nothing was changed\n"+
			"run `git update-index --no-assume-unchanged` or `--no-skip-worktree` on it, then this again", err))
	} else if err != nil {
		return err
	}
	if err := setIndex(ctx, git, after); err != nil {
		return err
	}
	return os.Rename(r.nextIndex(), r.IndexFile)
}

func refusedAsDirty(err error) bool {
	return err != nil && slices.ContainsFunc([]string{"not uptodate", "would be overwritten", "resolve your current index"},
		func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}

// indexLine is a line for `update-index --index-info`, where mode 0 removes the path.
func (r *Repo) indexLine(path string, entry Entry, stage int) string {
	if !entry.Exists() {
		entry = Entry{Mode: "0", ID: ID(strings.Repeat("00", r.idBytes))}
	}
	return fmt.Sprintf("%s %s %d\t%s", entry.Mode, entry.ID, stage, path)
}

func setIndex(ctx context.Context, git Runner, lines []string) error {
	if len(lines) == 0 {
		return nil
	}
	_, err := git.Pipe(ctx, nulTerminated(lines), "update-index", "-z", "--index-info")
	return err
}
