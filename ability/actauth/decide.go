package actauth

import (
	"fmt"
	"slices"
	"strings"
)

// candidate is a rule that can apply, with what ranks it.
type candidate struct {
	Rule
	// index is the rule's place in File.Rules, or -1 for the default.
	index     int
	scope     scope
	condition string
}

// policy is what a file says about one tool.
type policy struct {
	byScope  map[scope][]candidate
	fallback Decision
}

// policies indexes a file by tool.
type policies struct {
	byTool   map[string]map[scope][]candidate
	fallback Decision
}

func (p policies) of(tool string) policy { return policy{p.byTool[tool], p.fallback} }

func (f *File) policies(agent string, wanted func(tool string) bool) policies {
	all := policies{map[string]map[scope][]candidate{}, f.Default}
	for i, rule := range f.Rules {
		if !wanted(rule.Tool) || rule.Tool == "" || !rule.Decision.valid() {
			continue
		}
		if s, fault := scopeFor(agent, rule.Scope); fault == "" {
			if all.byTool[rule.Tool] == nil {
				all.byTool[rule.Tool] = map[scope][]candidate{}
			}
			all.byTool[rule.Tool][s] = append(all.byTool[rule.Tool][s], candidate{rule, i, s, rule.condition()})
		}
	}
	return all
}

func everyTool(string) bool { return true }

func (f *File) policy(agent, tool string) policy {
	return f.policies(agent, func(name string) bool { return name == tool }).of(tool)
}

// contenders returns the rules that may decide a call. Of rules with the same condition, the most specific wins,
// and then the earliest. The default is a contender unless some rule always applies.
// beaten is called with each rule that loses, and the rule that beats it.
func (p policy) contenders(call scope, beaten func(loser, winner candidate)) []candidate {
	var may []candidate
	best := map[string][]candidate{}
	for _, pattern := range call.patterns() {
		for _, c := range p.byScope[pattern] {
			rivals := best[c.condition]
			i := slices.IndexFunc(rivals, func(r candidate) bool {
				return r.scope == pattern || r.scope.specificity() > pattern.specificity()
			})
			if i < 0 {
				best[c.condition] = append(rivals, c)
				may = append(may, c)
			} else if beaten != nil {
				beaten(c, rivals[i])
			}
		}
	}
	if len(best[""]) == 0 {
		may = append(may, candidate{Rule: Rule{Decision: p.fallback}, index: -1})
	}
	return may
}

func decisionsOf(contenders []candidate) Decisions {
	var set Decisions
	for _, c := range contenders {
		set |= Of(c.Decision)
	}
	return set
}

// Verdict is the outcome of a call, and how it came about.
type Verdict struct {
	Decisions Decisions
	// Winners are the rules that may decide. There are several when it is not known which does.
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

// Decide evaluates a call of tool in the scope "tenant/environment".
func (f *File) Decide(agent, callScope, tool string) Verdict {
	tenant, environment, _ := strings.Cut(callScope, "/")
	why := map[int]string{}
	contenders := f.policy(agent, tool).contenders(scope{tenant, environment}, func(loser, winner candidate) {
		if why[loser.index] = winner.Label() + " is more specific"; loser.scope == winner.scope {
			why[loser.index] = winner.Label() + " has the same scope and comes first"
		}
	})
	verdict := Verdict{Decisions: decisionsOf(contenders)}
	wins := map[int]bool{}
	for _, c := range contenders {
		wins[c.index] = true
	}
	verdict.Default = wins[-1]
	for i, rule := range f.Rules {
		if wins[i] {
			verdict.Winners = append(verdict.Winners, rule)
		} else if rule.Tool == tool {
			verdict.Losers = append(verdict.Losers, Loser{rule, whyLost(agent, callScope, rule, why[i])})
		}
	}
	return verdict
}

func whyLost(agent, callScope string, rule Rule, beaten string) string {
	_, fault := scopeFor(agent, rule.Scope)
	switch {
	case beaten != "":
		return beaten
	case fault != "":
		return "its scope " + fault
	case !rule.Decision.valid():
		return "its decision is not allow, ask or deny"
	}
	return fmt.Sprintf("its scope does not match %s", callScope)
}

// Strictest returns the strictest decision that a tool inside a run may get, by a rule for any of its names.
// One that no rule names at all is allowed. One that a rule names falls to the default wherever none applies.
func (f *File) Strictest(agent, callScope string, names ...string) Decision {
	possible, named, covered := Of(Allow), false, false
	for _, name := range slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" }) {
		verdict := f.Decide(agent, callScope, name)
		named, covered = named || len(verdict.Winners)+len(verdict.Losers) > 0, covered || !verdict.Default
		for _, rule := range verdict.Winners {
			possible |= Of(rule.Decision)
		}
	}
	if named && !covered {
		possible |= Of(f.Default)
	}
	return possible.List()[0]
}

// Inside returns the rules as they apply inside a specialist's run. There a tool that no rule names is allowed,
// so it adds an allow for each tool that only the other file names.
func (f *File) Inside(other *File) *File {
	inside, named := &File{Default: f.Default, Rules: slices.Clone(f.Rules)}, map[string]bool{}
	for i, rule := range slices.Concat(f.Rules, other.Rules) {
		if i >= len(f.Rules) && !named[rule.Tool] {
			inside.Rules = append(inside.Rules, Rule{Scope: AnyScope, Tool: rule.Tool, Decision: Allow})
		}
		named[rule.Tool] = true
	}
	return inside
}
