package specialist

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"git-loopengine/internal/finding"
	"git-loopengine/internal/yamldoc"
)

const auditBill = `name: audit_bill
description: Checks one bill.
activation_condition: A bill looks wrong.
prompt_config:
  developer_prompt: |
    Recheck every sum.
    Twice.
mcp_servers: [ledger]
platform_scopes: [ledger:read]
`

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func brief(findings finding.List) []string {
	var lines []string
	for _, f := range findings {
		lines = append(lines,
			strings.TrimPrefix(fmt.Sprintf("%s:%d:%d %s %s", f.File, f.Line, f.Column, f.Severity, f.ID), ":"))
	}
	return lines
}

func TestSpecialistReadsTheSameHoweverItWasSaved(t *testing.T) {
	want, findings := ParseSpecialist([]byte(auditBill))
	equal(t, findings, nil)
	equal(t, []string{want.Name, want.Prompt, want.Servers[0], want.Scopes[0]}, []string{
		"audit_bill", "Recheck every sum.\nTwice.\n", "ledger", "ledger:read",
	})
	utf16 := []byte{0xff, 0xfe}
	for _, b := range []byte(auditBill) {
		utf16 = append(utf16, b, 0)
	}
	for _, saved := range []string{"\ufeff" + auditBill, strings.ReplaceAll(auditBill, "\n", "\r\n"),
		auditBill + "---\n# end", string(utf16)} {
		got, findings := ParseSpecialist([]byte(saved))
		equal(t, findings, nil)
		equal(t, got, want)
	}
}

func TestFindings(t *testing.T) {
	specialist := func(data []byte) finding.List { _, findings := ParseSpecialist(data); return findings }
	server := func(data []byte) finding.List { _, findings := ParseServer(data); return findings }
	grants := func(data []byte) finding.List { _, findings := ParseGrants(data); return findings.In("") }
	for _, c := range []struct {
		parse      func([]byte) finding.List
		file, want string
	}{
		{specialist, "", "1:1 error specialist-syntax"},
		{specialist, "name: a\ndescription: b: c", "2:1 error specialist-syntax"},
		{specialist, "name: a\n---\nname: b", "3:1 error specialist-syntax"},
		{specialist, "name: a\nname: b", "2:1 error specialist-syntax"},
		{specialist, "- a", "1:1 error specialist-type"},
		{specialist, "description: a", "1:1 error specialist-name"},
		{specialist, "name: Audit", "1:7 error specialist-name"},
		{specialist, "name: a'b", "1:7 error specialist-name"},
		{specialist, "name: delete", "1:7 error specialist-name"},
		{specialist, "name: save-memory", "1:7 error specialist-name"},
		{specialist, "name: a\nmcp_servers: ledger", "2:14 error specialist-type"},
		{specialist, "name: a\nmcpServers: [ledger]", "2:1 error specialist-unknown-key"},
		{specialist, "name: a\nowner: b", "2:1 warning specialist-unknown-key"},
		{specialist, "name: a\nplatform_scopes: ['ledger:*']", "2:18 error specialist-scope"},
		{specialist, "name: a\nprompt_config: {developer_prompt: 'Hi {{ agent.name }}'}",
			"2:35 warning specialist-template-variable"},
		{specialist, "name: a\nprompt_config: {developer_prompt: 'Write \\{{ a }} and {\"a\": {\"b\": 1}}'}", ""},
		{specialist, "schema: nenjo.agent.v1\nmanifest: {name: a}", "1:9 error specialist-schema"},
		{specialist, "name: a\n#" + strings.Repeat("x", yamldoc.MaxSize), "1:1 error specialist-too-large"},
		{server, "name: a", "1:1 error server-transport"},
		{server, "name: a\ncommand: x\nurl: https://example.test", "3:6 error server-transport"},
		{server, "name: a\nurl: http://example.test", "2:6 error server-url"},
		{server, "name: a\ncommand: x\nargs: [--port, 8080]\nenv: {DEBUG: true}", ""},
		{server, "name: a\ncommand: x\nscope: {w: a:write}", "3:1 error server-unknown-key"},
		{server, "name: a\ncommand: x\nallowedTools: [w]", "3:1 error server-unknown-key"},
		{server, "name: a\ncommand: x\nscopes: {w: }", "3:9 error server-scope"},
		{server, "name: a\ncommand: x\nscopes: {write_*: a:write}", "3:9 error server-scope"},
		{server, "name: a\ncommand: x\ntools:", "3:7 warning server-no-tools"},
		{server, "name: a\ncommand: x\nenv: {K: '${OPENAI_API_KEY}'}", "3:6 error server-model-key"},
		{grants, "format: 2\ngrants: {}", "1:9 error grant-format"},
		{grants, "audit_bill: [a:read]\ngrants:", "1:1 error grant-format,1:1 warning grant-unknown-key"},
		{grants, "format: 1\ngrants:\n- {specialist: a, scope: b, until: 2020}", "3:3 error grant-entry"},
	} {
		if got := strings.Join(brief(c.parse([]byte(c.file))), ","); got != c.want {
			t.Errorf("%.80q: got %q, want %q", c.file, got, c.want)
		}
	}
}

