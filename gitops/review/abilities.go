package review

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/record"
	"git-loopengine/internal/git"
	"git-loopengine/internal/jsonobject"
	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

// readAbilities lists the abilities that differ. If a side's cannot be read, all files count as the agent's own.
// With a name, it looks at that one alone.
func (p *pair) readAbilities(only string) error {
	errBefore, errAfter := p.before.readAbilities(only), p.after.readAbilities(only)
	if errAfter != nil {
		if errBefore == nil ||
			slices.ContainsFunc(p.changes, func(change git.Change) bool { return isBookkeeping(change.Path) }) {
			p.unknown("the installed abilities cannot be read: %s", text.FirstLine(errAfter.Error()))
		} else {
			p.note("the installed abilities cannot be read: %s", text.FirstLine(errAfter.Error()))
		}
		p.before.owners = nil
		return nil
	}
	if errBefore != nil {
		p.note("the earlier abilities cannot be read, so all count as new: %s", text.FirstLine(errBefore.Error()))
	}
	for _, name := range sets.SortedKeys(p.before.abilities, p.after.abilities) {
		a := &Ability{Name: name, before: p.before.abilities[name], after: p.after.abilities[name]}
		if err := a.classify(project.IgnoreUnrun(p.after.Agent)); err != nil {
			return err
		}
		if a.Change != "" {
			a.Tools = a.namesOf(ability.RecordedTools, func(tool, file string) bool {
				return file == ability.ToolPath(tool)
			})
			a.Skills = a.namesOf(func(entry record.Entry) []string { return entry.Skills }, inSkill)
			p.Abilities = append(p.Abilities, a)
		} else if len(a.restyled) > 0 {
			p.note("%s of %s changed only in line ends or formatting", text.Count(len(a.restyled), "file"), name)
		}
	}
	return nil
}

func (s *side) readAbilities(only string) error {
	installed, err := s.Abilities()
	if err != nil {
		return err
	}
	if len(installed) > 0 {
		_, err = s.folder.Files() // which reads its folders in one round trip a level
	}
	s.abilities, s.owners = map[string]project.Ability{}, map[string]string{}
	for _, a := range installed {
		if a.State() == project.Leftover || only != "" && a.Name != only {
			continue
		}
		s.abilities[a.Name] = a
		actual, errActual := a.Actual(project.FilePart)
		err = cmp.Or(err, errActual)
		for part := range actual {
			s.owners[part.Name] = a.Name
		}
	}
	return err
}

func inSkill(skill, file string) bool {
	return strings.HasPrefix(file, path.Join(ability.SkillsDir, skill)+"/")
}

// classify leaves Change empty for an ability that is as it was.
func (a *Ability) classify(ignore project.Ignore) error {
	before, errBefore := a.before.Actual(project.PartKinds...)
	after, errAfter := a.after.Actual(project.PartKinds...)
	edits, err := project.Compare(before, after, ignore)
	a.was, a.is = before.Files(), after.Files()
	edited := map[string]bool{}
	for _, edit := range edits {
		edited[edit.File()] = true
	}
	for _, change := range changesBetween(a.was, a.is) {
		if !edited[change.Path] {
			a.restyled = append(a.restyled, change.Path)
		}
	}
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
	case claims(a.before) != claims(a.after):
		a.Change = Changed
	case len(edits) > 0:
		a.Change = Edited
	}
	return cmp.Or(errBefore, errAfter, err)
}

// claims is all that the record and the lock say was published.
func claims(installed project.Ability) string {
	entry, trailers := *installed.Entry, ""
	if installed.HasLock() {
		entry.MCP, trailers = nil, string(installed.Lock.Bytes()) // the record's block is the user's to edit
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
	changes := slices.DeleteFunc(changesBetween(a.was, a.is), a.isRestyled)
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

func remoteToolsOf(installed project.Ability) map[string]string {
	remote := map[string]string{}
	if installed.Entry != nil && installed.Entry.MCP != nil {
		for _, tool := range installed.Entry.MCP.Tools {
			remote[tool.Name] = tool.Remote
		}
	}
	return remote
}

func (a *Ability) isRestyled(change git.Change) bool {
	_, found := slices.BinarySearch(a.restyled, change.Path)
	return found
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
