package typescript

import (
	"strings"
	"testing"
)

func TestScriptsPastALimitAreNotParsed(t *testing.T) {
	nested := func(open, shut string, levels int) string {
		return "export const x = " + strings.Repeat(open, levels) + "1" + strings.Repeat(shut, levels)
	}
	for name, c := range map[string]struct{ source, want string }{
		"size":            {strings.Repeat("a;", MaxScriptBytes/2+1), tooLarge},
		"tokens":          {strings.Repeat("a;", maxTokens), tooMany},
		"brackets":        {nested("[", "]", maxNesting+1), tooDeep},
		"templates":       {nested("`${", "}`", maxNesting+1), tooDeep},
		"after a fault":   {"const a = )\n" + nested("(", ")", maxNesting+1), tooDeep},
		"operators":       {nested("!", "", maxExpression), tooLong},
		"arrows":          {nested("a=>", "", maxExpression), tooLong},
		"else if":         {strings.Repeat("if (a) {} else ", maxExpression) + "{}", tooLong},
		"type arguments":  {"let a: " + strings.Repeat("Map<a,", maxExpression) + "a", tooLong},
		"two readings":    {nested("a?(b):c=>", "", maxForks+1), tooForked},
		"quoted keys":     {"interface A {\n" + strings.Repeat("'a': string\n", maxExpression) + "}", ""},
		"deep enough":     {nested("[", "]", maxNesting), ""},
		"a long table":    {"export const x = [" + strings.Repeat("{ a: 1, b: [2] },", maxExpression) + "]", ""},
		"many statements": {strings.Repeat("call(a < b)\n", maxExpression), ""},
	} {
		found := CheckSyntax("a.ts", []byte(c.source))
		if got := Scan([]byte(c.source)).Unread; got != c.want || (len(found) > 0) != (c.want != "") {
			t.Errorf("%s: %q and %v, want %q", name, got, found, c.want)
		}
	}
}
