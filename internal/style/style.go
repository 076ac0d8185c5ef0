// Package style tells what a formatter may change from what it may not.
package style

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
)

// Same says whether two texts of a file are the same program or document. For a kind of file
// that it does not know, only blanks at the ends of lines and blank lines may differ.
func Same(name string, a, b []byte) bool {
	a, b = bytes.TrimPrefix(text.ToLF(a), []byte(text.BOM)), bytes.TrimPrefix(text.ToLF(b), []byte(text.BOM))
	// An invisible character is never layout.
	if isWide := func(r rune) bool { return r > unicode.MaxASCII }; only(a, isWide) != only(b, isWide) {
		return false
	}
	switch extension := strings.ToLower(path.Ext(name)); {
	case typescript.IsScript(name):
		// Compiling drops types and comments, which the letters still show.
		compiled, ok := typescript.Compiled(name, a)
		again, okAgain := typescript.Compiled(name, b)
		return ok && okAgain && compiled == again && only(a, unicode.IsLetter) == only(b, unicode.IsLetter)
	case extension == ".json":
		return sameData(a, b, json.Unmarshal)
	case extension == ".yml" || extension == ".yaml":
		return sameData(a, b, yaml.Unmarshal) && only(a, isWordRune) == only(b, isWordRune)
	case extension == ".md":
		return slices.EqualFunc(blocksOf(a), blocksOf(b), sameBlock)
	case slices.Contains([]string{".css", ".scss", ".less", ".html", ".jsonc", ".graphql"}, extension):
		return without(a, `'",;/`) == without(b, `'",;/`)
	}
	return slices.Equal(filledLines(a), filledLines(b))
}

// MayBeSame is a quick test of whether a formatter can have made one text of the other.
// It may reorder, but it neither adds nor drops a letter.
func MayBeSame(a, b []byte) bool {
	sorted := func(data []byte) []rune { return slices.Sorted(slices.Values([]rune(only(data, unicode.IsLetter)))) }
	return slices.Equal(sorted(a), sorted(b))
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

// without drops blanks and some marks.
func without(data []byte, marks string) string {
	return only(data, func(r rune) bool { return !unicode.IsSpace(r) && !strings.ContainsRune(marks, r) })
}

// block is a run of Markdown, or the front matter or a fenced block in it, with the extension of its language.
type block struct {
	extension string
	text      []byte
}

var (
	// markup matches what starts a line, and the lines that underline a heading or a table's head.
	markup = text.Pattern(`(?m)^[ \t|:=*_-]+$|^[ \t>]*(\d+[.)]|[-+*]|#+)?[ \t]`)
	// languages are the names after a fence that are not the extension itself.
	languages = map[string]string{"typescript": "ts", "javascript": "js", "markdown": "md"}
)

func blocksOf(markdown []byte) []block {
	blocks, closing := []block{{}}, ""
	for line := range bytes.Lines(markdown) {
		last, trimmed := &blocks[len(blocks)-1], string(bytes.TrimSpace(line))
		switch {
		case closing != "" && strings.HasPrefix(trimmed, closing):
			blocks, closing = append(blocks, block{}), ""
		case closing == "" && trimmed == "---" && len(blocks) == 1 && last.text == nil:
			blocks, closing = append(blocks, block{extension: ".yml"}), trimmed
		case closing == "" && (strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~")):
			language := strings.TrimLeft(trimmed, "`~ ")
			blocks, closing = append(blocks, block{extension: "." + cmp.Or(languages[language], language)}), trimmed[:3]
		default:
			last.text = append(last.text, line...)
		}
	}
	return blocks
}

func sameBlock(a, b block) bool {
	if a.extension != "" || b.extension != "" {
		return a.extension == b.extension && (bytes.Equal(a.text, b.text) || Same(a.extension, a.text, b.text))
	}
	const inline = `*_|\'"`
	return without(markup().ReplaceAll(a.text, nil), inline) == without(markup().ReplaceAll(b.text, nil), inline)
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
