package history

import (
	"encoding/json"
	"strings"
	"testing"

	"git-loopengine/ability/actauth"
)

const jsonList = `[
  {"name": "a", "scope": "*/*", "tool": "a", "decision": "allow"},
  {"name": "b", "scope": "*/*", "tool": "b", "decision": "ask"}
]
`

func TestAJSONListStaysJSON(t *testing.T) {
	published, _ := actauth.ParseList([]byte(jsonList))
	conditional, err :=
		actauth.ParseCompact(
			`{name: a, scope: "*/*", tool: a, decision: allow, when: {field: amount, op: lt, value: 5}}`)
	if err != nil {
		t.Fatal(err)
	}
	for _, wanted := range [][]actauth.Rule{{conditional, published[1]}, {published[1], published[0]},
		published[:1], nil} {
		if edited, ok := replaceInList([]byte(jsonList), published, wanted); !ok || !json.Valid(edited) {
			t.Errorf("%v gave %v, %q", wanted, ok, edited)
		}
	}
}

func TestARuleIsEditedInPlaceInEveryStyleOfList(t *testing.T) {
	const block = "# first\n- name: a\n  scope: '*/*'\n  tool: a\n  decision: allow\n\n- name: b\n  scope: '*/*'\n" +
		"  tool: b\n  decision: ask\n"
	for style, list := range map[string]string{
		"block":            block,
		"CRLF":             strings.ReplaceAll(block, "\n", "\r\n"),
		"byte order mark":  "\ufeff" + block,
		"document marker":  "# title\n--- # rules\n" + block,
		"document end":     block + "...\n",
		"indented":         "    " + strings.ReplaceAll(strings.TrimSpace(block), "\n", "\n    ") + "\n",
		"no final newline": strings.TrimSpace(block),
		"flow": "[{name: a, scope: '*/*', tool: a, decision: allow}, {name: b, scope: '*/*', tool: b, " +
			"decision: ask}]\n",
		"JSON": jsonList,
		"flow over lines": "[\n  {name: a, scope: '*/*', tool: a, decision: allow},\n" +
			"  {name: b, scope: '*/*', tool: b, decision: ask}\n]\n",
	} {
		t.Run(style, func(t *testing.T) {
			published, findings := actauth.ParseList([]byte(list))
			if findings.Err() != nil {
				t.Fatal(findings)
			}
			tightened := []actauth.Rule{published[0], published[1]}
			tightened[0].Decision = actauth.Deny
			if edited, ok := replaceInList([]byte(list), published, tightened); !ok ||
				string(edited) != strings.Replace(list, "allow", "deny", 1) {
				t.Errorf("tightening a rule gave %v, %q", ok, edited)
			}
			for _, left := range [][]actauth.Rule{published[1:], nil} {
				if edited, ok := replaceInList([]byte(list), published, left); !ok ||
					strings.Contains(string(edited), "allow") {
					t.Errorf("keeping %d rules gave %v, %q", len(left), ok, edited)
				}
			}
		})
	}
}
