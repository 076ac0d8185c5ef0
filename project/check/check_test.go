package check

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"git-loopengine/internal/finding"
	"git-loopengine/internal/testenv"
)

// contents maps paths to contents. "-" deletes a file, and "-> target" is a link.
type contents map[string]string

func tool(export, name, body string) string {
	return fmt.Sprintf("export const %s = { name: '%s', input_schema: {}, async execute() { %s } }\n",
		export, name, body)
}

func index(imports, list string) string {
	return "import { getOrder } from './get_order.js'\n" + imports + "export const tools = [getOrder" + list + "]\n"
}

func recorded(version, more string) string {
	return `{"orders": {"version": "` + version + `", "tools": ["get_order"], "skills": ["orders"], "actauthRules": ["get"],
"env": [{"name": "TOKEN", "secret": true}, {"name": "REGION"}], "contentHashes": {}` + more + "}}\n"
}

const (
	desk  = "agents/desk/"
	rules = "default_decision: deny\nrules:\n  - name: get\n    scope: \"*/*\"\n    tool: get_order\n" +
		"    decision: allow\n"
)

func ruleFor(name string) string {
	return "  - { scope: \"*/*\", tool: " + name + ", decision: ask }\n"
}

var lock = strings.ReplaceAll(`Title

Ability: orders
Ability-Version: 1.0.0
Ability-Format: 1
Ability-File: ID 100644 tools/get_order.ts tools/get_order.ts
Ability-File: ID 100644 skills/orders/SKILL.md skills/orders/SKILL.md
Ability-Rule: {name: get, scope: "*/*", tool: get_order, decision: allow} get
`, "ID", strings.Repeat("1", 40))

func cleanProject() contents {
	return contents{
		"package.json":          "{}",
		".env.example":          "TOKEN=yours\n",
		desk + "index.ts":       "export const config = { name: 'desk' }\n",
		desk + "actauth.yml":    rules,
		desk + "tools/index.ts": index("", ""),
		desk + "tools/get_order.ts": tool("getOrder", "get_order",
			"return process.env.TOKEN + process.env.NODE_ENV"),
		desk + "tools/helper.ts":         "export const twice = (n: number) => 2 * n + process.env.MINE\n",
		desk + "tools/types.d.ts":        "export const x: number\n",
		desk + "tools/get_order.test.ts": tool("fake", "fake", ""),
		desk + "skills/orders/SKILL.md": "# Orders 👩‍💻 שלום\n```\n<<<<<<< HEAD\na\n=======\nb\n" +
			">>>>>>> topic\n```\n",
		desk + "skills/orders/logo.png":      "\x89PNG\x00\u202e",
		desk + ".loopengine-abilities.json":  recorded("1.0.0", ""),
		desk + ".loopengine/orders.trailers": lock,
	}
}

type repository struct {
	testing.TB
	dir string
}

func newRepository(tb testing.TB) repository {
	r := repository{tb, tb.TempDir()}
	r.git("init", "-q", "--template=")
	return r
}

func (r repository) git(args ...string) {
	r.Helper()
	testenv.Git(r, r.dir, args...)
}

// stage writes files and adds them.
func (r repository) stage(changes contents) {
	r.Helper()
	for name, content := range changes {
		name = filepath.Join(r.dir, name)
		err := os.RemoveAll(name)
		if err == nil {
			err = os.MkdirAll(filepath.Dir(name), 0o777)
		}
		if target, isLink := strings.CutPrefix(content, "-> "); err == nil && isLink {
			err = os.Symlink(target, name)
		} else if err == nil && content != "-" {
			err = os.WriteFile(name, []byte(content), 0o666)
		}
		if err != nil {
			r.Fatal(err)
		}
	}
	r.git("add", "-A")
}

func (r repository) check(options Options) string {
	r.Helper()
	options.Dir = r.dir
	result, err := Run(r.Context(), options)
	if err != nil {
		r.Fatal(err)
	}
	return r.summary(result.Findings)
}

