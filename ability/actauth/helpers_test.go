package actauth

import (
	"flag"
	"strings"

	"pgregory.net/rapid"

	"git-loopengine/internal/testenv"
	"git-loopengine/internal/text"
)

func init() {
	testenv.SeedProperties()
	if err := flag.Set("rapid.checks", "500"); err != nil {
		panic(err)
	}
}

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

// rule reads "name scope tool decision [when]". The name "-" is none.
func rule(short string) Rule {
	words := strings.SplitN(short, " ", 5)
	r := Rule{Name: strings.Trim(words[0], "-"), Scope: words[1], Tool: words[2], Decision: Decision(words[3])}
	if len(words) == 5 {
		with, err := ParseCompact("{when: " + words[4] + "}")
		if err != nil {
			panic(err)
		}
		r.extra = with.extra
	}
	return r
}

func rules(short ...string) []Rule {
	var list []Rule
	for _, s := range short {
		list = append(list, rule(s))
	}
	return list
}

func compact(list []Rule) string {
	var out strings.Builder
	for _, r := range list {
		out.WriteString(r.Compact() + "\n")
	}
	return out.String()
}

func mustParse(t fataler, data string) *File {
	t.Helper()
	file := Parse([]byte(data))
	found := file.Faults
	if err := found.Err(); err != nil {
		t.Fatalf("%v\nin:\n%s", err, data)
	}
	return file
}

func mustReplace(t fataler, data string, old, new []Rule) string {
	t.Helper()
	edited, err := Parse([]byte(data)).Replace(old, new)
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, data)
	}
	return string(edited)
}

func drawRule(t *rapid.T, name string) Rule {
	pick := func(what string, from ...string) string { return rapid.SampledFrom(from).Draw(t, what) }
	return rule(name + " " + pick("tenant", "*", "*", "t", "u") + "/" + pick("environment", "*", "*", "e", "f") + " " +
		pick("tool", "x", "x", "y") + " " + pick("decision", "allow", "ask", "deny") +
		pick("when", "", "", "", " {field: a, op: gt, value: 1}", " {field: b, op: in, value: [2]}"))
}

// styles are files as people and tools write them. Each has the rules first and last.
var styles = map[string]string{
	"block": `# Who may do what.
default_decision: deny
rules:
  # The first.
  - name: first
    scope: "*/*"
    tool: one # why
    decision: allow

  - name: last
    scope: "*/*"
    tool: two
    decision: ask
    when:
      field: note
      op: eq
      value: |
        some text
        # not a comment
  # The end.
`,
	"unindented, default last": "rules:\n- name: first\n  scope: '*/*'\n  tool: one\n  decision: allow\n-\n" +
		"  name: last\n  scope: '*/*'\n  tool: two\n  decision: ask\n\n# Else:\ndefault_decision: deny\n",
	"block of braces": "---\ndefault_decision: deny\nrules:   # all\n" +
		"    - { name: first, scope: \"*/*\", tool: one, decision: allow }\n" +
		"    - { name: last, scope: \"*/*\", tool: two, decision: ask }\n...\n",
	"flow": `default_decision: deny
rules:
  [
    { name: first, scope: "*/*", tool: one, decision: allow }, # é, ]
    {
        name: last,
        scope: "*/*",
        tool: two,
        decision: ask
      }
  ]
`,
	"flow, trailing comma": "default_decision: deny\nrules: [\n" +
		"  { name: first, scope: \"*/*\", tool: one, decision: allow },\n  # it's last\n" +
		"  { name: last, scope: \"*/*\", tool: two, decision: ask },\n]\n",
	"inline": "default_decision: deny\n" +
		"rules: [ { name: first, scope: \"*/*\", tool: one, decision: allow }, { name: last, scope: \"*/*\", tool: " +
		"two, decision: ask } ] # all\n",
	"JSON": `{"default_decision":"deny","rules":[{"name":"first","scope":"*/*","tool":"one","decision":"allow"},{"name":"last","scope":"*/*","tool":"two","decision":"ask"}]}`,
	"anchors": "default_decision: &d deny\nrules: &all\n  - name: first\n    scope: &any \"*/*\"\n" +
		"    tool: one\n    decision: allow\n  - name: last\n    scope: *any\n    tool: two\n    decision: *d\n",
}

// saved are the ways in which editors save a file.
var saved = map[string]func(string) string{
	"as is":            func(s string) string { return s },
	"CRLF and BOM":     func(s string) string { return text.BOM + strings.ReplaceAll(s, "\n", "\r\n") },
	"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
}
