package runner

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"git-loopengine/internal/runner/model"
	"git-loopengine/internal/runner/nested"
	"git-loopengine/internal/sibling"
)

var memoryTools = []string{"save_memory", "recall_memory", "forget_memory"}

func (p *project) bill() string {
	return fmt.Sprintf(`{"path": %q, "content": "2 + 2 = 4"}`, p.path("ledger/7.txt"))
}

// plain writes, and does not commit, a specialist of that name with no server.
func (p *project) plain() { p.write(support+"specialists/plain.yml", "name: plain\n") }

func TestACall(t *testing.T) {
	eachAPI(t, func(p *project) {
		p.install("bill-auditor")
		p.must(sibling.Main, "grant", "audit_bill", "ledger:read")
		p.must(sibling.Main, "memory", "save", "Tax is 20%")
		m := p.script(
			use("recall_memory", `{}`, "ledger_read_text_file", p.bill(), "ledger_read_text_file",
				`{"path": "no-such-bill"}`),
			use("save_memory", `{"fact": "Bill 7 is wrong", "category": "bills"}`),
			say("It is 1 too much."),
			say("Bill 8 is right."),
		)
		result := p.run("audit_bill", "--transcript", p.path("ledger/transcript.json"))
		second := p.command(sibling.Main, "run", "audit-bill", "--agent", "support")
		second.Stdin = strings.NewReader("\ufeffCheck bill 8.\r\n")
		p.equal(p.finish(second), "Bill 8 is right.\n")
		got := m.received()

		// 1. Each call starts afresh, with only its task.
		p.equal(got[0].messages, []string{"Check bill 7."})
		p.equal(got[3].messages, []string{"Check bill 8."})
		p.lacks(got[3].raw, "bill 7", "Bill 7", "2 + 2")
		// 2. It has the caller's soul, model and memory.
		p.equal(got[0].model, "scripted")
		p.has(fmt.Sprint(got[0].header), modelKey)
		p.equal(got[1].messages[1], "[general] Tax is 20%")
		p.has(p.must(sibling.Main, "memory", "recall", "--category", "bills"), "Bill 7 is wrong")
		p.equal(p.must("git", "status", "--porcelain", "--", "agents"), "")
		// 3. Its own prompt follows the soul; no other guidance is there.
		p.has(got[0].system, soul+"\n\nFind the bill and the price list")
		p.lacks(got[0].system, "Quote amounts", "change only the lines")
		// 4. It has its own server's tools, and no specialist or domain to call.
		p.equal(got[0].tools,
			append(memoryTools, "ledger_read_text_file", "ledger_list_directory", "ledger_list_allowed_directories"))
		p.equal(got[1].messages[2], "2 + 2 = 5")
		// 5. A failing tool goes back to the model, and the caller gets the result alone.
		p.has(got[1].messages[3], "Error: ", "no-such-bill")
		p.equal(result, nested.Result{
			Specialist: "audit_bill", Agent: "support", Model: result.Model, Status: nested.Completed,
			Result: "It is 1 too much.",
			Scopes: []string{"ledger:read"}, Turns: 3, ToolCalls: 4, Usage: model.Usage{Input: 300, Output: 30},
			Notes: []string{},
		})
		p.has(p.read("ledger/transcript.json"), soul, "Working on it.", "2 + 2 = 5", "It is 1 too much.")
		p.lacks(p.read("ledger/transcript.json"), modelKey)
	})
}

func TestWhereTheSoulAndTheModelComeFrom(t *testing.T) {
	p := oneAPI(t)
	p.plain()
	p.write(support+"SOUL.md", "\ufeffFrom\r\nSOUL.md\r\n")
	p.write("other.md", "From the flag")
	p.write(support+".env", "DEEPSEEK_API_KEY=the-agents-own\n")
	p.set("OPENAI_ORG_ID", "only-for-openai")
	m := p.script(say("a"), use("recall_memory", "{}"), say("b"))
	p.ends(p.run("plain", "--max-tokens", "64000"), nested.Completed)
	p.ends(p.run("plain", "--soul", "other.md", "--model", "deepseek/org/name", "--max-tokens", "99"), nested.Completed)
	got := m.received()
	p.has(got[0].system, "From\nSOUL.md\n\n")
	p.has(got[0].raw, `"max_tokens":64000`)
	p.has(got[1].system, "From the flag")
	p.lacks(got[0].system+got[1].system, soul, "\ufeff")
	p.equal([]string{got[1].model, got[1].header.Get("Authorization"), got[1].header.Get("OpenAI-Organization")},
		[]string{"org/name", "Bearer the-agents-own", ""})
	p.has(got[2].raw, `"max_tokens":99`, `"reasoning_content":"thought"`)

	p.check(os.Remove(p.path(support + "SOUL.md")))
	p.write(support+"index.ts", "export const config = { name: 'support', systemPrompt: build() }\n")
	p.ends(p.run("plain"), nested.Failed, "agents/support/SOUL.md", "--soul")
	p.ends(p.run("plain", "--soul", "other.md"), nested.Failed, "--model provider/name")
	p.ends(p.run("plain", "--soul", "other.md", "--model", "gpt"), nested.Failed, `unknown provider "gpt"`)
	p.ends(p.run("plane"), nested.Failed, "did you mean plain?")
}

