package review

import (
	"cmp"
	"path"

	"git-loopengine/ability/policy"
	"git-loopengine/internal/finding"
)

// liftedPolicies finds what the projects' policies allow that they did not.
func (r *reviewer) liftedPolicies() (lifted []string, _ error) {
	for _, dir := range r.projects {
		before, errBefore := r.base.Policy(dir)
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
	allowed, err := r.base.Policy(p.Project)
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
