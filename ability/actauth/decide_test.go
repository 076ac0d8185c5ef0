package actauth

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestDecideAsTheRuntimeDoes(t *testing.T) {
	file := &File{Default: Deny, Rules: rules(
		"- */* ping allow", "- */* pay deny", "- */staging pay allow", "- */production pay ask",
		"- acme/production pay allow",
		"- */* mail ask", "- */* mail allow", "- */*/desk log allow", "- */*/* wipe allow", "- */* get_* allow",
		"- acme/* cross allow", "- */dev cross ask", "- */* refund allow {amount: 1}", "- */desk own allow",
		"- */*/till other allow",
	)}
	for call, want := range map[string]string{
		"default/production ping": "allow", "acme/dev ping": "allow",
		"default/dev pay": "deny", "default/staging pay": "allow", "default/production pay": "ask",
		"acme/production pay": "allow", "acme/staging pay": "allow",
		"a/b mail": "ask", "a/b log": "allow", "a/b wipe": "deny", "a/b get_x": "deny", "a/b acme__ping": "deny",
		"acme/dev cross": "ask or allow", "a/b refund": "deny or allow", "a/desk own": "deny", "a/b other": "deny",
	} {
		scope, tool, _ := strings.Cut(call, " ")
		if got := file.Decide("desk", scope, tool).Decisions.String(); got != want {
			t.Errorf("%s: %s, want %s", call, got, want)
		}
	}
	if absent := Parse(nil); absent.Decide("desk", "a/b", "x").Decisions != Of(Deny) {
		t.Error("no file does not deny")
	}
	if mustParse(t, "rules: []").Decide("desk", "a/b", "x").Decisions != Of(Ask) {
		t.Error("a file without a default does not ask")
	}
	if got := fmt.Sprint(file.Tables("desk", []string{"pay", "ping"})); got != "map[pay:[{*/* deny} {*/production "+
		"ask} {*/staging allow} {acme/production allow}] ping:[{*/* allow}]]" {
		t.Errorf("tables: %s", got)
	}
}

func TestVerdictSaysWhyRulesLost(t *testing.T) {
	file := &File{
		Default: Deny, Rules: rules("a */* x deny", "b */e x ask", "c */e x allow", "d */f x allow", "e e x allow"),
	}
	verdict := file.Decide("desk", "t/e", "x")
	got := verdict.Winners[0].Name
	for _, loser := range verdict.Losers {
		got += "; " + loser.Rule.Name + ": " + loser.Why
	}
	want := "b; a: rule b is more specific; c: rule b has the same scope and comes first; d: " +
		"its scope does not match t/e; e: its scope is not tenant/environment"
	if got != want || verdict.Default {
		t.Errorf("got %q, default %v", got, verdict.Default)
	}
}

// world is one runtime that fits what is known of the real one, and one call's arguments.
type world struct {
	conditions, tie string
	holds           []string
}

func worlds() (all []world) {
	for _, conditions := range []string{"rank as others", "win ties", "beat all"} {
		for _, tie := range []string{"earlier", "tenant", "environment"} {
			for _, holds := range [][]string{nil, {"{ a: 1 }"}, {"{ b: [2] }"}, {"{ a: 1 }", "{ b: [2] }"}} {
				all = append(all, world{conditions, tie, holds})
			}
		}
	}
	return all
}

func (w world) decide(file *File, call, tool string) Decision {
	return w.winner(file, call, tool).Decision
}

// winner is the brute-force evaluator: it scores every rule and takes the first with the top score.
func (w world) winner(file *File, call, tool string) Rule {
	tenant, environment, _ := strings.Cut(call, "/")
	best, top := Rule{Decision: file.Default}, -1
	for _, r := range file.Rules {
		t, e, _ := strings.Cut(r.Scope, "/")
		if r.Tool != tool || t != "*" && t != tenant || e != "*" && e != environment ||
			r.Conditional() && !slices.Contains(w.holds, r.When()) {
			continue
		}
		score := 100 * (2 - strings.Count(r.Scope, "*"))
		if r.Conditional() {
			score += map[string]int{"win ties": 10, "beat all": 1000}[w.conditions]
		}
		if w.tie == "tenant" && t != "*" || w.tie == "environment" && e != "*" {
			score++
		}
		if score > top {
			best, top = r, score
		}
	}
	return best
}

