package actauth

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"git-loopengine/internal/merging"
)

var (
	driver = MergeOptions{
		Agent: "desk", Options: merging.Options{Labels: merging.Labels{Base: "base", Ours: "ours", Theirs: "theirs"}},
	}
	markers = regexp.MustCompile(`(?s)<{7} ours\r?\n(.*?)\|{7} base\r?\n.*?={7}\r?\n(.*?)>{7} theirs\r?\n`)
)

func keep(result merging.Merged, side string) string {
	return markers.ReplaceAllString(string(result.Text), map[string]string{"ours": "$1", "theirs": "$2"}[side])
}

func mustMerge(t fataler, base, ours, theirs string, options MergeOptions) merging.Merged {
	t.Helper()
	result, err := Merge(Parse([]byte(base)), Parse([]byte(ours)), Parse([]byte(theirs)), options)
	if err != nil {
		t.Fatalf("%v", err)
	}
	if markers.Match(result.Text) != (len(result.Conflicts) > 0) {
		t.Fatalf("conflicts %q in:\n%s", result.Conflicts, result.Text)
	}
	return result
}

func TestUpgrade(t *testing.T) {
	type list = []string
	for _, c := range []struct {
		name               string
		base, ours, theirs list
		// want is the result, or with a conflict the result of keeping ours.
		want, wantTheirs list
		conflict         string
	}{
		{
			name: "another field of a tightened rule",
			base: list{"a */e x allow"}, ours: list{"a */e x ask"}, theirs: list{
				"a */* x allow {field: n, op: eq, value: 1}",
			},
			want: list{"a */* x ask {field: n, op: eq, value: 1}"},
		},
		{
			name: "the same field",
			base: list{"a */* x allow"}, ours: list{"a */* x deny"}, theirs: list{"b */* x ask"},
			want: list{"b */* x deny"}, wantTheirs: list{"b */* x ask"},
			conflict: "both sides changed the decision of rule a",
		},
		{
			name: "a narrower rule overrides a tightened one",
			base: list{"a */* x allow"}, ours: list{"a */* x ask"}, theirs: list{
				"a */* x allow", "b */e x allow", "c */* y allow",
			},
			want: list{"a */* x ask", "c */* y allow"}, wantTheirs: list{
				"a */* x ask", "b */e x allow", "c */* y allow",
			},
			conflict: "rule b in theirs would loosen x in default/e from ask, which rule a sets by hand, to allow",
		},
		{
			name: "a narrower rule that tightens",
			base: list{"a */* x allow"}, ours: list{"a */* x ask"}, theirs: list{"a */* x allow", "b */e x deny"},
			want: list{"a */* x ask", "b */e x deny"},
		},
		{
			name: "a narrower rule overrides a hand-written condition",
			base: list{"hand */* x deny {field: n, op: eq, value: 1}", "a */* x allow"}, ours: list{
				"hand */* x deny {field: n, op: eq, value: 1}", "a */* x allow",
			},
			theirs:     list{"hand */* x deny {field: n, op: eq, value: 1}", "a */e x allow"},
			want:       list{"hand */* x deny {field: n, op: eq, value: 1}", "a */* x allow"},
			wantTheirs: list{"hand */* x deny {field: n, op: eq, value: 1}", "a */e x allow"},
			conflict:   "rule a in theirs would loosen",
		},
		{
			name: "upstream loosens its own rule",
			base: list{"a */* x ask"}, ours: list{"a */* x ask", "hand t/e x deny"}, theirs: list{"a */* x allow"},
			want: list{"a */* x allow", "hand t/e x deny"},
		},
		{
			name: "a move above a tightened rule",
			base: list{"a */* x ask", "b */* x allow"}, ours: list{"a */* x deny", "b */* x allow"},
			theirs: list{"b */* x allow", "a */* x ask"},
			want:   list{"a */* x deny", "b */* x allow"}, wantTheirs: list{"b */* x allow", "a */* x deny"},
			conflict: "moving rule b",
		},
		{
			name: "edited and dropped",
			base: list{"a */* x allow"}, ours: list{"a */* x ask"}, want: list{"a */* x ask"},
			conflict: "changed in ours and deleted in theirs",
		},
		{
			name: "deleted and changed",
			base: list{"a */* x allow"}, theirs: list{"a */* x ask"}, wantTheirs: list{"a */* x ask"},
			conflict: "deleted in ours and changed in theirs",
		},
		{
			name: "deleted stays deleted",
			base: list{"a */* x allow"}, theirs: list{"a */* x allow", "b */* y ask"}, want: list{"b */* y ask"},
		},
		{
			name: "an edit follows a renamed tool and rule",
			base: list{"a */* old allow"}, ours: list{"a */* old deny"}, theirs: list{"b */* new allow"},
			want: list{"b */* new deny"},
		},
		{
			name: "a hand-written rule on a renamed tool",
			base: list{"a */* old allow", "hand t/e old deny"}, ours: list{"a */* old allow", "hand t/e old deny"},
			theirs:     list{"a */* new allow", "hand t/e old deny"},
			want:       list{"a */* new allow", "hand t/e old deny"},
			wantTheirs: list{"a */* new allow", "hand t/e new deny"}, conflict: "the tool old is now new",
		},
		{
			name: "upstream's reorder leaves the order of hand-written rules",
			base: list{"a */* y ask", "b */* z ask"}, ours: list{
				"a */* y ask", "h1 */* x deny", "b */* z ask", "h2 */* x allow",
			},
			theirs: list{"b */* z ask", "a */* y ask"}, want: list{
				"b */* z ask", "h1 */* x deny", "a */* y ask", "h2 */* x allow",
			},
		},
		{
			name: "a nameless rule",
			base: list{"- */e x allow"}, ours: list{"- */e x ask"}, theirs: list{"- */* x allow"},
			want: list{"- */* x ask"},
		},
	} {
		for style, clean := range styles {
			t.Run(c.name+", "+style, func(t *testing.T) {
				options := driver
				options.Published = func(name string) bool { return name != "hand" }
				options.RenamedTools = map[string]string{"old": "new"}
				with := func(l list) string { return mustReplace(t, clean, nil, rules(l...)) }
				result := mustMerge(t, with(c.base), with(c.ours), with(c.theirs), options)
				if got := strings.Join(result.Conflicts, "\n"); !strings.Contains(got, c.conflict) ||
					len(result.Conflicts) != min(1, len(c.conflict)) {
					t.Fatalf("conflicts: %q", got)
				}
				if got := keep(result, "ours"); compact(mustParse(t, got).Rules[2:]) != compact(rules(c.want...)) {
					t.Errorf("keeping ours:\n%s", got)
				}
				if got := keep(result, "theirs"); c.conflict != "" &&
					compact(mustParse(t, got).Rules[2:]) != compact(rules(c.wantTheirs...)) {
					t.Errorf("keeping theirs:\n%s", got)
				}
				if c.conflict == "" && string(result.Text) != with(c.want) && style == "block" {
					t.Errorf("text:\n%s", result.Text)
				}
				if hunk := markers.Find(result.Text); strings.Contains(string(hunk), "last") {
					t.Errorf("the markers take in another rule:\n%s", hunk)
				}
			})
		}
	}
}

