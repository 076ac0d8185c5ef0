package typescript

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"git-loopengine/internal/dotenv"
	"git-loopengine/internal/text"
)

// Mention is a name and the line that has it.
type Mention struct {
	Name string
	Line int
}

// Reach is what a script's text shows of how far it reaches.
type Reach struct {
	// Texts are its strings that have a URL. Descriptions and prompts are left out.
	Texts  []Mention
	Powers []Power
	Writes []Write
	// AnyVariable says that it reads environment variables whose names it is given.
	// VariableLike are its words that may be such names.
	AnyVariable  bool
	VariableLike []Mention
	// Lookups are its helpers that read the variable which they are given. They reach
	// further than their callers spell out only if they are among some script's Blind calls.
	Lookups map[string]Power
	Blind   map[string]bool
	// BareHosts are its strings that are the name of a host, as far as their use shows.
	BareHosts []Mention
}

// ScanWithReach is Scan, and reads more from the same tokens.
func ScanWithReach(source []byte) (Script, Reach) {
	m := ParseModule(source).withoutMarkup()
	return m.scan(), (&Constants{Module: m}).reach()
}

// Powers returns those of a script.
func Powers(source []byte) []Power {
	r := (&Constants{Module: ParseModule(source)}).reach()
	return slices.AppendSeq(r.Powers, maps.Values(r.Lookups))
}

func (c *Constants) reach() (r Reach) {
	r.Lookups, r.Blind = map[string]Power{}, map[string]bool{}
	proseEnd, patternEnd, choicesEnd := 0, 0, 0
	var domains []Mention
	computesHost := false
	for i, t := range c.List {
		if does := c.power(i); does != "" {
			r.AnyVariable = r.AnyVariable || does == ReadsAnyVariable
			if helper := c.lookupAt(i, does); helper != "" {
				r.Lookups[helper] = Power{does, t.Line}
			} else {
				r.Powers = append(r.Powers, Power{does, t.Line})
			}
		}
		if b := c.Bindings[t.Text]; b.ImportedAs == "*" && c.At(i+1).Text == "." && !c.passesName(i+2) {
			r.Blind[c.At(i+2).Text] = true
		} else if b.Name != "" && i != b.At && c.IsReference(i) && !c.passesName(i) {
			r.Blind[cmp.Or(b.ImportedAs, b.Name)] = true
		}
		if t.IsWord() && !c.IsMember(i) || t.Text == "(" && !c.endsValue(i-1) {
			if w, found := c.writeAt(i); found {
				r.Writes = append(r.Writes, w)
			}
		}
		if c.Follows(i, "enum", ":", "[") {
			choicesEnd = c.Next(i + 2)
		}
		if proseEnd = max(proseEnd, c.proseEnd(i)); i < proseEnd {
			continue
		}
		r.AnyVariable = r.AnyVariable || t.Text == "env" && len(c.EnvReads(i)) == 0 && c.At(i+1).Text != "=" &&
			(c.At(i-2).Text != "process" || !c.Follows(i-4, "}", "="))
		if t.Text == "{" && c.At(t.Closer+1).IsOneOf("=", ":") {
			patternEnd = max(patternEnd, t.Closer)
		}
		if name := c.variableLike(i, i < patternEnd); name != "" && i >= choicesEnd {
			r.VariableLike = append(r.VariableLike, Mention{name, t.Line})
		}
		if t.isText() && strings.Contains(t.Text, ":") {
			value := t.Value()
			if strings.HasSuffix(t.Text, "${") {
				value += "*"
			}
			if strings.Contains(value, "://") {
				r.Texts = append(r.Texts, Mention{value, t.Line})
				computesHost = computesHost || strings.HasSuffix(strings.TrimSuffix(value, "*"), "://")
			}
		} else if t.IsLiteral() && strings.Contains(t.Text, ".") && domain().MatchString(t.Value()) {
			if c.At(i-1).IsOneOf(":", "=") && hostKey().MatchString(c.At(i-2).Text) {
				r.BareHosts = append(r.BareHosts, Mention{t.Value(), t.Line})
			} else if c.At(i-1).IsOneOf(":", "=", "??", "||", "+", "?") {
				domains = append(domains, Mention{t.Value(), t.Line})
			}
		}
	}
	if computesHost {
		r.BareHosts = append(r.BareHosts, domains...)
	}
	return r
}

