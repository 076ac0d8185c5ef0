package specialist

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"
	"testing"
	"testing/fstest"

	"git-loopengine/internal/finding"
)

type files = map[string]string

func folder(layers ...files) fstest.MapFS {
	dir := fstest.MapFS{}
	for _, layer := range layers {
		for name, content := range layer {
			dir[name] = &fstest.MapFile{Data: []byte(content)}
		}
	}
	maps.DeleteFunc(dir, func(_ string, file *fstest.MapFile) bool { return string(file.Data) == deleted })
	return dir
}

func load(layers ...files) (*Set, finding.List) { return Load(folder(layers...)) }

const (
	deleted = "(deleted)"
	ledger  = "name: ledger\ncommand: x\ntools: [read, write]\nscopes: {read: ledger:read, write: ledger:write}\n"
)

func granted(scopes ...string) string {
	data, _ := AddScopes(nil, KindSpecialist, "audit_bill", scopes)
	return string(data)
}

var billing = files{"specialists/a.yml": auditBill, "mcp/ledger.yml": ledger, GrantsFile: granted("ledger:read")}

func edited(file, old, replacement string) files {
	return files{file: strings.Replace(billing[file], old, replacement, 1)}
}

func TestFindingsAcrossFiles(t *testing.T) {
	_, findings := load(billing)
	equal(t, findings, nil)
	_, findings = load(billing, files{
		"specialists/b.yml": "name: audit-bill", "mcp/ledger.yml": deleted,
		"domains/d.yml": "name: d\nspecialists: [nobody]", GrantsFile: granted("mail:read"),
	})
	equal(t, brief(findings), []string{
		"specialists/a.yml:1:7 error specialist-duplicate",
		"specialists/b.yml:1:7 error specialist-duplicate",
		"specialists/a.yml:8:14 error specialist-unknown-server",
		"domains/d.yml:2:14 error domain-unknown-specialist",
		"specialists/a.yml:9:18 warning specialist-not-granted",
		".loopengine/grants.yml:4:5 warning grant-unused",
	})
}

func TestExplain(t *testing.T) {
	set, _ := load(billing, files{GrantsFile: granted("ledger:write")})
	e := set.ExplainAll()[0]
	equal(t, [][]string{e.Requested, e.Granted, e.Effective}, [][]string{
		{"ledger:read"}, {"ledger:write"}, {"ledger:read"},
	})
	equal(t, e.Tools[3:], []InnerTool{
		{"ledger_read", "ledger", "read", "ledger:read", true}, {
			"ledger_write", "ledger", "write", "ledger:write", false,
		},
	})
	equal(t, []bool{set.IsInnerTool("ledger_write"), set.IsInnerTool("write"), set.IsInnerTool("ledger_wipe")},
		[]bool{true, true, false})
}

func TestCompare(t *testing.T) {
	domain := files{"domains/d.yml": "name: d\nspecialists: [audit_bill]"}
	for _, c := range []struct {
		before, after files
		want          string
	}{
		{nil, files{"mcp/ledger.yml": "# moved\n" + ledger}, ""},
		{nil, edited("specialists/a.yml", "Twice", "Once"), "specialist audit_bill: prompt changed"},
		{nil, edited("specialists/a.yml", "ledger:read", "ledger:read, a:read"),
			"specialist audit_bill: requested scope added: a:read (reach)"},
		{files{GrantsFile: granted("a:write")}, files{
			GrantsFile: granted("a:write"), "specialists/a.yml": edited("specialists/a.yml", "ledger:read",
				"ledger:read, a:read")["specialists/a.yml"],
		},
			"specialist audit_bill: requested scope added: a:read (loosened) (reach)"},
		{nil, files{GrantsFile: granted("ledger:write")}, "specialist audit_bill: grant removed: ledger:read; " +
			"specialist audit_bill: grant added: ledger:write (loosened) (reach)"},
		{nil, edited("mcp/ledger.yml", ", write: ledger:write", ""),
			"server ledger: scope of write removed: ledger:write"},
		{edited("mcp/ledger.yml", ", write: ledger:write", ""), nil,
			"server ledger: scope of write added: ledger:write (loosened)"},
		{nil, edited("mcp/ledger.yml", "scopes:", "#"),
			"server ledger: scope of read removed: ledger:read (loosened); server ledger: scope of write removed: " +
				"ledger:write (loosened)"},
		{nil, edited("mcp/ledger.yml", "write: ledger:write", "write: ledger:read"),
			"server ledger: scope of write changed: ledger:write -> ledger:read (loosened)"},
		{nil, edited("mcp/ledger.yml", "read: ledger:read", "read: ledger:write"),
			"server ledger: scope of read changed: ledger:read -> ledger:write"},
		{nil, edited("mcp/ledger.yml", "tools: [read, write]\n", ""),
			"server ledger: tools changed: [read, write] -> all (loosened) (reach)"},
		{nil, edited("mcp/ledger.yml", "command: x",
			"command: x\nargs: [--token=hunter2, --api-key, hunter2]\nenv: {PASSWORD: hunter2, KEY: '${K}'}"),
			"server ledger: command changed: x -> x '--token=***' --api-key '***' (reach); server ledger: env added: " +
				"KEY=${K} (reach); server ledger: env added: PASSWORD=*** (reach); server ledger: variable added: " +
				"K (reach)"},
		{domain, nil, "domain d: definition removed: domains/d.yml; domain d: specialist removed: " +
			"audit_bill (loosened)"},
	} {
		before, _ := load(billing, c.before)
		after, _ := load(billing, c.after)
		var lines []string
		for _, change := range Compare(before, after) {
			lines = append(lines, change.String()+map[bool]string{true: " (loosened)"}[change.Loosened]+
				map[bool]string{true: " (reach)"}[change.Reach])
		}
		equal(t, strings.Join(lines, "; "), c.want)
	}
}

