package merging

import (
	"bytes"
	"slices"
	"strings"

	"git-loopengine/internal/text"
)

// MarkDifference puts conflict markers around the lines in which three texts differ.
// If ours and theirs agree there is nothing to mark.
func (l Labels) MarkDifference(ours, base, theirs string) string {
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
		l.Markers(middle(sides[0]), middle(sides[1]), middle(sides[2]), newline) +
		strings.Join(sides[0][len(sides[0])-tail:], "")
}

// Markers writes one conflict in git's diff3 style. Each side is empty or ends with newline.
func (l Labels) Markers(ours, base, theirs, newline string) string {
	return strings.Join([]string{
		"<<<<<<< ", l.Ours, newline, ours,
		"||||||| ", l.Base, newline, base,
		"=======", newline, theirs,
		">>>>>>> ", l.Theirs, newline,
	}, "")
}

// Split returns the three sides of a text with conflict markers. If one side of a conflict equals the base,
// a merge tool would resolve it without asking. So the base gets a filler line there.
func Split(marked []byte, filler string) (sides Sides) {
	var hunk Sides
	var into *[]byte
	for line := range bytes.Lines(marked) {
		switch {
		case bytes.HasPrefix(line, []byte("<<<<<<< ")):
			hunk, into = Sides{}, &hunk.Ours
		case into == nil:
			sides = Sides{append(sides.Base, line...), append(sides.Ours, line...), append(sides.Theirs, line...)}
		case bytes.HasPrefix(line, []byte("||||||| ")):
			into = &hunk.Base
		case bytes.HasPrefix(line, []byte("=======")):
			into = &hunk.Theirs
		case bytes.HasPrefix(line, []byte(">>>>>>> ")):
			if bytes.Equal(hunk.Base, hunk.Ours) || bytes.Equal(hunk.Base, hunk.Theirs) {
				hunk.Base = append([]byte(filler), hunk.Base...)
			}
			sides, into = Sides{
				append(sides.Base, hunk.Base...), append(sides.Ours, hunk.Ours...),
				append(sides.Theirs, hunk.Theirs...),
			}, nil
		default:
			*into = append(*into, line...)
		}
	}
	return sides
}