func TestSyntaxErrorsNameTheirCause(t *testing.T) {
	for file, cause := range map[string]string{"```yaml\nname: a\n```": "```", "name:\u00a0a\nb: c": "no-break",
		"env:\n\tA: b": "tabs"} {
		_, findings := ParseServer([]byte(file))
		equal(t, strings.Contains(findings[0].Fix, cause), true)
	}
}

func TestNenjoFiles(t *testing.T) {
	set, findings := load(map[string]string{
		"specialists/a.yaml": `
schema: nenjo.ability.v1
slug: audit-bill
manifest:
  name: audit-bill
  display_name: Audit
  assignments: {mcp_servers: [../servers/books.yaml, "pkg:@acme/tools:billing:mcp_server:the-wiki"]}`,
		"domains/d.yaml": "{schema: nenjo.domain.v1, slug: d, manifest: {name: d, command: '#d', abilities: " +
			"[audit-bill]}}",
		"mcp/books.yaml": "{schema: nenjo.mcp_server.v1, slug: l, manifest: {name: ledger, transport: stdio, " +
			"command: x, env_schema: [{key: token}], metadata: {runtime: {cwd: d, env: {A: b}}}}}",
		"mcp/w.yaml": "{schema: nenjo.mcp_server.v1, slug: the-wiki, manifest: {name: wiki, transport: http, " +
			"url: 'https://example.test', env_schema: [{key: api_key}, {key: header_X-Team}]}}",
		"mcp/package.json": "{}",
	})
	equal(t, findings, nil)
	equal(t, set.Specialists[0].Servers, []string{"ledger", "wiki"})
	equal(t, set.Domains[0].Specialists, []string{"audit_bill"})
	equal(t, set.Servers[0].Env, map[string]string{"A": "b", "TOKEN": "${NENJO_MCP_LEDGER_TOKEN}"})
	equal(t, set.Servers[1].Headers, map[string]string{
		"Authorization": "Bearer ${NENJO_MCP_WIKI_API_KEY}", "X-Team": "${NENJO_MCP_WIKI_HEADER_X_TEAM}",
	})
}

func TestExpandLeavesValuesAlone(t *testing.T) {
	server, _ := ParseServer([]byte("name: a\ncommand: x\nargs: ['${A}/$B/${A}']"))
	equal(t, server.Expand(func(string) string { return "${C}" }).Args, []string{"${C}/$B/${C}"})
	equal(t, server.Variables(), []string{"A"})
}

func TestToolNames(t *testing.T) {
	wiki := Server{Identity: Identity{Name: "wiki"}}
	equal(t, []string{wiki.ToolName("getPage"), wiki.ToolName("search-wiki")}, []string{"wiki_get_page", "search_wiki"})
	long := []string{wiki.ToolName(strings.Repeat("a", 90)), wiki.ToolName(strings.Repeat("a", 91))}
	equal(t, []int{len(long[0]), len(slices.Compact(long))}, []int{maxToolName, 2})
}

func FuzzParse(f *testing.F) {
	f.Add(auditBill)
	f.Add("format: 1\ngrants: &a [*a, {domain: d, scope: s}]")
	f.Add("{schema: nenjo.mcp_server.v1, manifest: {name: a, url: '${U}', env_schema: [{key: token}]}}")
	f.Fuzz(func(t *testing.T, file string) {
		_, findings := load(map[string]string{
			"specialists/a.yml": file, "domains/a.yml": file, "mcp/a.yml": file, GrantsFile: file,
		})
		for _, f := range findings {
			if f.File == "" || f.Line < 1 || f.Fix == "" || strings.ContainsAny(f.Message, "\n\x1b") {
				t.Errorf("incomplete or unsafe: %#v", f)
			}
		}
	})
}
