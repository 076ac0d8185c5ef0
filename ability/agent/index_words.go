package agent

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tdewolff/parse/v2/js"

	"git-loopengine/ability/merging"
	"git-loopengine/ability/text"
)

// IndexWords reads tools/index.ts for merging.Guard.
func IndexWords(index []byte) merging.Words {
	ts := lex(index)
	words := merging.Words{Code: ts.codeWords(span{0, len(ts.list)})}
	for i := -1; i < len(ts.list); i++ {
		words.Comments = append(words.Comments, ts.commentWords(ts.commentsAfter(i))...)
	}
	return words
}

// WiringWords returns what an install writes into an index for some tools.
func WiringWords(tools []Tool) merging.Words {
	var code []string
	for _, tool := range tools {
		for kind := importPart; kind <= elementPart; kind++ {
			code = append(code, style{quote: "'", annotation: typeAnnotation}.code(kind, tool, tool.plainWiring()))
		}
	}
	return IndexWords([]byte(strings.Join(code, "\n")))
}

// codeWords counts an import's extension as layout, since a project spells all of them one way.
func (ts *tokens) codeWords(s span) []string {
	var words []string
	for _, t := range ts.list[s.from:s.to] {
		switch {
		case t.isOneOf(";", ","):
		case t.kind == js.StringToken && siblingFile(t.value()) != "":
			words = append(words, "'./"+siblingFile(t.value())+"'")
		case t.kind == js.StringToken:
			words = append(words, "'"+t.value()+"'")
		default:
			words = append(words, strings.ReplaceAll(t.text, "\r", ""))
		}
	}
	return words
}

func (ts *tokens) commentWords(comments []splice) []string {
	var words []string
	for _, comment := range comments {
		for line := range strings.Lines(ts.source[comment.start:comment.end]) {
			if line = strings.Join(strings.Fields(line), " "); line != "" {
				words = append(words, line)
			}
		}
	}
	return words
}

// commentsAfter finds the comments between token i, which may be -1, and the next. Whatever else
// the lexer passed over counts as one too.
func (ts *tokens) commentsAfter(i int) []splice {
	offset, limit := len(ts.source)-len(strings.TrimPrefix(ts.source, text.BOM)), ts.at(i+1).start
	if i >= 0 {
		offset = ts.at(i).end
	}
	var comments []splice
	for {
		rest := strings.TrimLeftFunc(ts.source[offset:limit], unicode.IsSpace)
		if rest == "" {
			return comments
		}
		length := strings.IndexAny(rest, "\r\n")
		if closing := strings.Index(rest[1:], "*/"); strings.HasPrefix(rest, "/*") && closing > 0 {
			length = closing + len("/*/")
		} else if length < 0 {
			length = len(rest)
		}
		offset = limit - len(rest) + length
		comments = append(comments, splice{start: offset - length, end: offset})
	}
}

// commentsBeside finds the comments before and after a part on its own lines. One on a line above is the file's.
func (x *Index) commentsBeside(p *part) []splice {
	oneLine := func(from, to int) bool { return !strings.Contains(x.source[from:to], "\n") }
	comments := slices.DeleteFunc(x.commentsAfter(p.from-1), func(c splice) bool { return !oneLine(c.end, x.at(p.from).start) })
	_, endsLine := x.lineEnd(x.lastToken(p))
	for i := p.to - 1; i == p.to-1 || i == x.lastToken(p) && endsLine; i++ {
		comments = append(comments, slices.DeleteFunc(x.commentsAfter(i), func(c splice) bool { return !oneLine(x.at(p.to-1).end, c.start) })...)
	}
	return comments
}

// Remarks returns what a person has added to a tool's imports, wrapper and element: comments, casts,
// aliases and further imports from its file.
func (x *Index) Remarks(tool Tool) []string {
	w := x.wiringOf(tool)
	var words merging.Words
	for _, p := range append([]*part{w.wrapper, w.element}, x.fromFile[tool.Installed]...) {
		if p == nil {
			continue
		}
		comments := x.commentsBeside(p)
		for i := p.from; i < p.to-1; i++ {
			comments = append(comments, x.commentsAfter(i)...)
		}
		words.Code, words.Comments = append(words.Code, x.codeWords(p.span)...), append(words.Comments, x.commentWords(comments)...)
	}
	return words.Beyond(WiringWords([]Tool{tool}))
}

// WithoutRemarks returns the index with the tools written as an install writes them.
func (x *Index) WithoutRemarks(tools []Tool) ([]byte, error) {
	var splices []splice
	var extra []*part
	for _, tool := range tools {
		w, plain := x.wiringOf(tool), tool.plainWiring()
		if w.imported == nil || len(x.Remarks(tool)) == 0 {
			continue
		}
		if w.local != plain.local && x.Binds(plain.local) {
			plain = w // the alias makes room for something of the user's
		}
		for kind, p := range []*part{w.imported, w.wrapper, w.element} {
			if p == nil {
				continue
			}
			last := p.to - 1
			if x.at(last).text == ";" {
				last--
			}
			splices = append(splices, splice{x.at(p.from).start, x.at(last).end, x.style().code(partKind(kind), tool, plain)})
			for _, comment := range x.commentsBeside(p) {
				comment.start = len(strings.TrimRight(x.source[:comment.start], " \t"))
				splices = append(splices, comment)
			}
		}
		extra = append(extra, slices.DeleteFunc(slices.Clone(x.fromFile[tool.Installed]), func(p *part) bool { return p == w.imported })...)
	}
	if len(splices) == 0 {
		return []byte(x.source), nil
	}
	bare, err := ParseIndex(x.spliced(splices))
	if err == nil {
		bare, err = bare.edited(nil, extra)
	}
	if err != nil {
		return nil, err
	}
	return []byte(bare.source), nil
}
