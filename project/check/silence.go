package check

import (
	"slices"
	"sort"
	"strings"
	"unicode"

	"git-loopengine/ability/actauth"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
)

// directive starts a comment that silences warnings: on its line or the next, or with a suffix further.
const (
	directive = "loopengine-ignore"
	inFile    = "-file"
	inAgent   = "-agent"
)

// comments are the directives of one file.
type comments struct {
	lines []string
	// wide holds the ids that are silenced beyond a line, each after its directive's suffix.
	wide map[string]bool
}

func readComments(data []byte) comments {
	c := comments{wide: map[string]bool{}}
	if source := string(data); strings.Contains(source, directive) {
		c.lines = strings.Split(source, "\n")
	}
	for _, line := range c.lines {
		for _, reach := range []string{inFile, inAgent} {
			for _, id := range silenced(line, reach) {
				c.wide[reach+id] = true
			}
		}
	}
	return c
}

// silenced returns the words after the directive in a line's comment, up to "--", which starts a reason.
func silenced(line, reach string) []string {
	before, after, found := strings.Cut(line, directive+reach)
	if !found || strings.HasPrefix(after, "-") ||
		!strings.ContainsAny(before, "#*") && !strings.Contains(before, "//") && !strings.Contains(before, "<!--") {
		return nil
	}
	ids, _, _ := strings.Cut(after, "--")
	return strings.FieldsFunc(ids, func(r rune) bool { return r != '-' && !unicode.IsLetter(r) })
}

func isOnlyComment(line string) bool {
	line = strings.TrimSpace(strings.TrimPrefix(line, text.BOM))
	return slices.ContainsFunc([]string{"#", "//", "/*", "*", "<!--"}, func(start string) bool {
		return strings.HasPrefix(line, start)
	})
}

// silence reports whether a comment in the lines from first to last, or right above them, names id.
func (c comments) silence(id string, first, last int) bool {
	if c.wide[inFile+id] || c.lines == nil || first > len(c.lines) {
		return c.wide[inFile+id]
	}
	for first > 1 && isOnlyComment(c.lines[first-2]) {
		first--
	}
	return slices.ContainsFunc(c.lines[first-1:min(last, len(c.lines))], func(line string) bool {
		return slices.Contains(silenced(line, ""), id)
	})
}

// unsilenced drops the warnings that a comment names. In the file of the rules, a comment
// covers its whole rule, and may cover the whole agent.
func unsilenced(
	found finding.List, read func(file string) []byte, rulesFile string, rules []actauth.Rule,
) finding.List {
	byFile := map[string]comments{}
	of := func(file string) comments {
		if _, done := byFile[file]; !done {
			byFile[file] = readComments(read(file))
		}
		return byFile[file]
	}
	return slices.DeleteFunc(found, func(f finding.Finding) bool {
		if f.Severity != finding.Warning {
			return false
		}
		first, last := f.Line, f.Line
		i := sort.Search(len(rules), func(i int) bool { return rules[i].LastLine >= f.Line })
		if f.File == rulesFile && i < len(rules) && rules[i].Line <= f.Line {
			first, last = rules[i].Line, rules[i].LastLine
		}
		return of(rulesFile).wide[inAgent+f.ID] || of(f.File).silence(f.ID, first, last)
	})
}
