package agent

import (
	"strings"

	"git-loopengine/ability/text"
)

// TypedID returns the id that the user means by --agent, which a shell completes as a path.
func TypedID(typed string) string {
	return strings.TrimPrefix(strings.TrimSuffix(typed, "/"), AgentsDir+"/")
}

// Unknown is the error for an id that is not among the project's.
func Unknown(id string, known []string) error {
	return text.Unknown("agent", id, "", known, "create it with `npx loopengine add-agent "+text.ShellWord(id)+"`, and commit it")
}
