package agent

import (
	"slices"
	"strings"

	"git-loopengine/ability/merging"
	"git-loopengine/ability/text"
)

// markDifference puts conflict markers around the lines in which three texts differ.
// If ours and theirs agree there is nothing to mark.
func markDifference(ours, base, theirs string, labels merging.Labels) string {
	if ours == theirs {
		return ours
	}
	newline := text.Newline(ours + theirs)
	var sides [3][]string
	for i, side := range []string{ours, base, theirs} {
		if side != "" && !strings.HasSuffix(side, "\n") {
			side += newline
		}
		sides[i] = slices.Collect(strings.Lines(side))
	}
	shortest := min(len(sides[0]), len(sides[1]), len(sides[2]))
	same := func(line func(side []string) string) bool {
		return line(sides[0]) == line(sides[1]) && line(sides[1]) == line(sides[2])
	}
	head, tail := 0, 0
	for head < shortest && same(func(side []string) string { return side[head] }) {
		head++
	}
	for head+tail < shortest && same(func(side []string) string { return side[len(side)-1-tail] }) {
		tail++
	}
	middle := func(side []string) string { return strings.Join(side[head:len(side)-tail], "") }
	return strings.Join(sides[0][:head], "") +
		labels.Markers(middle(sides[0]), middle(sides[1]), middle(sides[2]), newline) +
		strings.Join(sides[0][len(sides[0])-tail:], "")
}
