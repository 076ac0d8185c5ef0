// Package glob matches and compares patterns in which * is any run of characters, a slash included.
package glob

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Glob is a parsed pattern.
type Glob []item

// item is * or stands for one character.
type item struct {
	text          string
	star, negated bool
	// ranges has the first and the last character of each range.
	ranges []rune
}

func (it item) accepts(r rune) bool {
	for i := 0; i < len(it.ranges); i += 2 {
		if it.ranges[i] <= r && r <= it.ranges[i+1] {
			return !it.negated
		}
	}
	return it.negated
}

// Parse reads a pattern in which only * and ? are special.
func Parse(pattern string) Glob { return parse([]rune(pattern), false) }

// ParseWithClasses also reads [abc], [a-c] and [!abc], as Python's fnmatch does.
func ParseWithClasses(pattern string) Glob { return parse([]rune(pattern), true) }

func parse(rest []rune, classes bool) (g Glob) {
	for len(rest) > 0 {
		it, length := item{ranges: []rune{rest[0], rest[0]}}, 1
		switch {
		case rest[0] == '*' || rest[0] == '?':
			it = item{star: rest[0] == '*', negated: true}
		case rest[0] == '[' && classes:
			if class, n := parseClass(rest); n > 0 {
				it, length = class, n
			} else {
				classes = slices.Contains(rest, ']')
			}
		}
		if it.text, rest = string(rest[:length]), rest[length:]; !it.star || len(g) == 0 || !g[len(g)-1].star {
			g = append(g, it)
		}
	}
	return g
}

// parseClass gives the length 0 for a bracket that is not closed.
func parseClass(pattern []rune) (class item, length int) {
	first := 1
	if class.negated = len(pattern) > 1 && pattern[1] == '!'; class.negated {
		first++
	}
	for i := first; i < len(pattern); i++ {
		switch {
		case pattern[i] == ']' && i > first:
			return class, i + 1
		case i+2 < len(pattern) && pattern[i+1] == '-' && pattern[i+2] != ']':
			class.ranges, i = append(class.ranges, pattern[i], pattern[i+2]), i+2
		default:
			class.ranges = append(class.ranges, pattern[i], pattern[i])
		}
	}
	return item{}, 0
}

func (g Glob) String() string {
	var out strings.Builder
	for _, it := range g {
		out.WriteString(it.text)
	}
	return out.String()
}

// Match says whether the pattern covers all of a name.
func (g Glob) Match(name string) bool {
	at, afterStar, resume := 0, -1, ""
	for name != "" {
		r, size := utf8.DecodeRuneInString(name)
		switch {
		case at < len(g) && g[at].star:
			at, afterStar, resume = at+1, at+1, name
		case at < len(g) && g[at].accepts(r):
			at, name = at+1, name[size:]
		case afterStar < 0:
			return false
		default:
			_, size = utf8.DecodeRuneInString(resume)
			at, name, resume = afterStar, resume[size:], resume[size:]
		}
	}
	return at == len(g) || at == len(g)-1 && g[at].star
}

// Split returns pairs of patterns. A name with one separator matches g exactly when its halves match some pair.
// Neither half may be empty.
func (g Glob) Split(separator rune) (pairs [][2]Glob) {
	literal := slices.IndexFunc(g, func(it item) bool { return it.text == string(separator) })
	for i, it := range g {
		left, right := g[:i], g[i+1:]
		if it.star {
			left, right = g[:i+1], g[i:]
		}
		if (literal < 0 || literal == i) && it.accepts(separator) && len(left) > 0 && len(right) > 0 &&
			(literal < 0 || !slices.ContainsFunc(right, func(other item) bool { return other.text == it.text })) {
			pairs = append(pairs, [2]Glob{left, right})
		}
	}
	return pairs
}
