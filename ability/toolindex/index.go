// Package toolindex reads, edits and merges an agent's tools/index.ts, and keeps what people wrote in it.
package toolindex

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
)

// Tool names a tool as it is installed and as its package publishes it. The two differ when
// it was namespaced; the index then wraps it to give it the installed name.
type Tool struct {
	Installed, Published string
}

// Index is a parsed tools/index.ts.
type Index struct {
	*typescript.Module
	tools typescript.Binding
	// array is the index of the [ that opens the list of tools, or -1 if the list is computed.
	array int
	parts []*part
	// about finds the parts that concern a subject.
	about map[subject][]*part
	// fromFile finds the imports of a file beside the index, by its name less the extension.
	fromFile map[string][]*part
}

// Element is one element of the exported list.
type Element struct {
	// Name is the name that the index gives the tool, else that of the file it comes from.
	// It is empty when neither can be told.
	Name string
	// Named is set when the index itself spells the name. Otherwise the file has the last
	// word: see Script.ToolNames.
	Named bool
	// Path and Export are the import that the tool comes from, as written, if there is one.
	Path, Export string
	// Spread is set when the element stands for any number of tools.
	Spread       bool
	Line, Column int
}

// Parse reads tools/index.ts. Nil is an index without tools. An error is a finding.List.
func Parse(index []byte) (*Index, error) {
	if index == nil {
		index = []byte(emptyIndex)
	}
	x := &Index{
		Module: typescript.ParseModule(index), array: -1, about: map[subject][]*part{}, fromFile: map[string][]*part{},
	}
	if marker := text.AnyConflictMarker(index); marker != nil {
		return nil, marker
	}
	if x.Unread != "" {
		return nil, finding.List{typescript.LimitFinding("", x.Unread)}
	}
	if x.BrokenAt >= 0 {
		return nil, x.problem(x.BrokenAt, "script-syntax",
			"a bracket, string or comment is not closed, or this is not UTF-8 text", "correct the syntax")
	}
	tools, exported := x.Exported("tools")
	if !exported && !x.ExportsMore {
		return nil, x.problem(0, "index-shape", "the file does not export `tools`", "add `"+emptyList+"`")
	}
	x.tools = tools
	if first := tools.Value.From; tools.Value != (typescript.Span{}) && x.At(first).Text == "[" {
		x.array = first
	}
	x.readParts()
	return x, nil
}

func (x *Index) problem(offset int, id, message, fix string) finding.List {
	return text.ProblemAt([]byte(x.Source), offset, id, message, fix)
}

// Binds reports whether the file declares or imports an identifier at its top level.
func (x *Index) Binds(identifier string) bool {
	_, bound := x.Bindings[identifier]
	return bound
}

// Imports returns the imports that load a module, type-only ones left out.
func (x *Index) Imports() []typescript.Import {
	values, _ := x.StaticImports()
	return values
}

// Static reports whether the exported list is an array literal, so that Tools sees all of it.
func (x *Index) Static() bool { return x.array >= 0 }

// Wired reports whether the tool is imported and listed as an install leaves it, in any formatting and with any
// Remarks. Replace then has nothing to restore.
func (x *Index) Wired(tool Tool) bool {
	w := x.wiringOf(tool)
	return w.imported != nil && w.element != nil && len(w.custom) == 0 && (w.wrapper != nil || !tool.namespaced())
}

// Customised reports whether the user wrapped or changed the tool's entry, as in
// withRetry(getOrder). Such a tool is in use, but not Wired.
func (x *Index) Customised(tool Tool) bool { return len(x.wiringOf(tool).custom) > 0 }

// Tools returns the elements of the exported list.
func (x *Index) Tools() []Element {
	var tools []Element
	c := &typescript.Constants{Module: x.Module}
	for _, p := range x.partsOf(elementPart) {
		first := x.At(p.From)
		tool := Element{Spread: first.Text == "...", Line: first.Line, Column: first.Column}
		tool.Name, tool.Named = c.Text(c.Object(p.Span)["name"].Value)
		if origin := x.origin(p.Span); origin.Imported() {
			tool.Path, tool.Export = origin.Path, origin.ImportedAs
			if !tool.Named && !tool.Spread {
				tool.Name = siblingFile(origin.Path)
			}
		}
		tools = append(tools, tool)
	}
	return tools
}

// origin follows an expression through wrappers to the import at its heart.
func (x *Index) origin(s typescript.Span) typescript.Binding {
	for range typescript.MaxConstantDepth {
		operands := x.operands(s)
		if len(operands) == 0 {
			if first := x.Bindings[x.At(s.From).Text]; s.To > s.From && first.Imported() {
				return first // a factory: makeSearch()
			}
			break
		}
		b := x.Bindings[operands[0]]
		if b.Imported() {
			return b
		}
		s = b.Value
	}
	return typescript.Binding{}
}

// siblingFile returns "get_order" for "./get_order.js", and "" for a file anywhere else.
func siblingFile(importPath string) string {
	name, beside := strings.CutPrefix(importPath, "./")
	if !beside || strings.Contains(name, "/") {
		return ""
	}
	if extension := path.Ext(name); extension == ".js" || extension == ".ts" {
		return strings.TrimSuffix(name, extension)
	}
	return name
}

func (t Tool) namespaced() bool { return t.Published != "" && t.Published != t.Installed }

func (t Tool) export() string {
	if t.namespaced() {
		return agent.Camel(t.Published)
	}
	return agent.Camel(t.Installed)
}

// wiring is what the index has of one tool.
type wiring struct {
	imported, wrapper, element *part
	// local is the identifier that the import binds, and listed the one that belongs in the list.
	local, listed string
	// custom are the user's variations of the wrapper and the element.
	custom []*part
}

// plainWiring has the identifiers that an install gives the tool.
func (t Tool) plainWiring() wiring {
	w := wiring{local: agent.Camel(t.Installed), listed: agent.Camel(t.Installed)}
	if t.namespaced() {
		w.local += "Source"
	}
	return w
}

func (x *Index) wiringOf(tool Tool) wiring {
	w := tool.plainWiring()
	for _, p := range x.fromFile[tool.Installed] {
		for _, name := range p.names {
			if name.Outer == tool.export() && !x.Bindings[name.Inner].TypeOnly && w.imported == nil {
				w.imported, w.local = p, name.Inner
			}
		}
	}
	if !tool.namespaced() {
		w.listed = w.local
	}
	if w.imported == nil && x.Binds(w.local) {
		return w // the identifier means something else here
	}
	var elements []*part
	if tool.namespaced() {
		plain := fmt.Sprintf("{ ... %s , name : %q }", w.local, tool.Installed)
		for _, p := range x.about[subject{wrapperPart, w.listed}] {
			if value := x.Bindings[w.listed].Value; x.Spelled(x.WithoutType(value)) == plain {
				w.wrapper = p
			} else if slices.Contains(p.uses, w.local) {
				w.custom = append(w.custom, p)
			}
		}
		elements = x.about[subject{elementPart, w.local}]
	}
	for _, p := range slices.Concat(x.about[subject{elementPart, w.listed}], elements) {
		if x.Spelled(x.WithoutType(p.Span)) == w.listed {
			w.element = p
		} else if len(p.uses) == 1 {
			w.custom = append(w.custom, p)
		}
	}
	return w
}
