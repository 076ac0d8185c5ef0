package packlist

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// maxAlternatives bounds what the braces of one rule may expand to.
const maxAlternatives = 1024

// rule is one line of an ignore file, with the meaning that npm's minimatch gives it.
// Git's own rules differ, so a gitignore library would pack other files than npm does.
type rule struct {
	includes bool
	// globs has one entry for each alternative of the rule's braces.
	globs []glob
	// floating says that the rule names a file or folder at any depth.
	floating bool
}

// glob has a matcher for each element of a path. A nil one is "**".
type glob []func(name string) bool

func parseRules(lines ...string) ([]rule, error) {
	rules := []rule{}
	for _, line := range lines {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		pattern := strings.TrimLeft(line, "!")
		r := rule{includes: (len(line)-len(pattern))%2 == 1}
		alternatives, ok := expandBraces(strings.ToLower(pattern))
		if !ok {
			return nil, fmt.Errorf("the pattern %.60q has more than %d alternatives", line, maxAlternatives)
		}
		for _, alternative := range alternatives {
			elements := splitPattern(alternative)
			r.floating = r.floating || len(elements) == 1 || len(elements) == 2 && elements[1] == ""
			g := make(glob, len(elements))
			for i, element := range elements {
				g[i] = matcher(element)
			}
			r.globs = append(r.globs, g)
		}
		rules = append(rules, r)
	}
	return rules, nil
}

// splitPattern keeps an empty element only for a slash at either end.
func splitPattern(pattern string) (elements []string) {
	parts := strings.Split(pattern, "/")
	for i, part := range parts {
		repeated := part == "**" && i > 0 && parts[i-1] == "**"
		if !repeated && (part != "" || i == 0 || i == len(parts)-1) {
			elements = append(elements, part)
		}
	}
	return elements
}

func expandBraces(pattern string) (expanded []string, ok bool) {
	for pending := []string{pattern}; len(pending) > 0; {
		next := pending[0]
		pending = pending[1:]
		cuts := firstBraces(next)
		if cuts == nil {
			expanded = append(expanded, next)
		}
		for i := 1; i < len(cuts); i++ {
			if len(pending)+len(expanded) >= maxAlternatives {
				return nil, false
			}
			pending = append(pending, next[:cuts[0]]+next[cuts[i-1]+1:cuts[i]]+next[cuts[len(cuts)-1]+1:])
		}
	}
	return expanded, true
}

// firstBraces returns the offsets of the "{", commas and "}" of the first group to close that has a comma.
func firstBraces(pattern string) []int {
	var open [][]int
	for i := 0; i < len(pattern); i++ {
		switch c, top := pattern[i], len(open)-1; {
		case c == '\\':
			i++
		case c == '{':
			open = append(open, []int{i})
		case top < 0:
		case c == ',':
			open[top] = append(open[top], i)
		case c == '}' && len(open[top]) > 1:
			return append(open[top], i)
		case c == '}':
			open = open[:top]
		}
	}
	return nil
}

func matcher(element string) func(string) bool {
	if element == "**" {
		return nil
	}
	if extended := extendedMatcher(element); extended != nil {
		return extended
	}
	pattern := strings.ReplaceAll(strings.ReplaceAll(element, "{", `\{`), "}", `\}`)
	if !strings.ContainsAny(element, `*?[\`) || !doublestar.ValidatePattern(pattern) {
		return func(name string) bool { return name == element }
	}
	return func(name string) bool { return name != "" && doublestar.MatchUnvalidated(pattern, name) }
}

// extendedMatcher handles the groups @(a|b), ?(a|b), *(a|b), +(a|b) and !(a|b). It is nil if there is none.
func extendedMatcher(element string) func(string) bool {
	if !strings.Contains(element, "(") {
		return nil
	}
	// A name must match with each !(...) read as anything, and must not match with it read as its content.
	wanted, err := regexp.Compile(translate(element, "{0}.*"))
	if err != nil {
		return nil
	}
	if !strings.Contains(element, "!(") {
		return wanted.MatchString
	}
	unwanted, err := regexp.Compile(translate(element, ""))
	if err != nil {
		return nil
	}
	return func(name string) bool { return wanted.MatchString(name) && !unwanted.MatchString(name) }
}

// translate writes a glob as a regular expression, with afterNegation following each !(...) group.
func translate(element, afterNegation string) string {
	var out strings.Builder
	var closers []string
	for i := 0; i < len(element); i++ {
		c, rest := element[i:i+1], element[i+1:]
		switch {
		case strings.Contains("@?*+!", c) && strings.HasPrefix(rest, "("):
			out.WriteString("(?:")
			closers = append(closers, ")"+strings.NewReplacer("@", "", "!", afterNegation).Replace(c))
			i++
		case c == ")" && len(closers) > 0:
			out.WriteString(closers[len(closers)-1])
			closers = closers[:len(closers)-1]
		case c == "|" && len(closers) > 0:
			out.WriteString(c)
		case c == "*":
			out.WriteString(".*")
		case c == "?":
			out.WriteString(".")
		case c == "[" && strings.Contains(rest, "]"):
			class, _, _ := strings.Cut(rest, "]")
			out.WriteString(strings.Replace("["+class+"]", "[!", "[^", 1))
			i += len(class) + 1
		case c == `\` && rest != "":
			out.WriteString(regexp.QuoteMeta(rest[:1]))
			i++
		default:
			out.WriteString(regexp.QuoteMeta(c))
		}
	}
	return "^(?:" + out.String() + ")$"
}

// matches tries the rule on a path, as npm's ignore-walk does. The path is framed by an empty
// element at each end, which stand for a leading and a trailing slash.
func (r rule) matches(framed []string, isDir bool) bool {
	if r.matchesAs(framed[:len(framed)-1], false) {
		return true
	}
	asDir := func(framed []string) bool {
		return r.matchesAs(framed, false) || r.includes && r.matchesAs(framed[:len(framed)-1], true)
	}
	return isDir && (asDir(framed) || r.floating && len(framed) > 3 && asDir([]string{"", framed[len(framed)-2], ""}))
}

// matchesAs tries a path with and without its leading slash. With partial, the path may be only the start of a match.
func (r rule) matchesAs(path []string, partial bool) bool {
	return slices.ContainsFunc(r.globs, func(g glob) bool {
		if len(g) > 1 {
			return g.matches(path, partial) || g.matches(path[1:], partial)
		}
		last := len(path) - 1
		if path[last] == "" {
			last--
		}
		return g.matches(path[last:last+1], partial)
	})
}

// matches goes back only to the latest "**", which is enough and keeps the work bounded.
func (g glob) matches(path []string, partial bool) bool {
	star, resume := -1, 0
	for at, i := 0, 0; ; {
		switch {
		case i == len(path):
			return at == len(g) || partial
		case at == len(g) && i == len(path)-1 && path[i] == "":
			return true
		case at < len(g) && g[at] == nil:
			if at == len(g)-1 {
				return true
			}
			star, resume = at, i
			at++
		case at < len(g) && g[at](path[i]):
			at, i = at+1, i+1
		case star < 0:
			return false
		default:
			resume++
			at, i = star+1, resume
		}
	}
}
