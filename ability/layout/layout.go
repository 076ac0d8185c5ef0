// Package layout tells what a formatter may change from what it may not.
package layout

import (
	"bytes"
	"encoding/json"
	"path"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"git-loopengine/ability/agent"
	"git-loopengine/ability/text"
)

// Same says whether two texts of a file are the same program or document. For a kind of file
// that it does not know, only blanks at the ends of lines and blank lines may differ.
func Same(name string, a, b []byte) bool {
	a, b = text.ToLF(a), text.ToLF(b)
	switch extension := strings.ToLower(path.Ext(name)); {
	case agent.IsScript(name):
		// Compiling drops types and comments, which the letters still show.
		compiled, ok := agent.Compiled(name, a)
		again, okAgain := agent.Compiled(name, b)
		return ok && okAgain && compiled == again && only(a, unicode.IsLetter) == only(b, unicode.IsLetter)
	case extension == ".json":
		return sameData(a, b, json.Unmarshal)
	case extension == ".yml" || extension == ".yaml":
		return sameData(a, b, yaml.Unmarshal) && only(a, isWordRune) == only(b, isWordRune)
	case extension == ".md":
		return prose(a) == prose(b)
	case slices.Contains([]string{".css", ".scss", ".less", ".html", ".jsonc", ".graphql"}, extension):
		return only(a, isWordRune) == only(b, isWordRune)
	}
	return slices.Equal(filledLines(a), filledLines(b))
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// only keeps some characters, in lower case: formatters choose the case of hexadecimal digits.
func only(data []byte, keep func(rune) bool) string {
	return strings.Map(func(r rune) rune {
		if keep(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, string(data))
}

func sameData(a, b []byte, decode func([]byte, any) error) bool {
	var first, second any
	return decode(a, &first) == nil && decode(b, &second) == nil && reflect.DeepEqual(first, second)
}

var listNumber = text.Pattern(`^[ \t>]*\d+[.)][ \t]`)

// prose returns Markdown less its markup. Front matter and fenced code, which get formatted as code, keep only their words.
func prose(markdown []byte) string {
	var out strings.Builder
	inHead, fenced := false, false
	for line := range bytes.Lines(markdown) {
		switch trimmed := string(bytes.TrimSpace(line)); {
		case trimmed == "---" && (inHead || out.Len() == 0):
			inHead = !inHead
		case strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~"):
			fenced = !fenced
			fallthrough
		case inHead || fenced:
			out.WriteString(only(line, isWordRune))
		default:
			out.WriteString(only(listNumber().ReplaceAll(line, nil), func(r rune) bool {
				return !unicode.IsSpace(r) && !strings.ContainsRune(`*_-+=#|:>\`, r)
			}))
		}
	}
	return out.String()
}

func filledLines(data []byte) []string {
	var lines []string
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimRight(line, " \t\n"); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}
