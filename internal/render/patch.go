package render

import (
	"bytes"
	"strings"
)

// ColourPatch gives a plain Patch git's usual colours.
func ColourPatch(patch []byte) []byte {
	var out []byte
	inHunk := false
	for line := range bytes.Lines(patch) {
		var code string
		switch {
		case line[0] == '@':
			code, inHunk = "36", true
		case line[0] == 'd' || !inHunk:
			code, inHunk = "1", false
		case line[0] == '+':
			code = "32"
		case line[0] == '-':
			code = "31"
		default:
			out = append(out, line...)
			continue
		}
		out = append(out, "\x1b["+code+"m"+strings.TrimSuffix(string(line), "\n")+"\x1b[0m\n"...)
	}
	return out
}
