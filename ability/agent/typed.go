package agent

import "strings"

// TypedID returns the id that the user means by --agent, which a shell completes as a path.
func TypedID(typed string) string {
	return strings.TrimPrefix(strings.TrimSuffix(typed, "/"), AgentsDir+"/")
}
