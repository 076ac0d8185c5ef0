package git

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// Unmerged returns the paths on which git has stopped, with their stages.
func (r *Repo) Unmerged() ([]Stages, error) {
	out, err := r.Output(r.ctx, "status", "--porcelain=v2", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules=dirty")
	var conflicts []Stages
	for _, line := range Fields(out) {
		if fields := strings.SplitN(line, " ", 11); fields[0] == "u" {
			stage := func(n int) Entry {
				if mode := canonicalMode(fields[2+n]); mode != "" {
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
func (r *Repo) Interrupted() (sides TreeSides, found bool, err error) {
	head, err := r.Head()
	if err != nil {
		return sides, false, err
	}
	merging, err := r.Merging()
	if err != nil || len(merging) > 1 {
		return sides, false, err
	}
	treeOf := func(id ID) Tree {
		commit, _ := r.Commit(string(id)) // a root commit, or the end of a shallow clone, has the empty tree before it
		return r.Tree(commit.Tree.ID)
	}
	if len(merging) == 1 {
		base, err := r.MergeBase(head, merging[0])
		return TreeSides{Base: treeOf(base), Ours: head.Tree, Theirs: merging[0].Tree}, err == nil, err
	}
	for _, name := range []string{CherryPickHead, "REVERT_HEAD", r.beingRebased()} {
		picked, err := r.Commit(name)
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
func (r *Repo) beingRebased() string {
	done, _ := os.ReadFile(filepath.Join(r.GitDir, "rebase-merge", "done")) // no rebase has no such file
	steps := strings.TrimSpace(string(done))
	if words := strings.Fields(steps[strings.LastIndexByte(steps, '\n')+1:]); len(words) > 1 {
		return words[1]
	}
	return "REBASE_HEAD"
}

// AsGitLeftIt returns the tree that git checked out when it stopped, markers and all. It is empty if git kept none.
func (r *Repo) AsGitLeftIt() (Tree, error) {
	headers, err := r.Headers("AUTO_MERGE")
	return r.Tree(headers[0].ID), err
}
