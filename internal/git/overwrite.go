package git

import (
	"maps"
	"slices"
)

// Overwrite completes a move that gives some paths the content of to, in the work tree and in the index,
// whatever they hold now. Other conflicts stay as they are.
func (r *Repo) Overwrite(move Checkout, to Edits) (Checkout, error) {
	head, err := r.HeadTree()
	if err != nil {
		return move, err
	}
	onDisk, err := r.AsOnDisk(slices.Collect(maps.Keys(to)))
	if err != nil {
		return move, err
	}
	unmerged, err := r.Unmerged()
	if err != nil {
		return move, err
	}
	carried := maps.Clone(to)
	maps.Copy(carried, move.Staged)
	for _, conflict := range unmerged {
		if _, settled := carried[conflict.Path]; !settled {
			// Git moves no index that has a conflict, so it is taken out and put back.
			carried[conflict.Path], move.Conflicts = Entry{}, append(move.Conflicts, conflict)
		}
	}
	move.Staged = carried
	if move.From, err = head.Edit(onDisk); err != nil {
		return move, err
	}
	move.To, err = head.Edit(to)
	return move, err
}
