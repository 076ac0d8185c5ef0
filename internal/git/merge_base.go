package git

import (
	"path/filepath"
	"slices"
)

// MergeBase returns the commit at which head left base, or "" if this clone's history shows none.
func (r *Repo) MergeBase(base, head Commit) (ID, error) {
	// A shallow clone hides a commit's parents from git, but not from us.
	if base.ID == head.ID || slices.Contains(head.Parents, base.ID) {
		return base.ID, nil
	}
	id, err := r.Line(r.ctx, "merge-base", string(base.ID), string(head.ID))
	if ExitCode(err) == 1 {
		return "", nil
	}
	return ID(id), err
}

// IsShallow says whether the clone lacks older history.
func (r *Repo) IsShallow() bool { return exists(filepath.Join(r.CommonDir, "shallow")) }
