package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"git-loopengine/internal/text"
)

// Unmerged returns the paths on which git has stopped, with their stages.
func (w *Worktree) Unmerged() ([]Stages, error) {
	out, err := w.repo.git.output(w.repo.ctx, "status", "--porcelain=v2", "-z", "--untracked-files=no", "--no-renames",
		"--ignore-submodules=dirty")
	var conflicts []Stages
	for _, line := range splitNUL(out) {
		if fields := strings.SplitN(line, " ", 11); fields[0] == "u" {
			stage := func(n int) Entry {
				if mode := canonicalMode(fields[2+n]); mode != 0 {
					return Entry{Mode: mode, ID: ID(fields[6+n])}
				}
				return Entry{}
			}
			conflicts = append(conflicts, Stages{Path: fields[10], Base: stage(1), Ours: stage(2), Theirs: stage(3)})
		}
	}
	return conflicts, err
}

// Interrupted returns the trees of the merge, rebase, cherry-pick or revert that git has stopped, or
// for which it is running a merge driver. found is false if it keeps no record of them, as for a squash.
func (w *Worktree) Interrupted() (sides TreeSides, found bool, err error) {
	head, err := w.repo.Head()
	if err != nil {
		return sides, false, err
	}
	merging, err := w.Merging()
	if err != nil || len(merging) > 1 {
		return sides, false, err
	}
	treeOf := func(id ID) Tree {
		// A root commit, or the end of a shallow clone, has the empty tree before it.
		commit, _ := w.repo.Commit(string(id))
		return w.repo.Tree(commit.Tree.ID)
	}
	if len(merging) == 1 {
		base, err := w.repo.MergeBase(head, merging[0])
		return TreeSides{Base: treeOf(base), Ours: head.Tree, Theirs: merging[0].Tree}, err == nil, err
	}
	for _, name := range []string{CherryPickHead, "REVERT_HEAD", w.beingRebased()} {
		picked, err := w.repo.Commit(name)
		if errors.Is(err, ErrMissing) {
			continue
		}
		sides = TreeSides{Base: treeOf(append(picked.Parents, "")[0]), Ours: head.Tree, Theirs: picked.Tree}
		if name == "REVERT_HEAD" {
			sides.Base, sides.Theirs = sides.Theirs, sides.Base
		}
		return sides, err == nil, err
	}
	return sides, false, nil
}

// beingRebased returns the commit of the step that a rebase has begun last. REBASE_HEAD comes only when it stops.
func (w *Worktree) beingRebased() string {
	done, _ := os.ReadFile(filepath.Join(w.repo.GitDir, "rebase-merge", "done")) // no rebase has no such file
	steps := strings.TrimSpace(string(done))
	if words := strings.Fields(steps[strings.LastIndexByte(steps, '\n')+1:]); len(words) > 1 {
		return words[1]
	}
	return "REBASE_HEAD"
}

// AsGitLeftIt returns the tree that git checked out when it stopped, markers and all. It is empty if git kept none.
func (w *Worktree) AsGitLeftIt() (Tree, error) {
	headers, err := w.repo.Headers("AUTO_MERGE")
	return w.repo.Tree(headers[0].ID), err
}

// Operation is a git command that has stopped halfway, by the name that continues or aborts it.
type Operation string

// CherryPick is the operation that a conflicting upgrade leaves under way.
const CherryPick Operation = "cherry-pick"

// CherryPickHead is the ref that names the commit which a stopped cherry-pick is bringing in.
const CherryPickHead = "CHERRY_PICK_HEAD"

// UnderWay returns the operation that waits to be finished, or "".
func (w *Worktree) UnderWay() (Operation, error) {
	for _, marker := range []struct {
		file      string
		operation Operation
	}{
		{"rebase-merge", "rebase"}, {"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"},
		{"MERGE_HEAD", "merge"},
	} {
		if _, err := os.Stat(filepath.Join(w.repo.GitDir, marker.file)); err == nil {
			return marker.operation, nil
		}
	}
	// These two are refs, which need not be files.
	heads, err := w.repo.Headers("REVERT_HEAD", CherryPickHead)
	switch {
	case err != nil:
		return "", fmt.Errorf("reading the repository's state: %w", err)
	case heads[0].ID != "":
		return "revert", nil
	case heads[1].ID != "":
		return CherryPick, nil
	default:
		return "", nil
	}
}

// Merging returns the commits that are being merged into HEAD.
func (w *Worktree) Merging() ([]Commit, error) {
	heads, err := os.ReadFile(filepath.Join(w.repo.GitDir, "MERGE_HEAD"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	ids := strings.Fields(string(heads))
	if len(ids) == 0 {
		// Git runs pre-merge-commit before it writes MERGE_HEAD, but names each head in the environment.
		for _, variable := range os.Environ() {
			if rest, ok := strings.CutPrefix(variable, "GITHEAD_"); ok {
				id, _, _ := strings.Cut(rest, "=")
				ids = append(ids, id)
			}
		}
	}
	var commits []Commit
	for _, id := range ids {
		if commit, err := w.repo.Commit(id); err == nil {
			commits = append(commits, commit)
		} else if !errors.Is(err, ErrMissing) {
			return nil, err
		}
	}
	return commits, nil
}

// RefuseUnresolved names the files that are unmerged, or were staged with their markers.
func (w *Worktree) RefuseUnresolved() error {
	status, err := w.Status()
	if err != nil {
		return err
	}
	var unresolved []string
	for _, file := range status {
		var staged []byte
		if file.Staged && file.Index.IsFile() {
			if staged, err = w.repo.Blob(file.Index.ID); err != nil {
				return err
			}
		}
		if file.Unmerged || text.ConflictMarkers(file.Path, staged) != nil {
			unresolved = append(unresolved, file.Path)
		}
	}
	if len(unresolved) > 0 {
		return fmt.Errorf("these files are still in conflict:\n  %s\n"+
			"resolve each and `git add` it (or `git rm` it), then run this again", strings.Join(unresolved, "\n  "))
	}
	return nil
}

// CommitResolved makes the commit that a conflict is waiting for, with the message that waits with it.
func (w *Worktree) CommitResolved(noVerify bool) error {
	// The message is UTF-8 and holds no comments, whatever the user's settings say.
	args := []string{"commit", "--quiet", "--no-edit", "--cleanup=whitespace"}
	if noVerify {
		args = append(args, "--no-verify")
	}
	_, err := w.repo.asUser().withConfig("i18n.commitEncoding=UTF-8").output(w.repo.ctx, args...)
	return err
}
