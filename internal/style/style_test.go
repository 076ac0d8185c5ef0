package style

import "testing"

func TestSame(t *testing.T) {
	for _, c := range []struct {
		name, a, b string
		same       bool
	}{
		{"a.ts", "const a: T = f('x', 0XAB)\r\nrun(x => x)",
			"const a: T = f(\n  \"x\",\n  0xab,\n);\nrun((x) => x);\n", true},
		{"a.ts", "run()", "> shop@1.0.0 format\nrun()", false},
		{"a.ts", "run()", "// formatted\nrun()", false},
		{"a.ts", "run(a + 1)", "run(a - 1)", false},
		{"a.ts", "let a: T", "let a", false},
		{"a.json", `{"a":[1,2]}`, "{\n  \"a\": [1, 2]\n}\n", true},
		{"a.json", `{"a":1}`, `{"a":"1"}`, false},
		{"a.yml", "a: ['x'] # why", "a:\n  - \"x\" # why\n", true},
		{"a.yml", "a: x # why", "a: x", false},
		{"a.md", "Title\n=====\n* one\n1. *a*\n1. b", "# Title\n\n- one\n\n1. _a_\n2. b\n", true},
		{"a.md", "Refund up to 50.", "Refund up to 5.0", false},
		{"a.md", "# Title", "> shop@1.0.0 format\n\n# Title", false},
		{"a.md", "x >= -5", "x = 5", false},
		{"a.md", "|a|b|\n|-|-|\n```js\nf('x')\n```\n", "| a   | b   |\n| --- | --- |\n\n```js\nf(\"x\");\n```\n", true},
		{"a.md", "---\na:\n  b: 1\n---\n", "---\na:\nb: 1\n---\n", false},
		{"a.md", "```python\nif a:\n  b\n  c\n```\n", "```python\nif a:\n  b\nc\n```\n", false},
		{"a.css", "a{top:-5px}", "a {\n  top: -5px;\n}\n", true},
		{"a.css", "a{top:-5px}", "a{top:5px}", false},
		{"a.py", "if a:\n  b \n", "if a:\n\n  b\n", true},
		{"a.py", "if a:\n  b\n  c", "if a:\n  b\nc", false},
	} {
		if Same(c.name, []byte(c.a), []byte(c.b)) != c.same {
			t.Errorf("%s: %q and %q: want %t", c.name, c.a, c.b, c.same)
		}
	}
}
