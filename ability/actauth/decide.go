package actauth

import (
	"cmp"
	"math"
	"slices"
	"sync"
)

// RuleSet is a file's rules as they apply to one agent. Nothing changes it.
type RuleSet struct {
	*File
	agent string
	// byTool has each tool's rules in the order in which they are tried, and last the default.
	byTool map[string][]*candidate
	others []*candidate
}

// candidate is a rule that can apply, or the default.
type candidate struct {
	Rule
	// index is the rule's place in File.Rules, or -1 for the default. turn is its place among those of its tool.
	index, turn int
	scope       *scope
	when        *condition
}

var everywhere = sync.OnceValue(func() *scope {
	s := scopeFor("", AnyScope)
	s.rank = -1
	return s
})

func fallback(decision Decision) *candidate {
	return &candidate{Rule: Rule{Decision: decision}, index: -1, turn: math.MaxInt32, scope: everywhere()}
}

// For returns the rules as they apply to the agent of a name.
func (f *File) For(agent string) *RuleSet {
	s := &RuleSet{File: f, agent: agent, byTool: map[string][]*candidate{}, others: []*candidate{fallback(f.Default)}}
	scopes := map[string]*scope{}
	for i, rule := range f.Rules {
		if rule.Tool == "" || rule.Tool == OtherTools || !rule.Decision.valid() || len(rule.Scope) > maxScopeLength {
			continue
		}
		if scopes[rule.Scope] == nil {
			scopes[rule.Scope] = scopeFor(agent, rule.Scope)
		}
		s.byTool[rule.Tool] = append(s.byTool[rule.Tool],
			&candidate{Rule: rule, index: i, scope: scopes[rule.Scope], when: rule.parsedWhen()})
	}
	for tool, list := range s.byTool {
		slices.SortStableFunc(list, func(a, b *candidate) int { return b.scope.rank - a.scope.rank })
		for turn, c := range list {
			c.turn = turn
		}
		s.byTool[tool] = append(list, s.others...)
	}
	return s
}

// Names says whether some rule is for a tool.
func (s *RuleSet) Names(tool string) bool { return s.byTool[tool] != nil }

func (s *RuleSet) of(tool string) []*candidate {
	if s.Names(tool) {
		return s.byTool[tool]
	}
	return s.others
}

// untilCertain cuts a list after the first rule that has no condition.
func untilCertain(list []*candidate) []*candidate {
	return list[:1+slices.IndexFunc(list, func(c *candidate) bool { return c.when == nil })]
}

// contenders returns the rules of a list that are tried for a call in a scope.
func contenders(r reading, list []*candidate, callScope string) []*candidate {
	return untilCertain(slices.DeleteFunc(slices.Clone(list), func(c *candidate) bool {
		return c.index >= 0 && !c.scope.globs[r].Match(callScope)
	}))
}

// deciders returns the contender that decides a call, after any faulty ones that may.
func deciders(r reading, list []*candidate, arguments Arguments) (found []*candidate) {
	for _, c := range list {
		if c.when != nil && c.when.kind == faulty {
			found = append(found, c)
		} else if c.when.holds(r, arguments) {
			return append(found, c)
		}
	}
	return found
}

// mayDecide returns the contenders that decide for some arguments.
func mayDecide(b *budget, r reading, list []*candidate) (found []*candidate) {
	if len(list) == 1 {
		return list
	}
	for _, o := range outcomes(b, r, list, list) {
		found = append(found, o.is)
	}
	if b.spent() {
		return list
	}
	return found
}

// Call is a call of a tool in the scope tenant/environment.
type Call struct {
	Tool  string `json:"tool"`
	Scope string `json:"scope"`
	// Arguments are nil when they are not known.
	Arguments Arguments `json:"arguments"`
	// fields are the arguments that matter, the missing ones too.
	fields []string
}

// String gives "refund in acme/production with amount 300".
func (c Call) String() string {
	out, word := c.Tool+" in "+c.Scope, " with "
	for _, field := range c.fields {
		if argument := c.Arguments.at(field); argument == nil {
			out += word + "no " + field
		} else {
			out += word + field + " " + show(argument)
		}
		word = " and "
	}
	return out
}

// Verdict is the outcome of a call, and how it came about.
type Verdict struct {
	Decisions Decisions
	// Winners are the rules that may decide. There are several if the arguments are not known, or the readings differ.
	Winners []Rule
	// Default reports whether the file's default may decide.
	Default bool
	// Losers are the tool's other rules, in the file's order.
	Losers []Loser
}

// Loser is a rule for the tool that does not decide the call.
type Loser struct {
	Rule Rule
	Why  string
}

// winners returns the rules that may decide a call, in the order in which they are tried.
func (s *RuleSet) winners(call Call) (found []*candidate) {
	for _, r := range readings {
		if list := contenders(r, s.of(call.Tool), call.Scope); call.Arguments == nil {
			found = append(found, mayDecide(&budget{}, r, list)...)
		} else {
			found = append(found, deciders(r, list, call.Arguments)...)
		}
	}
	slices.SortFunc(found, func(a, b *candidate) int { return a.turn - b.turn })
	return slices.Compact(found)
}

func decisionsOf(list []*candidate) (set Decisions) {
	for _, c := range list {
		set |= Of(c.Decision)
	}
	return set
}

// Decisions returns what may happen to a call.
func (s *RuleSet) Decisions(call Call) Decisions { return decisionsOf(s.winners(call)) }

// Decide evaluates a call.
func (s *RuleSet) Decide(call Call) Verdict {
	winners := s.winners(call)
	verdict, why := Verdict{Decisions: decisionsOf(winners)}, map[int]string{}
	for _, c := range winners {
		if why[c.index] = ""; c.index >= 0 {
			verdict.Winners = append(verdict.Winners, c.Rule)
		}
	}
	_, verdict.Default = why[-1]
	for _, c := range s.of(call.Tool) {
		if _, wins := why[c.index]; !wins {
			why[c.index] = whyLost(c, winners[len(winners)-1], call)
		}
	}
	for i, rule := range s.Rules {
		if reason, known := why[i]; rule.Tool == call.Tool && (reason != "" || !known) {
			verdict.Losers = append(verdict.Losers, Loser{rule, cmp.Or(reason, "it has an error")})
		}
	}
	return verdict
}

func whyLost(c, winner *candidate, call Call) string {
	switch {
	case !c.scope.globs[library].Match(call.Scope) && !c.scope.globs[port].Match(call.Scope):
		return "its scope does not match " + call.Scope
	case c.turn < winner.turn && call.Arguments != nil:
		return "its `when` is false"
	case c.turn < winner.turn || winner.when != nil && call.Arguments == nil:
		return "no arguments lead to it"
	case winner.scope.rank > c.scope.rank:
		return winner.Label() + " is more specific"
	}
	return winner.Label() + " is as specific and comes first"
}
