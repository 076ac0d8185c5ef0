package agent

// Power is a use of a global through which a script reaches further than its imports and strings show.
type Power struct {
	// Does completes the sentence "the script ...".
	Does string
	Line int
}

const readsAnyVariable = "reads any environment variable"

// Powers reads a script's tokens only, as Scan does.
func Powers(source []byte) []Power {
	c := &constants{module: parseModule(source)}
	var powers []Power
	for i, t := range c.list {
		if does := c.power(i); does != "" {
			powers = append(powers, Power{does, t.line})
		}
	}
	return powers
}

func (c *constants) power(i int) string {
	t, next := c.at(i), c.at(i+1)
	global := !c.isMember(i) || c.at(i-2).isOneOf("globalThis", "global", "self")
	called := global && next.text == "("
	switch {
	case !t.isWord():
	case called && t.isOneOf("fetch", "WebSocket", "EventSource"):
		return "calls " + t.text
	case called && t.isOneOf("eval", "Function"):
		return "runs text as code"
	case called && t.isOneOf("import", "require") && (!c.at(i+2).isLiteral() || !c.at(i+3).isOneOf(")", ",")),
		c.isMember(i) && c.at(i-2).text == "process" && t.isOneOf("getBuiltinModule", "binding", "dlopen", "mainModule"):
		return "loads modules by computed name"
	case c.follows(i, "process", ".", "env") && len(c.envReads(i+2)) == 0 && !c.follows(i-2, "}", "=") && c.at(i+3).text != ".":
		return readsAnyVariable
	}
	return ""
}
