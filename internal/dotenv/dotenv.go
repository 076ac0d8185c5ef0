// Package dotenv reads and edits .env files as Node reads them.
package dotenv

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"git-loopengine/internal/text"
)

// File is the assignments of a .env file, in order.
type File []Assignment

// Assignment is one NAME=value.
type Assignment struct {
	Name, Value string
	Line        int
	// BehindBOM marks a name that follows a byte order mark. Node takes the mark for a part
	// of the name, so the variable is not set.
	BehindBOM bool
	// start and end are the offsets of the value as written, quotes included.
	start, end int
}

// Lookup returns the value that Node gives a name: that of its last assignment.
func (d File) Lookup(name string) (string, bool) {
	for _, a := range slices.Backward(d) {
		if a.Name == name && !a.BehindBOM {
			return a.Value, true
		}
	}
	return "", false
}

// Parse reads a .env file as Node's parser does. Lines that assign nothing are skipped.
func Parse(data []byte) File {
	source := string(data)
	var assignments File
	lineEnd := func(offset int) int {
		if length := strings.IndexByte(source[offset:], '\n'); length >= 0 {
			return offset + length
		}
		return len(source)
	}
	for offset, line := 0, 1; offset < len(source); {
		end := lineEnd(offset)
		key, rest, assigns := strings.Cut(source[offset:end], "=")
		key, marked := strings.CutPrefix(key, text.BOM)
		key = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(key), "export "))
		if assigns && key != "" && key[0] != '#' {
			rest = strings.TrimLeft(rest, " \t")
			a := Assignment{Name: key, Line: line, BehindBOM: marked, start: end - len(rest)}
			a.read(source, rest)
			assignments = append(assignments, a)
			end = lineEnd(a.end)
		}
		line += 1 + strings.Count(source[offset:end], "\n")
		offset = end + 1
	}
	return assignments
}

// read takes the value that starts with rest, the remainder of its first line.
func (a *Assignment) read(source, rest string) {
	if rest == "" || !strings.Contains("'\"`", rest[:1]) {
		bare, _, _ := strings.Cut(rest, "#")
		a.Value = strings.TrimRight(bare, " \t\r")
		a.end = a.start + len(a.Value)
		return
	}
	quoted, _, closed := strings.Cut(source[a.start+1:], rest[:1])
	if !closed {
		a.Value = strings.TrimRight(rest, "\r")
		a.end = a.start + len(a.Value)
		return
	}
	a.Value, a.end = strings.ReplaceAll(quoted, "\r", ""), a.start+len(quoted)+2
	if rest[0] == '"' {
		a.Value = strings.ReplaceAll(a.Value, `\n`, "\n")
	}
}

// Set gives name a value that Node reads back unchanged, and leaves the other lines
// as they are. Its errors never quote the value.
func Set(data []byte, name, value string) ([]byte, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	if slices.Contains(data, 0) {
		return nil, errors.New("the file is not UTF-8, so Node cannot read it; save it as UTF-8 first")
	}
	written, err := quote(value)
	if err != nil {
		return nil, err
	}
	source, newline := string(data), text.Newline(string(data))
	written = strings.ReplaceAll(written, "\n", newline)
	before := Parse(data)
	found := false
	// Every assignment changes: the last one wins, and an old secret should not linger in another.
	for _, a := range slices.Backward(before) {
		if a.Name != name {
			continue
		}
		gap := ""
		if strings.HasPrefix(source[a.end:], "#") {
			gap = " "
		}
		source, found = source[:a.start]+written+gap+source[a.end:], true
		if a.BehindBOM {
			source = strings.TrimPrefix(source, text.BOM)
		}
	}
	if !found {
		if source = strings.TrimPrefix(source, text.BOM); source != "" && !strings.HasSuffix(source, "\n") {
			source += newline
		}
		source += name + "=" + written + newline
	}
	after := Parse([]byte(source))
	for i, a := range before {
		if a.Name != name && (i >= len(after) || after[i].Value != a.Value) {
			return nil, fmt.Errorf("the quote on line %d is never closed and would swallow the new value; "+
				"close it first", a.Line)
		}
	}
	return []byte(source), nil
}

// quote picks a quote that the value does not hold: Node's parser has no escape for one.
func quote(value string) (string, error) {
	switch {
	case strings.ContainsAny(value, "\r\x00") || !utf8.ValidString(value):
		return "", errors.New("a .env file cannot hold a carriage return, a NUL or bytes that are not UTF-8; " +
			"encode the value, or set it in the environment")
	case value != "" && !strings.ContainsAny(value, " \t\n\v\f#\"'`\\$"):
		return value, nil
	case !strings.Contains(value, "'"):
		return "'" + value + "'", nil
	case !strings.Contains(value, `"`) && !strings.Contains(value, `\n`):
		return `"` + value + `"`, nil
	case !strings.Contains(value, "`"):
		return "`" + value + "`", nil
	case value == strings.TrimSpace(value) && !strings.ContainsAny(value, "#\n") &&
		!strings.ContainsAny(value[:1], "'\"`"):
		return value, nil
	}
	return "", errors.New("a .env file cannot hold this value: it needs quotes, and has all three kinds in it; " +
		"set it in the environment")
}

// Name is the name of the file that Node reads.
const Name = ".env"

// IsFile accepts .env and its variants, such as .env.local, but not templates.
func IsFile(name string) bool {
	name = path.Base(name)
	return name == Name || strings.HasPrefix(name, Name+".") &&
		!slices.Contains([]string{".example", ".sample", ".template", ".dist", ".vault"}, path.Ext(name))
}

// ValidName reports whether name matches ^[A-Z_][A-Z0-9_]*$.
func ValidName(name string) bool { return name != "" && name == ToName(name) }

// CheckName is ValidName as an error.
func CheckName(name string) error {
	if !ValidName(name) {
		return fmt.Errorf("%q is not a variable name: use capitals, digits and _, and no digit first", name)
	}
	return nil
}

// ToName turns any name into one that a variable can have.
func ToName(name string) string {
	word := strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(name))
	if word != "" && word[0] <= '9' {
		return "_" + word
	}
	return word
}

// LooksLikeName says whether a word is written as the names of variables are, and is no HTTP method.
func LooksLikeName(word string) bool {
	return len(word) > 2 && word[0] >= 'A' && word[0] <= 'Z' && !strings.ContainsFunc(word, func(r rune) bool {
		return r != '_' && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	}) && !slices.Contains([]string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"}, word)
}
