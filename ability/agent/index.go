package agent

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/finding"
	"git-loopengine/ability/text"
)

// Tool names a tool as it is installed and as its package publishes it. The two differ when
// it was namespaced; the index then wraps it to give it the installed name.
type Tool struct {
	Installed, Published string
}

// Index is a parsed tools/index.ts.
type Index struct {
	*module
	tools binding
	// array is the index of the [ that opens the list of tools, or -1 if the list is computed.
	array int
	parts []*part
	// about finds the parts that concern a subject.
	about map[subject][]*part
	// fromFile finds the imports of a file beside the index, by its name less the extension.
	fromFile map[string][]*part
}

// IndexTool is one element of the exported list.
type IndexTool struct {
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

// ParseIndex reads tools/index.ts. Nil is an index without tools. An error is a finding.List.
func ParseIndex(index []byte) (*Index, error) {
	if index == nil {
		index = []byte(emptyIndex)
	}
	x := &Index{module: parseModule(index), array: -1, about: map[subject][]*part{}, fromFile: map[string][]*part{}}
	for _, t := range x.list {
		if t.column == 1 && strings.HasPrefix(x.source[t.start:], "<<<<<<<") {
			return nil, unresolvedConflict(index, t.start)
		}
	}
	if x.unread != "" {
		return nil, finding.List{LimitFinding("", x.unread)}
	}
	if x.brokenAt >= 0 {
		return nil, x.problem(x.brokenAt, "script-syntax", "a bracket, string or comment is not closed, or this is not UTF-8 text", "correct the syntax")
	}
	tools, exported := x.exported("tools")
	if !exported && !x.exportsMore {
		return nil, x.problem(0, "index-shape", "the file does not export `tools`", "add `"+emptyList+"`")
	}
	x.tools = tools
	if first := tools.value.from; tools.value != (span{}) && x.at(first).text == "[" {
		x.array = first
	}
	x.readParts()
	return x, nil
}

func (x *Index) problem(offset int, id, message, fix string) finding.List {
	return problemAt([]byte(x.source), offset, id, message, fix)
}

func problemAt(data []byte, offset int, id, message, fix string) finding.List {
	line, column := text.Position(data, offset)
	return finding.List{{ID: id, Severity: finding.Error, Line: line, Column: column, Message: message, Fix: fix}}
}

func unresolvedConflict(data []byte, offset int) finding.List {
	return problemAt(data, offset, "conflict-marker", "the file holds an unresolved conflict", "run `git loopengine resolve`, or edit it by hand")
}

// Binds reports whether the file declares or imports an identifier at its top level.
func (x *Index) Binds(identifier string) bool {
	_, bound := x.bindings[identifier]
	return bound
}

// Imports returns the imports that load a module, type-only ones left out.
func (x *Index) Imports() []Import {
	values, _ := x.staticImports()
	return values
}

// Static reports whether the exported list is an array literal, so that Tools sees all of it.
func (x *Index) Static() bool { return x.array >= 0 }

// Wired reports whether the tool is imported and listed as an install leaves it, in any
// formatting and with any Remarks. ReplaceTools then has nothing to restore.
func (x *Index) Wired(tool Tool) bool {
	w := x.wiringOf(tool)
	return w.imported != nil && w.element != nil && len(w.custom) == 0 && (w.wrapper != nil || !tool.namespaced())
}

// Customised reports whether the user wrapped or changed the tool's entry, as in
// withRetry(getOrder). Such a tool is in use, but not Wired.
func (x *Index) Customised(tool Tool) bool { return len(x.wiringOf(tool).custom) > 0 }

// Tools returns the elements of the exported list.
func (x *Index) Tools() []IndexTool {
	var tools []IndexTool
	c := &constants{module: x.module}
	for _, p := range x.partsOf(elementPart) {
		first := x.at(p.from)
		tool := IndexTool{Spread: first.text == "...", Line: first.line, Column: first.column}
		tool.Name, tool.Named = c.text(c.object(p.span)["name"].value)
		if origin := x.origin(p.span); origin.imported() {
			tool.Path, tool.Export = origin.path, origin.importedAs
			if !tool.Named && !tool.Spread {
				tool.Name = siblingFile(origin.path)
			}
		}
		tools = append(tools, tool)
	}
	return tools
}

// origin follows an expression through wrappers to the import at its heart.
func (x *Index) origin(s span) binding {
	for range maxConstantDepth {
		operands := x.operands(s)
		if len(operands) == 0 {
			if first := x.bindings[x.at(s.from).text]; s.to > s.from && first.imported() {
				return first // a factory: makeSearch()
			}
			break
		}
		b := x.bindings[operands[0]]
		if b.imported() {
			return b
		}
		s = b.value
	}
	return binding{}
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
		return Camel(t.Published)
	}
	return Camel(t.Installed)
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
	w := wiring{local: Camel(t.Installed), listed: Camel(t.Installed)}
	if t.namespaced() {
		w.local += "Source"
	}
	return w
}

func (x *Index) wiringOf(tool Tool) wiring {
	w := tool.plainWiring()
	for _, p := range x.fromFile[tool.Installed] {
		for _, name := range p.names {
			if name.outer == tool.export() && !x.bindings[name.inner].typeOnly && w.imported == nil {
				w.imported, w.local = p, name.inner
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
			if value := x.bindings[w.listed].value; x.normalised(x.withoutType(value)) == plain {
				w.wrapper = p
			} else if slices.Contains(p.uses, w.local) {
				w.custom = append(w.custom, p)
			}
		}
		elements = x.about[subject{elementPart, w.local}]
	}
	for _, p := range slices.Concat(x.about[subject{elementPart, w.listed}], elements) {
		if x.normalised(x.withoutType(p.span)) == w.listed {
			w.element = p
		} else if len(p.uses) == 1 {
			w.custom = append(w.custom, p)
		}
	}
	return w
}
