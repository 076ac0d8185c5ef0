package actauth

import (
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// source finds the bytes of a node. yaml.v3 gives only the line and character where one starts.
type source struct {
	text   string
	starts map[*yaml.Node]int
}

// newSource walks the text once, beside the nodes, which come in the text's order.
func newSource(doc *document) source {
	s := source{doc.text, map[*yaml.Node]int{}}
	offset, line, column := 0, 1, 1
	var walk func(*yaml.Node)
	walk = func(node *yaml.Node) {
		for offset < len(s.text) && (line < node.Line || line == node.Line && column < node.Column) {
			r, size := utf8.DecodeRuneInString(s.text[offset:])
			offset += size
			column++
			if r == '\n' || r == '\u0085' || r == '\u2028' || r == '\u2029' || r == '\r' && s.at(offset) != '\n' {
				line, column = line+1, 1
			}
		}
		s.starts[node] = offset
		for _, child := range node.Content {
			walk(child)
		}
	}
	if doc.root != nil {
		walk(doc.root)
	}
	return s
}

// at returns the byte at i, or 0 past the end.
func (s source) at(i int) byte {
	if i >= len(s.text) {
		return 0
	}
	return s.text[i]
}

func (s source) lineStart(i int) int { return strings.LastIndexByte(s.text[:i], '\n') + 1 }

// lineEnd returns the offset just past the line that holds i.
func (s source) lineEnd(i int) int { return s.past(i, "\n") }

// past returns the offset just past the next occurrence of word, or the end of the text.
func (s source) past(i int, word string) int {
	if n := strings.Index(s.text[i:], word); n >= 0 {
		return i + n + len(word)
	}
	return len(s.text)
}

// skip passes white space, comments and any of the bytes in also.
func (s source) skip(i int, also string) int {
	for {
		switch b := s.at(i); {
		case b == '#':
			i = s.lineEnd(i)
		case strings.IndexByte(" \t\r\n", b) >= 0 || strings.IndexByte(also, b) >= 0:
			i++
		default:
			return i
		}
	}
}

// pastProperties returns where a node's anchor and tag end, or its start when it has neither.
func (s source) pastProperties(node *yaml.Node) int {
	end := s.starts[node]
	for i := end; s.at(i) == '&' || s.at(i) == '!'; i = s.skip(end, "") {
		stop := " \t\r\n"
		if s.at(i) == '&' {
			stop += ",]}"
		}
		end = i + max(1, strings.IndexAny(s.text[i:], stop))
	}
	return end
}

// content returns where a node's own text starts.
func (s source) content(node *yaml.Node) int { return s.skip(s.pastProperties(node), "") }

// isEmpty reports whether a node has no text at all, as the value in `key:`.
func isEmpty(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Value == "" && node.Style == 0 && node.Anchor == ""
}

func isFlow(node *yaml.Node) bool { return node.Style&yaml.FlowStyle != 0 }

// pastColon returns the offset just past the colon that follows a key, or past the key when it has none.
func (s source) pastColon(key *yaml.Node) int {
	end := s.end(key)
	if colon := s.skip(end, ""); s.at(colon) == ':' {
		return colon + 1
	}
	return end
}

func (s source) pairEnd(p pair) int {
	if isEmpty(p.value) {
		return s.pastColon(p.key)
	}
	return s.end(p.value)
}

// end returns the offset just past a node's last character.
func (s source) end(node *yaml.Node) int {
	switch node.Kind {
	case yaml.AliasNode:
		return s.past(s.starts[node], node.Value)
	case yaml.ScalarNode:
		return s.scalarEnd(node)
	}
	open := s.content(node)
	end := min(open+1, len(s.text))
	if n := len(node.Content); node.Kind == yaml.MappingNode && n > 0 {
		end = s.pairEnd(pair{node.Content[n-2], node.Content[n-1]})
	} else if n > 0 {
		end = s.end(node.Content[n-1])
	}
	// A pair in a flow list, as in [a: b], is a map without braces.
	if isFlow(node) && (node.Kind == yaml.SequenceNode || s.at(open) == '{') {
		end = min(s.skip(end, ",")+1, len(s.text))
	}
	return end
}

func (s source) scalarEnd(node *yaml.Node) int {
	i := s.content(node)
	switch {
	case node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		quote := s.at(i)
		for i++; i < len(s.text); i++ {
			if b := s.text[i]; b == '\\' && quote == '"' || b == '\'' && quote == '\'' && s.at(i+1) == '\'' {
				i++
			} else if b == quote {
				return i + 1
			}
		}
		return len(s.text)
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		if strings.TrimSpace(node.Value) == "" {
			return i + max(0, strings.IndexAny(s.text[i:], " \t\r\n"))
		}
		i = s.lineEnd(i)
	case node.Value == "":
		return s.pastProperties(node)
	}
	// Folding changes only the white space between a scalar's words.
	for word := range strings.FieldsSeq(node.Value) {
		i = s.past(i, word)
	}
	return i
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func isComment(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, " \t"), "#") }

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }
