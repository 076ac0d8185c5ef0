package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Near returns up to three candidates that name could be a slip for, the closest first.
func Near(name string, candidates []string) []string {
	distance := func(candidate string) int {
		return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
	}
	var near []string
	for _, candidate := range candidates {
		partOf := len(name) >= 3 && strings.Contains(candidate, name)
		if (partOf || distance(candidate) <= max(2, len(name)/4)) && !slices.Contains(near, candidate) {
			near = append(near, candidate)
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return distance(a) - distance(b) })
	return near[:min(len(near), 3)]
}

// Unknown is the error for a name that is not among known. It ends with the near matches, else
// with all that is known, else with ifNone.
func Unknown(kind, name, where string, known []string, ifNone string) error {
	known, next := slices.Compact(slices.Sorted(slices.Values(known))), ifNone
	if near := Near(name, known); len(near) > 0 {
		next = "did you mean " + strings.Join(near, " or ") + "?"
	} else if len(known) > 0 {
		next = "choose from: " + strings.Join(known, ", ")
	}
	return fmt.Errorf("there is no %s %s%s\n%s", kind, OneLine(name), where, next)
}

// Count writes a number with its noun: "1 tool", "2 abilities".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, ok := strings.CutSuffix(noun, "y"); ok && !strings.HasSuffix(stem, "e") {
		return fmt.Sprintf("%d %sies", n, stem)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

var plainWord = Pattern(`^[\w@%+=:,./-]+$`)

// ShellWord quotes s, where it has to be, for a command line that the user may paste.
func ShellWord(s string) string {
	if plainWord().MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// List joins some words with commas. Past most, it counts the rest.
func List(words []string, most int) string {
	if len(words) > most+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(words[:most], ", "), len(words)-most)
	}
	return strings.Join(words, ", ")
}
