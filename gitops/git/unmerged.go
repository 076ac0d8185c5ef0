package git

import "strings"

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
