package git

import (
	"errors"
	"strings"
)

// Blame returns the commit of each line of a file in the work tree. A line that is not
// committed has the empty ID, and a file that is not has no lines.
func (r *Repo) Blame(path string) ([]ID, error) {
	head, err := r.HeadTree()
	if err != nil {
		return nil, err
	}
	if entry, err := head.Entry(path); err != nil || !entry.IsFile() {
		return nil, err
	}
	out, err := r.Output(r.ctx, "blame", "--porcelain", "-w", "--", path)
	if err != nil {
		return nil, errors.Join(errors.New("cannot tell which commits wrote "+path), err)
	}
	// Each line's record starts with its commit and ends with the line itself, after a tab.
	var ids []ID
	starts := true
	for line := range strings.Lines(string(out)) {
		if id, _, _ := strings.Cut(line, " "); starts && strings.Trim(id, "0") == "" {
			ids = append(ids, "")
		} else if starts {
			ids = append(ids, ID(id))
		}
		starts = line[0] == '\t'
	}
	return ids, nil
}
