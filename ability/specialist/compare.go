package specialist

import (
	"maps"
	"slices"
	"strings"

	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
)

// Change is one difference between two sets. Before is empty for what is new, After for what is gone.
type Change struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	// Field is the setting that changed, or "definition" when the whole comes or goes.
	Field  string `json:"field"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Loosened marks a change after which a run may do something that it was kept from.
	Loosened bool `json:"loosened"`
	// Reach marks a change in the programs, hosts, variables or scopes that a run gets or asks for.
	Reach bool `json:"reach"`
}

// String describes the change on one line. It leaves out the text of a prompt.
func (c Change) String() string {
	subject := string(c.Kind) + " " + c.Name + ": " + c.Field
	switch {
	case c.Field == "prompt" && c.Before != "" && c.After != "":
		subject += " changed"
	case c.Field == "prompt" && c.Before == "":
		subject += " added"
	case c.Field == "prompt":
		subject += " removed"
	case c.Before == "":
		subject += " added: " + c.After
	case c.After == "":
		subject += " removed: " + c.Before
	default:
		subject += " changed: " + c.Before + " -> " + c.After
	}
	return text.OneLine(subject)
}

// Compare lists what differs between two sets of one agent. Literal secrets are masked.
func Compare(before, after *Set) []Change {
	c := &comparison{before: before, after: after}
	eachPair(c, KindSpecialist, before.Specialists, after.Specialists, func(a, b Specialist) {
		c.field("description", a.Description, b.Description, neutral)
		c.field("activation condition", a.ActivationCondition, b.ActivationCondition, neutral)
		c.field("prompt", a.Prompt, b.Prompt, neutral)
		c.reach(a.Reach, b.Reach)
	})
	eachPair(c, KindDomain, before.Domains, after.Domains, func(a, b Domain) {
		c.field("description", a.Description, b.Description, neutral)
		c.field("prompt", a.Prompt, b.Prompt, neutral)
		c.reach(a.Reach, b.Reach)
		for _, name := range without(a.Specialists, b.Specialists) {
			_, exists := Find(after.Specialists, name)
			c.field("specialist", name, "", effect{loosened: exists && !after.NeedsDomain(name)})
		}
		for _, name := range without(b.Specialists, a.Specialists) {
			c.field("specialist", "", name, reaching)
		}
	})
	eachPair(c, KindServer, before.Servers, after.Servers, c.server)
	c.grants(before.Grants, after.Grants, func(scope string) { c.field("grant", scope, "", neutral) })
	c.grants(after.Grants, before.Grants, func(scope string) {
		c.field("grant", "", scope, effect{loosened: true, reach: true})
	})
	return c.changes
}

// NeedsDomain reports whether a domain lists the specialist, so that `serve` offers it only there.
func (s *Set) NeedsDomain(specialist string) bool {
	return slices.ContainsFunc(s.Domains, func(d Domain) bool { return slices.Contains(d.Specialists, specialist) })
}

type effect struct{ loosened, reach bool }

var neutral, reaching = effect{}, effect{reach: true}

type comparison struct {
	before, after *Set
	changes       []Change

	// The definition under comparison, and whether both sets have it.
	kind Kind
	name string
	kept bool
}

func (c *comparison) add(field, before, after string, e effect) {
	c.changes = append(c.changes, Change{c.kind, c.name, field, before, after, e.loosened, e.reach})
}

func (c *comparison) field(field, before, after string, e effect) {
	if before != after {
		c.add(field, before, after, e)
	}
}

// eachPair compares the definitions of each name; a missing one is the zero value.
func eachPair[T definition](c *comparison, kind Kind, before, after []T, compare func(a, b T)) {
	pairs := map[string][2]T{}
	for side, items := range [][]T{before, after} {
		for _, item := range items {
			pair := pairs[item.identity().Name]
			pair[side] = item
			pairs[item.identity().Name] = pair
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		a, b := pairs[name][0], pairs[name][1]
		c.kind, c.name, c.kept = kind, name, a.identity().Name == b.identity().Name
		if !c.kept {
			c.add("definition", a.identity().File, b.identity().File, neutral)
		}
		if b.identity().Name != "" || kind == KindDomain { // a domain that goes sets its specialists free
			compare(a, b)
		}
	}
}

func (c *comparison) reach(a, b Reach) {
	for _, server := range without(a.Servers, b.Servers) {
		c.field("server", server, "", neutral)
	}
	for _, server := range without(b.Servers, a.Servers) {
		c.field("server", "", server, effect{loosened: c.kept, reach: true})
	}
	for _, scope := range without(a.Scopes, b.Scopes) {
		c.field("requested scope", scope, "", neutral)
	}
	oldGrants := c.before.Grants.Of(c.kind, c.name)
	had, stillGranted := Effective(a.Scopes, oldGrants), Effective(oldGrants, c.after.Grants.Of(c.kind, c.name))
	for _, scope := range without(b.Scopes, a.Scopes) {
		gained := without(Effective([]string{scope}, stillGranted), had)
		c.field("requested scope", "", scope, effect{loosened: len(gained) > 0, reach: true})
	}
}

func (c *comparison) server(a, b Server) {
	shownA, shownB := a.Masked(), b.Masked()
	if a.Target() != b.Target() {
		field := "command"
		if b.URL != "" {
			field = "url"
		}
		c.add(field, shownA.Target(), shownB.Target(), reaching)
	}
	c.field("cwd", a.Cwd, b.Cwd, reaching)
	c.settings("env", a.Env, b.Env, shownA.Env, shownB.Env)
	c.settings("header", a.Headers, b.Headers, shownA.Headers, shownB.Headers)
	for _, name := range without(b.Variables(), a.Variables()) {
		c.add("variable", "", name, reaching)
	}
	switch wider := a.Tools != nil && (b.Tools == nil || len(without(b.Tools, a.Tools)) > 0); {
	case !c.kept:
		c.add("tools", "", allowlist(b), reaching)
	default:
		c.field("tools", allowlist(a), allowlist(b), effect{loosened: wider, reach: wider})
	}
	for _, tool := range sets.SortedKeys(a.Scopes, b.Scopes) {
		was, is := a.Scopes[tool], b.Scopes[tool]
		// A tool that the map did not name was not offered, unless there was no map.
		weaker := b.Allows(tool) && !slices.Contains(Implied(is), was) && (was != "" || len(a.Scopes) > 0)
		c.field("scope of "+tool, was, is, effect{loosened: weaker})
	}
}

func (c *comparison) settings(field string, a, b, shownA, shownB map[string]string) {
	show := func(table map[string]string, key string) string {
		if value, ok := table[key]; ok {
			return key + "=" + value
		}
		return ""
	}
	for _, key := range sets.SortedKeys(a, b) {
		if show(a, key) != show(b, key) {
			c.add(field, show(shownA, key), show(shownB, key), effect{reach: show(b, key) != ""})
		}
	}
}

func allowlist(s Server) string {
	if s.Tools == nil {
		return "all"
	}
	return "[" + strings.Join(slices.Sorted(slices.Values(s.Tools)), ", ") + "]"
}

// grants calls report for each of grants that others lacks.
func (c *comparison) grants(grants, others Grants, report func(scope string)) {
	seen := map[string]bool{}
	for _, g := range others {
		seen[g.key()] = true
	}
	for _, g := range grants {
		if !seen[g.key()] {
			seen[g.key()] = true
			c.kind, c.name = g.Kind, g.Name
			report(g.Scope)
		}
	}
}
