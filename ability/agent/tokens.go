package agent

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"

	"git-loopengine/ability/text"
)

// token is one token of TypeScript, which lexes as JavaScript does. Comments are left out.
type token struct {
	kind       js.TokenType
	text       string
	start, end int
	// closer is the index of the token that closes this bracket or template, else its own.
	closer       int
	line, column int
	startsLine   bool
}

func (t token) isWord() bool    { return js.IsIdentifierName(t.kind) }
func (t token) isLiteral() bool { return t.kind == js.StringToken || t.kind == js.TemplateToken }

func (t token) isOneOf(texts ...string) bool { return slices.Contains(texts, t.text) }

func (t token) endsOperand() bool {
	return js.IsIdentifier(t.kind) || js.IsNumeric(t.kind) || t.isLiteral() ||
		t.kind == js.TemplateEndToken || t.kind == js.RegExpToken || t.kind == js.PrivateIdentifierToken ||
		t.isOneOf(")", "]", "}", "++", "--", "this", "null", "true", "false")
}

// span is the tokens from one index up to another.
type span struct{ from, to int }

// tokens is a lexed file.
type tokens struct {
	source string
	list   []token
	// brokenAt is the offset of an unclosed string, comment or bracket, or -1.
	brokenAt int
	// unread names the limit at which lexing stopped, if it did.
	unread string
}

// at returns a token, or an empty one beyond either end, so that looking ahead needs no checks.
func (ts *tokens) at(i int) token {
	if i < 0 || i >= len(ts.list) {
		return token{closer: i, start: len(ts.source), end: len(ts.source)}
	}
	return ts.list[i]
}

// next returns the index after token i and all that it encloses.
func (ts *tokens) next(i int) int { return ts.at(i).closer + 1 }

func (ts *tokens) follows(i int, texts ...string) bool {
	for n, want := range texts {
		if ts.at(i+n).text != want {
			return false
		}
	}
	return true
}

func (ts *tokens) isMember(i int) bool { return ts.at(i-1).isOneOf(".", "?.") }

func lex(source []byte) *tokens {
	ts := &tokens{source: string(source), list: make([]token, 0, min(len(source)/6, 4096)), brokenAt: -1}
	if len(source) > MaxScriptBytes {
		ts.brokenAt, ts.unread = 0, tooLarge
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
		i := len(ts.list)
		if (kind == js.DivToken || kind == js.DivEqToken) && (closedCondition || !ts.endsValue(i-1)) {
			kind, data = lexer.RegExp()
		}
		if kind == js.ErrorToken {
			ts.brokenAt = offset
			return ts
		}
		t := token{kind, ts.source[offset : offset+len(data)], offset, offset + len(data), i, line, column, startsLine}
		offset = t.end
		if last := strings.LastIndexByte(t.text, '\n'); last >= 0 {
			line += strings.Count(t.text, "\n")
			column = utf8.RuneCountInString(t.text[last:])
		} else {
			column += utf8.RuneCountInString(t.text)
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
		endsStatement := ts.at(i-1).text == "}" || startsLine && !closedCondition && ts.at(i-1).endsOperand()
		startsLine, closedCondition = false, false
		if closes != js.ErrorToken {
			if len(open) == 0 || ts.list[open[len(open)-1]].kind != closes {
				ts.brokenAt = t.start
				return ts
			}
			opener := open[len(open)-1]
			open = open[:len(open)-1]
			ts.list[opener].closer = i
			closedCondition = ts.at(opener-1).isOneOf("if", "while", "for") && !ts.isMember(opener-1)
		}
		if ts.unread = gauge.add(t, ts.at(i-1), endsStatement); ts.unread != "" {
			ts.brokenAt = t.start
			return ts
		}
		ts.list = append(ts.list, t)
	}
	if len(open) > 0 {
		ts.brokenAt = ts.list[open[len(open)-1]].start
	}
	return ts
}

// endsValue reports whether an expression could end with token i.
func (ts *tokens) endsValue(i int) bool {
	t := ts.at(i)
	if t.text == "!" && ts.at(i-1).end == t.start {
		return ts.at(i - 1).endsOperand()
	}
	return t.endsOperand() || t.isWord() && (ts.isMember(i) || t.text == "const" && ts.at(i-1).text == "as")
}

// typeArgumentsEnd returns the index of the > that closes the < at i, or i if that is a comparison.
func (ts *tokens) typeArgumentsEnd(i int) int {
	const longest = 200
	if ts.at(i).text != "<" || !ts.at(i-1).isWord() || ts.at(i-1).end != ts.at(i).start {
		return i
	}
	depth := 0
	for j := i; j < i+longest; j = ts.next(j) {
		switch t := ts.at(j); {
		case t.text == "<":
			depth++
		case t.isOneOf(">", ">>", ">>>"):
			if depth -= len(t.text); depth <= 0 {
				return j
			}
		case t.isOneOf("", ")", "]", "}", ";", "=", "&&", "||"):
			return i
		}
	}
	return i
}

// expressionEnd returns the index after the expression or type that starts at i.
func (ts *tokens) expressionEnd(i int, stops ...string) int {
	complete := false
	for {
		t := ts.at(i)
		newStatement := complete && t.startsLine && (t.isWord() || t.kind == js.StringToken) && !t.isOneOf("in", "instanceof")
		if newStatement || t.isOneOf("", ",", ";", ")", "]", "}") || t.isOneOf(stops...) ||
			t.kind == js.TemplateMiddleToken || t.kind == js.TemplateEndToken {
			return i
		}
		last := max(t.closer, ts.typeArgumentsEnd(i))
		complete = last > i || ts.endsValue(last) && !t.isOneOf("as", "satisfies")
		i = last + 1
	}
}

// items splits what the bracket at open encloses at its commas. A hole is an empty span.
func (ts *tokens) items(open int) []span {
	var items []span
	end := ts.at(open).closer
	for i := open + 1; i < end; i++ {
		from := i
		for i < end && ts.at(i).text != "," {
			i = ts.next(ts.typeArgumentsEnd(i))
		}
		items = append(items, span{from, min(i, end)})
	}
	return items
}

// value returns the text that a string, or a piece of a template, stands for.
func (t token) value() string {
	raw := t.text[1 : len(t.text)-1]
	if t.kind == js.TemplateStartToken || t.kind == js.TemplateMiddleToken {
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
func (t token) name() string {
	if t.isLiteral() {
		return t.value()
	}
	return t.text
}
