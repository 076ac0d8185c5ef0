package typescript

import "slices"

// Module is the top level of a script: what it imports, declares and exports.
type Module struct {
	*Tokens
	Imports  []importStatement
	Bindings map[string]Binding
	// Declared holds every binding in order, with those of a name that is declared twice.
	Declared []Binding
	exports  []export
	// ExportsMore is set by `export *` and `export =`, whose names cannot be read here.
	ExportsMore bool
	// defaultValue is the expression after `export default`.
	defaultValue Span
}

// importStatement is an import, or an export from another file.
type importStatement struct {
	Span
	Path     Token
	typeOnly bool
	Reexport bool
	Names    []Specifier
}

// Specifier is `outer as inner`. The outer name of a namespace import is "*".
type Specifier struct {
	Outer, Inner string
	typeOnly     bool
	at           int
}

type Binding struct {
	Name string
	At   int
	// Value is a variable's initializer. Statement is set when that statement declares nothing else.
	Value, Statement Span
	TypeOnly         bool
	// Mutable is set for let and var, whose initializer need not be their value.
	Mutable bool
	// Path and ImportedAs are set for an import.
	Path, ImportedAs string
}

func (b Binding) Imported() bool { return b.ImportedAs != "" }

// export gives a local binding a public name. A re-export has no local.
type export struct {
	name, local string
	typeOnly    bool
}

func ParseModule(source []byte) *Module {
	m := &Module{Tokens: Lex(source), Bindings: map[string]Binding{}}
	for i := 0; i < len(m.List); {
		if t := m.At(i); t.IsWord() && (t.startsLine || m.At(i-1).IsOneOf(";", "}")) && !m.IsMember(i) {
			i = max(m.readStatement(i), i+1)
		} else {
			i = m.Next(i)
		}
	}
	return m
}

func (m *Module) bind(b Binding) {
	m.Declared = append(m.Declared, b)
	if earlier, taken := m.Bindings[b.Name]; !taken || earlier.TypeOnly {
		m.Bindings[b.Name] = b
	}
}

// readStatement returns the index after what it understood of the statement at i.
func (m *Module) readStatement(i int) int {
	switch {
	case m.At(i).Text == "import" && !m.At(i+1).IsOneOf("(", "."):
		return m.readClause(i)
	case m.At(i).Text != "export":
		return m.readDeclaration(i, i)
	case m.At(i+1).IsOneOf("{", "*") || m.At(i+1).Text == "type" && m.At(i+2).IsOneOf("{", "*"):
		return m.readClause(i)
	case m.At(i+1).Text == "=":
		m.ExportsMore = true
		return i + 2
	case m.At(i+1).Text == "default":
		m.exports, m.defaultValue = append(m.exports, export{name: "default"}), Span{i + 2, m.ExpressionEnd(i + 2)}
		return m.readDeclaration(i, i+2)
	}
	before := len(m.Declared)
	end := m.readDeclaration(i, i+1)
	for _, b := range m.Declared[before:] {
		m.exports = append(m.exports, export{b.Name, b.Name, b.TypeOnly})
	}
	return end
}