func TestTheConfigsGatewayAndKeyAreUsed(t *testing.T) {
	p := oneAPI(t)
	p.plain()
	gateway := p.script(say("a"), say("b"), say("c"))
	provider := p.script(say("c"))
	configure := func(model string) {
		p.write(support+"index.ts", "export const config = { systemPrompt: 'Hi', model: { model: 'm', "+model+" } }")
	}
	p.set("GATEWAY_KEY", "the-gateways")
	configure(fmt.Sprintf("provider: 'deepseek', baseURL: %q, apiKey: process.env.GATEWAY_KEY", gateway.url))
	p.ends(p.run("plain"), nested.Completed)
	// Another provider does not get the gateway's key.
	p.ends(p.run("plain", "--model", "openai/m"), nested.Completed)

	configure("provider: 'deepseek', baseURL: gateway()")
	p.ends(p.run("plain"), nested.Failed, "nothing was sent")
	p.write(support+"index.ts",
		"import { model } from '../shared.js'\nexport const config = { systemPrompt: 'Hi', model }")
	p.set("DEEPSEEK_API_KEY", "the-providers")
	p.ends(p.run("plain", "--model", "deepseek/m"), nested.Failed, "--base-url")
	p.callAsTool(fmt.Sprintf(`{"task": "Go.", "model": {"provider": "deepseek", "model": "m", "baseURL": %q, "apiKey": "computed"}}`, gateway.url))
	p.ends(p.run("plain", "--model", "deepseek/m", "--base-url", gateway.url), nested.Completed)
	p.equal(gateway.received()[0].header.Get("Authorization"), "Bearer the-gateways")
	p.equal(gateway.received()[1].header.Get("Authorization"), "Bearer computed")
	p.equal(provider.received()[0].header.Get("Authorization"), "Bearer "+modelKey)
}

func TestTheConfigsLimitsAreInherited(t *testing.T) {
	p := oneAPI(t)
	p.plain()
	p.write(support+"index.ts",
		"export const config = { systemPrompt: 'Hi', maxTurns: 2, model: { provider: 'anthropic', maxTokens: 55 } }\n")
	again := use("recall_memory", "{}")
	m := p.script(again, again, again, again, again)
	p.ends(p.run("plain"), nested.TurnLimit, "2 turns")
	p.ends(p.run("plain", "--max-turns", "3", "--model", "openai/other"), nested.TurnLimit, "3 turns")
	p.has(m.received()[0].raw, `"max_tokens":55`)
	p.has(m.received()[2].raw, `"max_completion_tokens":55`)
}

func TestConcurrentCallsLoseNoFact(t *testing.T) {
	p := oneAPI(t)
	p.plain()
	var group errgroup.Group
	const each = 8
	for i := range each {
		p.script(use("save_memory", fmt.Sprintf(`{"fact": "specialist %d"}`, i)), say("saved"))
		group.Go(p.command(sibling.Main, "run", "plain", "Remember.").Run)
		group.Go(p.command(sibling.Main, "memory", "save", fmt.Sprint("caller ", i)).Run)
	}
	p.check(group.Wait())
	facts := p.must(sibling.Main, "memory", "recall")
	p.equal([]int{strings.Count(facts, "specialist "), strings.Count(facts, "caller ")}, []int{each, each})
}

func TestModelTrouble(t *testing.T) {
	eachAPI(t, func(p *project) {
		p.plain()
		m := p.script(refuse(429), refuse(529), say("At last."))
		p.ends(p.run("plain"), nested.Completed, "At last.")
		m.received()

		m = p.script(refuse(429), refuse(429), refuse(429))
		p.ends(p.run("plain"), nested.Failed, "429", "rate limited")
		m.received()

		p.script(refuse(401))
		p.ends(p.run("plain"), nested.Failed, "401", "not with ***", "_API_KEY")

		p.script(step{text: "Half an ans", calls: []string{"save_memory", `{"fact": "half"}`}, truncated: true})
		result := p.run("plain")
		p.ends(result, nested.Truncated, "cut off")
		p.equal([]any{result.Result, result.ToolCalls, result.Usage.Output}, []any{"", 0, int64(10)})

		for _, body := range []string{`{"content": [{"type": "te`, "<html>", "null", "{}"} {
			p.script(step{status: 200, body: body})
			p.ends(p.run("plain"), nested.Failed)
		}

		m = p.script(use("save_memory", `{"fact": "unfini`, "save_memory", `{"fact": 7}`, "plain", `{"task": "again"}`),
			say("Sorry."))
		p.ends(p.run("plain"), nested.Completed)
		told := m.received()[1].messages
		p.has(told[1], "Error: ", "one valid JSON object")
		p.has(told[2], "Error: ", "do not fit")
		p.equal(told[3], `Error: there is no tool "plain"`)

		m = p.script(use("recall_memory", "{}"), use("recall_memory", "{}"))
		p.ends(p.run("plain", "--max-turns", "2"), nested.TurnLimit, "2 turns")
		m.received()

		p.script(step{silent: true})
		p.ends(p.run("plain", "--timeout", "200ms"), nested.TimeLimit, "200ms")

		m = p.script()
		p.set("ANTHROPIC_API_KEY", "")
		p.set("OPENAI_API_KEY", "")
		p.ends(p.run("plain"), nested.Failed, "_API_KEY is not set")
		m.received()
	})
}

// BenchmarkCall measures a call with no server and a model that answers at once, beside Node's start.
func BenchmarkCall(b *testing.B) {
	p := newProject(b, "anthropic")
	p.plain()
	p.commit()
	p.script(say("Done."))
	for _, command := range [][]string{{sibling.Main, "run", "plain", "Go."}, {"node", "-e", "0"}} {
		b.Run(command[0], func(b *testing.B) {
			for b.Loop() {
				p.must(command[0], command[1:]...)
			}
		})
	}
}
