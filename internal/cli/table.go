package cli

import (
	"fmt"
	"path"
	"strings"

	"github.com/rivo/uniseg"

	"git-loopengine/internal/text"
)

// table prints rows in aligned columns.
func (a *app) table(indent string, rows [][]styled) {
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
	fmt.Fprint(a.stdout, out.String())
}

func (s styled) width() int {
	width := 0
	for i, part := range strings.Split(string(s), "\x1b[") {
		if i > 0 {
			_, part, _ = strings.Cut(part, "m")
		}
		width += uniseg.StringWidth(part)
	}
	return width
}

// cell makes one value safe for a table.
func cell(value string) styled {
	return styled(text.OneLine(value))
}

func (a *app) heading(titles ...string) []styled {
	row := make([]styled, len(titles))
	for i, title := range titles {
		row[i] = a.style.faint(title)
	}
	return row
}

// agentCell names the project too, when the user is above it.
func agentCell(a *app, project, agent string) styled {
	if below, ok := strings.CutPrefix("/"+project, strings.TrimSuffix("/"+a.in.Locator.Dir, "/")+"/"); ok {
		return cell(path.Join(below, agent))
	}
	return cell(agent)
}