func TestMergeCarriesText(t *testing.T) {
	const a, b, c = "- {name: a, scope: t/e, tool: x, decision: ask}",
		"- {name: b, scope: t/e, tool: y, decision: ask}\n", "- {name: c, scope: t/e, tool: z, decision: ask}\n"
	for name, sides := range map[string][4]string{
		"comments and the default": {
			"default_decision: deny\nrules:\n" + a + "\n# end\n",
			"default_decision: deny\nrules:\n" + a + "\n# end\n\n# b\n" + b,
			"default_decision: ask\nrules: # all\n# a\n" + a + " # why\n# end\n\n# c\n" + c,
			"default_decision: ask\nrules: # all\n# a\n" + a + " # why\n# end\n\n# b\n" + b + "\n# c\n" + c,
		},
		"a comment inside a rule that we edited": {
			"rules:\n- scope: t/e\n  tool: x\n  decision: ask\n",
			"rules:\r\n  - scope: t/e\r\n    tool: x\r\n    decision: deny\r\n",
			"rules:\n- scope: t/e # why\n  tool: x\n  decision: ask\n",
			"rules:\r\n  - scope: t/e # why\r\n    tool: x\r\n    decision: deny\r\n",
		},
		"both fill an empty list": {"rules: []\n", "rules:\n" + b, "rules:\n  " + c, "rules:\n" + b + c},
		"each removes one":        {"rules:\n" + b + c, "rules:\n" + b, "rules:\n" + c, "rules: []\n"},
		"an anchor that ours deleted": {
			"rules:\n- {name: a, scope: &s t/e, tool: x, decision: ask}\n" + b,
			"rules:\n" + b,
			"rules:\n- {name: a, scope: &s t/e, tool: x, decision: ask}\n" + b +
				"- {name: c, scope: *s, tool: z, decision: ask}\n",
			"rules:\n" + b + "- { name: c, scope: t/e, tool: z, decision: ask }\n",
		},
	} {
		if got := mustMerge(t, sides[0], sides[1], sides[2], driver); string(got.Text) != sides[3] {
			t.Errorf("%s:\n%s", name, got.Text)
		}
	}
}

