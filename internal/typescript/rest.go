package typescript

import (
	"strings"

	"github.com/tdewolff/parse/v2/js"
)

// IsInert says whether an expression only puts values together: it calls, assigns and defines nothing.
func (m *Module) IsInert(s Span) bool {
	for i := s.From; i < s.To; i++ {
		t, before := m.At(i), m.At(i-1)
		calls := i > s.From && (m.endsValue(i-1) || before.IsOneOf("?.", ">")) &&
			(t.Text == "(" || t.Kind == js.TemplateToken || t.Kind == js.TemplateStartToken)
		harmless := before.Text == "Number" || m.IsMember(i-1) && before.IsOneOf("join", "trim")
		if calls && !harmless || t.isAssignment() ||
			t.IsOneOf("++", "--", "=>", "delete", "await", "new", "function", "class", "import") && !m.IsMember(i) {
			return false
		}
	}
	return s.To > s.From
}

func (t Token) isAssignment() bool {
	return js.IsOperator(t.Kind) && strings.HasSuffix(t.Text, "=") && !t.IsOneOf("==", "===", "!=", "!==", "<=", ">=")
}

func (t Token) isText() bool {
	return t.IsLiteral() || t.Kind == js.TemplateStartToken || t.Kind == js.TemplateMiddleToken ||
		t.Kind == js.TemplateEndToken
}

// Omission is the part of a script that does not matter to some question.
type Omission struct {
	// Items are taken out of their lists or objects.
	Items []Span
	// Prose loses the wording of its sentences.
	Prose []Span
	// Exports lets exported constants go as the others do, but for those to Keep.
	Exports bool
	Keep    []string
}

// Rest returns a script without an omission, and without the inert constants and the imports that nothing else uses.
func (m *Module) Rest(omit Omission) []byte {
	if m.BrokenAt >= 0 {
		return []byte(m.Source)
	}
	cut, unused := make([]bool, len(m.List)+1), make([]bool, len(m.List)+1)
	mark := func(marks []bool, s Span, to bool) {
		for i := s.From; i < min(s.To, len(marks)); i++ {
			marks[i] = to
		}
	}
	for _, item := range omit.Items {
		mark(cut, item, true)
		cut[item.To] = m.At(item.To).Text == ","
	}
	declaring := m.droppable(omit.Exports)
	for _, name := range omit.Keep {
		delete(declaring, name)
	}
	for _, statement := range declaring {
		mark(unused, statement, true)
	}
	for todo := []Span{{0, len(m.List)}}; len(todo) > 0; todo = todo[1:] {
		for i := todo[0].From; i < todo[0].To; i++ {
			if s, ok := declaring[m.At(i).Text]; ok && !cut[i] && !unused[i] && unused[s.From] && !m.IsMember(i) {
				mark(unused, s, false)
				todo = append(todo, s)
			}
		}
	}
	prose := make([]bool, len(m.List))
	for _, s := range omit.Prose {
		mark(prose, s, true)
	}
	var out []byte
	for i, t := range m.List {
		if cut[i] || unused[i] {
			continue
		}
		out = append(out, ' ')
		if t.startsLine {
			out = append(out, '\n')
		}
		if prose[i] && t.isText() && strings.ContainsAny(t.Text, " \n") && m.At(i-1).Text != "(" {
			end := 1
			if strings.HasSuffix(t.Text, "${") {
				end = 2
			}
			t.Text = t.Text[:1] + " " + t.Text[len(t.Text)-end:]
		}
		out = append(out, t.Text...)
	}
	return out
}

// droppable maps names to the statements that do nothing but declare them.
func (m *Module) droppable(exportsToo bool) map[string]Span {
	declaring := map[string]Span{}
	for _, statement := range m.Imports {
		for _, name := range statement.Names {
			if !statement.Reexport {
				declaring[name.Inner] = statement.Span
			}
		}
	}
	for name, b := range m.Bindings {
		if first := m.At(b.Statement.From).Text; b.Statement.To > 0 && m.IsInert(b.Value) &&
			(first == "const" || first == "export" && exportsToo) {
			declaring[name] = b.Statement
		}
	}
	return declaring
}

// ExportLists returns the statements that only export names: export { a } and export * from 'b'.
func (m *Module) ExportLists() (lists []Span) {
	for _, statement := range m.Imports {
		if statement.Reexport {
			lists = append(lists, statement.Span)
		}
	}
	for i := 0; i < len(m.List); i = m.Next(i) {
		if m.Follows(i, "export", "{") {
			lists = append(lists, Span{i, m.Next(i + 1)})
		}
	}
	return lists
}
