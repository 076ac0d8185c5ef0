package actauth

import (
	"fmt"
	"slices"
	"strings"

	"git-loopengine/internal/glob"
)

// Limit is the loosest decision that some tools may get in some scopes. Tool and Scope are globs.
type Limit struct {
	Tool, Scope string
	AtMost      Decision
}

func (l Limit) String() string {
	return fmt.Sprintf("at most %s for %s in %s", l.AtMost, l.Tool, l.Scope)
}

// Fault says what keeps a limit from ever applying, or "".
func (l Limit) Fault() string {
	switch {
	case l.Tool == "":
		return "names no tool"
	case !l.AtMost.valid():
		return fmt.Sprintf("has at_most %q, not allow, ask or deny", l.AtMost)
	case scopeFault(l.Scope) != "" || scopeFor("", l.Scope).matchesNothing():
		return fmt.Sprintf("has the scope %q, which matches no tenant/environment", l.Scope)
	}
	return ""
}

// Covers says whether a limit is for a tool that has some names. One that was installed
// under its ability's prefix, as in kit__refund, is also known by its published name.
func (l Limit) Covers(names ...string) bool {
	pattern := glob.Parse(l.Tool)
	return slices.ContainsFunc(names, func(name string) bool {
		_, published, prefixed := strings.Cut(name, "__")
		return name != "" && pattern.Match(name) || prefixed && pattern.Match(published)
	})
}

// limitsOn returns the limits on a tool as rules, the strictest first. Their indexes are those of the limits.
func limitsOn(limits []Limit, names ...string) (list []*candidate) {
	for _, decision := range strictestFirst {
		for i, l := range limits {
			if l.AtMost == decision && l.Covers(names...) {
				list = append(list,
					&candidate{Rule: Rule{Decision: decision}, index: i, turn: len(list), scope: scopeFor("", l.Scope)})
			}
		}
	}
	return append(list, fallback(Allow))
}

// Breach is a rule that passes a limit.
type Breach struct {
	// Rule has only its Decision if it is the default.
	Rule  Rule
	Limit Limit
	// Call is one that gets the rule's decision, unless Unproven.
	Call     Call
	Unproven bool
}

func (b Breach) String() string {
	gets := " gets "
	if b.Unproven {
		gets = " may get "
	}
	return b.Call.String() + gets + string(b.Rule.Decision) + ", where the limit is " + b.Limit.String()
}

// Breaches returns the rules that let a tool pass a limit, each with the strictest that it passes.
// The rules know the tool as ruledAs, and the limits may know it by any of its names.
func (s *RuleSet) Breaches(limits []Limit, ruledAs string, names ...string) (found []Breach) {
	tool := names[0]
	ceiling, places := limitsOn(limits, names...), map[*candidate]int{}
	if len(ceiling) == 1 {
		return nil
	}
	whole := eachChange(&budget{}, ceiling, s.of(ruledAs), func(o outcome, where func() *Call) {
		if !o.loosens() {
			return
		}
		i, listed := places[o.is]
		if !listed {
			i, places[o.is], found = len(found), len(found), append(found, Breach{})
		}
		if !listed || found[i].Limit.AtMost.LooserThan(o.was.Decision) {
			found[i] = Breach{o.is.Rule, limits[o.was.index], *where(), o.call == nil}
			found[i].Call.Tool = tool
		}
	})
	for _, c := range s.of(ruledAs) {
		if _, listed := places[c]; !whole && !listed && c.Decision.LooserThan(ceiling[0].Decision) {
			limit := limits[ceiling[0].index]
			found = append(found, Breach{c.Rule, limit, Call{Tool: tool, Scope: limit.Scope}, true})
		}
	}
	return found
}

// LiftedLimits returns the limits of before that some call can pass within those of after.
func LiftedLimits(before, after []Limit) (lifted []Limit) {
	var globs []glob.Glob
	for _, l := range slices.Concat(before, after) {
		globs = append(globs, glob.Parse(l.Tool))
	}
	tools, whole := glob.Samples(globs, 0)
	b, passed := &budget{}, map[int]bool{}
	for _, tool := range tools {
		whole = eachChange(b, limitsOn(before, tool.Name), limitsOn(after, tool.Name), func(o outcome, _ func() *Call) {
			passed[o.was.index] = passed[o.was.index] || o.loosens()
		}) && whole
	}
	for i, l := range before {
		if passed[i] ||
			!whole && !slices.ContainsFunc(after, func(other Limit) bool { return other.String() == l.String() }) {
			lifted = append(lifted, l)
		}
	}
	return lifted
}
