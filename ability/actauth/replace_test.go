package actauth

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"git-loopengine/internal/finding"
)

func keepsLines(original, edited string) bool {
	rest := strings.Split(strings.ReplaceAll(edited, "\r", ""), "\n")
	for line := range strings.SplitSeq(strings.ReplaceAll(original, "\r", ""), "\n") {
		at := slices.Index(rest, line)
		if at < 0 {
			return false
		}
		rest = rest[at+1:]
	}
	return true
}

func TestAddThenRemoveRestoresEveryStyle(t *testing.T) {
	added := rules("a */* x allow", "b t/e y ask {field: amount, op: lt, value: 100}")
	for style, clean := range styles {
		for how, save := range saved {
			t.Run(style+", "+how, func(t *testing.T) {
				original := save(clean)
				with := mustReplace(t, original, nil, added)
				got, want := compact(mustParse(t, with).Rules), compact(append(mustParse(t, original).Rules, added...))
				if got != want {
					t.Errorf("rules:\n%s", got)
				}
				if style != "inline" && style != "JSON" && !keepsLines(original, with) {
					t.Errorf("a line that is not ours changed:\n%s", with)
				}
				if strings.Contains(original, "\r") && strings.Count(with, "\n") != strings.Count(with, "\r\n") {
					t.Errorf("mixed line ends: %q", with)
				}
				if back := mustReplace(t, with, added, nil); back != original {
					t.Errorf("after remove:\n%s", back)
				}
			})
		}
	}
}

func TestReplace(t *testing.T) {
	const (
		a     = "  - name: a\n    scope: \"*/*\"\n    tool: x\n    decision: allow\n"
		b     = "  - name: b\n    scope: t/e\n    tool: z\n    decision: ask\n"
		hand  = "  - {scope: \"*/*\", tool: x, decision: deny}\n"
		flowA = `{ name: a, scope: "*/*", tool: x, decision: allow }`
	)
	onlyA, both := rules("a */* x allow"), rules("a */* x allow", "b t/e z ask")
	for _, c := range []struct {
		name, file string
		old, new   []Rule
		want       string
	}{
		{"empty list", "rules: [] # none\nx: 1\n", nil, onlyA, "rules: # none\n" + a + "x: 1\n"},
		{"emptied list", "rules: # none\n" + a + "x: 1\n", onlyA, nil, "rules: [] # none\nx: 1\n"},
		{"rules alone", "rules:\n", nil, onlyA, "rules:\n" + a},
		{"null", "rules: ~\n", nil, onlyA, "rules:\n" + a},
		{"no rules key", "default_decision: ask", nil, onlyA,
			"default_decision: ask\nrules:\n" + strings.TrimSuffix(a, "\n")},
		{"only a comment", "# soon\n", nil, onlyA, "# soon\nrules:\n" + a},
		{"empty file", "", nil, onlyA, "rules:\n" + a},
		{"braces without rules", "{}\n", nil, onlyA, "{ rules: [" + flowA + "],}\n"},
		{"emptied flow list", "rules:\n  [\n    " + flowA + "\n  ]\n", onlyA, nil, "rules: []\n"},
		{"last of a flow list", "rules: [\n  {a: 1},\n  " + flowA + "\n]\n", onlyA, nil, "rules: [\n  {a: 1},\n]\n"},
		{"comments outlive the rule", "rules:\n  # mine\n" + a + b, onlyA, nil, "rules:\n  # mine\n" + b},
		{"next to its sibling", "rules:\n" + a + hand, onlyA, both, "rules:\n" + a + b + hand},
		{"before its sibling", "rules:\n" + hand + b, both, both, "rules:\n" + hand + a + b},
		{"reordered", "rules:\n  # on b\n" + b + hand + a, both, both, "rules:\n" + a + hand + "  # on b\n" + b},
		{"renamed in place", "rules:\n" + a + hand, onlyA, rules("c */* x allow"),
			"rules:\n" + strings.Replace(a, ": a\n", ": c\n", 1) + hand},
		{
			"only the changed field",
			"rules:\n  - tool: x # t\n    when:\n      a: 1\n    decision:   deny # d\n    name: 'a'\n", onlyA, onlyA,
			"rules:\n  - tool: x # t\n    decision: allow # d\n    name: 'a'\n    scope: \"*/*\"\n",
		},
		{
			"a nameless rule of the user's is not taken over", "rules:\n" + hand, nil, rules("- */* x allow"),
			"rules:\n" + hand + "  - { scope: \"*/*\", tool: x, decision: allow }\n",
		},
		{
			"JSON stays JSON", `{"rules": [{"name": "a", "scope": "*/*", "tool": "x", "decision": "deny"}]}`,
			onlyA, onlyA,
			`{"rules": [{"name": "a", "scope": "*/*", "tool": "x", "decision": "allow"}]}`,
		},
		{"a list that ends in a comma", "rules: [\n  {a: 1}, # b\n]\n", nil, onlyA,
			"rules: [\n  {a: 1}, # b\n  " + flowA + ",\n]\n"},
		{"a bad rule elsewhere", "rules:\n  - oops\n  - {a: 1, a: 2}\n" + a, onlyA, nil,
			"rules:\n  - oops\n  - {a: 1, a: 2}\n"},
		{
			"text stays text", "rules: []\n", nil, []Rule{
				{Name: "n\n- tool: evil", Scope: "*/*", Tool: "true", Decision: "a #\u202e"},
			},
			"rules:\n  - name: \"n\\n- tool: evil\"\n    scope: \"*/*\"\n    tool: \"true\"\n" +
				"    decision: \"a #\\u202e\"\n",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := mustReplace(t, c.file, c.old, c.new); got != c.want {
				t.Errorf("got:\n%s\nwant:\n%s", got, c.want)
			}
		})
	}
	if created, err := Parse(nil).Replace(nil, onlyA); err != nil ||
		string(created) != "default_decision: deny\nrules:\n"+a {
		t.Errorf("created %q, %v", created, err)
	}
	if created, err := Parse(nil).Replace(onlyA, nil); err != nil || created != nil {
		t.Errorf("removing created %q, %v", created, err)
	}
}

