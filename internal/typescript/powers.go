package typescript

// Power is a use of a global through which a script reaches further than its imports and strings show.
type Power struct {
	// Does completes the sentence "the script ...".
	Does string
	Line int
}

// LoadsAnyModule is the power of a script that computes what it imports.
const LoadsAnyModule = "loads modules by computed name"

// ReadsAnyVariable is the power of a script that reads variables by computed names, or all of them.
const ReadsAnyVariable = "reads any environment variable"

const asksForAnyVariable = "asks ctx.env for a variable of any name"

func (c *Constants) power(i int) string {
	t, next := c.At(i), c.At(i+1)
	global := !c.IsMember(i) || c.At(i-2).IsOneOf("globalThis", "global", "self")
	called := global && next.Text == "("
	switch {
	case !t.IsWord():
	// A method of that name.
	case called && c.At(c.Next(i+1)).IsOneOf("{", ":") && c.At(i-1).IsOneOf("async", "{", "}", ",", "static"):
	case global && t.IsOneOf("fetch", "WebSocket", "EventSource") && next.Text != ":" && c.At(i-1).Text != "typeof":
		return "calls " + t.Text
	case called && t.Text == "Function", global && t.Text == "eval" && next.Text != ":":
		return "runs text as code"
	case called && c.isLoader(t) && (!c.At(i+2).IsLiteral() || !c.At(i+3).IsOneOf(")", ",")),
		c.IsMember(i) && c.At(i-2).Text == "process" &&
			t.IsOneOf("getBuiltinModule", "binding", "dlopen", "mainModule"):
		return LoadsAnyModule
	case c.Follows(i, "process", ".", "env") && len(c.EnvReads(i+2)) == 0 && !c.Follows(i-2, "}", "=") &&
		c.At(i+3).Text != ".",
		t.Text == "process" && next.Text == "[",
		c.Follows(i, "process", ".", "env") && c.At(i-1).Text == "=" && c.At(i-4).Text == "...":
		return ReadsAnyVariable
	case t.Text == "env" && next.IsOneOf(".", "?.") && c.At(i+2).IsOneOf("get", "require") && c.At(i+3).Text == "(" &&
		len(c.EnvReads(i)) == 0:
		return asksForAnyVariable
	}
	return ""
}

// isLoader says whether a token is import, require, or what createRequire gave.
func (m *Module) isLoader(t Token) bool {
	if !t.IsWord() {
		return false
	}
	value := m.Bindings[t.Text].Value
	return t.IsOneOf("import", "require") || value.To > 0 && m.At(value.From).Text == "createRequire"
}