// readClause reads an import, or an export of names in braces or of *.
func (m *Module) readClause(start int) int {
	s := importStatement{Reexport: m.At(start).Text == "export"}
	i := start + 1
	if m.At(i).Text == "type" && m.At(i+1).Text != "," && (m.At(i+1).Text != "from" || !m.At(i+2).IsLiteral()) {
		s.typeOnly = true
		i++
	}
	if m.At(i).IsWord() {
		s.Names = append(s.Names, Specifier{Outer: "default", Inner: m.At(i).Text, at: i})
		if i++; m.At(i).Text == "," {
			i++
		}
	}
	switch {
	case m.Follows(i, "*", "as"):
		s.Names = append(s.Names, Specifier{Outer: "*", Inner: m.At(i + 2).name(), at: i + 2})
		i += 3
	case m.At(i).Text == "*":
		m.ExportsMore = m.ExportsMore || !s.typeOnly
		i++
	case m.At(i).Text == "{":
		for _, item := range m.Items(i) {
			if length := item.To - item.From; length > 0 {
				typeOnly := length%2 == 0
				first := item.From + 1 - length%2
				s.Names = append(s.Names, Specifier{m.At(first).name(), m.At(item.To - 1).name(), typeOnly, first})
			}
		}
		i = m.Next(i)
	}
	if m.At(i).Text == "from" {
		i++
	} else if s.Reexport {
		for _, name := range s.Names {
			m.exports = append(m.exports, export{name.Inner, name.Outer, s.typeOnly || name.typeOnly})
		}
		return i
	}
	path := ""
	if s.Path = m.At(i); s.Path.IsLiteral() {
		path = s.Path.Value()
		if i++; m.At(i).IsOneOf("with", "assert") && m.At(i+1).Text == "{" {
			i = m.Next(i + 1)
		}
		i = m.afterSemicolon(i)
		s.Span = Span{start, i}
		m.Imports = append(m.Imports, s)
	}
	for _, name := range s.Names {
		if typeOnly := s.typeOnly || name.typeOnly; s.Reexport {
			m.exports = append(m.exports, export{name: name.Inner, typeOnly: typeOnly})
		} else {
			m.bind(Binding{Name: name.Inner, At: name.at, TypeOnly: typeOnly, Path: path, ImportedAs: name.Outer})
		}
	}
	return i
}

// afterSemicolon skips a semicolon, unless it starts a line to guard the next statement.
func (m *Module) afterSemicolon(i int) int {
	if t := m.At(i); t.Text == ";" && !t.startsLine {
		return i + 1
	}
	return i
}

func (m *Module) readDeclaration(start, i int) int {
	ambient := m.At(i).Text == "declare"
	if m.At(i).IsOneOf("declare", "async", "abstract") || m.Follows(i, "const", "enum") {
		i++
	}
	keyword := m.At(i)
	if i++; keyword.Text == "function" && m.At(i).Text == "*" {
		i++
	}
	switch {
	case keyword.IsOneOf("const", "let", "var"):
		return m.readVariables(start, i, ambient)
	case keyword.IsOneOf("function", "class", "enum", "namespace", "interface", "type") && m.At(i).IsWord():
		m.bind(Binding{Name: m.At(i).Text, At: i, TypeOnly: ambient || keyword.IsOneOf("interface", "type")})
		return i + 1
	}
	return start + 1
}

func (m *Module) readVariables(start, i int, ambient bool) int {
	mutable := m.At(i-1).Text != "const"
	for first := true; ; first = false {
		target := i
		if i = m.Next(i); m.At(i).IsOneOf(":", "!") {
			i = m.ExpressionEnd(i, "=")
		}
		var value, statement Span
		if m.At(i).Text == "=" {
			value = Span{i + 1, m.ExpressionEnd(i + 1)}
			i = value.To
		}
		last := m.At(i).Text != ","
		if first && last {
			statement = Span{start, m.afterSemicolon(i)}
		}
		if m.At(target).IsWord() {
			m.bind(Binding{
				Name: m.At(target).Text, At: target, Value: value, Statement: statement, TypeOnly: ambient,
				Mutable: mutable,
			})
		}
		m.bindPattern(target)
		if last {
			return i
		}
		i++
	}
}

// bindPattern binds the names of a destructuring pattern.
func (m *Module) bindPattern(open int) {
	for i, end := open+1, m.At(open).Closer; i < end; i++ {
		if m.At(i).Text == "=" {
			i = m.ExpressionEnd(i+1) - 1
		} else if m.At(i).IsWord() && m.At(i+1).IsOneOf(",", "}", "]", "=") {
			m.bind(Binding{Name: m.At(i).Text, At: i})
		}
	}
}

// Exported returns the binding that the module exports under name.
func (m *Module) Exported(name string) (Binding, bool) {
	i := slices.IndexFunc(m.exports, func(e export) bool { return e.name == name && !e.typeOnly })
	if i < 0 {
		return Binding{}, false
	}
	return m.Bindings[m.exports[i].local], true
}

// IsReference reports whether token i could name a variable: it is no member and no key.
func (m *Module) IsReference(i int) bool {
	isKey := m.At(i+1).Text == ":" && m.At(i-1).IsOneOf("{", ",")
	return m.At(i).IsWord() && !m.IsMember(i) && !isKey
}
