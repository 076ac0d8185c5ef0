package toolindex

import (
	"strings"

	"github.com/tdewolff/parse/v2/js"

	"git-loopengine/internal/text"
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
	s := style{newline: text.Newline(x.Source), quote: "'", bracePad: " "}
	if x.Binds("ToolDefinition") {
		s.annotation = typeAnnotation
	}
	model := x.tools.Statement
	if imports := x.partsOf(importPart); len(imports) > 0 {
		model = imports[len(imports)-1].Span
	}
	for i := model.From; i < model.To; i++ {
		switch t := x.At(i); {
		case t.Kind == js.StringToken:
			s.quote = t.Text[:1]
		case t.Text == "{" && x.At(i+1).Start == t.End && x.At(i+1).IsWord():
			s.bracePad = ""
		case t.Text == ";" && i == model.To-1:
			s.semicolon = ";"
		}
	}
	return s
}

// lineEnd returns where the line of token i ends, if only comments follow that token on it.
func (x *Index) lineEnd(i int) (int, bool) {
	offset, limit := x.At(i).End, x.At(i+1).Start
	for offset < limit {
		switch rest := x.Source[offset:limit]; {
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
	return offset, limit == len(x.Source)
}

// indent returns the blanks before an offset, and whether they start its line.
func (x *Index) indent(offset int) (string, bool) {
	before := strings.TrimRight(x.Source[:offset], " \t")
	return x.Source[len(before):offset], before == "" || before == text.BOM || strings.HasSuffix(before, "\n")
}

// lastToken returns the index of the part's last token, an element's comma included.
func (x *Index) lastToken(p *part) int {
	if p.kind == elementPart && x.At(p.To).Text == "," {
		return p.To
	}
	return p.To - 1
}

// ownLines returns the indentation and the line end of a part that shares its lines with no code.
func (x *Index) ownLines(p *part) (indent string, end int, own bool) {
	indent, starts := x.indent(x.At(p.From).Start)
	end, ends := x.lineEnd(x.lastToken(p))
	return indent, end, starts && ends
}

// spell returns a part's code in another file's style, and the comment that ends its line.
func (x *Index) spell(p *part, s style) (code, comment string) {
	var out strings.Builder
	for i := p.From; i < p.To; i++ {
		t := x.At(i)
		if t.Text == ";" && i == p.To-1 {
			break
		}
		if i > p.From {
			out.WriteString(x.Source[x.At(i-1).End:t.Start])
		}
		if t.Kind == js.StringToken && !strings.ContainsAny(t.Text[1:len(t.Text)-1], `'"\`) {
			t.Text = s.quote + t.Value() + s.quote
		}
		out.WriteString(t.Text)
	}
	if _, end, own := x.ownLines(p); own {
		comment = x.Source[x.At(x.lastToken(p)).End:end]
	}
	newlines := strings.NewReplacer("\r\n", s.newline, "\n", s.newline)
	return newlines.Replace(out.String()), newlines.Replace(comment)
}
