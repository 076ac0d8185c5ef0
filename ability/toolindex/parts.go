package toolindex

import (
	"slices"
	"strconv"

	"git-loopengine/internal/typescript"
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
	typescript.Span
	kind partKind
	// key is the same for two parts that differ only in formatting and comments.
	key string
	// subjects are what the part is about: two sides that change the same subject clash.
	subjects []subject
	// uses are the top-level names that it takes as values.
	uses  []string
	names []typescript.Specifier
}

type subject struct {
	kind partKind
	name string
}

func (x *Index) readParts() {
	for _, statement := range x.Module.Imports {
		if statement.Reexport {
			continue
		}
		p := &part{Span: statement.Span, kind: importPart, names: statement.Names}
		for _, name := range statement.Names {
			p.subjects = append(p.subjects, subject{importPart, name.Inner})
		}
		file := siblingFile(statement.Path.Value())
		x.fromFile[file] = append(x.fromFile[file], p)
		x.addPart(p)
	}
	if !x.Static() {
		return
	}
	for _, b := range x.Declared {
		if x.At(b.Statement.From).Text == "const" && b.Statement.To > 0 && b.At < x.array &&
			x.Follows(b.Value.From, "{", "...") {
			x.addPart(&part{
				Span: b.Statement, kind: wrapperPart, subjects: []subject{{wrapperPart, b.Name}},
				uses: x.operands(b.Value),
			})
		}
	}
	c := &typescript.Constants{Module: x.Module}
	for _, item := range x.Items(x.array) {
		if item.To == item.From {
			continue
		}
		p := &part{Span: item, kind: elementPart, uses: x.operands(item)}
		first := x.At(item.From)
		name, named := c.Text(c.Object(item)["name"].Value)
		switch {
		case first.Text == "{" && named && x.At(item.From+1).Text != "...":
			name = strconv.Quote(name)
		case len(p.uses) > 0:
			name = p.uses[0]
		case first.Text == "...":
			name = x.At(item.From + 1).Text
		default:
			name = first.Text
		}
		p.subjects = []subject{{elementPart, name}}
		x.addPart(p)
	}
}

func (x *Index) addPart(p *part) {
	p.key = strconv.Itoa(int(p.kind)) + x.Spelled(p.Span)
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
func (x *Index) operands(s typescript.Span) []string {
	if x.WithoutType(s).To == s.From+1 && x.At(s.From).IsWord() {
		return []string{x.At(s.From).Text}
	}
	var names []string
	seen := map[string]bool{}
	for i := s.From; i < s.To; i++ {
		name := x.At(i).Text
		b, bound := x.Bindings[name]
		if bound && !b.TypeOnly && !seen[name] && x.IsReference(i) && !x.At(i+1).IsOneOf("(", "<") {
			names, seen[name] = append(names, name), true
		}
	}
	return names
}
