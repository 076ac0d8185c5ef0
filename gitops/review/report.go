package review

import (
	"fmt"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/source"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/git"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

// Report is what a change does to agents. Its paths are relative to each agent's folder.
type Report struct {
	// Base and Head are the commits that were compared, if the trees came from commits.
	Base git.ID `json:"base,omitempty"`
	Head git.ID `json:"head,omitempty"`
	Counts
	// Reach is what changes for all agents at once. Its paths are the repository's.
	Reach []Reach `json:"reach,omitempty"`
	// Policy describes what the projects' policies allow that they did not. Each counts as a loosening.
	Policy []string `json:"policy,omitempty"`
	// Agents are those that changed, the most worrying first.
	Agents []*Agent `json:"agents"`
}

// Counts are the findings that can gate a merge.
type Counts struct {
	Loosenings int `json:"loosenings"`
	NewReach   int `json:"newReach"`
	Unverified int `json:"unverified"`
	// CodeChanges and InstructionChanges count the parts of agents whose Code or Instructions changed.
	CodeChanges        int `json:"codeChanges"`
	InstructionChanges int `json:"instructionChanges"`
}

// ChangeKind says what became of an agent, an ability or a file.
type ChangeKind string

// Only abilities are upgraded, downgraded or edited.
const (
	Added      ChangeKind = "added"
	Removed    ChangeKind = "removed"
	Renamed    ChangeKind = "renamed"
	Changed    ChangeKind = "changed"
	Upgraded   ChangeKind = "upgraded"
	Downgraded ChangeKind = "downgraded"
	Edited     ChangeKind = "edited"
)

// Agent is one agent's part of a report.
type Agent struct {
	Project string     `json:"project"`
	ID      string     `json:"agent"`
	Change  ChangeKind `json:"change"`
	// From is the earlier folder of a renamed agent.
	From string `json:"from,omitempty"`
	Counts
	Permissions []Permission `json:"permissions,omitempty"`
	// Unknowns are changes whose effect on permissions cannot be read. Each counts as a loosening.
	Unknowns []string `json:"doubts,omitempty"`
	// Breaches are new ways in which it goes beyond the base's policy. Each counts as a loosening.
	Breaches []string `json:"breaches,omitempty"`
	// Code names the parts that run other code than before, less the tools that are denied.
	// Instructions names the skills and prompts that changed.
	Code         []string            `json:"code,omitempty"`
	Instructions []string            `json:"instructions,omitempty"`
	Specialists  []specialist.Change `json:"specialists,omitempty"`
	Reach        []Reach             `json:"reach,omitempty"`
	Abilities    []*Ability          `json:"abilities,omitempty"`
	// Files belong to no ability: what was written by hand, in the shared index and rules too,
	// and what the agent loads from outside its folder.
	Files []*File  `json:"files,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

// Permission is a change in the decision for one tool in one scope.
type Permission struct {
	actauth.DecisionChange
	Ability string `json:"ability,omitempty"`
	// New marks a tool that the agent did not have. Before is then deny, whatever the rules said.
	New bool `json:"new,omitempty"`
	// Inner marks the decision inside a specialist's run, where a tool without a rule is allowed.
	Inner bool `json:"inner,omitempty"`
	// Imports is a stricter tool whose file this one now imports. Before is then that tool's decision.
	Imports string `json:"imports,omitempty"`

	// rules stands for the tool's rules afterwards. The same row may cover other calls under other rules.
	rules string
}

// Effect gives "ask -> allow", and what kind of change that is.
func (p Permission) Effect() string {
	switch {
	case p.New:
		return "new tool -> " + p.After.String()
	case p.After == actauth.Unknown:
		return p.After.String()
	case p.Inner:
		return fmt.Sprintf("%s -> %s, inside specialists", p.Before, p.After)
	}
	return fmt.Sprintf("%s -> %s", p.Before, p.After)
}

// Example shows how a decision loosens, or is "".
func (p Permission) Example() string {
	switch {
	case p.Imports != "" && p.Call == nil:
		return "it imports " + p.Imports + ", which may be stricter"
	case p.Imports != "":
		return "it imports " + p.Imports + ", which is stricter for a call" +
			strings.TrimPrefix(p.Call.String(), p.Tool)
	case !p.Loosened || p.New || p.After == actauth.Unknown || p.Tool == actauth.OtherTools:
		return ""
	}
	return p.Shown()
}

// ReachKind is a way of reaching out of the agent.
type ReachKind string

// The kinds of reach, in the order in which they are listed.
const (
	ReachSource     ReachKind = "source"
	ReachRegistry   ReachKind = "registry setting"
	ReachToolName   ReachKind = "tool name"
	ReachHidden     ReachKind = "hidden Unicode"
	ReachSecret     ReachKind = "secret"
	ReachEnv        ReachKind = "env"
	ReachHost       ReachKind = "host"
	ReachImport     ReachKind = "import"
	ReachCode       ReachKind = "code"
	ReachDependency ReachKind = "dependency"
	ReachMCP        ReachKind = "MCP server"
	ReachProgram    ReachKind = "program"
	ReachFile       ReachKind = "file"
)

var reachOrder = []ReachKind{
	ReachSource, ReachToolName, ReachHidden, ReachSecret, ReachEnv, ReachHost, ReachImport, ReachCode, ReachDependency,
	ReachMCP, ReachProgram, ReachFile,
}

// Reach is something that a part of an agent did not reach before.
type Reach struct {
	Kind    ReachKind `json:"kind"`
	What    string    `json:"what"`
	Ability string    `json:"ability,omitempty"`
	File    string    `json:"file,omitempty"`
	Line    int       `json:"line,omitempty"`
	// Tools are those that gain it.
	Tools []string `json:"tools,omitempty"`
}

// Where gives the file and the line, and the tools unless the file's name says which.
func (r Reach) Where() string {
	where := r.File
	if r.Line > 0 {
		where += fmt.Sprint(":", r.Line)
	}
	if len(r.Tools) > 1 || len(r.Tools) == 1 && r.File != ability.ToolPath(r.Tools[0]) {
		where += ", for " + text.List(r.Tools, 3)
	}
	return strings.TrimPrefix(where, ", ")
}

// Ability is an ability that came, went, changed version or was edited.
type Ability struct {
	Name   string      `json:"name"`
	Change ChangeKind  `json:"change"`
	Before *source.Pin `json:"before,omitempty"`
	After  *source.Pin `json:"after,omitempty"`
	Tools  Names       `json:"tools,omitzero"`
	Skills Names       `json:"skills,omitzero"`
	// Changelog holds the package's entries for the versions between the two.
	Changelog string `json:"changelog,omitempty"`
	// Upstream goes from one published version to the other. In all three lists, actauth.yml
	// stands for the ability's own rules, and "MCP block" for its block in the record.
	Upstream []*File `json:"upstream,omitempty"`
	// Edits are the local edits that this change makes, and KeptEdits those that it carries over.
	Edits        []*File       `json:"edits,omitempty"`
	KeptEdits    []*File       `json:"keptEdits,omitempty"`
	Verification *Verification `json:"verification,omitempty"`
	Notes        []string      `json:"notes,omitempty"`

	before, after project.Ability
	// was and is hold its files on each side. restyled names those that differ only in style.
	was, is  git.Edits
	restyled []string
	// parts gives the kind of each part that is no file, by the name under which it is listed.
	parts map[string]project.PartKind
}

// Names sorts an ability's tools or skills by what became of them.
type Names struct {
	Added   []string `json:"added,omitempty"`
	Removed []string `json:"removed,omitempty"`
	Changed []string `json:"changed,omitempty"`
}

// File is one file's difference.
type File struct {
	Path   string     `json:"path"`
	Change ChangeKind `json:"change"`
	// From is the earlier path of a file that moved.
	From string `json:"from,omitempty"`
	// Diff has the hunks, with control codes spelled out, or a line that says why there are none.
	Diff string `json:"diff,omitempty"`

	sides git.Change
	// earlier is the edit that the file had before an upgrade.
	earlier *File
}

// Verification is the result of comparing an ability with its source.
type Verification struct {
	Verified bool     `json:"verified"`
	Problems []string `json:"problems,omitempty"`
}

func (a *Agent) isEmpty() bool {
	return a.Change == Changed && a.Counts == Counts{} &&
		len(a.Permissions)+len(a.Specialists)+len(a.Abilities)+len(a.Files)+len(a.Notes) == 0
}
