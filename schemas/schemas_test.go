// Package schemas holds the JSON Schemas for editors. This test keeps them in step with the parsers.
package schemas

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/jsonschema-go/jsonschema"
	"gopkg.in/yaml.v3"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/policy"
	"git-loopengine/ability/source"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/finding"
)

func findingsOf[T any](parse func([]byte) (T, finding.List)) func([]byte) finding.List {
	return func(data []byte) finding.List {
		_, findings := parse(data)
		return findings
	}
}

func loadManifest(manifest []byte) finding.List {
	pkg := &source.Package{}
	pkg.Name = "kit"
	for _, file := range [][2]string{
		{"Bad.ts", ""}, {"a.ts", "export const a = {}"}, {"d.yml", "name: d"}, {"index.ts", ""},
		{ability.ManifestFile, string(manifest)}, {ability.PackageFile, "{}"}, {"r.yml", "[]"}, {"s/SKILL.md", "# S"},
	} {
		pkg.Files = append(pkg.Files, source.File{
			Path: file[0], Size: int64(len(file[1])), Content: strings.NewReader(file[1]),
		})
	}
	_, findings := ability.Load(pkg)
	return findings
}

func schemaOf(t *testing.T, name string) func(document []byte) error {
	t.Helper()
	data, err := os.ReadFile(name + ".schema.json")
	if err != nil {
		t.Fatal(err)
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(data, &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return func(document []byte) error {
		var value any
		if err := yaml.Unmarshal(document, &value); err != nil {
			t.Fatalf("%v\n%s", err, document)
		}
		return resolved.Validate(value)
	}
}

func manifests(bodies ...string) []string {
	for i, body := range bodies {
		bodies[i] = `{"loopengineVersion": "*", ` + body + "}"
	}
	return bodies
}

func TestSchemasAgreeWithTheParsers(t *testing.T) {
	for _, kind := range []struct {
		schema    string
		parse     func([]byte) finding.List
		good, bad []string
	}{
		{
			"ability", loadManifest,
			manifests(`"tools": ["./a.ts"], "skills": ["s/"], "actauth": "r.yml", "domains": ["d.yml"], "$schema": "x"`,
				`"env": [{"name": "A_1", "secret": true, "options": ["x"], "scope": "agent"}]`,
				`"mcp": {"url": "http://localhost:1/", "tools": ["get"], "auth": {"type": "oauth", "env": "T"}}`,
				`"mcp": {"command": "x", "args": ["y"], "tools": ["get"], "auth": {"type": "none"}, "defaults": {"a": {"env": "A"}}}`),
			append(manifests(`"tools": "a.ts"`, `"tools": ["Bad.ts"]`, `"tools": ["index.ts"]`,
				`"tools": ["a.ts", "a.ts"]`, `"domains": ["a.ts"]`,
				`"env": [{"name": "a"}]`, `"env": [{"name": "A", "scope": "all"}]`, `"mcp": {"tools": ["get"]}`,
				`"mcp": {"command": "x", "tools": []}`,
				`"mcp": {"url": "http://example.test", "tools": ["get"]}`,
				`"mcp": {"command": "x", "url": "https://example.test", "tools": ["get"]}`,
				`"mcp": {"command": "x", "tools": ["get"], "auth": {"type": "oauth", "env": "T"}}`,
				`"mcp": {"command": "x", "tools": ["get"], "auth": {"type": "key"}}`), "{}"),
		},
		{
			"rules", findingsOf(actauth.ParseList),
			[]string{"[]",
				`[{name: a, scope: "*/production", tool: a, decision: ask, when: {field: amount, op: lt, value: 5}}]`,
				`[{scope: "*", tool: a, decision: ask, when: {all: []}}, {scope: "a*/*", tool: a, decision: ask}]`},
			[]string{`[{scope: "*/*", tool: a}]`, `[{scope: production, tool: a, decision: ask}]`,
				`[{scope: "*/*", tool: a, decision: ask, when: {amount: {lt: 5}}}]`,
				`[{scope: "*/*", tool: a, decision: ask, when: {any: [{field: a, op: above}]}}]`,
				`[{scope: "*/*/*", tool: a, decision: ask}]`, `[{scope: "*/*", tool: "a*", decision: ask}]`,
				`[{scope: "*/*", tool: a, decision: permit}]`,
				`[{scope: "*/*", tool: a, decision: ask, wen: 1}]`},
		},
		{
			"rules", func(data []byte) finding.List { return actauth.Parse(data).Faults },
			[]string{"default_decision: deny\nrules:", `rules: [{scope: "*/*/desk", tool: a, decision: deny}]`},
			[]string{"default_decision: never", "rules: {a: 1}", "rule: []", "rules: [a]"},
		},
		{
			"project", func(data []byte) finding.List {
				_, err := policy.Parse(data)
				faults, _ := finding.Split(err)
				return faults
			},
			[]string{
				"{}", "sources: []", "limits:",
				`{sources: ["@acme/*"], limits: [{tool: "a*", scope: "*/production", at_most: ask}]}`,
			},
			[]string{"sources:", "sources: a", "limit: []", "limits: [{tool: a}]", "limits: [{at_most: ask}]",
				"limits: [null]",
				"limits: [{tool: a, at_most: ask, scope: production}]",
				"limits: [{tool: a, at_most: ask, scopes: a/b}]", "[]"},
		},
		{
			"specialist", findingsOf(specialist.ParseSpecialist),
			[]string{"name: audit-bill", `{schema: nenjo.ability.v1, slug: a, manifest: {name: a, display_name: A, description: D, activation_condition: C,
				platform_scopes: ["tasks:read"], assignments: {mcp_servers: [l.yaml]}, prompt_config: {developer_prompt: P}}}`},
			[]string{"description: D", "name: Audit", "{name: a, platform_scopes: ['*']}", "{name: a, mcp_servers: l}",
				"{name: a, prompt: P}",
				"{schema: nenjo.domain.v1, manifest: {name: a}}"},
		},
		{
			"domain", findingsOf(specialist.ParseDomain),
			[]string{
				"{name: audit, command: '#audit', specialists: [a], prompt_config: {developer_prompt_addon: P}}",
				"{schema: nenjo.domain.v1, manifest: {name: a, abilities: [b]}}",
			},
			[]string{"command: x", "name: a/b", "{name: a, prompt_config: {developer_prompt: P}}"},
		},
		{
			"mcp-server", findingsOf(specialist.ParseServer),
			[]string{"{name: l, command: node, args: [s.js, 1], env: {A: '${A}'}, tools: [pay], scopes: {pay: " +
				"'ledger:write'}}", "{name: l, url: '${URL}', transport: sse}",
				"{schema: nenjo.mcp_server.v1, manifest: {name: l, transport: http, url: 'https://example.test', " +
					"env_schema: [{key: token}]}}"},
			[]string{"name: l", "{name: l, command: x, url: 'https://example.test'}",
				"{name: l, url: 'http://example.test'}", "{name: l, command: x, transport: sse}",
				"{name: l, command: x, headers: {a: b}}", "{name: l, command: x, scope: {pay: w}}",
				"{name: l, command: x, scopes: {'*': w}}"},
		},
	} {
		validate := schemaOf(t, kind.schema)
		for want, documents := range map[bool][]string{true: kind.good, false: kind.bad} {
			for _, document := range documents {
				document := []byte(strings.ReplaceAll(document, "\t", " "))
				err, findings := validate(document), kind.parse(document)
				if (err == nil) != want || (len(findings) == 0) != want {
					t.Errorf("%s\nshould be valid: %v\nschema: %v\nparser: %v", document, want, err, findings)
				}
			}
		}
	}
}

func TestSchemasAcceptTheExamples(t *testing.T) {
	examples := os.DirFS("../examples")
	for pattern, schema := range map[string]string{
		ability.ManifestFile: "ability", "{actauth,actauth/rules}.yml": "rules",
		"specialists/*.yml": "specialist", "domains/*.yml": "domain", "mcp/*.yml": "mcp-server",
	} {
		files, err := doublestar.Glob(examples, "**/"+pattern)
		if err != nil || len(files) == 0 {
			t.Errorf("no example is %s: %v", pattern, err)
		}
		for _, file := range files {
			data, err := fs.ReadFile(examples, file)
			if err := errors.Join(err, schemaOf(t, schema)(data)); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
}
