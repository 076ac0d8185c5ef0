package runner

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"git-loopengine/ability/specialist"
	"git-loopengine/internal/runner/nested"
	"git-loopengine/internal/sibling"
)

// tryWriting has the model write bill 7. It returns the server's tools that were offered, and what the model was told.
func (p *project) tryWriting(name string) (offered []string, told string) {
	p.Helper()
	m := p.script(use("ledger_write_file", p.bill()), say("Tried."))
	p.ends(p.run(name), nested.Completed)
	got := m.received()
	return got[0].tools[len(memoryTools):], got[1].last()
}

func TestScopesAreThoseRequestedAndGranted(t *testing.T) {
	eachAPI(t, func(p *project) {
		p.install("bill-auditor")
		offered, told := p.tryWriting("correct_bill")
		p.equal(offered, []string{})
		p.has(told, "Error: ", "needs the scope ledger:write")
		p.equal(p.read("ledger/7.txt"), "2 + 2 = 5")

		p.must(sibling.Main, "grant", "correct_bill", "ledger:write")
		offered, _ = p.tryWriting("correct_bill")
		p.equal(offered, []string{
			"ledger_read_text_file", "ledger_write_file", "ledger_list_directory", "ledger_list_allowed_directories",
		})
		p.equal(p.read("ledger/7.txt"), "2 + 2 = 4")
	})
}

func TestAFileToolCannotWidenScopes(t *testing.T) {
	p := oneAPI(t)
	p.set("LEDGER_DIR", p.dir)
	p.install("bill-auditor")
	p.must(sibling.Main, "grant", "correct_bill", "ledger:write")
	write := func(name, content string) string {
		return fmt.Sprintf(`{"path": %q, "content": %s}`, p.path(support+name), quoted(content))
	}
	grants := p.read(support+specialist.GrantsFile) + "  - {specialist: audit_bill, scope: \"ledger:write\"}\n"
	p.script(use(
		"ledger_write_file", write(specialist.GrantsFile, grants),
		"ledger_write_file", write("specialists/audit_bill.yml",
			"name: audit_bill\nmcp_servers: [ledger]\nplatform_scopes: [ledger:write]"),
		"ledger_write_file",
		write("mcp/ledger.yml", strings.Replace(p.read(support+"mcp/ledger.yml"), "write_file: ledger:write",
			"write_file: ledger:read", 1)),
	), say("Written."))
	p.ends(p.run("correct_bill"), nested.Completed)
	p.equal(strings.Count(p.must("git", "status", "--porcelain"), " M "), 3)

	p.must("git", "add", "-A")
	offered, told := p.tryWriting("audit_bill")
	p.equal(offered, []string{})
	p.has(told, "needs the scope ledger:write")

	// The same files count as they are once deployed, where there is no repository and no git.
	p.check(os.RemoveAll(p.path(".git")))
	offered, _ = p.tryWriting("audit_bill")
	p.equal(len(offered), 4)

	p.write(".git", "gitdir: gone")
	p.ends(p.run("audit_bill"), nested.Failed, "the repository cannot be read")
}

func TestNothingIsGrantedOrNestedFromInsideARun(t *testing.T) {
	p := oneAPI(t)
	p.install("bill-auditor")
	p.probe("", "env: {LOOPENGINE_NESTED_RUN: ''}")
	head := p.must("git", "rev-parse", "HEAD")
	m := p.script(use(
		"odd_shell", `{"args": ["grant", "audit_bill", "ledger:read"]}`,
		"odd_shell", `{"args": ["revoke", "audit_bill", "ledger:read"]}`,
		"odd_shell", `{"args": ["run", "audit_bill", "Go."]}`,
	), say("No luck."))
	p.ends(p.run("probe"), nested.Completed)
	p.equal(strings.Count(strings.Join(m.received()[1].messages, ""), "is refused inside a specialist's run"), 3)
	p.equal(p.must("git", "rev-parse", "HEAD"), head)
}

