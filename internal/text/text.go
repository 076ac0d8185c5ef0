// Package text reads files as people save them and makes untrusted strings safe to show.
package text

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// BOM is the byte order mark, for code that edits a file in place and so must keep it.
const BOM = "\ufeff"

// Decode returns data as UTF-8 without a byte order mark.
func Decode(data []byte) ([]byte, error) {
	decoded, _, err := transform.Bytes(xunicode.BOMOverride(transform.Nop), data)
	return decoded, err
}

// Position returns the line and column, both from 1, of a byte offset.
func Position(data []byte, offset int) (line, column int) {
	before := data[:max(0, min(offset, len(data)))]
	start := bytes.LastIndexByte(before, '\n') + 1
	return bytes.Count(before, []byte("\n")) + 1, len(bytes.Runes(before[start:])) + 1
}

// Printable spells out what would move a terminal's cursor or reorder its text.
// Line feeds and tabs stay.
func Printable(s string) string {
	return escape(s, func(r rune) bool { return r != '\n' && r != '\t' && isControl(r) })
}

// OneLine is Printable for a value that must not start a line of its own.
func OneLine(s string) string {
	return escape(s, isControl)
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\u2028' || r == '\u2029'
}

func escape(s string, unsafe func(rune) bool) string {
	if !strings.ContainsFunc(s, unsafe) {
		return s
	}
	var out strings.Builder
	for _, r := range s {
		if unsafe(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
