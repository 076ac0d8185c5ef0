package actauth

import (
	"fmt"
	"slices"

	"git-loopengine/internal/finding"
)

// Lint returns the faults that depend on the agent's name or on several rules together:
// scopes that cannot match, rules that an earlier one hides, and rules whose rank is not known.
func (f *File) Lint(agent string) finding.List {
	var found finding.List
	for _, rule := range f.Rules {
		if _, fault := scopeFor(agent, rule.Scope); fault != "" && scopeFault(rule.Scope) == "" {
			found = append(found, problem(IDBadScope, rule.Line, rule.Column,
				fmt.Sprintf("the scope %q %s", rule.Scope, fault), scopeFix))
		}
	}
	all := f.policies(agent, everyTool)
	for tool := range all.byTool {
		found = append(found, all.of(tool).lint()...)
	}
	slices.SortFunc(found, finding.Compare)
	return found
}

func (p policy) lint() finding.List {
	var found finding.List
	var tenants, environments []candidate
	for s, rules := range p.byScope {
		first := map[string]candidate{}
		for _, c := range rules {
			if earlier, hidden := first[c.condition]; hidden {
				found = append(found, warning(problem(IDNeverApplies, c.Line, c.Column,
					fmt.Sprintf("%s never applies: the rule on line %d has the same tool and scope, and comes first",
						c.Label(), earlier.Line),
					"delete one of the two, or change its scope")))
				continue
			}
			first[c.condition] = c
			if always, ok := first[""]; ok && c.condition != "" && always.Decision != c.Decision {
				found = append(found, warning(problem(IDAmbiguous, c.Line, c.Column,
					fmt.Sprintf("%s may never apply: the rule on line %d has the same tool and scope, no `when`, "+
						"and comes first", c.Label(), always.Line),
					fmt.Sprintf("move it above line %d", always.Line))))
			}
		}
		if c, ok := first[""]; ok && s.specificity() == 1 && s.tenant == wildcard {
			environments = append(environments, c)
		} else if ok && s.specificity() == 1 {
			tenants = append(tenants, c)
		}
	}
	slices.SortFunc(environments, func(a, b candidate) int { return a.index - b.index })
	for _, tenant := range tenants {
		if f, ok := p.crossing(tenant, environments); ok {
			found = append(found, f)
		}
	}
	return found
}

// crossing reports the first */environment rule that disagrees with a tenant/* rule where both match.
func (p policy) crossing(tenant candidate, environments []candidate) (finding.Finding, bool) {
	for _, environment := range environments {
		both := scope{tenant.scope.tenant, environment.scope.environment}
		if tenant.Decision == environment.Decision ||
			slices.ContainsFunc(p.byScope[both], func(c candidate) bool { return c.condition == "" }) {
			continue
		}
		earlier, later := tenant, environment
		if later.index < earlier.index {
			earlier, later = later, earlier
		}
		return warning(problem(IDAmbiguous, later.Line, later.Column,
			fmt.Sprintf("%s in %s may be %s: this rule (%s) and the one on line %d (%s) are equally specific",
				later.Tool, both, Of(earlier.Decision, later.Decision), later.Scope, earlier.Line, earlier.Scope),
			fmt.Sprintf("add a rule with scope: %s", both))), true
	}
	return finding.Finding{}, false
}