var (
	domain  = text.Pattern(`^([a-z0-9-]+\.)+([a-z]{2,}|\d+)$`)
	hostKey = text.Pattern(`(?i)(host(name)?|domain)$`)
)

// lookupAt returns the helper that has a power, if that is to read the variable which one of its parameters names.
func (c *Constants) lookupAt(i int, does string) string {
	// Both are five tokens to the end: process.env[name] and env.get(name).
	if does != ReadsAnyVariable && does != asksForAnyVariable || !c.At(i+3).IsOneOf("[", "(") || c.Next(i+3) != i+6 {
		return ""
	}
	helper := c.enclosing(i)
	open := c.Definition(helper).From
	if c.At(open).Text == "async" {
		open++
	}
	if c.At(open).Text == "(" &&
		slices.ContainsFunc(c.Items(open), func(p Span) bool { return c.At(p.From).Text == c.At(i+4).Text }) {
		return helper
	}
	return ""
}

// passesName says whether a token is called with a variable's name spelled out, or only renamed.
func (c *Constants) passesName(i int) bool {
	return c.At(i+1).Text == "as" ||
		c.At(i+1).Text == "(" && slices.ContainsFunc(c.Items(i+1), func(argument Span) bool {
			name, _ := c.Text(argument)
			return dotenv.LooksLikeName(name)
		})
}

// proseEnd returns where a property ends, if the one at a token holds only words for a model.
func (m *Module) proseEnd(i int) int {
	if m.At(i).Text == "describe" && m.IsMember(i) && m.At(i+2).IsLiteral() && m.Next(i+1) == i+4 {
		return i + 4
	} else if !m.At(i).IsOneOf("description", "toolDescription", "systemPrompt") || m.At(i+1).Text != ":" ||
		!m.At(i-1).IsOneOf("{", ",") {
		return 0
	}
	// Prose has no braces. Stopping at one also keeps nested schemas from being read again and again.
	if end := m.ExpressionEnd(i+2, "{"); m.IsInert(Span{i + 2, end}) {
		return end
	}
	return 0
}

// variableKey matches the key of a property that may hold a variable's name.
var variableKey = text.Pattern(`(?i)env|var|key|token|secret|name`)

// variableLike returns the name in capitals that a token passes on or looks up, if it does.
func (c *Constants) variableLike(i int, destructured bool) string {
	t, before, after := c.At(i), c.At(i-1), c.At(i+1)
	switch {
	case t.isText():
		// A piece of a template may follow a prefix: `${agent}_TOKEN`.
		name := strings.TrimPrefix(t.Value(), "_")
		passed := before.IsOneOf("(", ",") && after.IsOneOf(")", ",") && !c.At(i-2).IsOneOf("includes", "has", "Error")
		kept := before.IsOneOf("=", "[", ",") && after.Text != "|" || !t.IsLiteral() ||
			before.Text == ":" && variableKey().MatchString(c.At(i-2).Text)
		if dotenv.LooksLikeName(name) && (passed || kept && strings.Contains(t.Text, "_")) {
			return name
		}
	case t.IsWord() && dotenv.LooksLikeName(t.Text) && c.Bindings[t.Text].Value == Span{} &&
		!c.Bindings[t.Text].Imported():
		ofClass := c.IsMember(i) && c.At(i-2).IsWord() && unicode.IsUpper(rune(c.At(i - 2).Text[0]))
		if c.IsMember(i) && !ofClass && after.Text != "=" || destructured {
			return t.Text
		}
	}
	return ""
}

// These are Node's own modules.
var powerfulModules, otherModules = strings.Fields("child_process cluster dgram dns fs http http2 https inspector " +
	"module net os process repl sqlite tls v8 vm wasi worker_threads"),
	strings.Fields("assert async_hooks buffer console constants crypto diagnostics_channel events path perf_hooks " +
		"punycode querystring readline stream string_decoder test timers tty url util zlib")

// NodeModule returns the name of one of Node's own modules, or "", and whether it reaches beyond the process.
func NodeModule(specifier string) (name string, powerful bool) {
	name, _, _ = strings.Cut(strings.TrimPrefix(specifier, "node:"), "/")
	if slices.Contains(otherModules, name) {
		return name, false
	} else if slices.Contains(powerfulModules, name) || strings.HasPrefix(specifier, "node:") {
		return name, true
	}
	return "", false
}
