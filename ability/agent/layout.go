// Package agent knows where an agent's files are, and reads its config and its variables.
// Nothing here runs the agent's code.
package agent

import (
	"io/fs"
	"path"
	"strings"
)

// Paths relative to an agent's folder.
const (
	IndexFile = "tools/index.ts"
	// IndexFileJS is what the runtime loads when there is no IndexFile, so creating
	// IndexFile beside it would hide its tools.
	IndexFileJS  = "tools/index.js"
	RulesFile    = "actauth.yml"
	RecordFile   = ".loopengine-abilities.json"
	LockDir      = ".loopengine"
	MCPCacheFile = ".loopengine-mcp-cache.json"
	SubagentsDir = "subagents"
	// NotifierFile says where requests for approval go.
	NotifierFile = "notifier.yml"
)

// DefaultTenant is loopengine's tenant for a call that names none.
const DefaultTenant = "default"

// AgentsDir is the folder of a project that holds its agents.
const AgentsDir = "agents"

// Location says where an agent is. Its paths are relative to the project and use slashes.
type Location struct {
	// ID is what --agent takes: "a" or "a/subagents/b".
	ID string
	// Name is the last segment of ID.
	Name string
	// Dir holds the agent's tools, skills and rules. A flat agent's may not exist yet.
	Dir string
	// Entry is the file that exports the agent's config.
	Entry string
}

// Find returns the agent with that ID, if it has a config.
func Find(project fs.FS, id string) (Location, bool) {
	dir := AgentsDir + "/" + id
	entries := []string{dir + "/index.ts", dir + "/index.js"}
	// A dot marks a companion file, such as desk.d.ts or desk.test.ts. Subagents are never flat.
	if !strings.ContainsAny(id, "/.") {
		entries = append(entries, dir+".ts", dir+".js")
	}
	for _, entry := range entries {
		if info, err := fs.Stat(project, entry); err == nil && !info.IsDir() && ValidID(id) {
			return Location{ID: id, Name: path.Base(id), Dir: dir, Entry: entry}, true
		}
	}
	return Location{}, false
}

// ValidID says whether an agent can have this id: a name, and then pairs of "subagents" and a name.
func ValidID(id string) bool {
	segments := strings.Split(id, "/")
	for i, segment := range segments {
		if i%2 == 1 && segment != SubagentsDir || segment == "" || segment[0] == '.' || strings.Contains(segment, `\`) {
			return false
		}
	}
	return len(segments)%2 == 1
}

// Split cuts a path below agents/ into the innermost agent's id and the path in its folder.
func Split(below string) (id, inside string) {
	segments := strings.Split(below, "/")
	n := 1
	for n+2 < len(segments) && segments[n] == SubagentsDir {
		n += 2
	}
	return strings.Join(segments[:n], "/"), strings.Join(segments[n:], "/")
}

// TypedID returns the id that the user means by --agent, which a shell completes as a path.
func TypedID(typed string) string {
	return strings.TrimPrefix(strings.TrimPrefix(strings.TrimSuffix(typed, "/"), "./"), AgentsDir+"/")
}

// SharedFile says which of SharedFiles a path is, if any, and returns the agent's folder too.
func SharedFile(at string) (file, agentDir string, ok bool) {
	for _, file := range SharedFiles {
		if dir, ok := strings.CutSuffix(at, "/"+file); ok {
			return file, dir, true
		}
	}
	return "", "", false
}

// SharedFiles are the files of an agent that all of its abilities write to. They merge by structure.
var SharedFiles = []string{IndexFile, RulesFile, RecordFile}
