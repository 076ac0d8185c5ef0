package main

import (
	"strings"

	"git-loopengine/gitops/git"
	"git-loopengine/gitops/review"
)

// printReview prints a review for a terminal. The diffs come last, so that they bury no agent's findings.
func (a *app) printReview(report *review.Report) {
	blocks := outlineReview(report)
	for _, b := range blocks {
		indent := strings.Repeat("  ", max(0, b.depth-2))
		switch {
		case b.language == "diff":
			continue
		case b.body != "":
			a.say("    %s", a.styledPhrases(b.title, false))
			for line := range strings.Lines(b.body) {
				a.say("%s", plain(strings.TrimRight("      "+line, " \n")))
			}
			continue
		case b.depth > 1:
			a.say("")
		}
		a.say("%s%s", indent, a.styledPhrases(b.title, true))
		rows := make([][]styled, len(b.rows))
		for i, row := range b.rows {
			for _, value := range row {
				rows[i] = append(rows[i], a.styledPhrases(value, false))
			}
		}
		a.table(indent+"  ", rows)
	}
	for _, b := range blocks {
		if b.language == "diff" {
			patch := []byte(plain(b.body))
			if a.style.colour {
				patch = git.ColourPatch(patch)
			}
			a.say("\n%s\n%s", a.styledPhrases(b.title.and(ours(": "), theirs(b.about)), true), styled(strings.TrimSuffix(string(patch), "\n")))
		}
	}
}

func (a *app) styledPhrases(all phrases, bold bool) (line styled) {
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