func TestMergeAsksForLinesOnlyWhenBothChangedText(t *testing.T) {
	calls, options := 0, driver
	options.Lines = func(merging.Sides, merging.Labels) (merging.Merged, error) {
		calls++
		return merging.Merged{Text: []byte("# merged\n")}, nil
	}
	mustMerge(t, "# a\nrules: []\n", "# a\nrules: []\nx: 1\n", "# c\nrules: []\n", options)
	got := mustMerge(t, "# a\nrules: []\n", "# b\nrules: []\n", "# c\nrules: []\n", options)
	if calls != 1 || string(got.Text) != "# merged\nrules: []\n" {
		t.Errorf("%d calls gave:\n%s", calls, got.Text)
	}
}

func TestMergeOfAbsentFiles(t *testing.T) {
	one, _ := Parse(nil).Replace(nil, rules("a */* x allow"))
	other, _ := Parse(nil).Replace(nil, rules("b */* y allow"))
	both, _ := Parse(one).Replace(nil, rules("b */* y allow"))
	for name, c := range map[string]struct {
		sides merging.Sides
		want  []byte
	}{
		"both created it":        {merging.Sides{Ours: one, Theirs: other}, both},
		"deleted, and unchanged": {merging.Sides{Base: one, Theirs: one}, nil},
		"deleted, and added to":  {merging.Sides{Base: one, Theirs: both}, other},
	} {
		got, err := Merge(Parse(c.sides.Base), Parse(c.sides.Ours), Parse(c.sides.Theirs), driver)
		if err != nil || !same(got.Text, c.want) {
			t.Errorf("%s: %v\n%s", name, err, got.Text)
		}
	}
}

func TestMergeRefusesToDoubleAKey(t *testing.T) {
	got := mustMerge(t, "rules: []\n", "default_decision: ask\nrules: []\n",
		"rules: []\ndefault_decision: deny\n", driver)
	if len(got.Conflicts) == 0 {
		t.Errorf("merged cleanly:\n%s", got.Text)
	}
}

