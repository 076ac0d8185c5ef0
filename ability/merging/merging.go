// Package merging holds what the structural merges of an agent's shared files have in common.
package merging

import (
	"bytes"
	"strings"
)

// Sides are the three versions of a file. Nil means that the file is absent on that side.
type Sides struct {
	Base, Ours, Theirs []byte
}

// Labels name the sides in conflict markers.
type Labels struct {
	Base, Ours, Theirs string
}

// Result is a merged file. Text holds conflict markers exactly when Conflicts is not empty.
type Result struct {
	Text []byte
	// Conflicts says in one sentence each what clashed.
	Conflicts []string
}

// Options configure a structural merge.
type Options struct {
	Labels Labels
	// Lines merges by line, as git merge-file --diff3 does. It starts a process, so it is
	// only for text outside the structure that both sides changed.
	Lines func(Sides, Labels) (Result, error)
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

// Split returns a text with each of its conflicts resolved for each side. Where a conflict is one
// of meaning, so that one side is the base, the base gets the line filler: a tool that merges the
// three again by line then finds the conflict too.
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
			sides, into = Sides{append(sides.Base, hunk.Base...), append(sides.Ours, hunk.Ours...), append(sides.Theirs, hunk.Theirs...)}, nil
		default:
			*into = append(*into, line...)
		}
	}
	return sides
}
