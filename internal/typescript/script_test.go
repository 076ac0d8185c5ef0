package typescript

import (
	"reflect"
	"testing"
)

const toolSource = "\ufeff" + `import type { ToolDefinition } from 'loopengine'
import zip, { type Entry, load as read } from 'jszip'
import * as fs from 'node:fs'
export { pad } from './pad.js'
// process.env.IN_COMMENT https://comment.example.test
const KEY = 'BY_CONST', { FIRST, SECOND: second = 'x' } = process.env
export interface Options { a: string }
export const getOrder: ToolDefinition<A, B> = {
  name: 'get_order',
  input_schema: { properties: { name: { type: 'string' } } },
  async execute(input, ctx) {
    if (input) /['"]/.test(input.id! / 2)
    process.env.WRITTEN = 'process.env.IN_STRING'
    await import('sharp'), require("left-pad"), import(input.name)
    return fetch(` + "`https://u:p@API.example.test:8/${process.env.DOT}/${process.env['INDEXED']}`" + `, ctx.env?.get(KEY))
  },
}
export const limits = { name: 'no tool' }, other = 1
type Local = string
function helper() {}
export { helper as renamed, Local }
export default class {}
`

func TestScan(t *testing.T) {
	got, problems := Scan([]byte(toolSource)), CheckSyntax("get_order.ts", []byte(toolSource))
	want := Script{
		Exports:     []string{"pad", "getOrder", "limits", "other", "renamed", "default"},
		TypeExports: []string{"Options", "Local"},
		Imports: []Import{
			{"jszip", []string{"default", "load"}, 2, 47, false, false},
			{"node:fs", nil, 3, 21, false, false},
			{"./pad.js", []string{"pad"}, 4, 21, false, true},
			{"sharp", nil, 14, 18, true, false},
			{"left-pad", nil, 14, 36, true, false},
		},
		TypeImports: []Import{{"loopengine", []string{"ToolDefinition"}, 1, 37, false, false}},
		EnvReads: []EnvRead{
			{"FIRST", 6, 27, true}, {"SECOND", 6, 34, true}, {"DOT", 15, 64, true}, {"INDEXED", 15, 83, true},
			{"BY_CONST", 15, 110, false},
		},
		ToolNames: []string{"get_order"},
	}
	got.Values, got.Paths, got.ImportPrefixes = Exports{}, nil, nil
	if !reflect.DeepEqual(got, want) || problems != nil {
		t.Errorf("got  %+v\nwant %+v\n%v", got, want, problems)
	}
	if got.MayExport("helper") || !Scan([]byte("export * from './all.js'")).MayExport("helper") {
		t.Error("MayExport is wrong")
	}
}

func TestSyntaxErrorIsPlaced(t *testing.T) {
	problems := CheckSyntax("a.ts", []byte("\r\nconst é = = 1"))
	if len(problems) != 1 || problems[0].File != "a.ts" || problems[0].Line != 2 || problems[0].Column != 11 {
		t.Errorf("%v", problems)
	}
}

func BenchmarkScan(b *testing.B) {
	for b.Loop() {
		Scan([]byte(toolSource))
	}
}

func BenchmarkCheckSyntax(b *testing.B) {
	for b.Loop() {
		_ = CheckSyntax("a.ts", []byte(toolSource))
	}
}

// The parser is made to stop early, which must neither hide a fault nor add one.
func TestCheckSyntaxFindsOnlyTheScriptsFaults(t *testing.T) {
	for source, want := range map[string]int{"export const a: number = 1": 0, "const a = ;": 1, "let a; let a": 1,
		"export {a}; export {a}; let a": 1} {
		if found := CheckSyntax("tool.ts", []byte(source)); len(found) != want {
			t.Errorf("%q has the faults %v, want %d", source, found, want)
		}
	}
}
