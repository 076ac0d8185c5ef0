package actauth

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"git-loopengine/internal/glob"
	"git-loopengine/internal/testenv"
)

func TestDecideAsTheRuntimeDoes(t *testing.T) {
	set := (&File{Default: Deny, Rules: rules(
		"- */* ping allow", "- */* pay deny", "- */staging pay allow", "- */production pay ask",
		"- acme/production pay allow",
		"- */* mail ask", "- */* mail allow", "- */*/desk log allow", "- */*/* wipe allow", "- */* get_* allow",
		"- acme/* cross allow", "- */dev cross ask", "- */* refund allow {field: amount, op: lt, value: 500}",
		"- */desk own allow", "- */*/till other allow", "- [ab]/* class allow", "- acme* prefix allow",
	)}).For("desk")
	for call, want := range map[string]string{
		"default/production ping": "allow", "acme/dev ping": "allow",
		"default/dev pay": "deny", "default/staging pay": "allow", "default/production pay": "ask",
		"acme/production pay": "allow", "acme/staging pay": "allow",
		"a/b mail": "ask", "a/b log": "allow", "a/b wipe": "deny", "a/b get_x": "deny", "a/b acme__ping": "deny",
		"acme/dev cross": "allow", "a/b own": "allow", "a/b other": "deny", "acme-eu/dev prefix": "allow",
		"a/b class": "deny or allow", "c/b class": "deny",
		"a/b refund": "deny or allow", "a/b refund {}": "deny", `a/b refund {"amount":3}`: "allow",
		`a/b refund {"amount":"3"}`: "deny or allow", `a/b refund {"amount":"900"}`: "deny",
	} {
		words := append(strings.Fields(call), "null")
		arguments, _ := ParseArguments([]byte(words[2]))
		if got := set.Decisions(Call{Tool: words[1], Scope: words[0], Arguments: arguments}).String(); got != want {
			t.Errorf("%s: %s, want %s", call, got, want)
		}
	}
	if !Parse(nil).For("desk").Denies("x") {
		t.Error("no file does not deny")
	}
	if mustParse(t, "rules: []").For("desk").Decisions(Call{Tool: "x", Scope: "a/b"}) != Of(Ask) {
		t.Error("a file without a default does not ask")
	}
	testenv.ExpectText(t, fmt.Sprint(set.Table("pay"), set.Table("own"), set.Table("cross")),
		"[{*/* deny} {*/production ask} {*/staging allow} {acme/production allow}] [{*/* allow}] "+
			"[{*/* deny} {*/dev ask} {acme/* allow}]")
}

func setOf(short ...string) *RuleSet {
	return (&File{Default: Deny, Rules: rules(short...)}).For("desk")
}

func TestVerdictSaysWhyRulesLost(t *testing.T) {
	verdict := setOf("a */* x deny", "w */e x deny {field: n, op: eq, value: 1}", "b */e x ask", "c t/* x allow",
		"d */f x allow").Decide(Call{Tool: "x", Scope: "t/e", Arguments: Arguments{}})
	got := verdict.Winners[0].Name
	for _, loser := range verdict.Losers {
		got += "; " + loser.Rule.Name + ": " + loser.Why
	}
	testenv.ExpectText(t, got, "b; a: rule b is more specific; w: its `when` is false; "+
		"c: rule b is as specific and comes first; d: its scope does not match t/e")
}

func TestRanges(t *testing.T) {
	for want, set := range map[string]*RuleSet{
		"[{n <= 100 allow} {100 < n <= 500 ask} {n > 500 deny} {n is missing ask} " +
			"{n is no number deny or ask or allow}]": setOf("- */* x allow {field: n, op: lte, value: 100}",
			"- */* x deny {field: n, op: gt, value: 500}", "- */* x ask"),
		`[{to is one of "de", "fr" allow} {to is missing deny} {to is anything else deny}]`: setOf(
			"- */* x allow {field: to, op: in, value: [de, fr]}"),
		`[{q is missing allow} {q contains "drop" deny} {q lacks "drop" allow}]`: setOf(
			"- */* x deny {field: q, op: contains, value: drop}", "- */* x allow"),
		"[]": setOf("- */* x ask"),
	} {
		testenv.ExpectText(t, fmt.Sprint(set.Ranges("x", "t/e")), want)
	}
}

