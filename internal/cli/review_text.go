package cli

import (
	"strings"

	"git-loopengine/gitops/review"
	"git-loopengine/internal/render"
)

// printReview prints a review for a terminal. The diffs come last, so that they bury no agent's findings.
func printReview(a *app, report *review.Report) {
	blocks := outlineReview(report)
	for _, b := range blocks {
		indent := strings.Repeat("  ", max(0, b.depth-2))
		switch {
		case b.language == "diff":
			continue
		case b.body != "":
			a.say("    %s", styledPhrases(a, b.title, false))
			for line := range strings.Lines(b.body) {
				a.say("%s", plain(strings.TrimRight("      "+line, " \n")))
			}
			continue
		case b.depth > 1:
			a.say("")
		}
		a.say("%s%s", indent, styledPhrases(a, b.title, true))
		rows := make([][]styled, len(b.rows))
		for i, row := range b.rows {
			for _, value := range row {
				rows[i] = append(rows[i], styledPhrases(a, value, false))
			}
		}
		a.table(indent+"  ", rows)
	}
	for _, b := range blocks {
		if b.language == "diff" {
			patch := []byte(plain(b.body))
			if a.style.colour {
				patch = render.ColourPatch(patch)
			}
			a.say("\n%s\n%s", styledPhrases(a, b.title.and(ours(": "), theirs(b.about)), true), styled(strings.TrimSuffix(string(patch), "\n")))
		}
	}
}

func styledPhrases(a *app, all phrases, bold bool) (line styled) {
	for _, p := range all {
		switch words := cell(p.text); {
		case p.kind == alarmWords:
			line += a.style.red(string(words))
		case bold:
			line += a.style.bold(string(words))
		default:
			line += words
		}
	}
	return line
}
