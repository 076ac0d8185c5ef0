package toolindex

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tdewolff/parse/v2/js"

	"git-loopengine/internal/merging"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
)

// Words reads tools/index.ts for merging.Guard.
func Words(index []byte) merging.Words {
	ts := typescript.Lex(index)
	words := merging.Words{Code: codeWords(ts, typescript.Span{From: 0, To: len(ts.List)})}
	for i := -1; i < len(ts.List); i++ {
		words.Comments = append(words.Comments, commentWords(ts, commentsAfter(ts, i))...)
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
	return Words([]byte(strings.Join(code, "\n")))
}

// codeWords counts an import's extension as layout, since a project spells all of them one way.
func codeWords(ts *typescript.Tokens, s typescript.Span) []string {
	var words []string
	for _, t := range ts.List[s.From:s.To] {
		switch {
		case t.IsOneOf(";", ","):
		case t.Kind == js.StringToken && siblingFile(t.Value()) != "":
			words = append(words, "'./"+siblingFile(t.Value())+"'")
		case t.Kind == js.StringToken:
			words = append(words, "'"+t.Value()+"'")
		default:
			words = append(words, strings.ReplaceAll(t.Text, "\r", ""))
		}
	}
	return words
}

func commentWords(ts *typescript.Tokens, comments []splice) []string {
	var words []string
	for _, comment := range comments {
		for line := range strings.Lines(ts.Source[comment.start:comment.end]) {
			if line = strings.Join(strings.Fields(line), " "); line != "" {
				words = append(words, line)
			}
		}
	}
	return words
}

// commentsAfter finds the comments between token i, which may be -1, and the next. Whatever else
// the lexer passed over counts as one too.
func commentsAfter(ts *typescript.Tokens, i int) []splice {
	offset, limit := len(ts.Source)-len(strings.TrimPrefix(ts.Source, text.BOM)), ts.At(i+1).Start
	if i >= 0 {
		offset = ts.At(i).End
	}
	var comments []splice
	for {
		rest := strings.TrimLeftFunc(ts.Source[offset:limit], unicode.IsSpace)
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
	oneLine := func(from, to int) bool { return !strings.Contains(x.Source[from:to], "\n") }
	comments := slices.DeleteFunc(commentsAfter(x.Tokens, p.From-1), func(c splice) bool {
		return !oneLine(c.end, x.At(p.From).Start)
	})
	_, endsLine := x.lineEnd(x.lastToken(p))
	for i := p.To - 1; i == p.To-1 || i == x.lastToken(p) && endsLine; i++ {
		comments = append(comments, slices.DeleteFunc(commentsAfter(x.Tokens, i), func(c splice) bool {
			return !oneLine(x.At(p.To-1).End, c.start)
		})...)
	}
	return comments
}

// Remarks returns what a person has added to a tool's imports, wrapper and element: comments, casts,
// aliases and further imports from its file.
func (x *Index) Remarks(tool Tool) []string {
	w := x.wiringOf(tool)
	parts := slices.DeleteFunc(append([]*part{w.wrapper, w.element}, x.fromFile[tool.Installed]...),
		func(p *part) bool {
			return p == nil
		})
	var words merging.Words
	tokens := 0
	for _, p := range parts {
		comments := x.commentsBeside(p)
		for i := p.From; i < p.To-1; i++ {
			comments = append(comments, commentsAfter(x.Tokens, i)...)
		}
		words.Comments, tokens = append(words.Comments, commentWords(x.Tokens, comments)...), tokens+p.To-p.From
	}
	// Nearly every tool has just `import { a } from './a.js';` and `a`, and `log` asks about thousands.
	const plainTokens = 8
	if w.imported != nil && w.element != nil && tokens <= plainTokens && words.Comments == nil {
		return nil
	}
	for _, p := range parts {
		words.Code = append(words.Code, codeWords(x.Tokens, p.Span)...)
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
			last := p.To - 1
			if x.At(last).Text == ";" {
				last--
			}
			splices = append(splices, splice{
				x.At(p.From).Start, x.At(last).End, x.style().code(partKind(kind), tool, plain),
			})
			for _, comment := range x.commentsBeside(p) {
				comment.start = len(strings.TrimRight(x.Source[:comment.start], " \t"))
				splices = append(splices, comment)
			}
		}
		extra = append(extra, slices.DeleteFunc(slices.Clone(x.fromFile[tool.Installed]), func(p *part) bool {
			return p == w.imported
		})...)
	}
	if len(splices) == 0 {
		return []byte(x.Source), nil
	}
	bare, err := Parse(x.spliced(splices))
	if err == nil {
		bare, err = bare.edited(nil, extra)
	}
	if err != nil {
		return nil, err
	}
	return []byte(bare.Source), nil
}
