// Package typescript reads what a script imports, exports and spells out, without running it.
package typescript

import (
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/tdewolff/parse/v2/js"

	"git-loopengine/internal/files"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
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
	// ToolNames are the static names of the exported objects that are tools.
	ToolNames []string
	// Values say what the exports are.
	Values Exports
	// Paths are the words in its strings that may name files.
	// ImportPrefixes are the known starts of the specifiers that it computes, which may be "".
	Paths, ImportPrefixes []string
	// Broken says that a string, a comment or a bracket is not closed, so that only a part was read.
	Broken bool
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
	// Reexport marks one that is only passed on.
	Reexport bool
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
	return Script{Unread: Lex(source).unparsable()}.CheckSyntax(file, source)
}

// CheckSyntax is the function of that name for the source that was scanned, which it need not lex again.
func (s Script) CheckSyntax(file string, source []byte) finding.List {
	if s.Unread != "" {
		return finding.List{LimitFinding(file, s.Unread)}
	}
	var found finding.List
	const mostShown = 10
	messages := slices.DeleteFunc(transform(file, source, parseOnly).Errors, func(message api.Message) bool {
		return message.Location != nil && message.Location.File == "<tsconfig.json>"
	})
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

// parseOnly gives esbuild a tsconfig that does not parse. It has no call that only parses, but after
// any error it neither links nor prints, which is half of its work.
var parseOnly = api.TransformOptions{TsconfigRaw: "{"}

// Compiled returns a script as it runs, which is the same for any layout of it.
func Compiled(file string, source []byte) (string, bool) {
	if Lex(source).unparsable() != "" {
		return "", false
	}
	result := transform(file, source, api.TransformOptions{
		MinifyWhitespace: true, MinifySyntax: true, LegalComments: api.LegalCommentsNone,
	})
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
	api.Transform("", api.TransformOptions{TsconfigRaw: parseOnly.TsconfigRaw, LogLevel: api.LogLevelSilent})
})

// Scan reads a script's tokens only. Of a file with a syntax error it may see just a part.
func Scan(source []byte) Script {
	m := ParseModule(source)
	s := m.scan()
	if plain := m.withoutMarkup(); plain != m {
		whole := plain.scan()
		s.Imports, s.Paths, s.ImportPrefixes, s.Broken = whole.Imports, whole.Paths, whole.ImportPrefixes, whole.Broken
	}
	return s
}

// withoutMarkup returns a script whose JSX has stopped the lexer as it is compiled, and any other as it is.
func (m *Module) withoutMarkup() *Module {
	if m.BrokenAt < 0 || m.unparsable() != "" ||
		!strings.Contains(m.Source, "</") && !strings.Contains(m.Source, "/>") {
		return m
	}
	if result := transform("a.tsx", []byte(m.Source), api.TransformOptions{}); len(result.Errors) == 0 {
		return ParseModule(result.Code)
	}
	return m
}

// joinedPath returns the path that the constant arguments of a call spell, up to one that is computed.
// Those before them, such as process.cwd(), are left out.
func (c *Constants) joinedPath(open int) []string {
	var segments []string
	for _, argument := range c.Items(open) {
		if segment, known := c.Text(argument); known {
			segments = append(segments, segment)
		} else if len(segments) > 0 {
			break
		}
	}
	joined := strings.TrimLeft(path.Join(segments...), "/")
	if strings.ContainsFunc(joined, unicode.IsLetter) && !strings.ContainsAny(joined, " \n") {
		return []string{joined}
	}
	return nil
}