// drawEdit changes, drops, adds and moves rules. Each rule's key `id` says which one it is.
func drawEdit(t *rapid.T, from []Rule, prefix string) []Rule {
	var edited []Rule
	for _, r := range from {
		switch other := drawRule(t, r.Name); rapid.IntRange(0, 9).Draw(t, "edit") {
		case 6:
			continue
		case 7:
			r.Decision = other.Decision
		case 8:
			r.Scope = other.Scope
		case 9:
			r.extra = other.extra
		}
		edited = append(edited, r)
	}
	for _, r := range drawVersion(t, prefix) {
		// A tool of its own, or a scope that no base rule has, so that it is not taken for a rename.
		if r.Scope = "v" + r.Scope[1:]; rapid.Bool().Draw(t, "own tool") {
			r.Tool = prefix
		}
		edited = slices.Insert(edited, rapid.IntRange(0, len(edited)).Draw(t, "at"), r)
	}
	if rapid.IntRange(0, 5).Draw(t, "move") == 5 {
		edited = rapid.Permutation(edited).Draw(t, "order")
	}
	return edited
}

func TestMergeLosesNothingAndIsSymmetric(t *testing.T) {
	clean, conflicted := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		was := drawVersion(t, "b")
		our, their := drawEdit(t, was, "o"), drawEdit(t, was, "t")
		baseText := mustReplace(t, drawStyle(t), nil, was)
		ourText, theirText := mustReplace(t, baseText, was, our), mustReplace(t, baseText, was, their)
		forth, back := mustMerge(t, baseText, ourText, theirText, driver),
			mustMerge(t, baseText, theirText, ourText, driver)
		if (len(forth.Conflicts) == 0) != (len(back.Conflicts) == 0) {
			t.Fatalf("one way:\n%s\nthe other way:\n%s", forth.Text, back.Text)
		}
		merged := mustParse(t, keep(forth, "ours"))
		mustParse(t, keep(forth, "theirs"))
		if len(forth.Conflicts) > 0 {
			conflicted++
			return
		}
		clean++
		find := func(list []Rule, name string) *Rule {
			if i := slices.IndexFunc(list, func(r Rule) bool { return r.Name == name }); i >= 0 {
				return &list[i]
			}
			return nil
		}
		swapped := mustParse(t, string(back.Text))
		for _, r := range slices.Concat(was, our, their) {
			b, o, th, got := find(was, r.Name), find(our, r.Name), find(their, r.Name), find(merged.Rules, r.Name)
			if (got == nil) != (b != nil && (o == nil || th == nil)) || !equal(got, find(swapped.Rules, r.Name)) {
				t.Fatalf("%s is lost, back or not symmetric:\n%s", r.Name, forth.Text)
			}
			for _, part := range []func(*Rule) string{
				func(r *Rule) string { return r.Scope }, func(r *Rule) string {
					return string(r.Decision)
				}, (*Rule).When,
			} {
				for _, side := range []*Rule{o, th} {
					if got != nil && side != nil && (b == nil || part(side) != part(b)) && part(got) != part(side) {
						t.Fatalf("a change to %s is lost:\n%s", r.Name, forth.Text)
					}
				}
			}
		}
	})
	if clean < 50 || conflicted < 50 {
		t.Errorf("%d clean merges and %d conflicts: too few of one kind", clean, conflicted)
	}
}

func TestUpgradeNeverLoosensWhatWasSetByHand(t *testing.T) {
	options := driver
	options.Published = func(name string) bool { return !strings.HasPrefix(name, "o") }
	rapid.Check(t, func(t *rapid.T) {
		was := drawVersion(t, "b")
		our, their := drawEdit(t, was, "o"), drawEdit(t, was, "t")
		baseText := mustReplace(t, newFile, nil, was)
		ourText := mustReplace(t, newFile, nil, our)
		result := mustMerge(t, baseText, ourText, mustReplace(t, baseText, was, their), options)
		before, after := mustParse(t, ourText), mustParse(t, keep(result, "ours"))
		for _, call := range someCalls("x") {
			verdict := before.For("desk").Decide(call)
			if hand := append(verdict.Winners, Rule{})[0]; hand.Name != "" && !slices.ContainsFunc(was, hand.Equal) &&
				after.For("desk").Decisions(call).Loosest().looseness() > hand.Decision.looseness() {
				t.Fatalf("%s is overridden in %v:\n%s\nours:\n%s", hand.Name, call, result.Text, ourText)
			}
		}
	})
}
