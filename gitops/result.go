package gitops

import (
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/specialist"
	"git-loopengine/gitops/merge"
	"git-loopengine/gitops/review"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
)

// Result says what happened to one ability of one agent, or what would. Paths are the repository's.
type Result struct {
	Action  Action  `json:"action"`
	Outcome Outcome `json:"outcome"`
	// Reason explains an ability that was held, skipped or failed.
	Reason  string `json:"reason,omitempty"`
	Project string `json:"project"`
	Agent   string `json:"agent"`
	Ability string `json:"ability"`
	Version string `json:"version"`
	// From is the version that an upgrade started from.
	From     string `json:"from,omitempty"`
	Spec     string `json:"spec,omitempty"`
	Resolved string `json:"resolved,omitempty"`
	// Origin is the registry, URL or folder that was used.
	Origin       string        `json:"origin,omitempty"`
	SourceChange *SourceChange `json:"sourceChange,omitempty"`

	Form         Form   `json:"form,omitempty"`
	Commit       git.ID `json:"commit,omitempty"`
	VendorCommit git.ID `json:"vendorCommit,omitempty"`
	VendorBranch string `json:"vendorBranch,omitempty"`

	Files     []FileChange     `json:"files,omitempty"`
	Conflicts []merge.Conflict `json:"conflicts,omitempty"`
	// Tools are the tools that arrive, and Permissions every change in what the agent may do.
	Tools       []ToolPermission    `json:"tools,omitempty"`
	Permissions []review.Permission `json:"permissions,omitempty"`
	Specialists []specialist.Change `json:"specialists,omitempty"`
	// Loosenings, Unknowns, Breaches and Reach are what a review of an add or an upgrade would have.
	Loosenings int            `json:"loosenings,omitempty"`
	Unknowns   []string       `json:"doubts,omitempty"`
	Breaches   []string       `json:"breaches,omitempty"`
	Reach      []review.Reach `json:"reach,omitempty"`
	// Limited are the rules that were installed at the policy's limit, not as published.
	Limited []string `json:"limited,omitempty"`
	// MCP is the address or command of an MCP server that is new or has changed.
	MCP string `json:"mcp,omitempty"`
	// EnvToSet are the declared variables that have no value yet.
	EnvToSet []agent.EnvVar `json:"envToSet,omitempty"`
	// InstallCommands add the npm dependencies that the project lacks.
	InstallCommands []string     `json:"installCommands,omitempty"`
	Notes           []string     `json:"notes,omitempty"`
	Warnings        finding.List `json:"warnings,omitempty"`
}

// SourceChange says that an upgrade comes from another place than the installed version did.
type SourceChange struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Outcome says how far an action got.
type Outcome string

// Held, Skipped and Failed occur only where several abilities are handled at once.
const (
	Done       Outcome = "done"
	Unchanged  Outcome = "unchanged"
	Conflicted Outcome = "conflict"
	Held       Outcome = "held"
	Skipped    Outcome = "skipped"
	Failed     Outcome = "failed"
)

// OK says whether nothing is left for the user to do.
func (o Outcome) OK() bool {
	return o == Done || o == Unchanged || o == Held
}

// Form is the shape that a result takes in history.
type Form string

// The forms, as docs/history.md describes them.
const (
	FastForward Form = "fast-forward"
	Merge       Form = "merge"
	CherryPick  Form = "cherry-pick"
	Revert      Form = "revert"
)

// FileChange is a file that an action changes.
type FileChange struct {
	Path   string     `json:"path"`
	Change FileAction `json:"change"`
	// From is the earlier path of a renamed file.
	From string `json:"from,omitempty"`
}

// FileAction is what an action does to a file.
type FileAction string

// A file is merged if it was updated and has edits.
const (
	FileAdded   FileAction = "added"
	FileUpdated FileAction = "updated"
	FileMerged  FileAction = "merged"
	FileRenamed FileAction = "renamed"
	FileRemoved FileAction = "removed"
)

// ToolPermission is what the agent's rules decide for a tool.
type ToolPermission struct {
	Name string `json:"name"`
	// Ruled is false when no rule names the tool, so that the default decides.
	Ruled  bool           `json:"ruled"`
	Scopes []actauth.Cell `json:"scopes"`
}
