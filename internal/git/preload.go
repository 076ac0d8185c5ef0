package git

import (
	"path"
	"slices"
)

// PreloadChanges reads both sides of what differs in many pairs of trees, in one round trip a level.
// wanted chooses the folders to enter and the files to read.
func (o *Objects) PreloadChanges(pairs [][2]Tree, wanted func(at string, isDir bool) bool) error {
	type step struct {
		dir   string
		sides [2]Tree
	}
	var level []step
	var ids []ID
	for _, sides := range pairs {
		level, ids = append(level, step{"", sides}), append(ids, sides[0].ID, sides[1].ID)
	}
	for len(ids) > 0 {
		if err := o.Preload(slices.DeleteFunc(ids, func(id ID) bool { return id == "" })); err != nil {
			return err
		}
		var below []step
		ids = nil
		for _, s := range level {
			err := s.sides[0].eachDifference(s.sides[1], func(name string, from, to Entry) error {
				at := path.Join(s.dir, name)
				if isDir := from.IsDir() || to.IsDir(); wanted(at, isDir) {
					if ids = append(ids, from.ID, to.ID); isDir {
						below = append(below, step{at, [2]Tree{s.sides[0].folder(from), s.sides[1].folder(to)}})
					}
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		level = below
	}
	return nil
}
