package runner

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"git-loopengine/ability/specialist"
	"git-loopengine/internal/sibling"
	"git-loopengine/internal/testenv"
)

// host runs a scenario of testdata/host.mjs, which makes its own assertions.
func (p *project) host(scenario string, args ...string) {
	p.Helper()
	script, err := os.ReadFile("testdata/host.mjs")
	p.check(err)
	p.write("host.mjs", string(script))
	p.must("node", append([]string{"host.mjs", scenario}, args...)...)
}

func TestServeSpecialistsAndMemory(t *testing.T) {
	p := oneAPI(t)
	p.install("bill-auditor")
	p.must(sibling.Main, "grant", "audit_bill", "ledger:read")
	m := p.script(use("recall_memory", "{}"), say("one"), say("two"))
	p.host("specialist", "--agent", "support")
	got := m.received()
	p.has(got[0].system, soul)
	p.has(strings.Join(got[0].tools, " "), "ledger_read_text_file")
	p.equal(got[1].messages, []string{"first", "[general] Tax is 20%"})
	p.equal(got[2].messages, []string{"second"})
	p.equal(got[2].tools, memoryTools) // revoked while the server ran
}

func TestServeDomains(t *testing.T) {
	p := oneAPI(t)
	p.install("bill-auditor")
	p.must(sibling.Main, "grant", "--domain", "billing", "ledger:read")
	m := p.script(say("corrected"))
	p.host("domain")
	// Neither the caller's guidance nor its scopes pass into the specialist.
	p.lacks(m.received()[0].system, "Quote amounts")
	p.equal(m.received()[0].tools, memoryTools)
	p.host("preset", "--domain", "billing")
}

func TestServeAsksTheHostsUser(t *testing.T) {
	p := oneAPI(t)
	p.write(support+"actauth.yml", "rules: [{scope: '*/*', tool: odd_echo, decision: ask}]")
	p.probe("", "")
	m := p.script(use("odd_echo", `{"say":"yes"}`, "odd_echo", `{"say":"no"}`), say("done"))
	p.host("approval")
	told := m.received()[1].messages
	p.equal(told[1], `{"say":"yes"}`)
	p.has(told[2], "Error: ", "they said no")
}

const tsx = "node_modules/tsx/dist/cli.mjs"

func TestToolFilesUnderNode(t *testing.T) {
	p := oneAPI(t)
	p.install("bill-auditor")
	p.install("memory")
	// Renamed, with a prompt that only running it tells, and importing its own tools.
	p.must("git", "mv", "agents/support", "agents/desk")
	p.write("agents/desk/index.ts", `import { tools } from './tools/index.js'
export const config = { name: 'desk', systemPrompt: ['Built at', 'run time'].join(' '), model: { provider: 'openai', model: 'live', maxTokens: 77 }, tools }`)
	p.write("agents/flat.ts",
		`export const config = { name: 'flat', systemPrompt: 'Flat ' + 1, model: { provider: 'anthropic' } }`)
	p.write("agents/desk/subagents/child/index.ts",
		`export const config = { name: 'child', systemPrompt: 'Child ' + 2, maxTurns: Number('1'), model: { provider: 'anthropic' } }`)
	const awkward = "name: odd-one\ndescription: \"'`${process.exit(9)}\\\\\\n*/ \\u2028 @NAME@\""
	parsed, findings := specialist.ParseSpecialist([]byte(awkward))
	p.check(findings.Err())
	for _, dir := range []string{"agents/flat/", "agents/desk/subagents/child/"} {
		p.write(dir+"specialists/odd.yml", awkward)
		p.write(dir+"tools/odd_one.ts", string(specialist.ToolFile(parsed)))
	}
	p.write("agents/desk/actauth.yml",
		"default_decision: allow\nrules: [{scope: 'acme/*', tool: forget_memory, decision: deny}]")
	p.commit()

	// The program is not on PATH, only where npm puts it.
	p.set("PATH", os.Getenv("PATH"))
	p.check(os.MkdirAll(p.path("agents/node_modules"), 0o777))
	p.check(os.Symlink(testenv.BinDir(), p.path("agents/node_modules/.bin")))
	p.write("main.ts", `import assert from 'node:assert/strict'
import { config } from './agents/desk/index.js'
import { oddOne as flat } from './agents/flat/tools/odd_one.js'
import { oddOne as child } from './agents/desk/subagents/child/tools/odd_one.js'
const call = (name: string, input: Record<string, unknown>) => config.tools.find((tool) => tool.name === name)!.execute(input, { tenant: 'other' })
assert.equal(flat.description, `+string(quoted(parsed.Description))+`)
assert.match(config.tools.find((tool) => tool.name === 'audit_bill')!.description, /Use when: .*bill looks wrong/)
assert.equal(await call('save_memory', { fact: '--from the caller' }), 'Saved.')
assert.equal(await call('audit_bill', { task: '--help $(id) ' + 'x'.repeat(300_000) }), 'Audited.')
assert.equal(await call('forget_memory', { fact: '--from the caller' }), 'Forgotten.')
assert.equal(await call('recall_memory', {}), '[general] from the specialist')
assert.equal(await flat.execute({ task: 'a' }, {}), 'Flat.')
await assert.rejects(child.execute({ task: 'b' }, {}), /401 Unauthorized/)
await assert.rejects(child.execute({ task: 'c' }, {}), /limit of 1 turn /)
await assert.rejects(child.execute({}, {}), /the task is empty/)
`)
	m := p.script(use("recall_memory", "{}", "save_memory", `{"fact": "from the specialist"}`), say("Audited."),
		say("Flat."), refuse(401), use("recall_memory", "{}"))
	agent := p.command("node", tsx, "main.ts")
	p.finish(agent)
	p.has(fmt.Sprint(agent.Stderr), "note: audit_bill lacks ledger:read")
	got := m.received()
	p.has(got[0].system, "Built at run time\n\nFind the bill")
	p.equal(got[0].model, "live")
	p.equal(strings.Contains(got[0].raw, `"max_completion_tokens":77`), true)
	p.equal(got[0].messages[0] == "--help $(id) "+strings.Repeat("x", 300_000), true)
	p.equal(got[0].tools, memoryTools)
	p.equal(got[1].messages[1], "[general] --from the caller")
	p.has(got[2].system, "Flat 1")
	p.equal(got[2].model, "claude-sonnet-5")
	p.has(got[3].system, "Child 2")

	p.write("loopengine.d.ts", `declare module 'loopengine' {
  export interface ToolDefinition {
    name: string
    description: string
    input_schema: Record<string, unknown>
    execute(input: Record<string, unknown>, ctx: unknown): Promise<unknown>
  }
}`)
	p.must("node", "node_modules/typescript/bin/tsc", "--noEmit", "--strict", "--noUncheckedIndexedAccess",
		"--skipLibCheck",
		"--module", "nodenext", "--target", "es2022", "--lib", "es2022", "--types", "node", "main.ts",
		"loopengine.d.ts")
}
