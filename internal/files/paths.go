package files

import (
	"path"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Within says whether a slash-separated path is dir or below it.
func Within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return dir == "." || ok && (rest == "" || rest[0] == '/')
}

// IsMarkdown goes by a file's name alone.
func IsMarkdown(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }

// Fold gives the same string for names that are one file on macOS or Windows.
func Fold(name string) string {
	return strings.ToLower(norm.NFC.String(name))
}