func (r repository) summary(found finding.List) string {
	var all []string
	for _, f := range found {
		if f.Column < 1 || f.Message == "" || f.Fix == "" || strings.Contains(f.Message+f.Fix, "hunter2") {
			r.Errorf("incomplete, or shows a secret: %v", f)
		}
		all = append(all, fmt.Sprintf("%s:%d %s", strings.TrimPrefix(f.File, desk), f.Line, f.ID))
	}
	return strings.Join(all, ", ")
}

const conflict = "<<<<<<< ours\na\n||||||| base\n=======\nb\n>>>>>>> theirs\n"

func TestEachFindingInTheWorkTreeAndTheIndex(t *testing.T) {
	testenv.Isolate(t)
	refund, importRefund := tool("refund", "refund", ""), "import { refund } from './refund.js'\n"
	const auditor = "name: audit\ndescription: d\nactivation_condition: c\nprompt_config: {developer_prompt: p}\n" +
		"mcp_servers: [ledger]\n"
	for _, c := range []struct {
		name    string
		changes contents
		want    string
	}{
		{"clean", nil, ""},
		{"saved on Windows", contents{desk + "actauth.yml": "\ufeff" + strings.ReplaceAll(rules, "\n", "\r\n"),
			desk + "tools/index.ts": "\ufeff" + strings.ReplaceAll(index("", ""), "\n", "\r\n")}, ""},
		{"hand edits", contents{desk + "actauth.yml": strings.Replace(rules, "allow", "ask", 1),
			desk + "skills/orders/SKILL.md": "Mine.\n"}, ""},
		{"unreadable rules hide the rest", contents{desk + "actauth.yml": "rules: [\n"}, "actauth.yml:1 yaml-syntax"},
		{"rules are linted", contents{desk + "actauth.yml": rules + ruleFor("get_order")},
			"actauth.yml:7 rule-never-applies"},
		{"rules under another name", contents{desk + "actauth.yml": "-", desk + "actauth.yaml": rules},
			"actauth.yaml:1 rules-not-read, tools/index.ts:1 tool-without-rule"},
		{"an agent without a config", contents{"agents/new/actauth.yml": "default_decision: no\n"},
			"agents/new/actauth.yml:1 bad-default"},
		{"a flat agent", contents{desk + "index.ts": "-", "agents/desk.ts": "export const config = { name: 'desk', " +
			"skillsDirs: [] }"}, "agents/desk.ts:1 config-override"},

		{"missing import", contents{desk + "tools/index.ts": index(importRefund, ", refund"),
			desk + "actauth.yml": rules + ruleFor("refund")}, "tools/index.ts:2 import-missing"},
		{"missing export", contents{desk + "tools/get_order.ts": tool("getOrders", "get_order", "")},
			"tools/index.ts:1 missing-export"},
		{"shared tool",
			contents{desk + "tools/index.ts": index("import { refund } from '../../../lib/r.js'\n", ", refund"),
				"lib/r.ts": refund}, "tools/index.ts:2 tool-without-rule"},
		{"linked tool", contents{desk + "tools/get_order.ts": "-> ../../../lib/g.ts",
			"lib/g.ts": tool("getOrder", "get_order", "")}, ""},
		{"linked skills", contents{desk + "skills/shared": "-> ../../../lib", "lib/SKILL.md": "a\u202eb",
			"lib/loop": "-> ."}, "skills/shared/SKILL.md:1 hidden-unicode"},
		{"tool syntax", contents{desk + "tools/get_order.ts": "\nexport const = 1\n"},
			"tools/get_order.ts:2 script-syntax"},
		{"index without tools", contents{desk + "tools/index.ts": "export const other = []\n"},
			"tools/index.ts:1 index-shape"},
		{"record syntax", contents{desk + ".loopengine-abilities.json": "{\n,"},
			".loopengine-abilities.json:2 record-syntax"},
		{"trailer syntax", contents{desk + ".loopengine/orders.trailers": "nonsense\n"},
			".loopengine/orders.trailers:1 bad-trailers"},
		{
			"conflicts", contents{
				desk + "tools/index.ts": conflict, desk + "tools/helper.ts": "const s = `\n" + conflict + "`\n",
				desk + "skills/orders/SKILL.md": "```\n" + conflict, desk + "mcp/a.yml": conflict,
			},
			"mcp/a.yml:1 conflict-marker, skills/orders/SKILL.md:2 conflict-marker, " +
				"tools/helper.ts:2 conflict-marker, tools/index.ts:1 conflict-marker",
		},
		{
			"hidden text", contents{
				desk + "actauth.yml": rules + "# a\u202eb\n", desk + "tools/helper.ts": "// a\u200bb\n",
				desk + "skills/orders/notes.txt": "a\U000E0041",
			},
			"actauth.yml:7 hidden-unicode, skills/orders/notes.txt:1 hidden-unicode, tools/helper.ts:1 hidden-unicode",
		},

		{"secrets", contents{".env": "REGION=eu\nDESK_TOKEN=hunter2\n", desk + ".env.local": "\ufeffTOKEN=hunter2\n"},
			".env:2 secret-committed, .env.local:1 secret-committed"},
		{"no secret's value", contents{".env": "REGION=eu\nTOKEN=\n# TOKEN=hunter2\n"}, ""},
		{"an ignored secret", contents{".env": "TOKEN=hunter2\n", ".gitignore": ".env\n"}, ""},

		{"a typo in a tool", contents{desk + "actauth.yml": strings.Replace(rules, "get_order", "get_ordr", 1)},
			"actauth.yml:3 rule-unknown-tool, tools/index.ts:1 tool-without-rule"},
		{"a tool under its own name", contents{desk + "tools/get_order.ts": tool("getOrder", "lookup", ""),
			desk + "actauth.yml": "rules:\n" + ruleFor("lookup")}, ""},
		{"a gateway", contents{
			desk + "gateway-tools.yml": "sources: [{name: gh, slugs: [LIST_REPOS]}]",
			desk + "actauth.yml":       rules + ruleFor("gh_LIST_REPOS"),
		},
			""},
		{"a gateway's tool without a rule", contents{desk + "gateway-tools.yml": "sources:\n- {name: gh, slugs: [A]}"},
			"gateway-tools.yml:2 tool-without-rule"},
		{"a gateway of the wrong shape", contents{desk + "gateway-tools.yml": "sources: gh"},
			"gateway-tools.yml:1 bad-gateway"},
		{"a rule for a built-in tool", contents{desk + "actauth.yml": rules + ruleFor("Skill")},
			"actauth.yml:7 rule-never-applies"},
		{"tools from a package", contents{desk + "tools/index.ts": index("import { more } from 'pkg'\n", ", ...more"),
			desk + "actauth.yml": rules + ruleFor("other")}, ""},
		{
			"MCP and subagent tools", contents{
				desk + ".loopengine-abilities.json": recorded("1.0.0",
					`, "mcp": {"server": {}, "tools": [{"name": "wiki_get", "remote": "get"}, {"name": "wiki_put", "remote": "put"}]}`),
				desk + "subagents/scout/index.ts": "export const config = { name: 'scout' }",
				desk + "actauth.yml":              rules + ruleFor("wiki_get") + ruleFor("scout"),
			}, ".loopengine-abilities.json:1 tool-without-rule",
		},
		{
			"a specialist's inner tools", contents{
				desk + "specialists/audit.yml": auditor,
				desk + "mcp/ledger.yml":        "name: ledger\ncommand: node\ntools: [read]\n",
				desk + "actauth.yml": rules + ruleFor("audit") + ruleFor("ledger_read") +
					ruleFor("ledger_burn"),
			}, "actauth.yml:9 rule-unknown-tool",
		},
		{"a specialist without its server", contents{desk + "specialists/audit.yml": auditor},
			"specialists/audit.yml:5 specialist-unknown-server"},
		{"a tool that is not listed", contents{desk + "tools/refund.ts": refund,
			desk + "tools/index.ts": index(importRefund, "")}, "tools/refund.ts:1 tool-not-in-index"},
		{"a tool behind a barrel",
			contents{
				desk + "tools/refund.ts": refund, desk + "tools/all.ts": importRefund + "export const all = [refund]",
				desk + "tools/index.ts": index("import { all } from './all.js'\n", ", ...all"),
			}, "tools/index.ts:2 tool-without-rule"},
		{"record moved on", contents{desk + ".loopengine-abilities.json": recorded("1.1.0", "")},
			".loopengine-abilities.json:1 record-moved-on"},
		{"record dropped it", contents{desk + ".loopengine-abilities.json": "{}"},
			".loopengine/orders.trailers:1 record-moved-on"},
		{"never adopted", contents{desk + ".loopengine/orders.trailers": "-"}, ""},
		{"undeclared variable",
			contents{desk + "tools/get_order.ts": tool("getOrder", "get_order", "process.env.OTHER")},
			"tools/get_order.ts:1 env-undeclared"},
		{"inline rules", contents{desk + "index.ts": "export const config = {\n rules: [] }",
			desk + "actauth.yml": "-"}, "index.ts:2 config-override"},
		{"another name", contents{desk + "index.ts": "export const config = { name: 'till' }"},
			"index.ts:1 config-override"},

		{"silenced on the line", contents{desk + "actauth.yml": "default_decision: allow # loopengine-ignore " +
			"default-allow -- a demo\nrules:\n" + ruleFor("get_order")}, ""},
		{"silenced above a rule", contents{desk + "actauth.yml": rules + "  # loopengine-ignore tool-glob, " +
			"unknown-key\n  - scope: a/b\n    tool: x*\n    decision: ask\n    note: 1\n" + ruleFor("y*")},
			"actauth.yml:12 tool-glob"},
		{"silenced in a file",
			contents{desk + "tools/refund.ts": refund + "// loopengine-ignore-file tool-not-in-index\n"}, ""},
		{"silenced in the agent", contents{desk + "actauth.yml": "# loopengine-ignore-agent tool-without-rule\n"}, ""},
		{"another id is not silenced", contents{desk + "actauth.yml": rules + "  # loopengine-ignore tool-glob\n" +
			ruleFor("zzz")}, "actauth.yml:8 rule-unknown-tool"},
		{"errors are not silenced", contents{desk + "actauth.yml": rules + "  - { scope: a, tool: get_order, " +
			"decision: ask } # loopengine-ignore bad-scope\n"}, "actauth.yml:7 bad-scope"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r, project := newRepository(t), cleanProject()
			maps.Copy(project, c.changes)
			r.stage(project)
			// The third run answers from the cache.
			for _, options := range []Options{{}, {Staged: true}, {Staged: true}} {
				if got := r.check(options); got != c.want {
					t.Errorf("%+v:\n got %s\nwant %s", options, got, c.want)
				}
			}
		})
	}
}

