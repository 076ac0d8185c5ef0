package render

import (
	"fmt"
	"strings"

	"github.com/rivo/uniseg"

	"git-loopengine/internal/text"
)

// Style colours text for a terminal. Its methods also make the text safe to print.
type Style struct{ Colour bool }

func (s Style) paint(code, words string) Styled {
	if words = text.Printable(words); s.Colour && words != "" {
		words = "\x1b[" + code + "m" + words + "\x1b[0m"
	}
	return Styled(words)
}

func (s Style) Bold(words string) Styled   { return s.paint("1", words) }
func (s Style) Faint(words string) Styled  { return s.paint("2", words) }
func (s Style) Red(words string) Styled    { return s.paint("31", words) }
func (s Style) Green(words string) Styled  { return s.paint("32", words) }
func (s Style) Yellow(words string) Styled { return s.paint("33", words) }

// Styled is text that is safe already, and whose control codes are ours.
type Styled string

// Plain makes text that may span lines safe to print.
func Plain(words string) Styled {
	return Styled(text.Printable(words))
}

// Safely formats like fmt.Sprintf, but no argument can send a control code or start a line, unless it is styled.
func Safely(format string, args ...any) Styled {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch arg.(type) {
		case Styled, int:
			safe[i] = arg
		default:
			safe[i] = text.OneLine(fmt.Sprint(arg))
		}
	}
	return Styled(fmt.Sprintf(format, safe...))
}

func (s Styled) width() int {
	width := 0
	for i, part := range strings.Split(string(s), "\x1b[") {
		if i > 0 {
			_, part, _ = strings.Cut(part, "m")
		}
		width += uniseg.StringWidth(part)
	}
	return width
}

// Cell makes one value safe for a table.
func Cell(value string) Styled {
	return Styled(text.OneLine(value))
}

// Table returns rows in aligned columns.
func Table(indent string, rows [][]Styled) string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], cell.width())
		}
	}
	var out strings.Builder
	for _, row := range rows {
		line := indent
		for i, cell := range row {
			line += string(cell) + strings.Repeat(" ", widths[i]-cell.width()+2)
		}
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return out.String()
}

// Patch gives a plain diff git's usual colours.
func (s Style) Patch(diff string) Styled {
	var out strings.Builder
	inHunk := false
	for line := range strings.Lines(diff) {
		words := strings.TrimSuffix(line, "\n")
		shown := Plain(words)
		switch {
		case line[0] == '@':
			shown, inHunk = s.paint("36", words), true
		case line[0] == 'd' || !inHunk:
			shown, inHunk = s.Bold(words), false
		case line[0] == '+':
			shown = s.Green(words)
		case line[0] == '-':
			shown = s.Red(words)
		}
		out.WriteString(string(shown) + line[len(words):])
	}
	return Styled(out.String())
}