func (m *Module) scan() Script {
	c := &Constants{Module: m}
	s := Script{ExportsMore: m.ExportsMore, Unread: m.unparsable(), Broken: m.BrokenAt >= 0, Values: c.ExportedValues()}
	s.Imports, s.TypeImports = m.StaticImports()
	for _, e := range m.exports {
		local, declared := m.Bindings[e.local]
		if e.typeOnly || local.TypeOnly {
			s.TypeExports = append(s.TypeExports, e.name)
		} else if declared || e.local == "" {
			s.Exports = append(s.Exports, e.name)
		}
		properties := c.Object(local.Value)
		_, runs := properties["execute"]
		_, takesInput := properties["input_schema"]
		if name, ok := c.Text(properties["name"].Value); ok && (runs || takesInput) {
			s.ToolNames = append(s.ToolNames, name)
		}
	}
	s.Exports = slices.Compact(s.Exports) // overloads
	proseEnd := 0
	for i, t := range m.List {
		switch proseEnd = max(proseEnd, m.proseEnd(i)); {
		case t.isText():
			if i >= proseEnd && !m.At(i-1).IsOneOf("from", "import") && !m.At(i-2).IsOneOf("import", "require") {
				s.Paths = append(s.Paths, files.PathsIn(t.Value())...)
			}
		case t.IsOneOf("join", "resolve") && m.At(i+1).Text == "(":
			s.Paths = append(s.Paths, c.joinedPath(i+1)...)
		case t.Text == "env":
			s.EnvReads = append(s.EnvReads, c.EnvReads(i)...)
		case m.At(i+1).Text == "(" && m.isLoader(t) && m.At(i+2).IsLiteral() &&
			m.At(i+3).IsOneOf(")", ",") && !m.IsMember(i):
			loaded := Import{
				Path: m.At(i + 2).Value(), Line: m.At(i + 2).Line, Column: m.At(i + 2).Column, OnDemand: true,
			}
			// A promise has no other members, so import('a').B is a type.
			if m.At(i-1).Text == "typeof" ||
				t.Text == "import" && m.At(i+4).Text == "." && !m.At(i+5).IsOneOf("then", "catch", "finally") {
				s.TypeImports = append(s.TypeImports, loaded)
			} else {
				s.Imports = append(s.Imports, loaded)
			}
		case m.At(i+1).Text == "(" && m.isLoader(t) && !m.IsMember(i) && m.At(m.Next(i+1)).Text != "{":
			prefix := ""
			if start := m.At(i + 2); start.Kind == js.TemplateStartToken || start.IsLiteral() && m.At(i+3).Text == "+" {
				prefix = start.Value()
			}
			s.ImportPrefixes = append(s.ImportPrefixes, prefix)
		case m.Follows(i, "module", ".", "exports") || m.Follows(i, "exports", ".") && !m.IsMember(i):
			s.ExportsMore = true
		case t.Text == "{" && m.Follows(t.Closer+1, "=", "process", ".", "env") &&
			!m.At(t.Closer+5).IsOneOf(".", "?.", "["):
			for _, item := range m.Items(i) {
				if key := m.At(item.From); key.IsWord() || key.IsLiteral() {
					s.EnvReads = append(s.EnvReads, EnvRead{key.name(), key.Line, key.Column, true})
				}
			}
		}
	}
	return s
}

func (m *Module) StaticImports() (values, types []Import) {
	for _, statement := range m.Imports {
		loaded := Import{
			Path: statement.Path.Value(), Line: statement.Path.Line, Column: statement.Path.Column,
			Reexport: statement.Reexport,
		}
		typeOnly := len(statement.Names) > 0
		for _, name := range statement.Names {
			typeOnly = typeOnly && name.typeOnly
			if !name.typeOnly && name.Outer != "*" {
				loaded.Names = append(loaded.Names, name.Outer)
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

// EnvReads reads process.env.X, process.env['X'], env.get('X') or env.require('X') around the `env` at i.
func (c *Constants) EnvReads(i int) []EnvRead {
	ofProcess := c.IsMember(i) && c.At(i-2).Text == "process" ||
		!c.IsMember(i) && strings.TrimPrefix(c.Bindings["env"].Path, "node:") == "process"
	if i++; c.At(i).Text == "!" {
		i++
	}
	member := c.At(i).IsOneOf(".", "?.")
	if member {
		i++
	}
	name, known := "", false
	switch t := c.At(i); {
	case member && c.At(i).IsOneOf("get", "require") && c.At(i+1).Text == "(":
		i += 2
		name, known = c.Text(Span{i, c.ExpressionEnd(i)})
	case !ofProcess:
	case t.Text == "[":
		name, known = c.Text(Span{i + 1, t.Closer})
		known = known && c.At(t.Closer+1).Text != "="
		i++
	case member && t.IsWord():
		name, known = t.Text, !c.At(i+1).IsOneOf("=", "(")
	}
	if !known {
		return nil
	}
	return []EnvRead{{name, c.At(i).Line, c.At(i).Column, ofProcess}}
}
