package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"git-loopengine/internal/text"
)

const (
	// MaxComment is GitHub's limit on a comment. It counts characters, and we count bytes.
	MaxComment = 65536
	// maxPhrase keeps one long name from taking the room of the rest.
	maxPhrase = 400
	cutNotice = "\n**This is cut to fit a comment.** The counts at the top cover everything; " +
		"`git loopengine review` shows it all.\n"
)

// Markdown lays the document out as a comment for GitHub.
// Room goes first to the findings, then to the other tables, and what is left is shared among the folded texts.
func (blocks Document) Markdown() string {
	whole, parts := make([]string, len(blocks)), make([]string, len(blocks))
	var urgent, others, folded []int
	for i, b := range blocks {
		switch whole[i] = b.markdown(math.MaxInt); {
		case b.Body != "":
			folded = append(folded, i)
		case b.Urgent:
			urgent = append(urgent, i)
		default:
			others = append(others, i)
		}
	}
	room, cut := MaxComment-len(cutNotice), false
	place := func(i, share int) bool {
		if parts[i] = whole[i]; len(whole[i]) > share {
			parts[i], cut = blocks[i].markdown(share), true
		}
		room -= len(parts[i])
		return parts[i] != ""
	}
	// No table takes more than half of the room, so that one agent cannot crowd out the next.
	if !slices.ContainsFunc(slices.Concat(urgent, others), func(i int) bool { return !place(i, room/2) }) {
		slices.SortStableFunc(folded, func(a, b int) int { return len(whole[a]) - len(whole[b]) })
		for n, i := range folded {
			place(i, room/(len(folded)-n))
		}
	}
	if cut {
		parts = append(parts, cutNotice)
	}
	return strings.TrimPrefix(strings.Join(parts, ""), "\n")
}

// markdown returns as many whole lines of the block as fit the limit, or "" if that is none.
func (b Block) markdown(limit int) string {
	var head, tail string
	var lines []string
	if b.Body != "" {
		body, fence := fenced(text.Printable(strings.TrimSuffix(b.Body, "\n"))+"\n", 3)
		lines = slices.Collect(strings.Lines(body))
		head = fmt.Sprintf("\n<details><summary>%s (%s)</summary>\n\n%s%s\n",
			b.Title[0].text, text.Count(len(lines), "line"), fence, b.Language)
		tail = fence + "\n\n</details>\n"
	} else {
		head = "\n" + strings.Repeat("#", b.Depth+1) + " " + b.Title.markdown() + "\n"
		if len(b.Rows) > 0 {
			head += "\n"
		}
		if b.Columns != nil {
			head += "| " + strings.Join(b.Columns, " | ") + " |\n" + strings.Repeat("|---", len(b.Columns)) + "|\n"
		}
		for _, row := range b.Rows {
			lines = append(lines, b.markdownRow(row))
		}
	}
	if all := head + strings.Join(lines, "") + tail; len(all) <= limit {
		return all
	}
	const roomForCount = 40
	size, fitting := len(head)+len(tail)+roomForCount, 0
	for ; fitting < len(lines) && size+len(lines[fitting]) <= limit; fitting++ {
		size += len(lines[fitting])
	}
	if fitting == 0 {
		return ""
	}
	return head + strings.Join(lines[:fitting], "") + fmt.Sprintf("\n... and %d more\n", len(lines)-fitting) + tail
}

func (b Block) markdownRow(row []Phrases) string {
	cells := make([]string, len(row))
	for i, value := range row {
		cells[i] = value.markdown()
	}
	if b.Columns == nil {
		return "- " + strings.Join(cells, ": ") + "\n"
	}
	// Renderers disagree on a backslash before an escaped bar, so the bar is spelled out.
	for i := range cells {
		cells[i] = strings.ReplaceAll(cells[i], "|", `\u007c`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

// markdown puts all foreign text in code spans, where it makes no link, mention or tag.
func (p Phrases) markdown() string {
	var out strings.Builder
	for _, each := range p {
		switch words := text.OneLine(each.text); {
		case each.kind == ourWords:
			out.WriteString(strings.ReplaceAll(words, "->", "→"))
		case each.kind == alarmWords:
			out.WriteString("**" + words + "**")
		case strings.TrimSpace(words) != "":
			if len(words) > maxPhrase {
				words = words[:maxPhrase] + "..."
			}
			words, ticks := fenced(strings.ToValidUTF8(words, ""), 1)
			if len(ticks) > 1 {
				words = " " + words + " "
			}
			out.WriteString(ticks + words + ticks)
		}
	}
	return out.String()
}

// fenced returns content with a run of backticks that is longer than any in it. Renderers stop
// counting at some length, so the content's own runs are kept short.
func fenced(content string, least int) (safe, fence string) {
	content = strings.ReplaceAll(content, "````````", "```````\\u0060")
	run := 0
	for i := range len(content) {
		if run++; content[i] != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return content, strings.Repeat("`", least)
}