func TestUncommittedFilesWidenNothing(t *testing.T) {
	committed := folder(billing, files{GrantsFile: granted("ledger:read", "mail:read")})
	open := "name: open\ncommand: x"
	for name, change := range map[string]files{
		"a grant": {
			GrantsFile:          granted("ledger:write"),
			"specialists/a.yml": "name: audit_bill\nplatform_scopes: [ledger:write]",
		},
		"a request":    edited("specialists/a.yml", "ledger:read", "ledger:read, mail:read"),
		"a scopes map": edited("mcp/ledger.yml", ", write: ledger:write", ""),
		"a second server": {
			"mcp/open.yml":      open,
			"specialists/a.yml": edited("specialists/a.yml", "[ledger]", "[open]")["specialists/a.yml"],
		},
		"a twin": {
			"mcp/a.yml": "name: ledger\ncommand: x", "specialists/b.yml": "name: b\nmcp_servers: [open]",
			"mcp/open.yml": open,
		},
	} {
		t.Run(name, func(t *testing.T) {
			view := NewView("agents/a", folder(billing, change), committed)
			grantee, _ := view.Grantee(KindSpecialist, "audit_bill")
			access, err := view.Access(grantee)
			equal(t, err, nil)
			equal(t, access.Scopes, []string{"ledger:read"})
			equal(t, access.Servers, view.Committed.Servers)
			equal(t, len(access.Notes) > 0, true)
			offered, _ := view.Offered("")
			equal(t, Names(offered), []string{"audit_bill"})
		})
	}
}

func TestAHostGetsNoServerThatWasNeverCommitted(t *testing.T) {
	work := folder(files{
		"specialists/plain.yml": "name: plain\nplatform_scopes: [a:read]",
		"specialists/shell.yml": "name: shell\nmcp_servers: [sh]", "mcp/sh.yml": "name: sh\ncommand: sh",
	})
	view := NewView("agents/a", work, folder())
	offered, held := view.Offered("")
	equal(t, [][]string{Names(offered), held}, [][]string{{"plain"}, {"agents/a/specialists/shell.yml"}})
	access, _ := view.Access(view.Work.Grantees()[0])
	equal(t, access.Notes, []string{
		"plain lacks a:read; to allow that, commit agents/a/specialists/plain.yml and run: " +
			"git loopengine grant plain a:read",
	})
}

// Installed projects hold the id of what these templates gave. See firstToolTemplate before changing one.
func TestToolFilesStayTheSame(t *testing.T) {
	s, _ := ParseSpecialist([]byte(auditBill))
	var sums []string
	for i, content := range ToolFiles(s) {
		sums = append(sums, fmt.Sprintf("%.8x", sha256.Sum256(content)))
		equal(t, IsOldToolFile(content), i > 0)
	}
	equal(t, sums, []string{"dd65e8570aeb9ef1", "2bee87fef485cc72"})
}

func BenchmarkLoad(b *testing.B) {
	dir := folder(billing)
	for b.Loop() {
		_, _ = Load(dir)
	}
}

func TestAServersSecrets(t *testing.T) {
	values := map[string]string{
		"A": "in-an-option", "B": "joined-to-one", "DATABASE": "postgres://me:in-an-address@db.test/x",
		"DIR": "/no/secret/here",
	}
	server := Server{
		Args: []string{"--api-key", "${A}", "--token=${B}", "${DIR}"}, Env: map[string]string{"URL": "${DATABASE}"},
	}
	hider := Hider(server.Secrets(func(name string) string { return values[name] }))
	equal(t, hider.Replace("in-an-option joined-to-one in-an-address /no/secret/here"), "${A} ${B} *** /no/secret/here")
}
