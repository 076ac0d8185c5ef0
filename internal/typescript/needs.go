package typescript

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tdewolff/parse/v2/js"
)

// Definition returns the code behind a top-level name: a variable's value, or a function or a class whole.
func (m *Module) Definition(name string) Span {
	b, bound := m.Bindings[name]
	if !bound || b.Imported() || b.TypeOnly || !m.At(b.At-1).IsOneOf("function", "*", "class", "enum", "namespace") {
		return b.Value
	}
	end := b.At
	// Braces that more of a type follows are the return type's.
	for end < len(m.List) && (m.At(end).Text != "{" || m.At(m.Next(end)).IsOneOf("{", "|", "&", ">", "[", ",")) {
		end = m.Next(end)
	}
	return Span{b.At + 1, min(m.Next(end), len(m.List))}
}

// Needs returns the top-level names that some code uses, directly or through their definitions.
func (m *Module) Needs(code ...Span) map[string]bool {
	needed := map[string]bool{}
	for todo := slices.Clone(code); len(todo) > 0; todo = todo[1:] {
		for i := todo[0].From; i < todo[0].To; i++ {
			name := m.At(i).Text
			if b, bound := m.Bindings[name]; bound && !needed[name] && i != b.At && m.IsReference(i) {
				needed[name], todo = true, append(todo, m.Definition(name))
			}
		}
	}
	return needed
}

// NeededOnlyBy returns the definitions that some code needs, and that the rest of the script does not.
func (m *Module) NeededOnlyBy(code ...Span) (definitions []Span) {
	needed, aside := m.Needs(code...), slices.Clone(code)
	for name := range needed {
		aside = append(aside, m.Definition(name))
	}
	slices.SortFunc(aside, func(a, b Span) int { return a.From - b.From })
	var rest []Span
	from := 0
	for _, s := range append(aside, Span{len(m.List), len(m.List)}) {
		rest, from = append(rest, Span{from, s.From}), max(from, s.To)
	}
	elsewhere := m.Needs(rest...)
	for name := range needed {
		if definition := m.Definition(name); !elsewhere[name] && definition.To > 0 {
			definitions = append(definitions, definition)
		}
	}
	return definitions
}

// enclosing returns the top-level name whose definition has a token, or "".
func (m *Module) enclosing(i int) string {
	at, _ := slices.BinarySearchFunc(m.Declared, i, func(b Binding, i int) int { return b.At - i })
	if at == 0 || i >= m.Definition(m.Declared[at-1].Name).To {
		return ""
	}
	return m.Declared[at-1].Name
}

// Spelled returns some tokens without what a formatter changes.
func (m *Module) Spelled(s Span) string {
	var words []string
	for i := s.From; i < s.To; i++ {
		switch t := m.At(i); {
		case t.Text == ";", t.Text == "," && m.At(i+1).IsOneOf(")", "]", "}"):
		case t.Kind == js.StringToken:
			words = append(words, strconv.Quote(t.Value()))
		default:
			words = append(words, t.Text)
		}
	}
	return strings.Join(words, " ")
}
