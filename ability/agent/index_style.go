package agent

import (
	"strings"

	"github.com/tdewolff/parse/v2/js"

	"git-loopengine/ability/text"
)

// style is how the file spells what a formatter is free to choose.
type style struct {
	newline, quote, semicolon, bracePad string
	// annotation is a wrapper's type, if the file has imported it.
	annotation string
}

const typeAnnotation = ": ToolDefinition"

// code writes one part of a tool's wiring. It is empty for the wrapper of a tool that needs none.
func (s style) code(kind partKind, tool Tool, w wiring) string {
	braces := func(inside string) string { return "{" + s.bracePad + inside + s.bracePad + "}" }
	switch {
	case kind == elementPart:
		return w.listed
	case kind == importPart:
		names := w.local
		if names != tool.export() {
			names = tool.export() + " as " + w.local
		}
		return "import " + braces(names) + " from " + s.quote + "./" + tool.Installed + ".js" + s.quote
	case !tool.namespaced():
		return ""
	}
	return "const " + w.listed + s.annotation + " = " + braces("..."+w.local+", name: "+s.quote+tool.Installed+s.quote)
}

func (x *Index) style() style {
	s := style{newline: text.Newline(x.source), quote: "'", bracePad: " "}
	if x.Binds("ToolDefinition") {
		s.annotation = typeAnnotation
	}
	model := x.tools.statement
	if imports := x.partsOf(importPart); len(imports) > 0 {
		model = imports[len(imports)-1].span
	}
	for i := model.from; i < model.to; i++ {
		switch t := x.at(i); {
		case t.kind == js.StringToken:
			s.quote = t.text[:1]
		case t.text == "{" && x.at(i+1).start == t.end && x.at(i+1).isWord():
			s.bracePad = ""
		case t.text == ";" && i == model.to-1:
			s.semicolon = ";"
		}
	}
	return s
}

// lineEnd returns where the line of token i ends, if only comments follow that token on it.
func (x *Index) lineEnd(i int) (int, bool) {
	offset, limit := x.at(i).end, x.at(i+1).start
	for offset < limit {
		switch rest := x.source[offset:limit]; {
		case rest[0] == '\n' || rest[0] == '\r':
			return offset, true
		case strings.HasPrefix(rest, "/*"):
			offset += strings.Index(rest[2:], "*/") + 4
		case strings.HasPrefix(rest, "//"):
			offset += strings.IndexAny(rest+"\n", "\r\n")
		default:
			offset++
		}
	}
	return offset, limit == len(x.source)
}

// indent returns the blanks before an offset, and whether they start its line.
func (x *Index) indent(offset int) (string, bool) {
	before := strings.TrimRight(x.source[:offset], " \t")
	return x.source[len(before):offset], before == "" || before == text.BOM || strings.HasSuffix(before, "\n")
}

// lastToken returns the index of the part's last token, an element's comma included.
func (x *Index) lastToken(p *part) int {
	if p.kind == elementPart && x.at(p.to).text == "," {
		return p.to
	}
	return p.to - 1
}

// ownLines returns the indentation and the line end of a part that shares its lines with no code.
func (x *Index) ownLines(p *part) (indent string, end int, own bool) {
	indent, starts := x.indent(x.at(p.from).start)
	end, ends := x.lineEnd(x.lastToken(p))
	return indent, end, starts && ends
}

// spell returns a part's code in another file's style, and the comment that ends its line.
func (x *Index) spell(p *part, s style) (code, comment string) {
	var out strings.Builder
	for i := p.from; i < p.to; i++ {
		t := x.at(i)
		if t.text == ";" && i == p.to-1 {
			break
		}
		if i > p.from {
			out.WriteString(x.source[x.at(i-1).end:t.start])
		}
		if t.kind == js.StringToken && !strings.ContainsAny(t.text[1:len(t.text)-1], `'"\`) {
			t.text = s.quote + t.value() + s.quote
		}
		out.WriteString(t.text)
	}
	if _, end, own := x.ownLines(p); own {
		comment = x.source[x.at(x.lastToken(p)).end:end]
	}
	newlines := strings.NewReplacer("\r\n", s.newline, "\n", s.newline)
	return newlines.Replace(out.String()), newlines.Replace(comment)
}
