package git

import (
	"errors"
	"strings"
)

// Unmerged returns the paths on which git has stopped, with their stages.
func (r *Repo) Unmerged() ([]Conflict, error) {
	out, err := r.Output(r.ctx, "status", "--porcelain=v2", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules=dirty")
	var conflicts []Conflict
	for _, line := range Fields(out) {
		if fields := strings.SplitN(line, " ", 11); fields[0] == "u" {
			stage := func(n int) Entry {
				if mode := canonicalMode(fields[2+n]); mode != "" {
					return Entry{Mode: mode, ID: ID(fields[6+n])}
				}
				return Entry{}
			}
			conflicts = append(conflicts, Conflict{Path: fields[10], Base: stage(1), Ours: stage(2), Theirs: stage(3)})
		}
	}
	return conflicts, err
}

// Interrupted returns the trees of the merge, rebase, cherry-pick or revert that git has stopped.
// found is false if it keeps no record of them, as for a squash.
func (r *Repo) Interrupted() (sides TreeSides, found bool, err error) {
	head, err := r.Head()
	if err != nil {
		return sides, false, err
	}
	for _, ref := range []string{"MERGE_HEAD", CherryPickHead, "REVERT_HEAD", "REBASE_HEAD"} {
		other, err := r.Commit(ref)
		if errors.Is(err, ErrMissing) {
			continue
		}
		var base ID
		if err == nil && ref == "MERGE_HEAD" {
			base, err = r.MergeBase(head, other)
		} else if len(other.Parents) > 0 {
			base = other.Parents[0]
		}
		from := Commit{Tree: r.Tree("")}
		if err == nil && base != "" {
			from, err = r.Commit(string(base))
		}
		if ref == "REVERT_HEAD" {
			from, other = other, from
		}
		return TreeSides{Base: from.Tree, Ours: head.Tree, Theirs: other.Tree}, err == nil, err
	}
	return sides, false, nil
}

// AsGitLeftIt returns the tree that git checked out when it stopped, markers and all. It is empty if git kept none.
func (r *Repo) AsGitLeftIt() (Tree, error) {
	headers, err := r.Headers("AUTO_MERGE")
	return r.Tree(headers[0].ID), err
}
