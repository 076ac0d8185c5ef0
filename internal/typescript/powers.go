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

func (c *Constants) power(i int) string {
	t, next := c.At(i), c.At(i+1)
	global := !c.IsMember(i) || c.At(i-2).IsOneOf("globalThis", "global", "self")
	called := global && next.Text == "("
	switch {
	case !t.IsWord():
	case global && t.IsOneOf("fetch", "WebSocket", "EventSource") && next.Text != ":" && c.At(i-1).Text != "typeof":
		return "calls " + t.Text
	case called && t.Text == "Function", global && t.Text == "eval" && next.Text != ":":
		return "runs text as code"
	case called && t.IsOneOf("import", "require") && (!c.At(i+2).IsLiteral() || !c.At(i+3).IsOneOf(")", ",")),
		c.IsMember(i) && c.At(i-2).Text == "process" &&
			t.IsOneOf("getBuiltinModule", "binding", "dlopen", "mainModule"):
		return LoadsAnyModule
	case c.Follows(i, "process", ".", "env") && len(c.EnvReads(i+2)) == 0 && !c.Follows(i-2, "}", "=") &&
		c.At(i+3).Text != ".",
		c.Follows(i, "process", ".", "env") && c.At(i-1).Text == "=" && c.At(i-4).Text == "...":
		return ReadsAnyVariable
	case t.Text == "env" && next.IsOneOf(".", "?.") && c.At(i+2).IsOneOf("get", "require") && c.At(i+3).Text == "(" &&
		len(c.EnvReads(i)) == 0:
		return "asks ctx.env for a variable of any name"
	}
	return ""
}