func possible(file *File, call, tool string) (set Decisions) {
	for _, w := range worlds() {
		set |= Of(w.decide(file, call, tool))
	}
	return set
}

var calls = []string{"t/e", "t/f", "t/o", "u/e", "u/f", "u/o", "o/e", "o/f", "o/o"}

func covers(pattern, call string) bool {
	t, e, _ := strings.Cut(pattern, "/")
	return (t == "*" || strings.HasPrefix(call, t+"/")) && (e == "*" || strings.HasSuffix(call, "/"+e))
}

func drawFile(t *rapid.T) *File {
	return &File{
		Default: rapid.SampledFrom(strictestFirst[:]).Draw(t, "default"),
		Rules:   rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Rule { return drawRule(t, "-") }), 0, 8).Draw(t, "rules"),
	}
}

func TestDecideAndTableAgainstBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := drawFile(t)
		table := file.Table("desk", "x")
		for _, call := range calls {
			want := possible(file, call, "x")
			if got := file.Decide("desk", call, "x").Decisions; got != want {
				t.Fatalf("%s: %s, want %s", call, got, want)
			}
			rows := slices.DeleteFunc(slices.Clone(table), func(c Cell) bool { return !covers(c.Scope, call) })
			for _, row := range rows {
				if strings.Count(row.Scope, "*") == strings.Count(rows[len(rows)-1].Scope, "*") &&
					row.Decisions != want {
					t.Fatalf("%s is %s, but the table is %v", call, want, table)
				}
			}
		}
	})
}

func TestCompareAgainstBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := drawFile(t)
		after := &File{Default: before.Default, Rules: drawEdit(t, before.Rules, "x")}
		for i := range after.Rules {
			after.Rules[i].Scope = strings.Replace(after.Rules[i].Scope, "v", "t", 1)
		}
		if rapid.IntRange(0, 3).Draw(t, "unrelated") == 3 {
			after = drawFile(t)
		}
		changes := Compare("desk", before, after)
		for _, tool := range []string{"x", "y", "unnamed"} {
			row := tool
			if !slices.ContainsFunc(slices.Concat(before.Rules, after.Rules),
				func(r Rule) bool { return r.Tool == tool }) {
				row = OtherTools
			}
			loosened, changed := false, false
			for _, call := range calls {
				looser, differs := false, false
				for _, w := range worlds() {
					was, is := w.decide(before, call, tool), w.decide(after, call, tool)
					looser, differs = looser || is.looseness() > was.looseness(), differs || is != was
				}
				loosened, changed = loosened || looser, changed || differs
				if differs && !slices.ContainsFunc(changes, func(c DecisionChange) bool {
					return c.Tool == row && covers(c.Scope, call) && c.Loosened == looser &&
						c.Before == possible(before, call, tool) && c.After == possible(after, call, tool)
				}) {
					t.Fatalf("no row for %s in %s: %v", tool, call, changes)
				}
			}
			if slices.ContainsFunc(changes, func(c DecisionChange) bool {
				return c.Tool == row && c.Loosened
			}) != loosened ||
				slices.ContainsFunc(changes, func(c DecisionChange) bool { return c.Tool == row }) != changed {
				t.Fatalf("%s: loosened %v, changed %v, but %v", tool, loosened, changed, changes)
			}
		}
	})
}

func TestCompareOfConditions(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"a */* x allow {n: 1}", "a */* x allow", "[{x */* deny or allow allow true}]"},
		{"a */* x allow {n: 1}", "a */* x allow {n: 2}", "[{x */* deny or allow deny or allow true}]"},
		{"a */* x allow", "a */* x allow {n: 1}", "[{x */* allow deny or allow false}]"},
		{"a */* x allow {n: 1, m: 2}", "b */* x allow {m: 2, n: 1}", "[]"},
	} {
		got := fmt.Sprint(Compare("desk", &File{Default: Deny, Rules: rules(c.before)},
			&File{Default: Deny, Rules: rules(c.after)}))
		if got != c.want {
			t.Errorf("%s to %s: %s", c.before, c.after, got)
		}
	}
}
