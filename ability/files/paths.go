package files

import (
	"path"
	"strings"
)

// Within says whether a slash-separated path is dir or below it.
func Within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return dir == "." || ok && (rest == "" || rest[0] == '/')
}

// IsMarkdown goes by a file's name alone.
func IsMarkdown(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }
