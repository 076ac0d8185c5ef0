package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Checkout takes the work tree, the index and some refs from one state to the next. Paths that
// do not differ between From and To are left as they are, staged or not.
type Checkout struct {
	// Reason goes into the reflog, and names the checkout if it has to be repaired.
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

// Apply makes the checkout, or changes nothing. It returns the optional refs that git refused.
// The work tree must be locked.
//
// Git works on a copy of the index while we hold index.lock. We write the journal and lock the refs
// before any file changes. Putting the copy in place is the point of no return: repair undoes
// a checkout that died before it, and finishes one that died after it.
func (w *Worktree) Apply(checkout Checkout) (dropped []string, err error) {
	changes, err := checkout.From.Diff(checkout.To)
	if err != nil {
		return nil, err
	}
	files, err := w.checkObstacles(changes)
	if err != nil {
		return nil, err
	}
	// Ctrl-C must not stop what tidies up.
	ctx := context.WithoutCancel(w.repo.ctx)
	var aside sync.WaitGroup
	defer aside.Wait()
	flushed := make(chan error, 1)
	aside.Go(func() {
		flushed <- w.repo.Flush(checkout.objects()...)
		// Now rather than at Close, when nothing else is left to wait for.
		w.repo.scratch.dropObjects()
		w.attributes.close()
	})
	begun := w.repo.beginRefs(ctx, checkout.Reason)
	defer begun.abort()
	if err := <-flushed; err != nil {
		return nil, err
	}
	if err := w.lockIndex(); err != nil {
		return nil, err
	}
	defer func() {
		// While a checkout waits to be repaired, the lock keeps git from committing half of it.
		if !w.repo.scratch.keep {
			_ = w.dropStash(ctx, checkout.Autostash) // an entry too many loses nothing
			err = errors.Join(err, w.endCheckout())
		}
	}()
	log := journal{
		Reason: checkout.Reason, Refs: checkout.Refs, Files: files, Message: checkout.Message,
		Autostash: checkout.Autostash,
	}
	if err := errors.Join(copyIndex(w.indexFile, w.nextIndex()), w.repo.ctx.Err()); err != nil {
		return nil, err
	}
	if err := w.writeJournal(log); err != nil {
		return nil, err
	}

	var refs *refTransaction
	if err = w.storeStash(ctx, log); err == nil {
		refs, dropped, err = w.repo.lockRefs(ctx, begun, checkout.Refs)
	}
	if err != nil {
		if wasKilled(err) {
			w.removeRefLocks(ctx, log)
		}
		return nil, err
	}
	defer refs.abort()
	if err := w.writeFiles(ctx, checkout, changes); err != nil {
		if _, undoErr := w.undo(ctx, log); undoErr != nil {
			w.repo.scratch.keep = true
			return nil, fmt.Errorf("%w\nputting the files back failed too (%w)\n"+
				"mend the cause, then run `git loopengine status`, which will do it", err, undoErr)
		}
		return nil, err
	}
	if err = w.writeMessage(log); err == nil {
		if err = refs.commit(); wasKilled(err) {
			// A terminal's Ctrl-C reaches git too.
			_, err = w.repairCheckout(ctx, log)
		}
	}
	if err != nil {
		w.repo.scratch.keep = true
		return nil, fmt.Errorf("%w\nthe files are written but not committed\n"+
			"mend the cause, then run `git loopengine status`, which will finish that", err)
	}
	return dropped, nil
}

func (c Checkout) objects() []ID {
	ids := []ID{c.From.ID, c.To.ID, c.Autostash}
	for _, update := range c.Refs {
		ids = append(ids, update.New)
	}
	for _, entry := range c.Staged {
		ids = append(ids, entry.ID)
	}
	for _, conflict := range c.Conflicts {
		ids = append(ids, conflict.Base.ID, conflict.Ours.ID, conflict.Theirs.ID)
	}
	return ids
}

func (w *Worktree) nextIndex() string {
	return filepath.Join(w.workDir(), "index")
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

// writeFiles writes the files and ends by putting the new index in place.
func (w *Worktree) writeFiles(ctx context.Context, checkout Checkout, changes []Change) error {
	git := w.repo.git.withEnv("GIT_INDEX_FILE=" + w.nextIndex()).withConfig(lowMemory...)
	var before, after []string
	for path, staged := range checkout.Staged {
		entry, err := checkout.From.Entry(path)
		if err != nil {
			return err
		}
		before, after = append(before, w.indexLine(path, unlessDir(entry), 0)),
			append(after, w.indexLine(path, staged, 0))
	}
	for _, conflict := range checkout.Conflicts {
		after = append(after, w.indexLine(conflict.Path, Entry{}, 0))
		for i, side := range []Entry{conflict.Base, conflict.Ours, conflict.Theirs} {
			if side.Exists() {
				after = append(after, w.indexLine(conflict.Path, side, i+1))
			}
		}
	}
	if err := setIndex(ctx, git, before); err != nil {
		return err
	}
	readTree := []string{
		"read-tree", "-m", "-u", "--no-recurse-submodules", string(checkout.From.ID), string(checkout.To.ID),
	}
	_, err := git.output(ctx, readTree...)
	if refusedAsDirty(err) {
		// A file that was only touched looks changed until the index is refreshed.
		_, _ = git.output(ctx, "update-index", "-q", "--refresh")
		_, err = git.output(ctx, readTree...)
	}
	if refusedAsDirty(err) {
		return w.uncommittedAmong(changes,
			fmt.Errorf("%w\nthat file has changes which `git status` is told to hide, so nothing was changed\n"+
				"run `git update-index --no-assume-unchanged` or `--no-skip-worktree` on it, then this again", err))
	} else if err != nil {
		return err
	}
	if err := setIndex(ctx, git, after); err != nil {
		return err
	}
	return os.Rename(w.nextIndex(), w.indexFile)
}

func refusedAsDirty(err error) bool {
	return err != nil && slices.ContainsFunc([]string{
		"not uptodate", "would be overwritten", "resolve your current index",
	},
		func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}

// indexLine is a line for `update-index --index-info`, where mode 0 removes the path.
func (w *Worktree) indexLine(path string, entry Entry, stage int) string {
	if !entry.Exists() {
		entry = Entry{ID: ID(strings.Repeat("00", w.repo.idBytes))}
	}
	return fmt.Sprintf("%o %s %d\t%s", entry.Mode, entry.ID, stage, path)
}

func setIndex(ctx context.Context, git runner, lines []string) error {
	if len(lines) == 0 {
		return nil
	}
	_, err := git.pipe(ctx, nulTerminated(lines), "update-index", "-z", "--index-info")
	return err
}

// Overwrite completes a checkout that gives some paths the content of to, in the work tree and in the index,
// whatever they hold now. Other conflicts stay as they are.
func (w *Worktree) Overwrite(checkout Checkout, to Edits) (Checkout, error) {
	head, err := w.repo.HeadTree()
	if err != nil {
		return checkout, err
	}
	onDisk, err := w.AsOnDisk(slices.Collect(maps.Keys(to)))
	if err != nil {
		return checkout, err
	}
	unmerged, err := w.Unmerged()
	if err != nil {
		return checkout, err
	}
	staged := maps.Clone(to)
	maps.Copy(staged, checkout.Staged)
	for _, conflict := range unmerged {
		if _, settled := staged[conflict.Path]; !settled {
			// Git moves no index that has a conflict, so it is taken out and put back.
			staged[conflict.Path], checkout.Conflicts = Entry{}, append(checkout.Conflicts, conflict)
		}
	}
	checkout.Staged = staged
	if checkout.From, err = head.Edit(onDisk); err != nil {
		return checkout, err
	}
	checkout.To, err = head.Edit(to)
	return checkout, err
}

// UpdateRefs makes all of the updates or none, and returns the optional ones that it dropped.
// The work tree must be locked.
func (w *Worktree) UpdateRefs(reason string, updates []RefUpdate) (dropped []string, err error) {
	var tips []ID
	for _, update := range updates {
		tips = append(tips, update.New)
	}
	log, ctx := journal{Reason: reason, Refs: updates, RefsOnly: true}, context.WithoutCancel(w.repo.ctx)
	if err := cmp.Or(w.repo.Flush(tips...), w.writeJournal(log)); err != nil {
		return nil, err
	}
	transaction, dropped, err := w.repo.lockRefs(ctx, w.repo.beginRefs(ctx, reason), updates)
	if err == nil {
		err = transaction.commit()
	}
	if wasKilled(err) {
		w.removeRefLocks(ctx, log)
	}
	return dropped, errors.Join(err, w.endCheckout())
}
