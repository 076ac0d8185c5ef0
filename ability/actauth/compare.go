package actauth

import (
	"cmp"
	"maps"
	"slices"
)

// OtherTools is the tool of a DecisionChange that covers every tool which no rule names.
const OtherTools = "*"

// DecisionChange is a difference in what an agent may do. As in a table, a scope with * covers the calls
// that have no more specific row. Before and After are equal when only a condition or a rank changed.
type DecisionChange struct {
	Tool   string    `json:"tool"`
	Scope  string    `json:"scope"`
	Before Decisions `json:"before"`
	After  Decisions `json:"after"`
	// Loosened reports whether some call may get a looser decision than it did.
	Loosened bool `json:"loosened"`
}

// Compare returns the differences in effect between two files, by tool, with OtherTools last.
// Past MaxScopes it says only that anything may be looser.
func Compare(agent string, before, after *File) []DecisionChange {
	if crossings(before.Rules, after.Rules) > MaxScopes {
		anything := Of(Deny, Ask, Allow)
		return []DecisionChange{{OtherTools, AnyScope, anything, anything, true}}
	}
	named := func(tool string) bool { return tool != OtherTools }
	was, is := before.policies(agent, named), after.policies(agent, named)
	tools := slices.AppendSeq(slices.Collect(maps.Keys(was.byTool)), maps.Keys(is.byTool))
	slices.Sort(tools)

	type effect struct {
		before, after       Decisions
		loosened, tightened bool
	}
	var changes []DecisionChange
	for _, tool := range append(slices.Compact(tools), OtherTools) {
		old, now := was.of(tool), is.of(tool)
		exceptions(classes(old, now), func(s scope) effect {
			a, b := old.contenders(s, nil), now.contenders(s, nil)
			return effect{decisionsOf(a), decisionsOf(b), len(loosenings(a, b)) > 0, len(loosenings(b, a)) > 0}
		}, func(s scope, e effect) {
			if e.before != e.after || e.loosened || e.tightened {
				changes = append(changes, DecisionChange{tool, s.String(), e.before, e.after, e.loosened})
			}
		})
	}
	return changes
}

// ranking is one way in which the runtime may order the rules that match a call.
type ranking struct {
	// conditional is the rank that a `when` adds: none, enough to win a tie,
	// or enough to beat every rule without one.
	conditional int
	// tenant is 1 when tenant/* beats */environment, -1 for the reverse, 0 when the earlier rule wins.
	tenant int
}

var rankings = [...]ranking{{0, 0}, {0, 1}, {0, -1}, {1, 0}, {1, 1}, {1, -1}, {5, 0}, {5, 1}, {5, -1}}

// order returns the contenders as the runtime would try them, up to the first that always applies.
func (r ranking) order(contenders []candidate) []candidate {
	weight := func(c candidate) int {
		switch {
		case c.index < 0:
			return -1
		case c.condition != "":
			return 2*c.scope.specificity() + r.conditional
		}
		return 2 * c.scope.specificity()
	}
	side := func(c candidate) int {
		if c.scope.tenant == wildcard {
			return 0
		}
		return r.tenant
	}
	ordered := slices.Clone(contenders)
	slices.SortFunc(ordered, func(a, b candidate) int {
		return cmp.Or(weight(b)-weight(a), side(b)-side(a), a.index-b.index)
	})
	seen := map[string]bool{}
	return slices.DeleteFunc(ordered, func(c candidate) bool {
		unreachable := seen[""] || seen[c.condition]
		seen[c.condition] = true
		return unreachable
	})
}

// loosening says that a call which was decided by one rule may now be decided by a looser one.
type loosening struct{ was, is candidate }

// loosenings looks, under every ranking, for calls that get a looser decision. Conditions are
// opaque: equal ones hold together, and different ones may hold in any combination.
func loosenings(before, after []candidate) []loosening {
	if len(before) == 1 && len(after) == 1 {
		if after[0].Decision.looseness() > before[0].Decision.looseness() {
			return []loosening{{before[0], after[0]}}
		}
		return nil
	}
	var found []loosening
	for _, r := range rankings {
		found = append(found, looseningsInOrder(r.order(before), r.order(after))...)
	}
	return found
}

// looseningsInOrder compares the two orders of one ranking. A call can go from rule a to rule b on two conditions:
// b's `when` was not tried before a in the old file, and a's is not tried before b in the new one.
func looseningsInOrder(before, after []candidate) []loosening {
	places := func(list []candidate) map[string]int {
		at := make(map[string]int, len(list))
		for i, c := range list {
			at[c.condition] = i
		}
		return at
	}
	placeBefore, placeAfter := places(before), places(after)
	// For each decision, first is the earliest rule of after that a call can still reach.
	first := [len(strictestFirst)]int{len(after), len(after), len(after)}
	admit := func(j int) {
		if d := after[j].Decision.looseness(); d >= 0 {
			first[d] = min(first[d], j)
		}
	}
	for j, c := range after {
		if _, known := placeBefore[c.condition]; !known {
			admit(j)
		}
	}
	var found []loosening
	for _, was := range slices.Backward(before) {
		limit, kept := placeAfter[was.condition]
		if kept {
			admit(limit)
		} else {
			limit = len(after) - 1
		}
		for _, j := range first[was.Decision.looseness()+1:] {
			if j <= limit {
				found = append(found, loosening{was, after[j]})
			}
		}
	}
	return found
}
