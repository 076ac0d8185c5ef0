package git

import "strings"

// Uncommitted is a tracked path whose index entry or file differs from HEAD.
type Uncommitted struct {
	Path             string
	Staged, Unstaged bool
	Unmerged         bool
	// Index is what is staged, or what HEAD has if nothing is.
	Index Entry
}

// Status lists the uncommitted changes below some folders, or everywhere.
func (r *Repo) Status(dirs ...string) ([]Uncommitted, error) {
	args := append([]string{"status", "--porcelain=v2", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules=dirty", "--"}, dirs...)
	out, err := r.Output(r.ctx, args...)
	var changes []Uncommitted
	for _, line := range Fields(out) {
		switch line[0] {
		case '1':
			fields := strings.SplitN(line, " ", 9)
			change := Uncommitted{Path: fields[8], Staged: fields[1][0] != '.', Unstaged: fields[1][1] != '.'}
			if mode := canonicalMode(fields[4]); mode != "" {
				change.Index = Entry{Mode: mode, ID: ID(fields[7])}
			}
			changes = append(changes, change)
		case 'u':
			changes = append(changes, Uncommitted{Path: strings.SplitN(line, " ", 11)[10], Staged: true, Unstaged: true, Unmerged: true})
		}
	}
	return changes, err
}
