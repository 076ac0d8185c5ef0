package actauth

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"git-loopengine/internal/finding"
	"git-loopengine/internal/yamldoc"
)

func places(found finding.List) string {
	var all []string
	for _, f := range found {
		all = append(all, fmt.Sprintf("%d:%d %s", f.Line, f.Column, f.ID))
	}
	return strings.Join(all, ", ")
}

func TestFindings(t *testing.T) {
	one := func(scope, tool, rest string) string {
		return "rules:\n- {scope: " + scope + ", tool: " + tool + ", " + rest + "}\n"
	}
	const second = "- {scope: t/e, tool: x, decision: deny}\n"
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for file, want := range map[string]string{
		"":                                     "",
		"%YAML 1.2\n---\nrules:\n":             "",
		"rules:\n- name: a\n  scope: */*\n":    "3:10 yaml-syntax",
		"rules:\n  - a: 1\n    b: 1\n c: 2\n":  "4:2 yaml-syntax",
		"a:\u00a01\nrules: []\n":               "1:3 yaml-syntax",
		"x: 1\ny: *z\nw: 1\n":                  "2:1 yaml-syntax",
		"rules: []\n---\nrules: []\n":          "3:1 yaml-syntax",
		"rules: []\n# caf\xe9\n":               "2:6 yaml-syntax",
		"rules: []\rx: 1\r":                    "1:10 yaml-syntax",
		"rules:\n# a\u2028- {}\n":              "2:4 yaml-syntax",
		"rules: [\n{tool: x}\n]\n":             "2:1 yaml-syntax",
		"{\nrules: [\n]\n}\n":                  "",
		"a: 'b'#c\n":                           "1:7 yaml-syntax",
		"rules: [] #'#\n":                      "",
		"rules: []\n'rules': []\n":             "2:1 duplicate-key",
		"rules:\n<<<<<<< ours\n":               "2:1 conflict-marker",
		"- a\n":                                "1:1 bad-rules",
		"rules: {a: 1}\n":                      "1:8 bad-rules",
		"rules: [a]\n":                         "1:9 bad-rules",
		"default_decision: block\n":            "1:19 bad-default",
		"default_decision: allow\n":            "1:19 default-allow",
		"default-decision: deny\n":             "1:1 unknown-key",
		bomb:                                   "1:1 too-large",
		"a: &a [*a]\n":                         "1:1 too-large",
		strings.Repeat("#", yamldoc.MaxSize+1): "1:1 too-large",

		one("t/e", "x", "decision: Allow"):                                     "2:35 bad-decision",
		one("t/e", "x", "verdict: ask"):                                        "2:3 missing-field, 2:25 unknown-key",
		one("t/e", "[x]", "decision: ask"):                                     "2:22 bad-rules",
		one("t/e", "x*", "decision: ask"):                                      "2:22 tool-glob",
		one("t/e", "x", "decision: ask, when: {a: 1, a: 2}"):                   "2:46 bad-when, 2:53 duplicate-key",
		one("e", "x", "decision: ask"):                                         "2:11 bad-scope",
		one("t/", "x", "decision: ask"):                                        "2:11 bad-scope",
		one("t*/e", "x", "decision: ask"):                                      "",
		one("t*", "x", "decision: ask"):                                        "",
		one("'*/desk'", "x", "decision: ask"):                                  "",
		one("t/e", "x", "decision: ask, when: 1"):                              "2:46 bad-when",
		one("t/e", "x", "decision: ask, when: {any: [{field: a, op: above}]}"): "2:46 bad-when",
		one("t/e", "x", "decision: ask, when: {all: {}}"):                      "2:46 bad-when",
		one("t/e", "x", "decision: ask, when: null"):                           "",
		one("t/e", "x", "decision: ask, when: {any: []}"):                      "2:3 rule-never-applies",
		one("'*/*/*'", "x", "decision: ask"):                                   "2:11 bad-scope",
		one("t/e/till", "x", "decision: ask"):                                  "2:3 bad-scope",
		one("t/desk", "x", "decision: ask"):                                    "2:3 bad-scope",
		one("t/e/desk", "x", "decision: ask"):                                  "",

		one("t/e/desk", "x", "decision: ask") +
			second: "3:3 rule-never-applies",
		one("t/e", "x", "decision: ask, when: {field: a, op: eq, value: 1}") + second: "",
		one("t/e", "x", "decision: ask") +
			"- {scope: t/e, tool: x, decision: deny, when: {field: a, op: eq, value: 1}}": "3:3 rule-never-applies",
		one("t/e", "x", "decision: ask, when: {field: a, op: gt, value: 1}") +
			"- {scope: t/e, tool: x, decision: deny, when: {field: a, op: gt, value: 5}}": "3:3 rule-never-applies",
		one("t*/e*", "x", "decision: ask") + second:                                      "3:3 rule-never-applies",
		one("t/*", "x", "decision: ask") + "- {scope: '*/e', tool: x, decision: deny}\n": "",
		one("t/e", "y", "decision: ask, name: a") +
			"- {scope: t/e, tool: x, decision: ask, name: a}": "3:3 duplicate-rule-name",
		"rules:\n- &a {scope: t/e, tool: x, decision: ask}\n- {<<: *a, tool: z}\n": "3:4 unknown-key",
	} {
		parsed := Parse([]byte(file))
		found := parsed.Faults
		if got := places(append(found, parsed.For("desk").Lint()...)); got != want {
			t.Errorf("%.80q: got %q, want %q", file, got, want)
		}
	}
}

func TestParseList(t *testing.T) {
	for list, want := range map[string]string{
		"[]": "", "": "1:1 bad-rules", "rules: []": "1:1 bad-rules",
		"- {scope: t/e, tool: x}": "1:3 missing-field",
		"\xff\xfe[\x00]\x00":      "",
	} {
		if _, found := ParseList([]byte(list)); places(found) != want {
			t.Errorf("%q: got %q, want %q", list, places(found), want)
		}
	}
}

func TestCompactKeepsTheWholeRule(t *testing.T) {
	for written, want := range map[string]string{
		"tool: x\n  name: a\n  when: {b: [1, True, ~, '1'], a: 1.50}": `{"name":"a","tool":"x","when":{"b":[1,true,null,"1"],"a":1.50}}`,
		"note: |\n    \"two\"\n    lines\u202e":                       `{"note":"\"two\"\nlines\u202e\n"}`,
		"when: {1: 010, d: 2024-01-01, t: !x y, n: .inf}":             `{"when":{1: 010,"d":2024-01-01,"t":!x "y","n":.inf}}`,
	} {
		list, _ := ParseList([]byte("- " + written))
		line := list[0].Compact()
		if back, err := ParseCompact(line); line != want || err != nil || !back.Equal(list[0]) {
			t.Errorf("%q: got %s, %v", written, line, err)
		}
	}
	if line := rule("a */* x allow {n: [é]}").Compact(); !json.Valid([]byte(line)) {
		t.Errorf("not JSON: %s", line)
	}
	if _, err := ParseCompact("[]"); err == nil {
		t.Error("a list passed as a rule")
	}
}
