package actauth

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"git-loopengine/internal/finding"
)

// Cell is a row of a tool's table. A call takes the most specific row that matches it.
type Cell struct {
	Scope     string    `json:"scope"`
	Decisions Decisions `json:"decisions"`
}

// Table returns the decisions for a tool: "*/*" first, then each scope that is an exception.
func (f *File) Table(agent, tool string) []Cell { return f.policy(agent, tool).table() }

// Tables is Table for many tools at once.
func (f *File) Tables(agent string, tools []string) map[string][]Cell {
	all := f.policies(agent, everyTool)
	tables := make(map[string][]Cell, len(tools))
	for _, tool := range tools {
		tables[tool] = all.of(tool).table()
	}
	return tables
}

func (p policy) table() []Cell {
	var cells []Cell
	exceptions(classes(p), func(s scope) Decisions { return decisionsOf(p.contenders(s, nil)) },
		func(s scope, d Decisions) {
			cells = append(cells, Cell{s.String(), d})
		})
	return cells
}

// MaxScopes bounds the scopes that the rules of a file tell apart, over all its tools. A tool with
// rules for t tenants and for e environments has t times e.
const MaxScopes = 1_000_000

// crossings counts the scopes in which a rule for a whole tenant meets one for a whole environment.
func crossings(rules ...[]Rule) int {
	type axis struct {
		tool     string
		isTenant bool
	}
	seen, counts, total := map[[2]string]bool{}, map[axis]int{}, 0
	for _, rule := range slices.Concat(rules...) {
		tenant, rest, _ := strings.Cut(rule.Scope, "/")
		environment, _, _ := strings.Cut(rest, "/")
		if s := (scope{tenant, environment}); s.specificity() == 1 && !seen[[2]string{rule.Tool, s.String()}] {
			seen[[2]string{rule.Tool, s.String()}] = true
			counts[axis{rule.Tool, tenant != wildcard}]++
			total += counts[axis{rule.Tool, tenant == wildcard}]
		}
	}
	return total
}

func tooManyScopes(rules []Rule) finding.List {
	if crossings(rules) <= MaxScopes {
		return nil
	}
	return finding.List{problem(IDTooLarge, 1, 1,
		fmt.Sprintf("the rules for tenants and those for environments cross in more than the limit of %d scopes",
			MaxScopes),
		"write fewer tenant/* or */environment rules for one tool")}
}

// classes groups the calls that the policies treat alike, and returns one scope for each group.
// The least specific comes first.
func classes(of ...policy) []scope {
	set := map[scope]bool{anyScope: true}
	for _, p := range of {
		for s := range p.byScope {
			set[s] = true
		}
	}
	var tenants, environments []string
	for s := range set {
		if s.specificity() == 1 && s.tenant == wildcard {
			environments = append(environments, s.environment)
		} else if s.specificity() == 1 {
			tenants = append(tenants, s.tenant)
		}
	}
	for _, tenant := range tenants {
		for _, environment := range environments {
			set[scope{tenant, environment}] = true
		}
	}
	return slices.SortedFunc(maps.Keys(set), func(a, b scope) int {
		return cmp.Or(a.specificity()-b.specificity(), cmp.Compare(a.tenant, b.tenant),
			cmp.Compare(a.environment, b.environment))
	})
}

// exceptions emits a class only if its outcome differs from that of the wider classes before it.
func exceptions[T comparable](classes []scope, outcome func(scope) T, emit func(scope, T)) {
	listed := map[scope]T{}
	for _, s := range classes {
		got := outcome(s)
		covered, follows := false, true
		for _, wider := range s.patterns()[1:] {
			if expected, ok := listed[wider]; ok && (wider != anyScope || !covered) {
				covered, follows = true, follows && expected == got
			}
		}
		if !covered || !follows {
			listed[s] = got
			emit(s, got)
		}
	}
}
