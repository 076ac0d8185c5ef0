package text

import (
	"bytes"
	"strings"
)

// FirstLine returns s up to its first line feed.
func FirstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return line
}

// Newline returns the line end that a file's first line has.
func Newline(source string) string {
	if line, _, found := strings.Cut(source, "\n"); found && strings.HasSuffix(line, "\r") {
		return "\r\n"
	}
	return "\n"
}

// HasCRLF says whether any line ends as on Windows.
func HasCRLF(data []byte) bool { return bytes.Contains(data, []byte("\r\n")) }

// ToLF turns each CRLF into LF.
func ToLF(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }

// ToCRLF undoes ToLF.
func ToCRLF(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")) }
