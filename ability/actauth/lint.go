package actauth

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"git-loopengine/internal/finding"
	"git-loopengine/internal/sets"
)

// Lint returns the faults that depend on the agent's name or on several rules together:
// scopes that cannot match, and rules that can never decide.
func (s *RuleSet) Lint() finding.List {
	var found finding.List
	b := &budget{}
	for _, tool := range sets.SortedKeys(s.byTool) {
		list := s.byTool[tool]
		var all []*grid
		for i, c := range list[:len(list)-1] {
			switch {
			case scopeFault(c.Scope) != "":
			case c.scope.matchesNothing():
				found = append(found, problem(IDBadScope, c.Line, c.Column, s.whyNoMatch(c.Scope), scopeFix))
			case i > 0 || c.when != nil:
				if all == nil {
					all = grids(b, list)
				}
				if hiding, decides := hiddenBy(all, c); !decides && !b.spent() {
					found = append(found, neverDecides(c, hiding))
				}
			}
		}
	}
	slices.SortFunc(found, finding.Compare)
	return found
}

func (s *RuleSet) whyNoMatch(written string) string {
	if strings.HasSuffix(written, "/"+s.agent) {
		return fmt.Sprintf("the scope %q ends in the agent's name, so the runtime takes it to be complete "+
			"and it matches nothing", written)
	}
	return fmt.Sprintf("the scope %q ends in %s, but this agent is %s", written, path.Base(written), s.agent)
}

// hiddenBy says whether a rule decides some call. If not, it returns a rule that is tried before it, if there is one.
func hiddenBy(all []*grid, c *candidate) (hiding *candidate, decides bool) {
	for _, g := range all {
		for _, here := range g.cellsOf(c) {
			list := here[0]
			switch last := list[len(list)-1]; {
			case last.turn < c.turn:
				hiding = cmp.Or(hiding, last)
			case slices.Contains(g.mayDecide(list), c):
				return nil, true
			case list[0] != c:
				hiding = cmp.Or(hiding, list[0])
			}
		}
	}
	return hiding, false
}

func neverDecides(c, hiding *candidate) finding.Finding {
	if hiding == nil || !slices.Contains(mayDecide(&budget{}, port, untilCertain([]*candidate{c, fallback(Deny)})), c) {
		return warning(problem(IDNeverApplies, c.Line, c.Column,
			c.Label()+" never decides: no arguments make its `when` true", "correct the `when`, or delete the rule"))
	}
	fix := fmt.Sprintf("move it above line %d, or delete it", hiding.Line)
	if hiding.scope.rank > c.scope.rank {
		fix = "delete it, or narrow the other rule"
	}
	return warning(problem(IDNeverApplies, c.Line, c.Column,
		fmt.Sprintf("%s never decides: rules that are tried first, such as the one on line %d, take all of its calls",
			c.Label(), hiding.Line), fix))
}
