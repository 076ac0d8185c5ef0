package render

import "strings"

// Text lays the document out for a terminal. The diffs come last, so that they bury no findings.
func (blocks Document) Text(s Style) string {
	var out strings.Builder
	say := func(format string, args ...any) { out.WriteString(string(Safely(format, args...)) + "\n") }
	for _, b := range blocks {
		indent := strings.Repeat("  ", max(0, b.Depth-2))
		switch {
		case b.Language == "diff":
			continue
		case b.Body != "":
			say("    %s", styledPhrases(s, b.Title, false))
			for line := range strings.Lines(b.Body) {
				say("%s", Plain(strings.TrimRight("      "+line, " \n")))
			}
			continue
		case b.Depth > 1:
			say("")
		}
		say("%s%s", indent, styledPhrases(s, b.Title, true))
		rows := make([][]Styled, len(b.Rows))
		for i, row := range b.Rows {
			for _, value := range row {
				rows[i] = append(rows[i], styledPhrases(s, value, false))
			}
		}
		out.WriteString(Table(indent+"  ", rows))
	}
	for _, b := range blocks {
		if b.Language == "diff" {
			say("\n%s\n%s", styledPhrases(s, b.Title.And(Ours(": "), Theirs(b.About)), true),
				s.Patch(strings.TrimSuffix(b.Body, "\n")))
		}
	}
	return out.String()
}

func styledPhrases(s Style, all Phrases, bold bool) (line Styled) {
	for _, p := range all {
		switch words := Cell(p.text); {
		case p.kind == alarmWords:
			line += s.Red(string(words))
		case bold:
			line += s.Bold(string(words))
		default:
			line += words
		}
	}
	return line
}
