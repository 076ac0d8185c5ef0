package typescript

// Power is a use of a global through which a script reaches further than its imports and strings show.
type Power struct {
	// Does completes the sentence "the script ...".
	Does string
	Line int
}

const ReadsAnyVariable = "reads any environment variable"

// Powers reads a script's tokens only, as Scan does.
func Powers(source []byte) []Power {
	c := &Constants{Module: ParseModule(source)}
	var powers []Power
	for i, t := range c.List {
		if does := c.power(i); does != "" {
			powers = append(powers, Power{does, t.Line})
		}
	}
	return powers
}

func (c *Constants) power(i int) string {
	t, next := c.At(i), c.At(i+1)
	global := !c.IsMember(i) || c.At(i-2).IsOneOf("globalThis", "global", "self")
	called := global && next.Text == "("
	switch {
	case !t.IsWord():
	case called && t.IsOneOf("fetch", "WebSocket", "EventSource"):
		return "calls " + t.Text
	case called && t.IsOneOf("eval", "Function"):
		return "runs text as code"
	case called && t.IsOneOf("import", "require") && (!c.At(i+2).IsLiteral() || !c.At(i+3).IsOneOf(")", ",")),
		c.IsMember(i) && c.At(i-2).Text == "process" &&
			t.IsOneOf("getBuiltinModule", "binding", "dlopen", "mainModule"):
		return "loads modules by computed name"
	case c.Follows(i, "process", ".", "env") && len(c.EnvReads(i+2)) == 0 && !c.Follows(i-2, "}", "=") &&
		c.At(i+3).Text != ".":
		return ReadsAnyVariable
	}
	return ""
}
