package agent

import "slices"

// module is the top level of a script: what it imports, declares and exports.
type module struct {
	*tokens
	imports  []importStatement
	bindings map[string]binding
	// declared holds every binding in order, with those of a name that is declared twice.
	declared []binding
	exports  []export
	// exportsMore is set by `export *` and `export =`, whose names cannot be read here.
	exportsMore bool
}

// importStatement is an import, or an export from another file.
type importStatement struct {
	span
	path     token
	typeOnly bool
	reexport bool
	names    []specifier
}

// specifier is `outer as inner`. The outer name of a namespace import is "*".
type specifier struct {
	outer, inner string
	typeOnly     bool
	at           int
}

type binding struct {
	name string
	at   int
	// value is a variable's initializer. statement is set when that statement declares nothing else.
	value, statement span
	typeOnly         bool
	// mutable is set for let and var, whose initializer need not be their value.
	mutable bool
	// path and importedAs are set for an import.
	path, importedAs string
}

func (b binding) imported() bool { return b.importedAs != "" }

// export gives a local binding a public name. A re-export has no local.
type export struct {
	name, local string
	typeOnly    bool
}

func parseModule(source []byte) *module {
	m := &module{tokens: lex(source), bindings: map[string]binding{}}
	for i := 0; i < len(m.list); {
		if t := m.at(i); t.isWord() && (t.startsLine || m.at(i-1).isOneOf(";", "}")) && !m.isMember(i) {
			i = max(m.readStatement(i), i+1)
		} else {
			i = m.next(i)
		}
	}
	return m
}

func (m *module) bind(b binding) {
	m.declared = append(m.declared, b)
	if earlier, taken := m.bindings[b.name]; !taken || earlier.typeOnly {
		m.bindings[b.name] = b
	}
}

// readStatement returns the index after what it understood of the statement at i.
func (m *module) readStatement(i int) int {
	switch {
	case m.at(i).text == "import" && !m.at(i+1).isOneOf("(", "."):
		return m.readClause(i)
	case m.at(i).text != "export":
		return m.readDeclaration(i, i)
	case m.at(i+1).isOneOf("{", "*") || m.at(i+1).text == "type" && m.at(i+2).isOneOf("{", "*"):
		return m.readClause(i)
	case m.at(i+1).text == "=":
		m.exportsMore = true
		return i + 2
	case m.at(i+1).text == "default":
		m.exports = append(m.exports, export{name: "default"})
		return m.readDeclaration(i, i+2)
	}
	before := len(m.declared)
	end := m.readDeclaration(i, i+1)
	for _, b := range m.declared[before:] {
		m.exports = append(m.exports, export{b.name, b.name, b.typeOnly})
	}
	return end
}

// readClause reads an import, or an export of names in braces or of *.
func (m *module) readClause(start int) int {
	s := importStatement{reexport: m.at(start).text == "export"}
	i := start + 1
	if m.at(i).text == "type" && m.at(i+1).text != "," && (m.at(i+1).text != "from" || !m.at(i+2).isLiteral()) {
		s.typeOnly = true
		i++
	}
	if m.at(i).isWord() {
		s.names = append(s.names, specifier{outer: "default", inner: m.at(i).text, at: i})
		if i++; m.at(i).text == "," {
			i++
		}
	}
	switch {
	case m.follows(i, "*", "as"):
		s.names = append(s.names, specifier{outer: "*", inner: m.at(i + 2).name(), at: i + 2})
		i += 3
	case m.at(i).text == "*":
		m.exportsMore = m.exportsMore || !s.typeOnly
		i++
	case m.at(i).text == "{":
		for _, item := range m.items(i) {
			if length := item.to - item.from; length > 0 {
				typeOnly := length%2 == 0
				first := item.from + 1 - length%2
				s.names = append(s.names, specifier{m.at(first).name(), m.at(item.to - 1).name(), typeOnly, first})
			}
		}
		i = m.next(i)
	}
	if m.at(i).text == "from" {
		i++
	} else if s.reexport {
		for _, name := range s.names {
			m.exports = append(m.exports, export{name.inner, name.outer, s.typeOnly || name.typeOnly})
		}
		return i
	}
	path := ""
	if s.path = m.at(i); s.path.isLiteral() {
		path = s.path.value()
		if i++; m.at(i).isOneOf("with", "assert") && m.at(i+1).text == "{" {
			i = m.next(i + 1)
		}
		i = m.afterSemicolon(i)
		s.span = span{start, i}
		m.imports = append(m.imports, s)
	}
	for _, name := range s.names {
		if typeOnly := s.typeOnly || name.typeOnly; s.reexport {
			m.exports = append(m.exports, export{name: name.inner, typeOnly: typeOnly})
		} else {
			m.bind(binding{name: name.inner, at: name.at, typeOnly: typeOnly, path: path, importedAs: name.outer})
		}
	}
	return i
}

// afterSemicolon skips a semicolon, unless it starts a line to guard the next statement.
func (m *module) afterSemicolon(i int) int {
	if t := m.at(i); t.text == ";" && !t.startsLine {
		return i + 1
	}
	return i
}

func (m *module) readDeclaration(start, i int) int {
	ambient := m.at(i).text == "declare"
	if m.at(i).isOneOf("declare", "async", "abstract") || m.follows(i, "const", "enum") {
		i++
	}
	keyword := m.at(i)
	if i++; keyword.text == "function" && m.at(i).text == "*" {
		i++
	}
	switch {
	case keyword.isOneOf("const", "let", "var"):
		return m.readVariables(start, i, ambient)
	case keyword.isOneOf("function", "class", "enum", "namespace", "interface", "type") && m.at(i).isWord():
		m.bind(binding{name: m.at(i).text, at: i, typeOnly: ambient || keyword.isOneOf("interface", "type")})
		return i + 1
	}
	return start + 1
}

func (m *module) readVariables(start, i int, ambient bool) int {
	mutable := m.at(i-1).text != "const"
	for first := true; ; first = false {
		target := i
		if i = m.next(i); m.at(i).isOneOf(":", "!") {
			i = m.expressionEnd(i, "=")
		}
		var value, statement span
		if m.at(i).text == "=" {
			value = span{i + 1, m.expressionEnd(i + 1)}
			i = value.to
		}
		last := m.at(i).text != ","
		if first && last {
			statement = span{start, m.afterSemicolon(i)}
		}
		if m.at(target).isWord() {
			m.bind(binding{name: m.at(target).text, at: target, value: value, statement: statement, typeOnly: ambient, mutable: mutable})
		}
		m.bindPattern(target)
		if last {
			return i
		}
		i++
	}
}

// bindPattern binds the names of a destructuring pattern.
func (m *module) bindPattern(open int) {
	for i, end := open+1, m.at(open).closer; i < end; i++ {
		if m.at(i).text == "=" {
			i = m.expressionEnd(i+1) - 1
		} else if m.at(i).isWord() && m.at(i+1).isOneOf(",", "}", "]", "=") {
			m.bind(binding{name: m.at(i).text, at: i})
		}
	}
}

// exported returns the binding that the module exports under name.
func (m *module) exported(name string) (binding, bool) {
	i := slices.IndexFunc(m.exports, func(e export) bool { return e.name == name && !e.typeOnly })
	if i < 0 {
		return binding{}, false
	}
	return m.bindings[m.exports[i].local], true
}

// isReference reports whether token i could name a variable: it is no member and no key.
func (m *module) isReference(i int) bool {
	isKey := m.at(i+1).text == ":" && m.at(i-1).isOneOf("{", ",")
	return m.at(i).isWord() && !m.isMember(i) && !isKey
}
