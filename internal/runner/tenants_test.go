package runner

import (
	"fmt"
	"testing"

	"git-loopengine/internal/runner/nested"
	"git-loopengine/internal/sibling"
)

// callAsTool makes the call that a tool file makes, and returns what it printed for the console.
func (p *project) callAsTool(call string) string {
	p.Helper()
	cmd := p.command(sibling.Main, "run", "plain", "--from-tool")
	stdin, err := cmd.StdinPipe() // its end would cancel the run
	p.check(err)
	_, err = stdin.Write([]byte(call))
	p.check(err)
	p.finish(cmd)
	return fmt.Sprint(cmd.Stderr)
}

func TestEachTenantHasItsOwnMemoryAndRules(t *testing.T) {
	p := oneAPI(t)
	p.plain()
	p.write(support+"actauth.yml",
		"default_decision: allow\nrules: [{scope: 'acme/*', tool: forget_memory, decision: deny}]")
	p.must(sibling.Main, "memory", "save", "of everyone before")
	p.must(sibling.Main, "memory", "save", "--tenant", "acme", "of acme")
	recall := use("recall_memory", "{}")
	m := p.script(recall, say("a"), recall, say("b"), recall, say("c"), say("d"))
	p.ends(p.run("plain"), nested.Completed)
	p.callAsTool(`{"task": "Go.", "tenant": "acme"}`)
	p.ends(p.run("plain", "--tenant", "other"), nested.Completed)
	p.has(p.callAsTool(`{"task": "Go."}`), "there is no memory in this call")
	got := m.received()
	p.equal(got[1].last(), "[general] of everyone before")
	p.equal(got[3].last(), "[general] of acme")
	p.equal(got[3].tools, memoryTools[:2])
	p.lacks(got[5].last(), "of ")
	p.equal(got[5].tools, memoryTools)
	p.equal(len(got[6].tools), 0)
}

func TestAnAgentWithoutTenantsKeepsItsMemoryUnderAnOldToolFile(t *testing.T) {
	p := oneAPI(t)
	p.plain()
	p.must(sibling.Main, "memory", "save", "Tax is 20%")
	m := p.script(use("recall_memory", "{}"), say("a"), say("b"))
	p.callAsTool(`{"task": "Go."}`)
	p.write(support+"index.ts", "export const config = { systemPrompt: 'Hi', model: { provider: 'anthropic' }, "+
		"tenantFor: (request) => request.org }")
	p.callAsTool(`{"task": "Go."}`)
	p.equal(m.received()[1].last(), "[general] Tax is 20%")
	p.equal(len(m.received()[2].tools), 0)
}
