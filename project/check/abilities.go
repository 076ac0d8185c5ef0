package check

import (
	"path"
	"slices"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
)

// checkAbilities holds the record against the trailer files, and the abilities' tools against their variables.
func (v *view) checkAbilities(s *Survey) {
	files := slices.DeleteFunc(v.filesIn(agent.LockDir), func(name string) bool { return path.Ext(name) != ability.LockSuffix })
	v.report(asTrailers, files...)
	if !s.recordReadable {
		return
	}
	adopt := "run `git loopengine adopt --agent " + text.ShellWord(v.ID) + "`"
	for _, file := range files {
		name := v.facts[file].Ability
		if _, recorded := s.Record.Get(name); name != "" && !recorded {
			v.warn(place{file: file}, IDRecordMovedOn, "if it is gone, delete this file; else restore its entry, then "+adopt,
				"the record no longer lists %s, but its trailer file is still here", name)
		}
	}
	declared := map[string]bool{}
	for _, variable := range declaredIn(s.Record) {
		declared[variable.Name] = true
	}
	for _, name := range s.Record.Names() {
		entry, _ := s.Record.Get(name)
		at := place{v.File(agent.RecordFile), s.Record.Line(name), 1}
		// An agent without any trailer file has only been managed by loopengine's own installer.
		if trailers := v.facts[v.File(ability.LockPath(name))]; trailers == nil && len(files) > 0 {
			v.warn(at, IDRecordMovedOn, adopt, "the record has %s %s, but there is no trailer file for it", name, entry.Version)
		} else if trailers != nil && trailers.Version != "" && trailers.Version != entry.Version {
			v.warn(at, IDRecordMovedOn, adopt, "the record has %s %s, but its trailer file has %s", name, entry.Version, trailers.Version)
		}
		for _, tool := range entry.Tools {
			if file := v.File(ability.ToolPath(tool)); v.facts[file] != nil {
				v.found = append(v.found, undeclaredReads(file, *v.script(file), declared, name)...)
			}
		}
	}
}

// declaredIn returns the variables of every ability. A list that does not parse declares none.
func declaredIn(record *record.Record) []agent.EnvVar {
	var all []agent.EnvVar
	for _, name := range record.Names() {
		entry, _ := record.Get(name)
		declared, _ := agent.ParseEnvVars(entry.Env)
		all = append(all, declared...)
	}
	return all
}

func undeclaredReads(file string, script typescript.Script, declared map[string]bool, owner string) (found finding.List) {
	reported := map[string]bool{}
	for _, read := range script.EnvReads {
		if !declared[read.Name] && agent.NeedsDeclaring(read.Name) && !reported[read.Name] {
			reported[read.Name] = true
			found = append(found, place{file, read.Line, read.Column}.finding(finding.Warning, IDEnvUndeclared,
				`add it to "env" in the ability's `+ability.ManifestFile, "the tool reads %s, which %s does not declare", read.Name, owner))
		}
	}
	return found
}

// checkProse looks for conflicts and hidden text in all that a model is given to read.
func (v *view) checkProse() {
	files := v.filesIn(ability.SkillsDir)
	if soul := v.File("SOUL.md"); v.isFile(soul) {
		files = append(files, soul)
	}
	for _, dir := range []string{specialist.SpecialistsDir, specialist.DomainsDir, specialist.ServersDir} {
		files = append(files, slices.DeleteFunc(v.filesIn(dir), func(name string) bool { return !specialist.IsDefinition(name) })...)
	}
	if grants := v.File(specialist.GrantsFile); v.isFile(grants) {
		files = append(files, grants)
	}
	v.report(asText, files...)

	// A file with a conflict in it fails to parse as well, which needs no finding of its own.
	conflicted := map[string]bool{}
	for _, f := range v.found {
		conflicted[f.File] = conflicted[f.File] || f.ID == actauth.IDConflictMarker
	}
	v.found = slices.DeleteFunc(v.found, func(f finding.Finding) bool { return conflicted[f.File] && f.ID != actauth.IDConflictMarker })
}
