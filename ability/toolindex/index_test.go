package toolindex

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/testenv"
	"git-loopengine/internal/typescript"
)

var (
	getOrder = Tool{"get_order", "get_order"}
	refund   = Tool{"refund", "refund"}
	acmeGetX = Tool{"acme__get_x", "get_x"}
)

func replace(tb interface {
	Helper()
	Fatalf(string, ...any)
}, index string, before, after []Tool) string {
	tb.Helper()
	result, err := Replace([]byte(index), before, after)
	if err != nil {
		tb.Fatalf("ReplaceTools(%v, %v): %v\n%s", before, after, err, index)
	}
	return string(result)
}

func TestIndexIsCreatedAsTheRuntimeDoes(t *testing.T) {
	created, err := Replace(nil, nil, []Tool{{"note_read", "note_read"}})
	if err != nil {
		t.Fatal(err)
	}
	testenv.ExpectText(t, replace(t, string(created), nil, []Tool{acmeGetX}), `import type { ToolDefinition } from 'loopengine'
import { noteRead } from './note_read.js'
import { getX as acme_GetXSource } from './acme__get_x.js'
const acme_GetX: ToolDefinition = { ...acme_GetXSource, name: 'acme__get_x' }

export const tools: ToolDefinition[] = [noteRead, acme_GetX]
`)
	created, _ = Replace(nil, nil, []Tool{acmeGetX})
	testenv.ExpectText(t, string(created), `import type { ToolDefinition } from 'loopengine'
import { getX as acme_GetXSource } from './acme__get_x.js'

const acme_GetX: ToolDefinition = { ...acme_GetXSource, name: 'acme__get_x' }

export const tools: ToolDefinition[] = [acme_GetX]
`)
	if absent, err := Replace(nil, []Tool{refund}, nil); absent != nil || err != nil {
		t.Errorf("an absent index became %q, %v", absent, err)
	}
}

// In a layout, «» enclose what adding refund inserts.
var layouts = map[string]string{
	"prettier": `import type { ToolDefinition } from "loopengine";
import {
  a,
  b,
} from "./mine.js"; // mine
«import { refund } from "./refund.js";
»
export const tools: ToolDefinition[] = [
  // reads [safe]
  a,
  b, // writes
«  refund,
»  // more later
];
`,
	"no trailing comma": "import { a } from './a.js'\n«import { refund } from './refund.js'\n" +
		"»export const tools = [\n\ta«,» // first\n«\trefund\n»]",
	"crlf and bom": "\ufeffimport { a } from './a.js'\r\n«import { refund } from './refund.js'\r\n" +
		"»export const tools = [\r\n  a,\r\n«  refund,\r\n»]\r\n",
	"satisfies": "import {a} from './a.js'\n«import {refund} from './refund.js'\n" +
		"»export const tools = [a /* x */«, refund»] satisfies Array<T>\n",
	"no imports": "\ufeff// @ts-nocheck\n«import { refund } from './refund.js';\n»/** All.\n\n */\n" +
		"export const tools = [«refund»];\n",
	"bare": "«import { refund } from './refund.js'\n»export const tools = [«refund»]",
	"empty on lines": "«import { refund } from './refund.js'\n»export const tools = [\n«  refund,\n" +
		"»  // none yet\n]\n",
	"exported later": "import * as m from './m.js'\n«import { refund } from './refund.js'\n" +
		"»const all: T<A, B>[] = [...m.x, make<A, B>(/[,\\]]/), { name: 'c]' }«, refund»]\nexport { all as tools }\n",
	"one line": "import { a } from './a.js';« import { refund } from './refund.js';» export const tools = [ " +
		"a«, refund», ];",
	"decoy": "«import { refund } from './refund.js'\n»// export const tools: ToolDefinition[] = [x]\n" +
		"const s = `\nimport y from 'z'\n${1}`\nexport const tools = [«refund»]\n",
}

func versionsOf(layout string) (without, with string) {
	for i, piece := range strings.Split(strings.ReplaceAll(layout, "»", "«"), "«") {
		if with += piece; i%2 == 0 {
			without += piece
		}
	}
	return without, with
}

