package review

import (
	"cmp"
	"path"
	"slices"

	"git-loopengine/ability/policy"
	"git-loopengine/internal/finding"
)

// liftedPolicies finds what the projects' policies allow that they did not. An agent that moves
// to another project takes its earlier project's policy along for this.
func (r *reviewer) liftedPolicies(pairs []*pair) (lifted []string, _ error) {
	var moves [][2]string
	for _, dir := range r.projects {
		if r.head.IsProject(dir) {
			moves = append(moves, [2]string{dir, dir})
		}
	}
	for _, p := range pairs {
		if move := [2]string{p.before.Project, p.after.Project}; move[0] != move[1] && !slices.Contains(moves, move) {
			moves = append(moves, move)
		}
	}
	for _, move := range moves {
		dir := move[1]
		before, errBefore := r.base.Policy(move[0])
		after, errAfter := r.head.Policy(dir)
		_, errBefore = finding.Split(errBefore)
		faults, errAfter := finding.Split(errAfter)
		if err := cmp.Or(errBefore, errAfter); err != nil {
			return nil, err
		}
		file, found := path.Join(dir, policy.File), policy.Lifted(before, after)
		if len(faults) > 0 && r.changed[file].Path != "" {
			found = []string{"it cannot be read: " + faults[0].Message}
		}
		for _, what := range found {
			lifted = append(lifted, file+": "+what)
		}
	}
	return lifted, nil
}

// judgeByPolicy goes by the base's, which the change under review cannot have lifted.
func (r *reviewer) judgeByPolicy(p *pair) error {
	allowed, err := r.base.Policy(p.before.Project)
	known := map[string]bool{}
	for _, s := range []*side{p.before, p.after} {
		if !s.exists {
			continue
		}
		for _, breach := range s.access.Breaches(s.tools, allowed) {
			if !known[breach.Key] && s == p.after {
				p.Breaches = append(p.Breaches, breach.Message)
			}
			known[breach.Key] = true
		}
	}
	_, err = finding.Split(err)
	return err
}
