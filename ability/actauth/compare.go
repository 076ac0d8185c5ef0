package actauth

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"git-loopengine/internal/sets"
)

// OtherTools is the tool of a DecisionChange that covers every tool which no rule names.
const OtherTools = "*"

// DecisionChange says that some calls of a tool get another decision.
type DecisionChange struct {
	Tool string `json:"tool"`
	// Scope is that of the more specific of the two rules that decide those calls.
	Scope    string    `json:"scope"`
	Before   Decisions `json:"before"`
	After    Decisions `json:"after"`
	Loosened bool      `json:"loosened"`
	// Call is one of those calls. Without it the change could only not be ruled out.
	Call *Call `json:"call,omitempty"`
}

// Shown says how a change shows: "refund in acme/production with amount 300: ask -> allow".
func (c DecisionChange) Shown() string {
	if c.Call == nil {
		return fmt.Sprintf("%s in %s may loosen: that could be neither shown nor ruled out", c.Tool, c.Scope)
	}
	return fmt.Sprintf("%s: %s -> %s", c.Call, c.Before, c.After)
}

// Compare returns the differences in effect between two sets, by tool, with OtherTools last.
func Compare(before, after *RuleSet) (changes []DecisionChange) {
	b := &budget{}
	for _, tool := range append(sets.SortedKeys(before.byTool, after.byTool), OtherTools) {
		changes = append(changes, compareLists(b, tool, before.of(tool), after.of(tool))...)
	}
	return changes
}

// CompareTool is Compare for one tool.
func CompareTool(tool string, before, after *RuleSet) []DecisionChange {
	return compareLists(&budget{}, tool, before.of(tool), after.of(tool))
}

// Exceeds returns a call that the rules would decide more strictly if it were one of the other tool.
func (s *RuleSet) Exceeds(tool, other string) (DecisionChange, bool) {
	changes := compareLists(&budget{}, tool, s.of(other), s.of(tool))
	i := slices.IndexFunc(changes, func(c DecisionChange) bool { return c.Loosened })
	if i < 0 {
		return DecisionChange{}, false
	}
	return changes[i], true
}

func compareLists(b *budget, tool string, before, after []*candidate) (changes []DecisionChange) {
	type row struct {
		scope   string
		was, is Decision
	}
	places, ranks := map[row]int{}, map[string]int{}
	whole := eachChange(b, before, after, func(o outcome, where func() *Call) {
		s := o.is.scope
		if o.was.scope.rank > s.rank {
			s = o.was.scope
		}
		key := row{s.text, o.was.Decision, o.is.Decision}
		if _, listed := places[key]; !listed {
			places[key], ranks[s.text] = len(changes), max(s.rank, 0)
			changes = append(changes, DecisionChange{tool, s.text, Of(key.was), Of(key.is), o.loosens(), nil})
		}
		if change := &changes[places[key]]; change.Call == nil && o.call != nil {
			change.Call = where()
			change.Call.Tool = tool
		}
	})
	if !whole {
		return []DecisionChange{{tool, AnyScope, decisionsOf(before), decisionsOf(after), true, nil}}
	}
	slices.SortStableFunc(changes, func(a, b DecisionChange) int {
		return cmp.Or(ranks[a.Scope]-ranks[b.Scope], cmp.Compare(a.Scope, b.Scope))
	})
	return changes
}

func (o outcome) loosens() bool { return o.is.Decision.LooserThan(o.was.Decision) }

// eachChange visits the outcomes of two lists whose decisions differ, maybe more than once. where gives the
// outcome's call with its scope. The result is false if there were too many to visit.
// An outcome is visited again for each way in which the scopes of some further rules meet it.
func eachChange(
	b *budget, before, after []*candidate, visit func(o outcome, where func() *Call), further ...[]*candidate,
) bool {
	changed := changedRules(before, after)
	if len(changed) == 0 {
		return true
	}
	for _, g := range grids(b, append([][]*candidate{before, after}, further...)...) {
		var here cell
		current, anyCall, seen := outcome{}, &Call{Arguments: Arguments{}}, map[string]bool{}
		where := func() *Call {
			call := *cmp.Or(current.call, anyCall)
			call.Scope = g.scopeOf(here)
			return &call
		}
		for _, c := range changed {
			for at, lists := range g.cellsOf(c) {
				found := []outcome{{lists[0][0], lists[1][0], anyCall}}
				if !slices.Contains(lists[0], c) && !slices.Contains(lists[1], c) {
					continue
				} else if len(lists[0])+len(lists[1]) > 2 {
					key := turnsOf(lists...)
					if seen[key] {
						continue
					}
					seen[key], found = true, outcomes(b, g.reading, lists[0], lists[1])
				}
				for _, o := range found {
					if here, current = at, o; o.was.Decision != o.is.Decision {
						visit(o, where)
					}
				}
			}
		}
	}
	return !b.spent()
}

// changedRules returns the rules of both lists but for some that both have in the same order.
// A call that none of them is tried for keeps its decision.
func changedRules(before, after []*candidate) (changed []*candidate) {
	type effect struct {
		scope, when string
		decision    Decision
	}
	effectOf := func(c *candidate) effect { return effect{c.scope.text, c.condition(), c.Decision} }
	if slices.EqualFunc(before, after, func(a, b *candidate) bool { return effectOf(a) == effectOf(b) }) {
		return nil
	}
	places, next := map[effect]int{}, 0
	for i, c := range slices.Backward(before) {
		places[effectOf(c)] = i
	}
	for _, c := range after {
		if i, kept := places[effectOf(c)]; kept && i >= next {
			changed, next = append(changed, before[next:i]...), i+1
		} else {
			changed = append(changed, c)
		}
	}
	return append(changed, before[next:]...)
}

// Digest is the same for two sets whose rules for a tool say the same, in the same order.
func (s *RuleSet) Digest(tool string) string {
	sum := sha256.New()
	for _, c := range s.of(tool) {
		fmt.Fprintln(sum, c.scope.text, c.condition(), c.Decision)
	}
	return fmt.Sprintf("%.4x", sum.Sum(nil))
}
