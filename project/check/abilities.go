package check

import (
	"path"
	"slices"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
	"git-loopengine/project"
)

// checkAbilities holds the record against the locks, and the abilities' tools against their variables.
func (v *view) checkAbilities() {
	locks := slices.DeleteFunc(v.filesIn(agent.LockDir), func(name string) bool {
		return path.Ext(name) != ability.LockSuffix
	})
	v.report(asText, locks...)
	abilities, err := v.Abilities()
	v.parsed(err)
	recorded, damaged := v.Record()
	if damaged != nil {
		return
	}
	declared := map[string]bool{}
	variables, _ := v.Declared() // a list that does not parse declares none
	for _, variable := range variables {
		declared[variable.Name] = true
	}
	adopt := "run `git loopengine adopt --agent " + text.ShellWord(v.ID) + "`"
	for _, a := range abilities {
		switch at := (place{v.Path(agent.RecordFile), recorded.Line(a.Name), 1}); {
		case a.State() == project.Leftover:
			v.warn(place{file: a.LockFile()}, IDRecordMovedOn,
				"if it is gone, delete this file; else restore its entry, then "+adopt,
				"the record no longer lists %s, but its trailer file is still here", a.Name)
			continue
		case a.State() == project.Managed:
		case a.Lock != nil && a.Lock.Version != a.Entry.Version:
			v.warn(at, IDRecordMovedOn, adopt, "the record has %s %s, but its trailer file has %s",
				a.Name, a.Entry.Version, a.Lock.Version)
		case a.Lock != nil:
			v.warn(at, IDRecordMovedOn, adopt,
				"the record gives %s another source, or other tools, skills or rules, than its trailer file", a.Name)
		// An agent without any has only met loopengine's own installer.
		case len(locks) > 0 && !slices.Contains(locks, a.LockFile()):
			v.warn(at, IDRecordMovedOn, adopt, "the record has %s %s, but there is no trailer file for it",
				a.Name, a.Entry.Version)
		}
		for _, tool := range a.Entry.Tools {
			file := v.Path(ability.ToolPath(tool))
			v.found = append(v.found, undeclaredReads(file, *v.script(file), declared, a.Name)...)
		}
	}
}

func undeclaredReads(
	file string, script typescript.Script, declared map[string]bool, owner string,
) (found finding.List) {
	reported := map[string]bool{}
	for _, read := range script.EnvReads {
		if !declared[read.Name] && agent.NeedsDeclaring(read.Name) && !reported[read.Name] {
			reported[read.Name] = true
			found = append(found, place{file, read.Line, read.Column}.finding(finding.Warning, IDEnvUndeclared,
				`add it to "env" in the ability's `+ability.ManifestFile,
				"the tool reads %s, which %s does not declare", read.Name, owner))
		}
	}
	return found
}

// checkProse looks for conflicts and hidden text in all that a model is given to read.
func (v *view) checkProse() {
	files := v.filesIn(ability.SkillsDir)
	if soul := v.Path("SOUL.md"); v.Snapshot.IsFile(soul) {
		files = append(files, soul)
	}
	for _, dir := range []string{specialist.SpecialistsDir, specialist.DomainsDir, specialist.ServersDir} {
		files = append(files, slices.DeleteFunc(v.filesIn(dir), func(name string) bool {
			return !specialist.IsDefinition(name)
		})...)
	}
	if grants := v.Path(specialist.GrantsFile); v.Snapshot.IsFile(grants) {
		files = append(files, grants)
	}
	v.report(asText, files...)

	// A file with a conflict in it fails to parse as well, which needs no finding of its own.
	conflicted := map[string]bool{}
	for _, f := range v.found {
		conflicted[f.File] = conflicted[f.File] || f.ID == text.IDConflictMarker
	}
	v.found = slices.DeleteFunc(v.found, func(f finding.Finding) bool {
		return conflicted[f.File] && f.ID != text.IDConflictMarker
	})
}
