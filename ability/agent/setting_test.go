package agent

import (
	"reflect"
	"slices"
	"testing"

	"git-loopengine/internal/typescript"
)

func TestSteeringCodeChangesOnlyWithWhatMatters(t *testing.T) {
	codes := func(source string) []string {
		rest, _ := SteeringCode([]byte(source), func(s string) bool { return s == "./tools" })
		code, ok := typescript.Compiled("index.ts", rest)
		if !ok {
			t.Fatalf("what is left of this does not compile:\n%s", source)
		}
		return []string{code}
	}
	for _, c := range []struct {
		before, after string
		same          bool
	}{
		{`export const config = {name: 'a'}`,
			`export const config: C = {name: 'a', ...{maxTurns: 2}} satisfies C`, true},
		{`export const config = {}`, `import {tools} from './tools'; export const config = {tools}`, true},
		{`export const config = {}`, `import {tools} from './other'; export const config = {tools}`, false},
		{"export const config = {systemPrompt: f`Be kind.`}",
			"export const config = {systemPrompt: f`Be brief.`}", true},
		{`export const config = {systemPrompt: f('a b')}`, `export const config = {systemPrompt: f('a c')}`, false},
		{`const m = {baseURL: 'a', model: 'a'}; export const config = {model: m}`,
			`const m = {baseURL: 'a', model: 'b'}; export const config = {model: m}`, true},
		{`const m = {baseURL: 'a'}; export const config = {model: m}`,
			`const m = {baseURL: 'b'}; export const config = {model: m}`, false},
		{`export const config = {rules: [{tool: 'x'}], maxTurns: 1}`,
			"export const config = {\r\n rules: [{ tool: \"x\", }, /* c */], maxTurns: 2 };", true},
		{`const rules = []; export const config = {rules}`, `const rules = [1]; export const config = {rules}`, false},
		{`function f() { return 1 } export const config = {rules: f()}`,
			`function f() { return 2 } export const config = {rules: f()}`, false},
		{`import {r} from './a.js'; export const config = {rules: r}`,
			`import {r} from './b.js'; export const config = {rules: r}`, false},
		{`export const config = {name: 'a'}`,
			`import {more} from './m.js'; export const config = {...more, name: 'a'}`, false},
		{`export const config = {name: 'a'}`, `export const config = {name: 'a', ['ru' + 'les']: []}`, false},
		{`export const config = {name: 'a'}`, "export const config = {name: 'a'}\nconfig.rules = []", false},
		{`export const config = {name: 'a'}`, `export { config } from './other.js'`, false},
		{`export const config = define({maxTurns: 1})`, `export const config = define({maxTurns: 2})`, true},
		{`export const config = {name: 'a'}`, `export const config = loosen({name: 'a'})`, false},
	} {
		if same := slices.Equal(codes(c.before), codes(c.after)); same != c.same {
			t.Errorf("same = %v for\n%s\n%s", same, c.before, c.after)
		}
	}
}

func TestPowers(t *testing.T) {
	got := typescript.Powers([]byte(`// eval(x)
const { A } = process.env, b = process.env.B ?? process.env['C'], c = await import('./c.js'); model.eval(b)
globalThis.fetch(url)
await import('node:' + name)
JSON.stringify(process.env)
new Function(text)`))
	want := []typescript.Power{
		{Does: "calls fetch", Line: 3}, {Does: "loads modules by computed name", Line: 4},
		{Does: "reads any environment variable", Line: 5}, {Does: "runs text as code", Line: 6},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
