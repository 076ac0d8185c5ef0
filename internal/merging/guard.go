package merging

import (
	"slices"
	"strings"

	"git-loopengine/internal/text"
)

// Guard stands behind a structural merge: each word that a person added is in the result, or the
// result is a conflict. words reads a file of the kind that was merged.
func Guard(sides Sides, merged Merged, options Options, words func([]byte) Words) (Merged, error) {
	results := []Words{words(merged.Text)}
	if len(merged.Conflicts) > 0 {
		split := Split(merged.Text, "")
		results = []Words{words(split.Ours), words(split.Theirs)}
	}
	base, ours, theirs := words(sides.Base), words(sides.Ours), words(sides.Theirs)
	lost := ours.LostIn(base, theirs, results...)
	if !options.Upgrade {
		lost = append(lost, theirs.LostIn(base, ours, results...)...)
	}
	if len(lost) == 0 {
		return merged, nil
	}
	reasons := append(merged.Conflicts, "merging would drop text that was added by hand: "+Quote(lost))
	if len(merged.Conflicts) == 0 {
		// A merge by line drops nothing. It is trusted only as far as it agrees with the structural one.
		byLine, err := options.Lines(sides, options.Labels)
		if err != nil || len(byLine.Conflicts) > 0 {
			return Merged{Text: byLine.Text, Conflicts: reasons}, err
		}
		if slices.Equal(words(byLine.Text).Code, results[0].Code) {
			return byLine, nil
		}
	}
	return Merged{
		Text:      []byte(options.Labels.MarkDifference(string(sides.Ours), string(sides.Base), string(sides.Theirs))),
		Conflicts: reasons,
	}, nil
}

// Quote shows the first few of some words in a message.
func Quote(words []string) string {
	const shown = 6
	quoted := text.OneLine(strings.Join(words[:min(len(words), shown)], " "))
	if len(words) > shown {
		quoted += " ..."
	}
	return "`" + quoted + "`"
}