func TestCacheFollowsFilesOutsideTheAgent(t *testing.T) {
	testenv.Isolate(t)
	r := newRepository(t)
	r.stage(cleanProject())
	for _, step := range []struct {
		changes contents
		want    string
	}{
		{contents{desk + "tools/index.ts": index("import { a } from '../../../lib/a.js'\n", "")},
			"tools/index.ts:2 import-missing"},
		{contents{"lib/a.ts": "export const b = 1"}, "tools/index.ts:2 missing-export"},
		{contents{"lib/a.ts": "export const a = 1"}, ""},
		{contents{desk + "tools/helper.ts": "-> ../../../lib/b.ts", "lib/b.ts": ""}, ""},
		{contents{"lib/b.ts": "("}, "tools/helper.ts:1 script-syntax"},
	} {
		if r.stage(step.changes); r.check(Options{Staged: true}) != step.want {
			t.Errorf("after %v: %s", step.changes, r.check(Options{Staged: true}))
		}
	}
	cached, _ := filepath.Glob(filepath.Join(r.dir, ".git", "*", "check", "*"))
	if len(cached) != 1 || os.WriteFile(cached[0], []byte("{\"Key\": 1\n{"), 0o666) != nil {
		t.Fatalf("cache files: %v", cached)
	}
	if got := r.check(Options{Staged: true}); got != "tools/helper.ts:1 script-syntax" {
		t.Errorf("with a damaged cache: %s", got)
	}
}

