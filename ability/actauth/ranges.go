package actauth

import (
	"cmp"
	"slices"
	"strings"

	"git-loopengine/internal/text"
)

// Range is some arguments, in words, and what happens to the calls that have them.
type Range struct {
	Arguments string    `json:"arguments"`
	Decisions Decisions `json:"decisions"`
}

// maxRanges is as many as a person would read.
const maxRanges = 60

// Ranges sorts the calls of a tool in a scope by their arguments. It is empty if no rule looks at those.
func (s *RuleSet) Ranges(tool, callScope string) []Range {
	var lists [][]*candidate
	for _, r := range readings {
		lists = append(lists, contenders(r, s.of(tool), callScope))
	}
	if len(lists[library])+len(lists[port]) == len(readings) {
		return nil
	}
	l := &rangeLister{diagram: newDiagram(&budget{}, false, lists...)}
	var roots []ref
	for _, r := range readings {
		roots = append(roots, l.first(r, lists[r], func(i int) int { return lists[r][i].Decision.looseness() }))
	}
	if l.list(roots, nil); l.spent() {
		l.ranges = nil
	}
	if l.spent() || len(l.ranges) > maxRanges {
		return append(l.ranges[:min(len(l.ranges), maxRanges)],
			Range{"others, too many to list", s.Decisions(Call{Tool: tool, Scope: callScope})})
	}
	return l.ranges
}

type rangeLister struct {
	*diagram
	ranges []Range
}

// list adds the ranges below some nodes, any of which a call that fits the words may reach.
func (l *rangeLister) list(nodes []ref, words []string) {
	v, branches := l.top(nodes...)
	if !l.spend(branches*len(nodes)) || len(l.ranges) > maxRanges {
		return
	} else if branches == 0 {
		r := Range{Arguments: cmp.Or(strings.Join(words, ", and "), "any")}
		for _, n := range nodes {
			r.Decisions |= Of(strictestFirst[n.place()])
		}
		l.ranges = append(l.ranges, r)
		return
	}
	var groups []piece
	var below [][]ref
	for _, p := range l.variables[v].groups() {
		var next []ref
		for _, n := range nodes {
			for _, member := range p.members {
				next = append(next, l.branch(n, v, member))
			}
		}
		slices.Sort(next)
		next = slices.Compact(next)
		last := len(groups) - 1
		switch same := last >= 0 && slices.Equal(below[last], next); {
		case same && p.name == "" && groups[last].name == "" && p.from.value != "":
			groups[last].to = p.to
		case same && p.isConstant() && groups[last].isConstant():
			groups[last].alike = append(groups[last].alike, p.name)
		default:
			groups, below = append(groups, p), append(below, next)
		}
	}
	for i, p := range groups {
		// What the argument contains says that it is there.
		if next, n := l.top(below[i]...); n > 0 && p.name == anythingElse &&
			l.variables[next].field == l.variables[v].field {
			l.list(below[i], words)
		} else {
			l.list(below[i], append(slices.Clip(words), l.variables[v].describe(p)))
		}
	}
}

func (v variable) groups() []piece {
	if v.test != nil {
		return []piece{{name: testHolds, members: []int{1}}, {name: testFails, members: []int{0}}}
	}
	return v.pieces
}

// The names of the pieces that are no constants.
const missing, anythingElse, testHolds, testFails = "missing", "anything else", "holds", "fails"

func (p piece) isConstant() bool {
	return !slices.Contains([]string{"", missing, anythingElse, testHolds, testFails}, p.name)
}

func (v variable) describe(p piece) string {
	sign := func(sign string, b bound) string {
		if b.closed {
			sign += "="
		}
		return " " + sign + " "
	}
	switch {
	case v.test != nil && v.test.kind == faulty:
		return "a faulty `when` " + p.name
	case v.test != nil && p.name == testHolds:
		return v.field + " contains " + show(v.test.value)
	case v.test != nil:
		return v.field + " lacks " + show(v.test.value)
	case p.name == anythingElse && v.numeric:
		return v.field + " is no number"
	case len(p.alike) > 0:
		return v.field + " is one of " + text.List(append([]string{p.name}, p.alike...), 5)
	case p.name != "" || p.from == p.to && p.from.closed:
		return v.field + " is " + cmp.Or(p.name, p.from.value)
	case p.from.value == "" && p.to.value == "":
		return v.field + " can be ordered"
	case p.from.value == "":
		return v.field + sign("<", p.to) + p.to.value
	case p.to.value == "":
		return v.field + sign(">", p.from) + p.from.value
	}
	return p.from.value + sign("<", p.from) + v.field + sign("<", p.to) + p.to.value
}
