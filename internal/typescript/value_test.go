package typescript

import (
	"fmt"
	"strings"
	"testing"
)

func (v Value) short() string {
	var items []string
	for _, item := range v.Items {
		items = append(items, item.short())
	}
	return strings.Join(strings.Fields(fmt.Sprint([]string{"computed", "object", "imported", "list"}[v.Kind], " ",
		v.Name, " ", v.Path, " ", v.Export, " ", strings.Join(items, ", "))), " ")
}

func TestValues(t *testing.T) {
	for expression, want := range map[string]string{
		"{name: 'x', execute() {}} satisfies T": "object x", "Object.freeze({name: N})": "object n",
		"a": "imported A a", "all.b": "imported B b", "{...a, name: 'x', description: 'd'}": "imported x A a",
		"{...a, execute: f}": "computed imported A a", "{name: 'x', ...a}": "computed imported A a",
		"{name: 'x', ['na' + 'me']: 'y'}": "computed", "{name: 'x', get name() {}}": "computed",
		"{name: 'x', 'n\\u0061me': 'y'}": "computed", "a<T>({name: 'x'})": "object x A", "f({name: 'x'})": "computed",
		"[a, ...[all.b]]": "list imported A a, list imported B b", "[a].map(f)": "computed imported A a",
	} {
		source := "import {a} from 'A'; import * as all from 'B'; const N = 'n'\nexport const v = " + expression
		if got := Scan([]byte(source)).Values.ByName["v"].short(); got != want {
			t.Errorf("%s: %s, want %s", expression, got, want)
		}
	}
}

func TestWrites(t *testing.T) {
	for statement, want := range map[string]string{
		"process.env.A = 'b'": WritesVariables, "delete process.env['A']": WritesVariables,
		"Object.assign(process.env, b)": WritesVariables, "const e = process.env; e.A ??= 'b'": WritesVariables,
		"(a as any).name = 'b'": "changes a", "x().y; t.execute = f": "replaces a tool's execute",
		"list.push(a)": "changes list", "Map.prototype.get = f": "changes a global object",
		"const b = process.env.A === 'b'; b.c = 1; cache.push(a); this.execute = f": "",
	} {
		_, reach := ScanWithReach([]byte("import {a} from 'A'; export const list = []; const cache = [];\n" +
			statement))
		if got := append(reach.Writes, Write{})[0].Does; got != want {
			t.Errorf("%s: %q, want %q", statement, got, want)
		}
	}
}
