package typescript

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"

	"git-loopengine/internal/text"
)

// Token is one token of TypeScript, which lexes as JavaScript does. Comments are left out.
type Token struct {
	Kind       js.TokenType
	Text       string
	Start, End int
	// Closer is the index of the token that closes this bracket or template, else its own.
	Closer       int
	Line, Column int
	startsLine   bool
}

func (t Token) IsWord() bool    { return js.IsIdentifierName(t.Kind) }
func (t Token) IsLiteral() bool { return t.Kind == js.StringToken || t.Kind == js.TemplateToken }

func (t Token) IsOneOf(texts ...string) bool { return slices.Contains(texts, t.Text) }

func (t Token) endsOperand() bool {
	return js.IsIdentifier(t.Kind) || js.IsNumeric(t.Kind) || t.IsLiteral() ||
		t.Kind == js.TemplateEndToken || t.Kind == js.RegExpToken || t.Kind == js.PrivateIdentifierToken ||
		t.IsOneOf(")", "]", "}", "++", "--", "this", "null", "true", "false")
}

// Span is the tokens from one index up to another.
type Span struct{ From, To int }

// Tokens is a lexed file.
type Tokens struct {
	Source string
	List   []Token
	// BrokenAt is the offset of an unclosed string, comment or bracket, or -1.
	BrokenAt int
	// Unread names the limit at which lexing stopped, if it did.
	Unread string
}

// At returns a token, or an empty one beyond either end, so that looking ahead needs no checks.
func (ts *Tokens) At(i int) Token {
	if i < 0 || i >= len(ts.List) {
		return Token{Closer: i, Start: len(ts.Source), End: len(ts.Source)}
	}
	return ts.List[i]
}

// Next returns the index after token i and all that it encloses.
func (ts *Tokens) Next(i int) int { return ts.At(i).Closer + 1 }

func (ts *Tokens) Follows(i int, texts ...string) bool {
	for n, want := range texts {
		if ts.At(i+n).Text != want {
			return false
		}
	}
	return true
}

func (ts *Tokens) IsMember(i int) bool { return ts.At(i-1).IsOneOf(".", "?.") }

func Lex(source []byte) *Tokens {
	ts := &Tokens{Source: string(source), List: make([]Token, 0, min(len(source)/3, 8192)), BrokenAt: -1}
	if len(source) > MaxScriptBytes {
		ts.BrokenAt, ts.Unread = 0, tooLarge
		return ts
	}
	var gauge depthGauge
	offset := len(source) - len(bytes.TrimPrefix(source, []byte(text.BOM)))
	// The lexer knows neither decorators nor a #! line. Texts come from the source, not this copy.
	input := bytes.ReplaceAll(source[offset:], []byte("@"), []byte("_"))
	if bytes.HasPrefix(input, []byte("#!")) {
		copy(input, "//")
	}
	lexer := js.NewLexer(parse.NewInputBytes(input))
	line, column, startsLine := 1, 1, true
	var open []int
	closedCondition := false
	for offset < len(source) {
		kind, data := lexer.Next()
		i := len(ts.List)
		if (kind == js.DivToken || kind == js.DivEqToken) && (closedCondition || !ts.endsValue(i-1)) {
			kind, data = lexer.RegExp()
		}
		if kind == js.ErrorToken {
			ts.BrokenAt = offset
			return ts
		}
		t := Token{kind, ts.Source[offset : offset+len(data)], offset, offset + len(data), i, line, column, startsLine}
		offset = t.End
		if last := strings.LastIndexByte(t.Text, '\n'); last >= 0 {
			line += strings.Count(t.Text, "\n")
			column = utf8.RuneCountInString(t.Text[last:])
		} else {
			column += utf8.RuneCountInString(t.Text)
		}
		closes := js.ErrorToken
		switch kind {
		case js.LineTerminatorToken, js.CommentLineTerminatorToken:
			startsLine = true
			continue
		case js.WhitespaceToken, js.CommentToken:
			continue
		case js.OpenParenToken, js.OpenBracketToken, js.OpenBraceToken, js.TemplateStartToken:
			open = append(open, i)
		case js.CloseParenToken:
			closes = js.OpenParenToken
		case js.CloseBracketToken:
			closes = js.OpenBracketToken
		case js.CloseBraceToken:
			closes = js.OpenBraceToken
		case js.TemplateEndToken:
			closes = js.TemplateStartToken
		}
		endsStatement := ts.At(i-1).Text == "}" || startsLine && !closedCondition && ts.At(i-1).endsOperand()
		startsLine, closedCondition = false, false
		if closes != js.ErrorToken {
			if len(open) == 0 || ts.List[open[len(open)-1]].Kind != closes {
				ts.BrokenAt = t.Start
				return ts
			}
			opener := open[len(open)-1]
			open = open[:len(open)-1]
			ts.List[opener].Closer = i
			closedCondition = ts.At(opener-1).IsOneOf("if", "while", "for") && !ts.IsMember(opener-1)
		}
		if ts.Unread = gauge.add(t, ts.At(i-1), endsStatement); ts.Unread != "" {
			ts.BrokenAt = t.Start
			return ts
		}
		ts.List = append(ts.List, t)
	}
	if len(open) > 0 {
		ts.BrokenAt = ts.List[open[len(open)-1]].Start
	}
	return ts
}

