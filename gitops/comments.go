package gitops

import (
	"bytes"
	"slices"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/text"
)

// lostComments returns the comments at the ends of a shared file's lines that a change would drop
// with those lines. We write none, so they are the user's.
func lostComments(file string, before, after []byte) []string {
	var comments []string
	switch file {
	case agent.RulesFile:
		comments = actauth.Comments(before)
	case agent.IndexFile:
		for line := range strings.Lines(string(before)) {
			if _, comment, found := strings.Cut(line, " //"); found {
				comments = append(comments, "//"+strings.TrimRight(comment, "\r\n"))
			}
		}
	}
	return slices.DeleteFunc(comments, func(comment string) bool { return bytes.Contains(after, []byte(comment)) })
}

func appendLine(content []byte, line string) []byte {
	newline := text.Newline(string(content))
	if len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
		line = newline + line
	}
	return slices.Concat(content, []byte(line+newline))
}
