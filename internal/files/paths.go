package files

import (
	"path"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Within says whether a slash-separated path is dir or below it. Both "" and "." are the top.
func Within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return dir == "" || dir == "." || ok && (rest == "" || rest[0] == '/')
}

// IsMarkdown goes by a file's name alone.
func IsMarkdown(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }

// Fold gives the same string for names that are one file on macOS or Windows.
func Fold(name string) string {
	return strings.ToLower(norm.NFC.String(name))
}

// Parent is path.Dir for a path in a repository, whose top is "".
func Parent(dir string) string {
	return dir[:max(0, strings.LastIndexByte(dir, '/'))]
}

// Upward returns a folder of a repository and those above it, up to "".
func Upward(dir string) []string {
	dirs := []string{dir}
	for ; dir != ""; dirs = append(dirs, dir) {
		dir = Parent(dir)
	}
	return dirs
}