func TestReplaceRefuses(t *testing.T) {
	for file, id := range map[string]string{
		"rules: [\n":             IDSyntax,
		"rules: []\nrules: []\n": IDDuplicateKey,
		"rules: 3\n":             IDShape,
		"x: &x []\nrules: *x\n":  IDNotEditable,
		styles["anchors"]:        IDNotEditable,
	} {
		var found finding.List
		_, err := Parse([]byte(file)).Replace(rules("first */* one allow"), nil)
		if !errors.As(err, &found) || found[0].ID != id {
			t.Errorf("%q: got %v, want %s", file, err, id)
		}
	}
}

func drawVersion(t *rapid.T, prefix string) []Rule {
	var version []Rule
	for _, n := range rapid.SliceOfNDistinct(rapid.IntRange(0, 4), 0, 4, rapid.ID).Draw(t, "names") {
		version = append(version, drawRule(t, fmt.Sprint(prefix, n)))
	}
	return version
}

func drawStyle(t *rapid.T) string {
	style := rapid.SampledFrom(slices.Sorted(maps.Keys(styles))).Draw(t, "style")
	return saved[rapid.SampledFrom(slices.Sorted(maps.Keys(saved))).Draw(t, "saved")](styles[style])
}

func TestReplaceKeepsAbilitiesApart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original := drawStyle(t)
		file := original
		installed := map[string][]Rule{"first": mustParse(t, file).Rules[:1], "last": mustParse(t, file).Rules[1:]}
		for range rapid.IntRange(1, 5).Draw(t, "steps") {
			ability := rapid.SampledFrom([]string{"p", "q"}).Draw(t, "ability")
			next := drawVersion(t, ability)
			file, installed[ability] = mustReplace(t, file, installed[ability], next), next
			if again := mustReplace(t, file, next, next); again != file {
				t.Fatalf("a second Replace changed the file:\n%s", again)
			}
			for prefix, want := range installed {
				got := slices.DeleteFunc(mustParse(t, file).Rules, func(r Rule) bool {
					return !strings.HasPrefix(r.Name, prefix)
				})
				if compact(got) != compact(want) {
					t.Fatalf("rules of %s:\n%s", prefix, file)
				}
			}
		}
		if file = mustReplace(t, mustReplace(t, file, installed["p"], nil), installed["q"], nil); file != original {
			t.Fatalf("after removing both:\n%s", file)
		}
	})
}