func TestCompareShowsACall(t *testing.T) {
	const ask, upTo = "- */* x ask", "- acme/* x allow {field: amount, op: lte, value: %d}"
	shown := func(before, after *RuleSet) (all []string) {
		for _, c := range Compare(before, after) {
			if c.Loosened {
				all = append(all, c.Shown())
			}
		}
		return all
	}
	low, high := setOf(fmt.Sprintf(upTo, 100), ask), setOf(fmt.Sprintf(upTo, 300), ask)
	testenv.ExpectText(t, fmt.Sprint(shown(low, high), shown(high, low)),
		"[x in acme/production with amount 300: ask -> allow] []")

	var entangled, words []string
	for i := range 40 {
		entangled = append(entangled, fmt.Sprintf("- *%c*/* x deny", 'a'+i%26))
		words = append(words, fmt.Sprintf("- */* x deny {field: q, op: contains, value: word%d}", i))
	}
	testenv.ExpectText(t,
		fmt.Sprint(shown(setOf(append(entangled[1:20:20], ask)...), setOf(append(entangled, ask)...))),
		"[x in */* may loosen: that could be neither shown nor ruled out]")
	few, many := setOf(append(words[1:], ask)...), setOf(append(words, ask)...)
	testenv.ExpectText(t, fmt.Sprint(shown(few, many), shown(many, few)),
		`[] [x in default/production with q "word0": deny -> ask]`)
}

// someCalls has one of each kind that the rules of drawRule tell apart.
func someCalls(tool string) (calls []Call) {
	for _, scope := range strings.Fields("t/e t/f t/o u/e u/f u/o v/e v/f v/o o/e o/f o/o") {
		for _, arguments := range []Arguments{{}, {"a": 2.0}, {"b": 2.0}, {"a": 2.0, "b": 2.0}} {
			calls = append(calls, Call{Tool: tool, Scope: scope, Arguments: arguments})
		}
	}
	return calls
}

func TestTableInsideAndLimitsAgreeWithDecide(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set := (&File{
			Default: rapid.SampledFrom(strictestFirst[:]).Draw(t, "default"),
			Rules: rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Rule {
				return drawRule(t, "-")
			}), 0, 8).Draw(t, "rules"),
		}).For("desk")
		limits, breached := []Limit{
			{Tool: "?", Scope: "*/e", AtMost: Ask}, {Tool: "x", Scope: "t/*", AtMost: Deny},
		}, false
		table := set.Table("x")
		for _, call := range someCalls("x") {
			got, row := set.Decide(call), Cell{}
			for _, each := range table {
				if glob.Parse(each.Scope).Match(call.Scope) {
					row = each
				}
			}
			if row.Decisions&got.Decisions == 0 {
				t.Fatalf("%v is %s, but the table is %v", call, got.Decisions, table)
			}
			breached = breached || call.Scope[0] == 't' && got.Decisions != Of(Deny) ||
				call.Scope[2] == 'e' && got.Decisions == Of(Allow)
			inside := got.Decisions
			other := set.Decide(Call{Tool: "y", Scope: call.Scope, Arguments: call.Arguments})
			switch {
			case !set.Names("x") && !set.Names("y"):
				inside = Of(Allow)
			case got.Default:
				inside = other.Decisions
			case !other.Default:
				inside = Of((inside | other.Decisions).Strictest())
			}
			if set.Inside(call, "y") != inside {
				t.Fatalf("%v is %s inside, want %s", call, set.Inside(call, "y"), inside)
			}
		}
		if found := set.Breaches(limits, "x", "x"); (len(found) > 0) != breached {
			t.Fatalf("breached: %v, but %v", breached, found)
		}
	})
}

func TestLiftedLimits(t *testing.T) {
	narrow, wide := []Limit{{"refund_*", "*/production", Ask}}, []Limit{{"re*", "*/prod*", Ask}}
	testenv.ExpectText(t, fmt.Sprint(LiftedLimits(narrow, wide), LiftedLimits(wide, narrow)),
		"[] [at most ask for re* in */prod*]")
}
