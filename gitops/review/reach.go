package review

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/agent"
	"git-loopengine/ability/source"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/git"
	"git-loopengine/project"
)

// compareReach measures each ability against all that it was, and each other file against itself.
func (r *reviewer) compareReach(p *pair) error {
	for _, a := range slices.Concat(p.Abilities, p.restyled) {
		if a.Change == Removed {
			continue
		}
		before, after := p.before.lessGenerated(a.was), p.after.lessGenerated(a.is)
		found, err := r.newFacts(changesBetween(before, after), before, declaredOf(a.before), declaredOf(a.after))
		if err != nil {
			return err
		}
		for _, reach := range slices.Concat(a.changedSource(), a.remappedTools(), found) {
			reach.Ability = a.Name
			p.Reach = append(p.Reach, reach)
		}
	}
	var own []git.NamedEntry
	for _, file := range p.Files {
		own = append(own, git.NamedEntry{Name: file.Path, Entry: file.sides.From},
			git.NamedEntry{Name: file.Path, Entry: file.sides.To})
	}
	if err := r.scan(own); err != nil {
		return err
	}
	for _, file := range p.Files {
		found, err := r.newFacts([]git.Change{file.sides},
			map[string]git.Entry{cmp.Or(file.From, file.Path): file.sides.From}, nil, nil)
		if err != nil {
			return err
		}
		p.Reach = append(p.Reach, found...)
	}
	slices.SortStableFunc(p.Reach, func(a, b Reach) int {
		return slices.Index(reachOrder, a.Kind) - slices.Index(reachOrder, b.Kind)
	})
	return nil
}

// lessGenerated leaves out the tool files that are exactly as we write them for a specialist.
// What those reach is the specialist's own, which is reported with it.
func (s *side) lessGenerated(files git.Edits) git.Edits {
	generated := map[git.ID]bool{}
	for _, each := range s.access.Specialists.Specialists {
		for _, content := range specialist.ToolFiles(each) {
			generated[s.Repo().BlobID(content)] = true
		}
	}
	files = maps.Clone(files)
	maps.DeleteFunc(files, func(_ string, entry git.Entry) bool { return generated[entry.ID] })
	return files
}

// newFacts returns what the changed files and the declarations show that the earlier ones did not.
func (r *reviewer) newFacts(
	changes []git.Change, earlier map[string]git.Entry, wasDeclared, declared []fact,
) ([]Reach, error) {
	var before, after []git.NamedEntry
	for file, entry := range earlier {
		before = append(before, git.NamedEntry{Name: file, Entry: entry})
	}
	for _, change := range changes {
		after = append(after, git.NamedEntry{Name: change.Path, Entry: change.To})
	}
	if err := r.scan(after); err != nil {
		return nil, err
	}
	facts := append(declared, r.factsOf(after)...)
	if len(facts) == 0 {
		return nil, nil
	}
	if err := r.scan(before); err != nil {
		return nil, err
	}
	known := map[[2]string]bool{}
	var found []Reach
	old := append(wasDeclared, r.factsOf(before)...)
	for i, f := range slices.Concat(old, facts) {
		key := [2]string{strings.Replace(string(f.Kind), string(ReachSecret), string(ReachEnv), 1), f.key}
		if i >= len(old) && !known[key] {
			found = append(found, f.Reach)
		}
		known[key] = true
	}
	return found, nil
}

func (r *reviewer) factsOf(files []git.NamedEntry) []fact {
	var facts []fact
	for _, file := range files {
		content := r.scannedAs(file)
		own := scanned{facts: slices.Clone(content.facts)}
		for _, imported := range content.script.Imports {
			target := path.Join(path.Dir(file.Name), imported.Path)
			if strings.HasPrefix(imported.Path, ".") && strings.HasPrefix(target, "../") {
				own.add(ReachImport, imported.Path+", outside the agent's folder", imported.Line)
			}
		}
		for _, f := range own.facts {
			f.File = file.Name
			facts = append(facts, f)
		}
	}
	return facts
}

// declaredOf returns what the record asks of the runtime for an ability.
func declaredOf(installed project.Ability) []fact {
	if installed.Entry == nil {
		return nil
	}
	var s scanned
	variables, err := agent.ParseEnvVars(installed.Entry.Env)
	if err != nil {
		s.add(ReachEnv, canonicalJSON(installed.Entry.Env), 0)
	}
	for _, variable := range variables {
		if variable.Secret {
			s.add(ReachSecret, variable.Name, 0)
		} else {
			s.add(ReachEnv, variable.Name, 0)
		}
	}
	for _, name := range installed.Entry.Dependencies {
		s.add(ReachDependency, name, 0)
	}
	if installed.Entry.MCP != nil {
		s.add(ReachMCP, canonicalJSON(installed.Entry.MCP.Server), 0)
	}
	return s.facts
}

// remappedTools finds an MCP tool that keeps its name, and so its rules, but calls something else.
func (a *Ability) remappedTools() []Reach {
	before, after := remoteToolsOf(a.before), remoteToolsOf(a.after)
	var found []Reach
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if was, kept := before[name]; kept && was != after[name] {
			found = append(found, Reach{
				Kind: ReachToolName,
				What: fmt.Sprintf("%s calls the server's %s instead of %s", name, after[name], was),
			})
		}
	}
	return found
}

func (a *Ability) changedSource() []Reach {
	if a.Before == nil {
		return nil
	}
	var what string
	before, after := *a.Before, *a.After
	if was, is, moved := source.Moved(before, after); moved {
		what = "changed from " + was + " to " + is
	}
	bothPinned := before.Integrity != "" && after.Integrity != ""
	switch {
	case what != "":
	case before.Resolved != "" && after.Resolved == "" && a.after.HasLock():
		what = "is no longer pinned"
	case bothPinned && before.Version == after.Version && before.Integrity != after.Integrity:
		what = "has other content under the same version, " + after.Version
	case bothPinned && samePackage(before, after) && !a.before.Lock.Partial &&
		!maps.Equal(publishedFiles(a.before), publishedFiles(a.after)):
		what = "is the same, but the trailer file says that it published something else"
	default:
		return nil
	}
	return []Reach{{Kind: ReachSource, What: what}}
}

func samePackage(a, b source.Pin) bool { return a.Version == b.Version && a.Integrity == b.Integrity }

func publishedFiles(locked project.Ability) git.Edits {
	published, _ := locked.Published(project.FilePart) // with a lock it reads nothing
	return published.Files()
}
