package specialist

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"slices"
	"strings"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/typescript"
)

// TaskDescription tells a calling model what to put in a specialist's one argument.
const TaskDescription = "The whole task, with every fact it needs: the specialist sees nothing of this conversation."

//go:embed toolfile.ts.tmpl
var toolTemplate string

// Locks hold the id of each generated file, and a clone that lacks the file generates it again.
// So each template that was ever released stays.
//
//go:embed toolfile.1.ts.tmpl
var firstToolTemplate string

// ToolFile returns tools/<name>.ts, through which a loopengine agent calls the specialist.
func ToolFile(s Specialist) []byte { return ToolFiles(s)[0] }

// ToolFiles returns the tool file as each release writes it, the newest first.
func ToolFiles(s Specialist) [][]byte {
	// A JSON string is a TypeScript string, and encoding a string cannot fail.
	description, _ := json.Marshal(s.ToolDescription())
	fill := strings.NewReplacer("@EXPORT@", agent.Camel(s.Name), "@NAME@", s.Name, "@DESCRIPTION@", string(description),
		"@TASK@", TaskDescription)
	return [][]byte{[]byte(fill.Replace(toolTemplate)), []byte(fill.Replace(firstToolTemplate))}
}

// IsOldToolFile says whether a generated file is one that does not pass the tenant on.
func IsOldToolFile(content []byte) bool {
	return bytes.Contains(content, []byte("write(JSON.stringify(call))"))
}

// IsToolFile says whether a script runs as one of a specialist's ToolFiles does, whatever its layout and description.
func IsToolFile(s Specialist, content []byte) bool {
	generated := ToolFiles(s)
	if slices.ContainsFunc(generated, func(file []byte) bool { return bytes.Equal(file, content) }) {
		return true
	}
	code := func(source []byte) string {
		c := &typescript.Constants{Module: typescript.ParseModule(source)}
		var omit typescript.Omission
		if p := c.Object(c.Bindings[agent.Camel(s.Name)].Value)["description"]; c.IsInert(p.Value) {
			omit.Items = []typescript.Span{{From: p.Value.From - 2, To: p.Value.To}}
		}
		compiled, _ := typescript.Compiled("tool.ts", c.Rest(omit))
		return compiled
	}
	own := code(content)
	return own != "" && slices.ContainsFunc(generated, func(file []byte) bool { return code(file) == own })
}
