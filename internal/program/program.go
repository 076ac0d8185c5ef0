// Package program reads what Python and shell programs show of their reach, and finds the hosts in any text.
package program

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"git-loopengine/internal/files"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
)

// Language is what a program is written in.
type Language int

// Data is no program. One that is Unread is in a language that this package does not read.
const (
	Data Language = iota
	Unread
	JavaScript
	Python
	Shell
)

var (
	byExtension = map[string]Language{".py": Python, ".sh": Shell, ".bash": Shell, ".zsh": Shell}
	unread      = strings.Fields(".ps1 .bat .cmd .rb .pl .php .go .rs .node .wasm .exe .jar .so .dll .dylib .pyc")
	interpreter = text.Pattern(`\A#!.*\b(python|node|tsx|bun|deno|(?:ba|da|z|k)?sh)[\d.]*\b`)
)

// Named returns the language that a file's name tells.
func Named(name string) Language {
	switch extension := strings.ToLower(path.Ext(name)); {
	case typescript.IsScript(name):
		return JavaScript
	case slices.Contains(unread, extension):
		return Unread
	default:
		return byExtension[extension]
	}
}

// Of also looks at the start of a file that is executable or has no extension.
func Of(name string, executable bool, content []byte) Language {
	if language := Named(name); language != Data || !executable && path.Ext(name) != "" {
		return language
	}
	switch match := interpreter().FindSubmatch(content[:min(len(content), 200)]); {
	case match != nil && string(match[1]) == "python":
		return Python
	case match != nil && bytes.HasSuffix(match[1], []byte("sh")):
		return Shell
	case match != nil:
		return JavaScript
	case bytes.HasPrefix(content, []byte("#!")) || bytes.HasPrefix(content, []byte("\x7fELF")):
		return Unread
	case !executable || path.Ext(name) != "":
		return Data
	case bytes.IndexByte(content, 0) >= 0:
		return Unread
	}
	return Shell // which is what a shell makes of an executable text
}

// Reach is what a Python or shell program's text shows.
type Reach struct {
	Hosts, Variables []typescript.Mention
	Powers           []typescript.Power
	// AnyVariable says that it reads variables whose names it is given. VariableLike are its words that may be those.
	AnyVariable  bool
	VariableLike []typescript.Mention
	// Paths are its words that may name files.
	Paths []string
}

// UsesNetwork is the power of a program that has a client for it.
const UsesNetwork = "uses the network"

// Read reads a program in Python or Shell.
func Read(language Language, source []byte) (r Reach) {
	code := withoutComments(language, string(source))
	for i, line := range strings.Split(code, "\n") {
		r.Hosts, r.Paths = append(r.Hosts, mentions(HostsIn(line), i+1)...), append(r.Paths, files.PathsIn(line)...)
	}
	if language == Python {
		r.readPython(code)
	} else {
		r.readShell(code)
	}
	return r
}

func mentions(names []string, line int) (all []typescript.Mention) {
	for _, name := range names {
		all = append(all, typescript.Mention{Name: name, Line: line})
	}
	return all
}

// find returns the first group of each match.
func find(pattern *regexp.Regexp, code string) (found []typescript.Mention) {
	line, counted := 1, 0
	for _, at := range pattern.FindAllStringSubmatchIndex(code, -1) {
		line, counted = line+strings.Count(code[counted:at[2]], "\n"), at[2]
		found = append(found, typescript.Mention{Name: code[at[2]:at[3]], Line: line})
	}
	return found
}

// withoutComments also drops Python's docstrings. The lines keep their numbers.
func withoutComments(language Language, source string) string {
	var out strings.Builder
	// previous is the last character of code, and startsLine says that only spaces follow a line end.
	previous, startsLine, depth := byte(0), true, 0
	for i := 0; i < len(source); {
		c, end, dropped := source[i], i+1, false
		switch {
		case c == '\\':
			end = min(i+2, len(source))
		case c == '#' && (language == Python || i == 0 || strings.IndexByte(" \t\n", source[i-1]) >= 0):
			comment, _, _ := strings.Cut(source[i:], "\n")
			end, dropped = i+len(comment), true
		case c == '"' || c == '\'':
			end = endOfString(language, source, i)
			dropped = language == Python && startsLine && depth == 0 && previous != '\\' &&
				strings.HasPrefix(source[i:], strings.Repeat(string(c), 3)) && !strings.HasPrefix(source[end:], ".")
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		}
		if dropped {
			out.WriteString(strings.Repeat("\n", strings.Count(source[i:end], "\n")))
		} else if out.WriteString(source[i:end]); c != ' ' && c != '\t' && c != '\r' {
			previous, startsLine = c, c == '\n'
		}
		i = end
	}
	return out.String()
}

func endOfString(language Language, source string, start int) int {
	quote := source[start : start+1]
	if triple := strings.Repeat(quote, 3); language == Python && strings.HasPrefix(source[start:], triple) {
		quote = triple
	}
	for i := start + len(quote); i < len(source); i++ {
		if strings.HasPrefix(source[i:], quote) {
			return i + len(quote)
		} else if source[i] == '\\' && (language == Python || quote == `"`) {
			i++
		}
	}
	return len(source)
}