func TestIndexIsPatchedInItsOwnStyleAndRestored(t *testing.T) {
	for name, layout := range layouts {
		t.Run(name, func(t *testing.T) {
			without, with := versionsOf(layout)
			testenv.ExpectText(t, replace(t, without, nil, []Tool{refund}), with)
			testenv.ExpectText(t, replace(t, with, []Tool{refund}, []Tool{refund}), with)
			testenv.ExpectText(t, replace(t, with, []Tool{refund}, nil), without)
			several := []Tool{getOrder, acmeGetX, refund}
			wired := replace(t, without, nil, several)
			if problems := typescript.CheckSyntax("index.ts", []byte(wired)); problems != nil {
				t.Errorf("%v\n%s", problems, wired)
			}
			testenv.ExpectText(t, replace(t, wired, several, nil), without)
		})
	}
}

// index writes a file with an import for each name in imports.
func index(imports, rest string) string {
	var out strings.Builder
	for name := range strings.FieldsSeq(imports) {
		fmt.Fprintf(&out, "import { %s } from './%s.js'\n", agent.Camel(name), name)
	}
	head, list, _ := strings.Cut(rest, "[")
	return out.String() + head + "export const tools = [" + list + "\n"
}

func TestReplaceTools(t *testing.T) {
	const wrapped = "import { getX as acme_GetXSource } from './acme__get_x.js'\n" +
		"const acme_GetX = { ...acme_GetXSource, name: 'acme__get_x'%s }\n[acme_GetX]"
	for name, c := range map[string]struct {
		index         string
		before, after []Tool
		want          string
	}{
		"beside its sibling": {
			index("get_order z", "[getOrder, z]"), []Tool{getOrder}, []Tool{getOrder, refund},
			index("get_order refund z", "[getOrder, refund, z]"),
		},
		"in the old one's spot": {
			index("get_order z", "[getOrder, z]"), []Tool{getOrder}, []Tool{refund}, index("refund z", "[refund, z]"),
		},
		"element is missing": {index("refund z", "[z]"), nil, []Tool{refund}, index("refund z", "[z, refund]")},
		"import is missing":  {index("z", "[refund, z]"), nil, []Tool{refund}, index("z refund", "[refund, z]")},
		"half of it goes":    {index("z", "[refund, z]"), []Tool{refund}, nil, index("z", "[z]")},
		"wrapping is reset": {
			index("refund retry z", "[retry(refund), z]"), nil, []Tool{refund}, index("refund retry z", "[refund, z]"),
		},
		"wrapping goes": {
			index("refund retry z", "[z, retry(refund)]"), []Tool{refund}, nil, index("retry z", "[z]"),
		},
		"wrapper is reset": {
			index("", fmt.Sprintf(wrapped, ", safe: true")), nil, []Tool{acmeGetX}, index("", fmt.Sprintf(wrapped, "")),
		},
		"an alias is kept": {
			index("", "import { refund as r } from './refund'\n[]"), nil, []Tool{refund},
			index("", "import { refund as r } from './refund'\n[r]"),
		},
		"a namesake stays": {
			index("", "const refund = 1\n[refund]"), []Tool{refund}, nil, index("", "const refund = 1\n[refund]"),
		},
		"another export": {
			index("", fmt.Sprintf(wrapped, "")), []Tool{acmeGetX}, []Tool{{"acme__get_x", "get_y"}},
			index("", strings.Replace(fmt.Sprintf(wrapped, ""), "getX as", "getY as", 1)),
		},
		"same identifier": {
			index("get_1", "[get1]"), []Tool{{"get_1", "get_1"}}, []Tool{{"get1", "get1"}}, index("get1", "[get1]"),
		},
	} {
		t.Run(name, func(t *testing.T) { testenv.ExpectText(t, replace(t, c.index, c.before, c.after), c.want) })
	}
}

func TestReplaceToolsRefuses(t *testing.T) {
	for _, c := range []struct {
		index         string
		before, after []Tool
		id            string
		line          int
	}{
		{index("a", "function refund() {}\n[a]"), nil, []Tool{refund}, "identifier-clash", 2},
		{index("a", "const { x: { refund } } = a\n[]"), nil, []Tool{refund}, "identifier-clash", 2},
		{index("a", "[a]"), nil, []Tool{{"tools", "tools"}}, "identifier-clash", 2},
		{index("a", "[a]"), nil, []Tool{{"delete", "delete"}}, "identifier-clash", 1},
		{index("a", "[a]"), nil, []Tool{{"a_1", "a_1"}, {"a1", "a1"}}, "identifier-clash", 1},
		{index("a", "[a]"), nil, []Tool{{"x'; evil()", "x"}}, "tool-name", 1},
		{index("refund a", "const safe = a(refund)\n[safe]"), []Tool{refund}, nil, "tool-still-used", 3},
		{index("refund a b", "[...a(refund, b)]"), []Tool{refund}, nil, "tool-still-used", 4},
		{"\nexport const tools = build()\n", nil, []Tool{refund}, "index-shape", 2},
		{"export const other = []\n", nil, []Tool{refund}, "index-shape", 1},
		{"\nexport const tools = [a\n", nil, []Tool{refund}, "script-syntax", 2},
		{"\n<<<<<<< ours\n" + index("a", "[a]"), nil, []Tool{refund}, "conflict-marker", 2},
	} {
		_, err := Replace([]byte(c.index), c.before, c.after)
		var found finding.List
		if !errors.As(err, &found) || found[0].ID != c.id || found[0].Line != c.line {
			t.Errorf("got %v, want %s on line %d of\n%s", err, c.id, c.line, c.index)
		}
	}
}

func TestIndexSaysWhatIsWired(t *testing.T) {
	x, err := Parse([]byte(`import type { ToolDefinition } from "loopengine";
import { getOrder } from "./get_order.js";
import { refund } from "./refund.js";
import { idle } from "./idle.js";
import { withRetry, more } from "../lib.js";
import { getX as acme_GetXSource } from "./acme__get_x.js";
const acme_GetX: ToolDefinition = {
  ...acme_GetXSource,
  name: "acme__get_x",
};
export const tools = [getOrder, withRetry(refund), acme_GetX, ...more, { name: "ping" }];
`))
	if err != nil {
		t.Fatal(err)
	}
	for tool, want := range map[Tool][2]bool{getOrder: {true, false}, acmeGetX: {true, false}, refund: {false, true},
		{"idle", "idle"}: {}, {"gone", "gone"}: {}} {
		if got := [2]bool{x.Wired(tool), x.Customised(tool)}; got != want {
			t.Errorf("%v: wired, customised = %v", tool, got)
		}
	}
	want := []Element{
		{Name: "get_order", Path: "./get_order.js", Export: "getOrder", Line: 11, Column: 23},
		{Name: "refund", Path: "./refund.js", Export: "refund", Line: 11, Column: 33},
		{Name: "acme__get_x", Named: true, Path: "./acme__get_x.js", Export: "getX", Line: 11, Column: 52},
		{Path: "../lib.js", Export: "more", Spread: true, Line: 11, Column: 63},
		{Name: "ping", Named: true, Line: 11, Column: 72},
	}
	if got := x.Tools(); !reflect.DeepEqual(got, want) {
		t.Errorf("Tools() = %+v", got)
	}
	if got := x.Imports(); len(got) != 5 || !reflect.DeepEqual(got[4],
		typescript.Import{Path: "./acme__get_x.js", Names: []string{"getX"}, Line: 6, Column: 41, OnDemand: false}) {
		t.Errorf("Imports() = %+v", got)
	}
	if !x.Binds("withRetry") || x.Binds("getX") {
		t.Error("Binds is wrong")
	}
}

func FuzzReplaceTools(f *testing.F) {
	for _, layout := range layouts {
		without, with := versionsOf(layout)
		f.Add(without)
		f.Add(with)
	}
	added := []Tool{{"zq_one", "zq_one"}, {"zq__two", "two"}}
	f.Fuzz(func(t *testing.T, source string) {
		typescript.Scan([]byte(source))
		agent.ReadConfig([]byte(source))
		wired, err := Replace([]byte(source), nil, added)
		if err != nil || strings.Contains(source, "zq") || typescript.CheckSyntax("index.ts", []byte(source)) != nil {
			return
		}
		if problems := typescript.CheckSyntax("index.ts", wired); problems != nil {
			t.Fatalf("%v\n%q", problems, wired)
		}
		if x, err := Parse(wired); err != nil || !x.Wired(added[0]) || !x.Wired(added[1]) {
			t.Fatalf("not wired: %v\n%q", err, wired)
		}
		if restored := replace(t, string(wired), added, nil); restored != source {
			t.Fatalf("%q\nbecame\n%q\nby way of\n%q", source, restored, wired)
		}
	})
}

func BenchmarkReplaceTools(b *testing.B) {
	for _, n := range []int{10, 500, 5000} {
		tools := make([]Tool, n)
		for i := range tools {
			tools[i].Installed = fmt.Sprintf("tool_%d", i)
		}
		half := replace(b, emptyIndex, nil, tools[:n/2])
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				replace(b, half, tools[:n/2], tools[n/2:])
			}
		})
	}
}
