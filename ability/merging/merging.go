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

// TakeTheirs resolves each conflict that Markers wrote in favour of theirs.
func TakeTheirs(text []byte) []byte {
	var resolved []byte
	skipping := false
	for line := range bytes.Lines(text) {
		switch {
		case bytes.HasPrefix(line, []byte("<<<<<<< ")):
			skipping = true
		case skipping:
			skipping = !bytes.HasPrefix(line, []byte("======="))
		case !bytes.HasPrefix(line, []byte(">>>>>>> ")):
			resolved = append(resolved, line...)
		}
	}
	return resolved
}