func TestSubmodulesAreNotRead(t *testing.T) {
	testenv.Isolate(t)
	r, project := newRepository(t), cleanProject()
	project[desk+"tools/index.ts"] = index("import { a } from '../../../vendor/a.js'\n", "")
	r.stage(project)
	for _, dir := range []string{"vendor", "agents/other", desk + "skills/shared"} {
		r.git("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+","+dir)
	}
	if got := r.check(Options{Staged: true}); got != "" {
		t.Error(got)
	}
}

func TestNewReportsOnlyWhatTheCommitBringsIn(t *testing.T) {
	testenv.Isolate(t)
	const oldError = "  - { scope: a, tool: get_order, decision: ask }\n"
	before := cleanProject()
	maps.Copy(before, contents{
		desk + "actauth.yml": rules + oldError, ".env": "TOKEN=old\n", "deploy/.env": "TOKEN=old\n",
		"agents/till/index.ts": "", "agents/till/actauth.yml": "rules: 1\n",
		"lib/a.ts": "export const a = 1", "lib/b.json": "1", "apps/old/package.json": "{}",
		"apps/old/agents/a/index.ts": "",
		"apps/old/agents/a/tools/index.js": "import { a } from '../../../../../lib/a.js'\n" +
			"import b from '../../../../../lib/b.json'\nexport const tools = []\n",
		"agents/borrower/index.ts": "", "agents/borrower/tools/index.ts": "import { twice } from " +
			"'../../desk/tools/helper.js'\nexport const tools = []\n",
	})
	r := newRepository(t)
	r.stage(before)
	r.git("commit", "-qm", "Start")
	for name, c := range map[string]struct {
		changes contents
		want    string
	}{
		"nothing of an agent's": {contents{"README.md": "x"}, ""},
		"an old error moves":    {contents{desk + "actauth.yml": "# Rules.\n" + rules + oldError}, ""},
		"the same error again": {
			contents{desk + "actauth.yml": rules + oldError + oldError}, "actauth.yml:8 bad-scope",
		},
		"a renamed agent": {
			contents{"agents/till": "-", "agents/shop/index.ts": "", "agents/shop/actauth.yml": "rules: 1\n"}, "",
		},
		"a copied agent": {
			contents{"agents/shop/index.ts": "", "agents/shop/actauth.yml": "rules: 1\n"},
			"agents/shop/actauth.yml:1 bad-rules",
		},
		"another agent's need": {
			contents{desk + "tools/helper.ts": "-"}, "agents/borrower/tools/index.ts:1 import-missing",
		},
		"a shared script": {
			contents{"lib/a.ts": "export const b = 1"}, "apps/old/agents/a/tools/index.js:1 missing-export",
		},
		"a shared file goes": {contents{"lib/b.json": "-"}, "apps/old/agents/a/tools/index.js:2 import-missing"},
		"another script":     {contents{"lib/c.ts": "("}, ""},
		"an old secret":      {contents{".env": "A=1\nTOKEN=old\n"}, ""},
		"a new secret":       {contents{".env": "TOKEN=hunter2\n"}, ".env:1 secret-committed"},
		"a secret in a skill": {
			contents{desk + "skills/orders/.env": "TOKEN=hunter2\n"}, "skills/orders/.env:1 secret-committed",
		},
		"a secret elsewhere": {
			contents{"deploy/.env": "TOKEN=old\nDESK_TOKEN=hunter2\n"}, "deploy/.env:2 secret-committed",
		},
		"a project below": {
			contents{"apps/bot/package.json": "{}", "apps/bot/agents/a/actauth.yml": "["},
			"apps/bot/agents/a/actauth.yml:1 yaml-syntax",
		},
	} {
		r.stage(c.changes)
		if got := r.check(Options{Staged: true, New: true}); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
		r.git("reset", "-q", "--hard")
	}
}