// endsValue reports whether an expression could end with token i.
func (ts *Tokens) endsValue(i int) bool {
	t := ts.At(i)
	if t.Text == "!" && ts.At(i-1).End == t.Start {
		return ts.At(i - 1).endsOperand()
	}
	return t.endsOperand() || t.IsWord() && (ts.IsMember(i) || t.Text == "const" && ts.At(i-1).Text == "as")
}

// typeArgumentsEnd returns the index of the > that closes the < at i, or i if that is a comparison.
func (ts *Tokens) typeArgumentsEnd(i int) int {
	const longest = 200
	if ts.At(i).Text != "<" || !ts.At(i-1).IsWord() || ts.At(i-1).End != ts.At(i).Start {
		return i
	}
	depth := 0
	for j := i; j < i+longest; j = ts.Next(j) {
		switch t := ts.At(j); {
		case t.Text == "<":
			depth++
		case t.IsOneOf(">", ">>", ">>>"):
			if depth -= len(t.Text); depth <= 0 {
				return j
			}
		case t.IsOneOf("", ")", "]", "}", ";", "=", "&&", "||"):
			return i
		}
	}
	return i
}

// ExpressionEnd returns the index after the expression or type that starts at i.
func (ts *Tokens) ExpressionEnd(i int, stops ...string) int {
	complete := false
	for {
		t := ts.At(i)
		newStatement := complete && t.startsLine && (t.IsWord() || t.Kind == js.StringToken) &&
			!t.IsOneOf("in", "instanceof")
		if newStatement || t.IsOneOf("", ",", ";", ")", "]", "}") || t.IsOneOf(stops...) ||
			t.Kind == js.TemplateMiddleToken || t.Kind == js.TemplateEndToken {
			return i
		}
		last := max(t.Closer, ts.typeArgumentsEnd(i))
		complete = last > i || ts.endsValue(last) && !t.IsOneOf("as", "satisfies")
		i = last + 1
	}
}

// Items splits what the bracket at open encloses at its commas. A hole is an empty span.
func (ts *Tokens) Items(open int) []Span {
	var items []Span
	end := ts.At(open).Closer
	for i := open + 1; i < end; i++ {
		from := i
		for i < end && ts.At(i).Text != "," {
			i = ts.Next(ts.typeArgumentsEnd(i))
		}
		items = append(items, Span{from, min(i, end)})
	}
	return items
}

// Value returns the text that a string, or a piece of a template, stands for.
func (t Token) Value() string {
	raw := t.Text[1 : len(t.Text)-1]
	if t.Kind == js.TemplateStartToken || t.Kind == js.TemplateMiddleToken {
		raw = strings.TrimSuffix(raw, "$")
	}
	raw = strings.ReplaceAll(raw, "\r\n", "\n")
	if !strings.Contains(raw, `\`) {
		return raw
	}
	var units []uint16
	for raw != "" {
		r, size := utf8.DecodeRuneInString(raw)
		raw = raw[size:]
		if r == '\\' {
			r, raw = unescape(raw)
		}
		if utf16.IsSurrogate(r) {
			units = append(units, uint16(r))
		} else if r >= 0 {
			units = utf16.AppendRune(units, r)
		}
	}
	return string(utf16.Decode(units))
}

// unescape reads what follows a backslash. A continued line gives -1.
func unescape(s string) (r rune, rest string) {
	r, size := utf8.DecodeRuneInString(s)
	rest = s[size:]
	if i := strings.IndexRune("nrtbfv0", r); i >= 0 {
		return rune("\n\r\t\b\f\v\x00"[i]), rest
	}
	var digits, after string
	switch {
	case r == '\n':
		return -1, rest
	case r == 'u' && strings.HasPrefix(rest, "{"):
		digits, after, _ = strings.Cut(rest[1:], "}")
	case r == 'u' && len(rest) >= 4:
		digits, after = rest[:4], rest[4:]
	case r == 'x' && len(rest) >= 2:
		digits, after = rest[:2], rest[2:]
	}
	if code, err := strconv.ParseUint(digits, 16, 21); err == nil {
		return rune(code), after
	}
	return r, rest
}

// name returns what a word or a quoted property name spells.
func (t Token) name() string {
	if t.IsLiteral() {
		return t.Value()
	}
	return t.Text
}
