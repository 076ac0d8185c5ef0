package specialist

import (
	_ "embed"
	"encoding/json"
	"regexp"
	"strings"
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
	export := regexp.MustCompile(`_[a-z0-9]`).ReplaceAllStringFunc(s.Name, func(match string) string { return strings.ToUpper(match[1:]) })
	return []byte(strings.NewReplacer(
		"@EXPORT@", export, "@NAME@", s.Name, "@DESCRIPTION@", string(description), "@TASK@", TaskDescription,
	).Replace(toolTemplate))
}
