package files

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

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

// PathsIn returns the words of a text that may be paths: they have a slash or an extension, and are no URL.
func PathsIn(content string) (paths []string) {
	inWord := func(c byte) bool {
		return c >= utf8.RuneSelf || c >= '-' && c <= ':' || c >= '@' && c <= 'Z' || c >= 'a' && c <= 'z' || c == '_'
	}
	for {
		start := strings.IndexAny(content, "./")
		if start < 0 {
			return paths
		}
		end := start
		for start > 0 && inWord(content[start-1]) {
			start--
		}
		for end < len(content) && inWord(content[end]) {
			end++
		}
		word := strings.TrimRight(content[start:end], ".:/")
		if (strings.Contains(word, ".") || word != "" && strings.Contains(content[start:end], "/")) &&
			!strings.Contains(word, ":") {
			paths = append(paths, strings.TrimLeft(word, "/"))
		}
		content = content[end:]
	}
}

// IsTest says whether a path, below the folder of some tools or of a skill, is that of a test or its data.
func IsTest(name string) bool {
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	return path.Ext(stem) == ".test" || path.Ext(stem) == ".spec" ||
		path.Ext(name) == ".py" && (strings.HasPrefix(stem, "test_") || strings.HasSuffix(stem, "_test")) ||
		slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(dir string) bool {
			return slices.Contains([]string{"test", "tests", "__tests__", "__mocks__", "fixtures"}, dir)
		})
}
