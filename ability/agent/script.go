package agent

import (
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/tdewolff/parse/v2/js"

	"git-loopengine/ability/finding"
	"git-loopengine/ability/text"
)

// Script is what a TypeScript or JavaScript file shows without being run.
type Script struct {
	// Exports are the names of exported values; TypeExports those of types.
	Exports, TypeExports []string
	// ExportsMore is set when `export *` or CommonJS may export further names.
	ExportsMore bool
	// Imports are loaded at run time, require() and import() of a literal included.
	// TypeImports are needed only to compile.
	Imports, TypeImports []Import
	EnvReads             []EnvRead
	// Hosts are those of the URLs in string literals, sorted.
	Hosts []string
	// ToolNames are the static names of the exported objects that are tools.
	ToolNames []string
	// Unread names the limit that kept the rest of it from being read, if one did.
	Unread string `json:",omitempty"`
}

// Import is a module that a script loads. Names are as that module exports them; a default
// import is "default", and a namespace import has none.
type Import struct {
	Path         string
	Names        []string
	Line, Column int
	// OnDemand marks require() and import().
	OnDemand bool
}

// EnvRead is one place where a script reads an environment variable.
type EnvRead struct {
	Name         string
	Line, Column int
	// OfProcess marks a read of process.env, which lacks what the agent's own .env sets.
	OfProcess bool
}

// MayExport reports whether an import of name from the script can succeed.
func (s Script) MayExport(name string) bool {
	return s.ExportsMore || slices.Contains(s.Exports, name) || slices.Contains(s.TypeExports, name)
}

// CheckSyntax parses a script with esbuild, as the runtime's loader does. It costs many
// times what Scan does, and is safe to call from several goroutines.
func CheckSyntax(file string, source []byte) finding.List {
	if why := lex(source).unparsable(); why != "" {
		return finding.List{LimitFinding(file, why)}
	}
	var found finding.List
	const mostShown = 10
	messages := transform(file, source, api.TransformOptions{}).Errors
	for _, message := range messages[:min(len(messages), mostShown)] {
		f := finding.Finding{
			ID: "script-syntax", Severity: finding.Error, File: file, Line: 1, Column: 1,
			Message: text.OneLine(message.Text), Fix: "correct the syntax",
		}
		if at := message.Location; at != nil {
			f.Line, f.Column = at.Line, 1+utf8.RuneCountInString(at.LineText[:min(at.Column, len(at.LineText))])
		}
		found = append(found, f)
	}
	return found
}

// Compiled returns a script as it runs, which is the same for any layout of it.
func Compiled(file string, source []byte) (string, bool) {
	if lex(source).unparsable() != "" {
		return "", false
	}
	result := transform(file, source, api.TransformOptions{MinifyWhitespace: true, MinifySyntax: true, LegalComments: api.LegalCommentsNone})
	return string(result.Code), len(result.Errors) == 0
}

func transform(file string, source []byte, options api.TransformOptions) api.TransformResult {
	PrepareParser()
	options.Loader, options.LogLevel = api.LoaderTS, api.LogLevelSilent
	switch path.Ext(file) {
	case ".js", ".mjs", ".cjs":
		options.Loader = api.LoaderJS
	case ".tsx", ".jsx":
		options.Loader = api.LoaderTSX
	}
	return api.Transform(strings.TrimPrefix(string(source), text.BOM), options)
}

// PrepareParser does the work of esbuild's first call, which parses esbuild's own runtime and
// takes as long as six tools. Callers that come at once would each do it again.
var PrepareParser = sync.OnceFunc(func() {
	api.Transform("", api.TransformOptions{Loader: api.LoaderTS, LogLevel: api.LogLevelSilent})
})

// Scan reads a script's tokens only. Of a file with a syntax error it may see just a part.
func Scan(source []byte) Script {
	m := parseModule(source)
	c := &constants{module: m}
	s := Script{ExportsMore: m.exportsMore, Unread: m.unparsable()}
	s.Imports, s.TypeImports = m.staticImports()
	for _, e := range m.exports {
		local, declared := m.bindings[e.local]
		if e.typeOnly || local.typeOnly {
			s.TypeExports = append(s.TypeExports, e.name)
		} else if declared || e.local == "" {
			s.Exports = append(s.Exports, e.name)
		}
		properties := c.object(local.value)
		_, runs := properties["execute"]
		_, takesInput := properties["input_schema"]
		if name, ok := c.text(properties["name"].value); ok && (runs || takesInput) {
			s.ToolNames = append(s.ToolNames, name)
		}
	}
	s.Exports = slices.Compact(s.Exports) // overloads
	for i, t := range m.list {
		switch {
		case t.isLiteral() || t.kind == js.TemplateStartToken || t.kind == js.TemplateMiddleToken || t.kind == js.TemplateEndToken:
			s.Hosts = append(s.Hosts, hostsIn(t)...)
		case t.text == "env":
			s.EnvReads = append(s.EnvReads, c.envReads(i)...)
		case t.isOneOf("import", "require") && m.at(i+1).text == "(" && m.at(i+2).isLiteral() && m.at(i+3).isOneOf(")", ",") && !m.isMember(i):
			loaded := Import{Path: m.at(i + 2).value(), Line: m.at(i + 2).line, Column: m.at(i + 2).column, OnDemand: true}
			if m.at(i-1).text == "typeof" {
				s.TypeImports = append(s.TypeImports, loaded)
			} else {
				s.Imports = append(s.Imports, loaded)
			}
		case m.follows(i, "module", ".", "exports") || m.follows(i, "exports", ".") && !m.isMember(i):
			s.ExportsMore = true
		case t.text == "{" && m.follows(t.closer+1, "=", "process", ".", "env") && !m.at(t.closer+5).isOneOf(".", "?.", "["):
			for _, item := range m.items(i) {
				if key := m.at(item.from); key.isWord() || key.isLiteral() {
					s.EnvReads = append(s.EnvReads, EnvRead{key.name(), key.line, key.column, true})
				}
			}
		}
	}
	slices.Sort(s.Hosts)
	s.Hosts = slices.Compact(s.Hosts)
	return s
}

func (m *module) staticImports() (values, types []Import) {
	for _, statement := range m.imports {
		loaded := Import{Path: statement.path.value(), Line: statement.path.line, Column: statement.path.column}
		typeOnly := len(statement.names) > 0
		for _, name := range statement.names {
			typeOnly = typeOnly && name.typeOnly
			if !name.typeOnly && name.outer != "*" {
				loaded.Names = append(loaded.Names, name.outer)
			}
		}
		if typeOnly || statement.typeOnly {
			types = append(types, loaded)
		} else {
			values = append(values, loaded)
		}
	}
	return values, types
}

// envReads reads process.env.X, process.env['X'] or env.get('X') around the `env` at i.
func (c *constants) envReads(i int) []EnvRead {
	ofProcess := c.isMember(i) && c.at(i-2).text == "process" ||
		!c.isMember(i) && strings.TrimPrefix(c.bindings["env"].path, "node:") == "process"
	if i++; c.at(i).text == "!" {
		i++
	}
	member := c.at(i).isOneOf(".", "?.")
	if member {
		i++
	}
	name, known := "", false
	switch t := c.at(i); {
	case member && c.follows(i, "get", "("):
		i += 2
		name, known = c.text(span{i, c.expressionEnd(i)})
	case !ofProcess:
	case t.text == "[":
		name, known = c.text(span{i + 1, t.closer})
		known = known && c.at(t.closer+1).text != "="
		i++
	case member && t.isWord():
		name, known = t.text, !c.at(i+1).isOneOf("=", "(")
	}
	if !known {
		return nil
	}
	return []EnvRead{{name, c.at(i).line, c.at(i).column, ofProcess}}
}
