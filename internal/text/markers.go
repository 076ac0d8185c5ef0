package text

import (
	"bytes"
	"strings"

	"git-loopengine/internal/files"
	"git-loopengine/internal/finding"
)

// ConflictMarkers finds a whole conflict. In a Markdown code block it takes one without
// the base, which our merges always show, for an example.
func ConflictMarkers(name string, data []byte) finding.List {
	if !bytes.Contains(data, []byte(">>>>>>>")) {
		return nil
	}
	var start, number int
	var fenced, example, divided bool
	for line := range strings.Lines(strings.TrimPrefix(string(data), BOM)) {
		switch number++; {
		case strings.HasPrefix(line, "<<<<<<<"):
			start, example, divided = number, fenced, false
		case strings.HasPrefix(line, "|||||||"):
			example = false
		case strings.HasPrefix(line, "======="):
			divided = true
		case strings.HasPrefix(line, ">>>>>>>") && start > 0 && divided && !example:
			return finding.List{{
				ID: "conflict-marker", Severity: finding.Error, Line: start, Column: 1,
				Message: "a merge conflict is not resolved", Fix: "keep one side and delete the marker lines",
			}}
		case files.IsMarkdown(name) && (strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~")):
			fenced = !fenced
		}
	}
	return nil
}

// ProblemAt is an error at an offset of a file.
func ProblemAt(data []byte, offset int, id, message, fix string) finding.List {
	line, column := Position(data, offset)
	return finding.List{{ID: id, Severity: finding.Error, Line: line, Column: column, Message: message, Fix: fix}}
}

func UnresolvedConflict(data []byte, offset int) finding.List {
	return ProblemAt(data, offset, "conflict-marker", "the file holds an unresolved conflict", "run `git loopengine resolve`, or edit it by hand")
}
