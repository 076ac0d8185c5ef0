// Package history says where an agent's abilities came from and what became of them: their
// history, their local edits, and what their sources offer now.
package history

import (
	"path"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/source"
	"git-loopengine/internal/git"
	"git-loopengine/project"
)

// Action is what happened to an ability.
type Action string

// Move is a rename of the agent. Present stands for all that happened before a shallow clone's history starts.
const (
	Add       Action = "add"
	Upgrade   Action = "upgrade"
	Downgrade Action = "downgrade"
	Adopt     Action = "adopt"
	Edit      Action = "edit"
	Move      Action = "move"
	Remove    Action = "remove"
	Present   Action = "present"
)

// Subject is one ability of one agent.
type Subject struct {
	Project string `json:"project"`
	Agent   string `json:"agent"`
	Ability string `json:"ability"`
}

// SubjectOf names an installed ability.
func SubjectOf(installed project.Ability) Subject {
	return Subject{installed.Agent.Project, installed.Agent.ID, installed.Name}
}

// Path returns the place in the repository of a path in the agent's folder.
func (s Subject) Path(relative string) string {
	return path.Join(s.Project, agent.AgentsDir, s.Agent, relative)
}

// AbilityChange is what two trees show to have happened to an ability.
type AbilityChange struct {
	Action Action `json:"action"`
	Subject
	Version   string `json:"version"`
	Spec      string `json:"spec"`
	Resolved  string `json:"resolved,omitempty"`
	Integrity string `json:"integrity,omitempty"`
	// From is the version before an upgrade or downgrade, or the agent before a move.
	From string `json:"from,omitempty"`
	// Parts are the files, rules and index entries that changed.
	Parts []project.Difference `json:"parts,omitempty"`
}

// Pin returns the package that the change left installed, or removed.
func (c AbilityChange) Pin() source.Pin {
	return source.Pin{Name: c.Ability, Version: c.Version, Spec: c.Spec, Resolved: c.Resolved, Integrity: c.Integrity}
}

// ChangesVersion says that it is an upgrade or a downgrade.
func (c AbilityChange) ChangesVersion() bool {
	return c.Action == Upgrade || c.Action == Downgrade
}

// Earlier returns the subject before a move.
func (c AbilityChange) Earlier() Subject {
	return Subject{c.Project, c.From, c.Ability}
}

// files returns the paths in the repository that hold the change.
func (c AbilityChange) files() []string {
	var files []string
	if c.Action != Edit {
		files = []string{c.Path(agent.RecordFile), c.Path(ability.LockPath(c.Ability))}
	}
	for _, part := range c.Parts {
		files = append(files, c.Path(part.File()))
	}
	return files
}

// Commit says who made a change.
type Commit struct {
	ID      git.ID        `json:"id"`
	Author  git.Signature `json:"author"`
	Subject string        `json:"subject"`
}

// Describe returns what reports say of a commit.
func Describe(commit git.Commit) Commit {
	return Commit{commit.ID, commit.Author, commit.Subject()}
}

// Event is a change, and the commit that made it.
type Event struct {
	AbilityChange
	Commit Commit `json:"commit"`
}
