package review

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/gitops"
	"git-loopengine/internal/git"
	"git-loopengine/internal/jsonobject"
	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
)

// holding is an ability as one side has it. The zero holding is an ability that is not there.
type holding struct {
	gitops.Installed
	// actual has the ability's files as they are, and published as its trailer file says they were
	// published. Without one the two are the same.
	actual, published map[string]git.Entry
}

func (h holding) managed() bool { return h.Entry != nil && !h.NeedsAdoption() }

func isTrailerFile(file string) bool {
	return strings.HasPrefix(file, agent.LockDir+"/") && strings.HasSuffix(file, ability.LockSuffix)
}

// readAbilities lists the abilities that differ. If a side's cannot be read, all files count as the agent's own.
func (p *pair) readAbilities() {
	errBefore, errAfter := p.before.readHoldings(), p.after.readHoldings()
	if errAfter != nil {
		if errBefore == nil || slices.ContainsFunc(p.changes, func(change git.Change) bool { return isBookkeeping(change.Path) }) {
			p.unknown("the installed abilities cannot be read: %s", text.FirstLine(errAfter.Error()))
		} else {
			p.note("the installed abilities cannot be read: %s", text.FirstLine(errAfter.Error()))
		}
		p.before.owners = nil
		return
	}
	p.reportDoubledKeys()
	if errBefore != nil {
		p.note("the earlier abilities cannot be read, so all count as new: %s", text.FirstLine(errBefore.Error()))
	}
	for _, name := range sets.SortedKeys(p.before.holdings, p.after.holdings) {
		a := &Ability{Name: name, before: p.before.holdings[name], after: p.after.holdings[name]}
		if a.classify(); a.Change != "" {
			a.Tools = a.namesOf(ability.RecordedTools, func(tool, file string) bool { return file == ability.ToolPath(tool) })
			a.Skills = a.namesOf(func(entry record.Entry) []string { return entry.Skills }, inSkill)
			p.Abilities = append(p.Abilities, a)
		}
	}
}

func (s *side) readHoldings() error {
	installed, err := s.Abilities()
	if err != nil {
		return err
	}
	holdings, owners := map[string]holding{}, map[string]string{}
	files := map[string]git.Entry{}
	if len(installed) > 0 {
		if files, err = s.folder.Files(); err != nil {
			return err
		}
	}
	skillOwners := map[string]string{}
	for _, i := range installed {
		if i.Entry == nil {
			continue // another installer has removed it, and left our trailer file
		}
		h := holding{Installed: i, actual: map[string]git.Entry{}}
		if h.managed() {
			h.published = map[string]git.Entry{}
			for _, file := range i.Lock.Files {
				h.published[file.Installed], owners[file.Installed] = gitops.FileEntry(file), i.Name
			}
		} else {
			h.published = h.actual
		}
		for _, tool := range i.Entry.Tools {
			owners[ability.ToolPath(tool)] = i.Name
		}
		for _, skill := range i.Entry.Skills {
			skillOwners[path.Join(ability.SkillsDir, skill)] = i.Name
		}
		holdings[i.Name] = h
	}
	for _, shared := range gitops.SharedFiles {
		delete(owners, shared)
	}
	for file, entry := range files {
		for dir := path.Dir(file); owners[file] == "" && strings.HasPrefix(dir, ability.SkillsDir+"/"); dir = path.Dir(dir) {
			owners[file] = skillOwners[dir]
		}
		if owner := owners[file]; owner != "" {
			holdings[owner].actual[file] = entry
		}
	}
	s.holdings, s.owners = holdings, owners
	return nil
}

func inSkill(skill, file string) bool {
	return strings.HasPrefix(file, path.Join(ability.SkillsDir, skill)+"/")
}

// classify leaves Change empty for an ability that is as it was.
func (a *Ability) classify() {
	if a.before.Entry != nil {
		a.Before = new(a.before.Pin())
	}
	if a.after.Entry != nil {
		a.After = new(a.after.Pin())
	}
	switch {
	case a.Before == nil:
		a.Change = Added
	case a.After == nil:
		a.Change = Removed
	case a.Before.Version != a.After.Version && npmrange.Compare(a.After.Version, a.Before.Version) < 0:
		a.Change = Downgraded
	case a.Before.Version != a.After.Version:
		a.Change = Upgraded
	case a.before.claims() != a.after.claims():
		a.Change = Changed
	case !maps.Equal(a.before.actual, a.after.actual) || rulesText(a.before.rules()) != rulesText(a.after.rules()) || !a.before.Entry.MCP.Equal(a.after.Entry.MCP):
		a.Change = Edited
	}
}

// claims is all that the record and the trailer file say of an ability as published.
func (h holding) claims() string {
	entry, trailers := *h.Entry, ""
	if h.managed() {
		entry.MCP, trailers = nil, string(h.Lock.Bytes()) // the record's block is the user's to edit
	}
	recorded, _ := json.Marshal(entry) // it was read from JSON
	return string(recorded) + trailers
}

// namesOf compares the tools or the skills of the two versions.
func (a *Ability) namesOf(list func(record.Entry) []string, holds func(name, file string) bool) (names Names) {
	var before, after []string
	if a.Before != nil {
		before = list(*a.before.Entry)
	}
	if a.After != nil {
		after = list(*a.after.Entry)
	}
	changes := changesBetween(a.before.actual, a.after.actual)
	for _, name := range after {
		if !slices.Contains(before, name) {
			names.Added = append(names.Added, name)
		} else if slices.ContainsFunc(changes, func(change git.Change) bool { return holds(name, change.Path) }) {
			names.Changed = append(names.Changed, name)
		}
	}
	for _, name := range before {
		if !slices.Contains(after, name) {
			names.Removed = append(names.Removed, name)
		}
	}
	return names
}

func (h holding) remoteTools() map[string]string {
	remote := map[string]string{}
	if h.Entry != nil && h.Entry.MCP != nil {
		for _, tool := range h.Entry.MCP.Tools {
			remote[tool.Name] = tool.Remote
		}
	}
	return remote
}

func (a *Ability) note(format string, args ...any) {
	a.Notes = append(a.Notes, fmt.Sprintf(format, args...))
}

// canonicalJSON writes a value the same way whatever its layout and order of keys.
func canonicalJSON(raw json.RawMessage) string {
	var value any
	if json.Unmarshal(raw, &value) != nil {
		return string(raw)
	}
	return string(jsonobject.Stringify(value))
}
