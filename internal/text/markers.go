package text

import (
	"bytes"
	"cmp"
	"strings"

	"git-loopengine/internal/files"
	"git-loopengine/internal/finding"
)

// IDConflictMarker is the id of the findings of ConflictMarkers.
const IDConflictMarker = "conflict-marker"

// ConflictMarkers finds a whole conflict. Our merges always show the base, so a conflict without one
// inside a Markdown code block is taken for an example.
func ConflictMarkers(name string, data []byte) finding.List {
	return findConflict(data, files.IsMarkdown(name), false)
}

// AnyConflictMarker also finds half of a conflict. It is for the files that we parse, which hold no examples.
func AnyConflictMarker(data []byte) finding.List { return findConflict(data, false, true) }

func findConflict(data []byte, markdown, halfCounts bool) finding.List {
	if !bytes.Contains(data, []byte(">>>>>>>")) && !bytes.Contains(data, []byte("<<<<<<<")) {
		return nil
	}
	var start, number int
	var fenced, example, divided, closed bool
	for line := range strings.Lines(strings.TrimPrefix(string(data), BOM)) {
		switch number++; {
		case strings.HasPrefix(line, "<<<<<<<"):
			start, example, divided = number, fenced, false
		case strings.HasPrefix(line, "|||||||"):
			example = false
		case strings.HasPrefix(line, "======="):
			divided = true
		case strings.HasPrefix(line, ">>>>>>>"):
			closed = halfCounts || start > 0 && divided && !example
		case markdown && (strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~")):
			fenced = !fenced
		}
		if closed || halfCounts && start > 0 {
			return finding.List{{
				ID: IDConflictMarker, Severity: finding.Error, Line: cmp.Or(start, number), Column: 1,
				Message: "a merge conflict is not resolved",
				Fix: "keep one side and delete the marker lines; while git is merging, " +
					"`git loopengine resolve` may do it",
			}}
		}
	}
	return nil
}

// ProblemAt is an error at an offset of a file.
func ProblemAt(data []byte, offset int, id, message, fix string) finding.List {
	line, column := Position(data, offset)
	return finding.List{{ID: id, Severity: finding.Error, Line: line, Column: column, Message: message, Fix: fix}}
}