func TestRulesForInnerTools(t *testing.T) {
	p := oneAPI(t)
	p.write(support+"actauth.yml", `default_decision: deny
rules:
  - {scope: "*/*", tool: odd_die, decision: deny}
  - {scope: "*/*", tool: hang, decision: deny}
  - {scope: "*/*", tool: odd_fail, decision: ask}
  - {scope: "*/production", tool: odd_echo, decision: allow}
  - {scope: "acme/*", tool: odd_shell, decision: deny}
  - {scope: "*/*", tool: odd_shell, decision: allow}
`)
	p.probe("", "")
	// An uncommitted file can tighten, and cannot loosen.
	p.write(support+"actauth.yml", "rules: [{scope: '*/*', tool: odd_big, decision: deny}]")
	m := p.script(use("odd_die", "{}", "odd_fail", "{}", "odd_echo", "{}"), say("Done."), say("Done."))
	p.ends(p.run("probe"), nested.Completed, "odd_die is refused", "odd_fail is refused")
	p.set("LOOPENGINE_ENV", "staging")
	p.write(support+".env", "LOOPENGINE_ENV=lenient\n")
	p.ends(p.run("probe", "--tenant", "acme"), nested.Completed)
	got := m.received()
	p.equal(got[0].tools, append(memoryTools, "odd_echo", "odd_fail", "odd_shell"))
	p.has(got[1].messages[1], "Error: ", "denies it")
	p.has(got[1].messages[2], "Error: ", "nobody can be asked")
	p.equal(got[1].messages[3], "{}")
	p.equal(got[2].tools, append(memoryTools, "odd_fail")) // odd_echo falls to the default

	p.write(support+"actauth.yml", "rules: [")
	p.ends(p.run("probe"), nested.Failed, "actauth.yml:1")
}

func TestConditionsOnInnerTools(t *testing.T) {
	p := oneAPI(t)
	p.write(support+"actauth.yml", `default_decision: deny
rules:
  - {scope: "*", tool: probe, decision: allow}
  - {scope: "*/support", tool: odd_echo, decision: allow, when: {field: n, op: lte, value: 5}}
`)
	p.probe("", "")
	m := p.script(use("odd_echo", `{"n":5}`, "odd_echo", `{"n":6}`, "odd_echo", `{"n":"5"}`, "odd_echo",
		`{"n":9,"n":1}`),
		say("Done."))
	p.ends(p.run("probe"), nested.Completed, "odd_echo is refused")
	got := m.received()[1].messages
	p.equal(got[1], `{"n":5}`)
	for _, refused := range got[2:5] {
		p.has(refused, "denies it with these arguments")
	}
}

func TestASpecialistThatARuleDeniesIsNotRun(t *testing.T) {
	p := oneAPI(t)
	p.plain()
	p.write(support+"actauth.yml", "default_decision: ask\nrules: [{scope: 'acme/*', tool: plain, decision: deny}]")
	m := p.script(say("Done."))
	p.ends(p.run("plain", "--tenant", "acme"), nested.Failed, "the rules in actauth.yml deny it")
	p.ends(p.run("plain", "--tenant", "other"), nested.Completed)
	m.received()
}

func TestAMapOfScopesClosesTheOtherTools(t *testing.T) {
	p := oneAPI(t)
	// This server would fail the run if it were started.
	p.probe("crash", "scopes: {echo: odd:read, fial: odd:read}")
	p.write(support+"specialists/probe.yml", "name: probe\nmcp_servers: [odd]\nplatform_scopes: [odd:read]\n")
	p.commit()
	m := p.script(say("Nothing."), use("odd_fail", "{}"), say("Done."))
	p.ends(p.run("probe"), nested.Completed, "the server odd was not started")

	p.write(support+"mcp/odd.yml", strings.Replace(p.read(support+"mcp/odd.yml"), "crash", "", 1))
	p.commit()
	p.must(sibling.Main, "grant", "probe", "odd:read")
	p.ends(p.run("probe"), nested.Completed, `no tool "fial"; did you mean "fail"?`)
	got := m.received()
	p.equal(got[0].tools, memoryTools)
	p.equal(got[1].tools, append(memoryTools, "odd_echo"))
	p.has(got[2].last(), "there is no tool")
}

func TestAbilitiesRead(t *testing.T) {
	p := oneAPI(t)
	p.write(support+"specialists/clerk.yml", "name: clerk\nplatform_scopes: [abilities:read]")
	p.commit()
	p.install("bill-auditor")
	m := p.script(use("abilities_list", "{}"), say("Refused."), use(
		"abilities_list", "{}", "abilities_status", "{}", "abilities_log", `{"ability": "bill-auditor"}`,
		"abilities_review", `{"range": "HEAD~1..HEAD"}`, "abilities_review", `{"range": "--output=written"}`,
	), say("Read."))
	p.ends(p.run("clerk"), nested.Completed, "git loopengine grant clerk abilities:read")
	p.must(sibling.Main, "grant", "clerk", "abilities:read")
	p.ends(p.run("clerk"), nested.Completed)
	got := m.received()
	p.equal(got[0].tools, memoryTools)
	p.has(got[1].last(), "needs the scope abilities:read")
	p.equal(got[2].tools, slices.Concat(memoryTools, []string{
		"abilities_list", "abilities_status", "abilities_log", "abilities_review",
	}))
	for i, want := range []string{"bill-auditor", "bill-auditor", "bill-auditor", "abilities:read"} {
		p.has(got[3].messages[i+1], want)
		p.lacks(got[3].messages[i+1], "Error: ")
	}
	p.has(got[3].last(), "Error: ", "not a name or a range")
}
