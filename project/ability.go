package project

import (
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/ability/source"
	"git-loopengine/internal/files"
	"git-loopengine/internal/npm/npmspec"
	"git-loopengine/internal/text"
)

// Ability is an ability of an agent. It has a lock, an entry in the record, or both.
// The lock is the trailer file, which says what was published. Other installers write only the record.
type Ability struct {
	Agent *Agent
	Name  string
	Lock  *ability.Lock
	Entry *record.Entry
	// movedOn says that the record no longer agrees with the lock.
	movedOn bool
}

// State says whether the record and the lock agree.
type State string

// An ability that is not adopted was installed or upgraded by another installer. A leftover was removed by one.
const (
	Managed    State = "managed"
	NotAdopted State = "not adopted"
	Leftover   State = "leftover"
)

// State is Leftover for an ability that is not there at all, too.
func (a Ability) State() State {
	switch {
	case a.Entry == nil:
		return Leftover
	case a.Lock == nil || a.movedOn:
		return NotAdopted
	}
	return Managed
}

// HasLock says that the lock describes the ability, so that we know what was published.
func (a Ability) HasLock() bool { return a.Lock != nil && a.State() != NotAdopted }

// Exists is false if the agent has neither a lock nor an entry of this name.
func (a Ability) Exists() bool { return a.Lock != nil || a.Entry != nil }

// Pin returns what is known of the installed package. The record has the last word.
func (a Ability) Pin() source.Pin {
	if a.HasLock() {
		return a.Lock.Pin
	}
	pin := source.Pin{Name: a.Name, Version: a.Entry.Version}
	// Other installers record a spec as it was typed, with any credentials.
	if spec, err := npmspec.Parse(a.RecordedSpec()); err == nil && a.Entry.Spec != "" {
		pin.Spec = spec.String()
	}
	return pin
}

// RecordedSpec returns the record's spec, in the lock's spelling if they mean the same.
func (a Ability) RecordedSpec() string {
	if a.Lock != nil && a.Lock.HasSpec(a.Entry.Spec) {
		return a.Lock.Spec
	}
	return a.Entry.Spec
}

// Arguments names the ability and its agent on a command line.
func (a Ability) Arguments() string {
	return text.ShellWord(a.Name) + " --agent " + text.ShellWord(a.Agent.ID)
}

// LockFile returns the path of the lock in the repository.
func (a Ability) LockFile() string { return a.Agent.Path(ability.LockPath(a.Name)) }

// listing returns the installed names of the ability's tools, skills and rules.
func (a Ability) listing() record.Entry {
	if a.Entry != nil {
		return *a.Entry
	}
	return a.Lock.Listed()
}

// Owns says whether a path in the agent's folder is one of the ability's files, or is in one of its skills.
func (a Ability) Owns(file string) bool {
	listed := a.listing()
	isTool := func(tool string) bool { return file == ability.ToolPath(tool) }
	isInSkill := func(skill string) bool { return files.Within(file, ability.SkillsDir+"/"+skill) }
	isLocked := func(locked ability.File) bool { return locked.Installed == file }
	return !slices.Contains(agent.SharedFiles, file) && (slices.ContainsFunc(listed.Tools, isTool) ||
		slices.ContainsFunc(listed.Skills, isInSkill) ||
		a.Lock != nil && slices.ContainsFunc(a.Lock.Files, isLocked) && a.HasLock())
}

// MovedTo returns where history shows that the user moved one of the ability's files, or "".
// Both paths are the repository's.
func (a *Agent) MovedTo(from string) (string, error) {
	head, err := a.Repo().Head()
	if err != nil {
		return "", err
	}
	to, err := a.Repo().MovedTo(head, from)
	if err != nil || to == "" || to == from {
		return "", err
	}
	// A squashed commit can make a deleted tool look like the origin of another ability's similar one.
	below, inProject := strings.CutPrefix(to, path.Join(a.Project, agent.AgentsDir)+"/")
	if !inProject {
		return to, nil
	}
	id, inside := agent.Split(below)
	there, _ := a.Snapshot.Agent(a.Project, id)
	abilities, err := there.Abilities()
	for _, other := range abilities {
		locked := other.Lock != nil && slices.ContainsFunc(other.Lock.Files, func(f ability.File) bool {
			return f.Installed == inside
		})
		if locked || slices.Contains(ability.HashedPaths(other.listing()), inside) {
			return "", nil
		}
	}
	return to, err
}

// VendorPrefix is the first segment of a vendor branch's name.
const VendorPrefix = "loopengine"

// VendorBranch returns the name of the ability's vendor branch. What git does not allow in a name becomes a hyphen.
func (a Ability) VendorBranch() string {
	segments := strings.Split(path.Join(VendorPrefix, a.Agent.Project, a.Agent.ID, a.Name), "/")
	for i, segment := range segments {
		segment = strings.Map(func(r rune) rune {
			if r <= ' ' || r == 0x7f || strings.ContainsRune(`~^:?*[\{"<>|`, r) {
				return '-'
			}
			return r
		}, strings.ReplaceAll(segment, "..", "--"))
		if rest, hidden := strings.CutPrefix(segment, "."); hidden {
			segment = "-" + rest
		}
		if strings.HasSuffix(segment, ".") || strings.HasSuffix(segment, ".lock") {
			segment += "-"
		}
		segments[i] = segment
	}
	return strings.Join(segments, "/")
}
