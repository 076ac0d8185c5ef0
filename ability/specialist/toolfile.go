package specialist

import (
	_ "embed"
	"encoding/json"
	"strings"

	"git-loopengine/ability/agent"
)

// TaskDescription tells a calling model what to put in a specialist's one argument.
const TaskDescription = "The whole task, with every fact it needs: the specialist sees nothing of this conversation."

// Trailer files hold the id of each generated file, and an upgrade generates the old file again
// to check it. So a change to this template needs a new Ability-Format.
//
//go:embed toolfile.ts.tmpl
var toolTemplate string

// ToolFile returns tools/<name>.ts, through which a loopengine agent calls the specialist.
func ToolFile(s Specialist) []byte {
	// A JSON string is a TypeScript string, and encoding a string cannot fail.
	description, _ := json.Marshal(s.ToolDescription())
	return []byte(strings.NewReplacer(
		"@EXPORT@", agent.Camel(s.Name), "@NAME@", s.Name, "@DESCRIPTION@", string(description), "@TASK@", TaskDescription,
	).Replace(toolTemplate))
}
