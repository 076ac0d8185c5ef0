package agent

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tdewolff/parse/v2/js"
)

type partKind int

const (
	importPart partKind = iota
	// A wrapper is a constant that copies a tool: const b = { ...a, name: 'b' }.
	wrapperPart
	elementPart
)

// part is a piece of the index that is added, removed and merged as a whole.
type part struct {
	span
	kind partKind
	// key is the same for two parts that differ only in formatting and comments.
	key string
	// subjects are what the part is about: two sides that change the same subject clash.
	subjects []subject
	// uses are the top-level names that it takes as values.
	uses  []string
	names []specifier
}

type subject struct {
	kind partKind
	name string
}

func (x *Index) readParts() {
	for _, statement := range x.imports {
		if statement.reexport {
			continue
		}
		p := &part{span: statement.span, kind: importPart, names: statement.names}
		for _, name := range statement.names {
			p.subjects = append(p.subjects, subject{importPart, name.inner})
		}
		file := siblingFile(statement.path.value())
		x.fromFile[file] = append(x.fromFile[file], p)
		x.addPart(p)
	}
	if !x.Static() {
		return
	}
	for _, b := range x.declared {
		if x.at(b.statement.from).text == "const" && b.statement.to > 0 && b.at < x.array && x.follows(b.value.from, "{", "...") {
			x.addPart(&part{span: b.statement, kind: wrapperPart, subjects: []subject{{wrapperPart, b.name}}, uses: x.operands(b.value)})
		}
	}
	c := &constants{module: x.module}
	for _, item := range x.items(x.array) {
		if item.to == item.from {
			continue
		}
		p := &part{span: item, kind: elementPart, uses: x.operands(item)}
		first := x.at(item.from)
		name, named := c.text(c.object(item)["name"].value)
		switch {
		case first.text == "{" && named && x.at(item.from+1).text != "...":
			name = strconv.Quote(name)
		case len(p.uses) > 0:
			name = p.uses[0]
		case first.text == "...":
			name = x.at(item.from + 1).text
		default:
			name = first.text
		}
		p.subjects = []subject{{elementPart, name}}
		x.addPart(p)
	}
}

func (x *Index) addPart(p *part) {
	p.key = strconv.Itoa(int(p.kind)) + x.normalised(p.span)
	x.parts = append(x.parts, p)
	for _, s := range p.subjects {
		x.about[s] = append(x.about[s], p)
	}
}

func (x *Index) partsOf(kind partKind) []*part {
	return slices.DeleteFunc(slices.Clone(x.parts), func(p *part) bool { return p.kind != kind })
}

// operands returns the top-level values that s refers to, less the functions that it calls.
// A lone word counts even if it is not bound: its import may have been deleted.
func (x *Index) operands(s span) []string {
	if x.withoutType(s).to == s.from+1 && x.at(s.from).isWord() {
		return []string{x.at(s.from).text}
	}
	var names []string
	seen := map[string]bool{}
	for i := s.from; i < s.to; i++ {
		name := x.at(i).text
		b, bound := x.bindings[name]
		if bound && !b.typeOnly && !seen[name] && x.isReference(i) && !x.at(i+1).isOneOf("(", "<") {
			names, seen[name] = append(names, name), true
		}
	}
	return names
}

// normalised spells tokens without what a formatter changes.
func (m *module) normalised(s span) string {
	var words []string
	for i := s.from; i < s.to; i++ {
		switch t := m.at(i); {
		case t.text == ";", t.text == "," && m.at(i+1).isOneOf(")", "]", "}"):
		case t.kind == js.StringToken:
			words = append(words, strconv.Quote(t.value()))
		default:
			words = append(words, t.text)
		}
	}
	return strings.Join(words, " ")
}
