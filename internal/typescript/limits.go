package typescript

import (
	"fmt"
	"strings"

	"github.com/tdewolff/parse/v2/js"

	"git-loopengine/internal/finding"
)

// Limits on a script that is read. Parsing takes memory by the token, and stack by the level.
const (
	MaxScriptBytes = 2 << 20
	maxTokens      = 250_000
	maxNesting     = 200
	// maxExpression counts the tokens of an expression or statement, and of those around it.
	// Each may be a level to the parser.
	maxExpression = 10_000
	// maxForks counts the nested `a ? (b) : c => ...`, each of which the parser tries in two ways.
	maxForks = 10
)

// Why a script is not read. Each completes the sentence "the script ...".
var (
	tooLarge  = fmt.Sprintf("is past the limit of %d MiB", MaxScriptBytes>>20)
	tooMany   = fmt.Sprintf("is past the limit of %d tokens", maxTokens)
	tooDeep   = fmt.Sprintf("nests brackets past the limit of %d levels", maxNesting)
	tooForked = fmt.Sprintf("nests arrow functions in conditions past the limit of %d levels", maxForks)
	tooLong   = fmt.Sprintf("has an expression past the limit of %d tokens", maxExpression)
)

// LimitFinding reports a script that is not read, for the reason in Script.Unread.
func LimitFinding(file, why string) finding.Finding {
	return finding.Finding{
		ID: "too-large", Severity: finding.Error, File: file, Line: 1, Column: 1,
		Message: "the script " + why,
		Fix:     "move generated code into an npm dependency, and data into a file of its own",
	}
}

// depthGauge follows how deep a parser may be at each token.
type depthGauge struct {
	// starts holds, for each open bracket, the length of the expressions around it.
	starts []level
	level
	length, tokens int
}

type level struct {
	start int
	// angles counts the open < of type arguments, in which a comma ends nothing.
	angles int
	// forks counts those of this expression and the ones around it, which had outerForks.
	forks, outerForks int
	// ambiguous is how much of `? (` ... `) :` has been seen.
	ambiguous int
}

// add takes the next token, and returns the limit that it passes, or "".
// endsStatement says that the one before may end a statement.
func (g *depthGauge) add(t, before Token, endsStatement bool) string {
	continues := t.IsOneOf("else", "as", "satisfies", "in", "instanceof")
	switch {
	case before.Text == "," && g.angles == 0, before.Text == ";" && !continues,
		endsStatement && (t.IsWord() || t.Kind == js.StringToken) && !continues:
		g.length, g.level = g.start, level{start: g.start, forks: g.outerForks, outerForks: g.outerForks}
	case t.Text == "?":
		g.ambiguous = 1
	case t.Text == ":" && before.Text == ")" && g.ambiguous == 1:
		g.ambiguous = 2
	case t.Text == "=>" && g.ambiguous == 2:
		g.forks, g.ambiguous = g.forks+1, 0
	}
	g.length, g.tokens = g.length+1, g.tokens+1
	switch t.Kind {
	case js.OpenParenToken, js.OpenBracketToken, js.OpenBraceToken, js.TemplateStartToken:
		g.starts, g.level = append(g.starts, g.level), level{start: g.length, forks: g.forks, outerForks: g.forks}
	case js.CloseParenToken, js.CloseBracketToken, js.CloseBraceToken, js.TemplateEndToken:
		g.length, g.level, g.starts = g.start, g.starts[len(g.starts)-1], g.starts[:len(g.starts)-1]
	case js.TemplateMiddleToken:
		g.length = g.start
	case js.LtToken:
		g.angles++
	case js.GtToken, js.GtGtToken, js.GtGtGtToken:
		g.angles = max(0, g.angles-len(t.Text))
	}
	switch {
	case g.tokens > maxTokens:
		return tooMany
	case len(g.starts) > maxNesting:
		return tooDeep
	case g.forks > maxForks:
		return tooForked
	case g.length > maxExpression:
		return tooLong
	}
	return ""
}

// unparsable says why the parser must not be given a script, or "".
// Where the lexer lost its way, the parser may go on, so the rest is judged by its bytes.
func (ts *Tokens) unparsable() string {
	if ts.Unread != "" || ts.BrokenAt < 0 {
		return ts.Unread
	}
	depth := 0
	for _, b := range []byte(ts.Source[ts.BrokenAt:]) {
		if strings.IndexByte("([{", b) >= 0 {
			depth++
		} else if strings.IndexByte(")]}", b) >= 0 {
			depth = max(0, depth-1)
		}
		if depth > maxNesting {
			return tooDeep
		}
	}
	return ""
}
