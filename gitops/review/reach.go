package review

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/internal/files"
	"git-loopengine/internal/git"
	"git-loopengine/internal/program"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/typescript"
	"git-loopengine/project/code"
)

// compareReach measures each tool, skill and server against all that it loaded before, and each ability's
// declarations against its earlier ones.
func (r *reviewer) compareReach(p *pair) error {
	found := &reachList{places: map[[3]string]int{}}
	for _, a := range p.Abilities {
		if a.Change == Removed {
			continue
		}
		for _, reach := range slices.Concat(a.changedSource(), a.remappedTools(), a.widenedSecrets()) {
			found.add(fact{reach, reach.What}, a.Name, "")
		}
		for _, f := range onlyNew(declaredOf(a.before), declaredOf(a.after)) {
			found.add(f, a.Name, "")
		}
	}
	was, _ := p.before.Gateway() // one that cannot be read is an unknown
	is, _ := p.after.Gateway()
	for _, name := range sets.Without(is.Programs, was.Programs) {
		found.add(fact{Reach{Kind: ReachProgram, What: name + ", for the gateway", File: agent.GatewayFile}, name},
			"", "")
	}
	providers := p.after.providers()
	for _, part := range p.parts {
		facts, err := r.newFacts(p, part)
		if err != nil {
			return err
		}
		for _, f := range facts {
			if f.File != "" {
				f.File = p.after.Relative(f.File)
			}
			if part.Kind == code.Tool {
				found.add(f, winner(providers[part.Name]).ability, part.Name)
			} else {
				found.add(f, p.after.owners[f.File], "")
			}
		}
	}
	p.Reach = append(p.Reach, found.list...)
	return nil
}

// reachList says once what several tools of an ability gain.
type reachList struct {
	list   []Reach
	places map[[3]string]int
}

func (l *reachList) add(f fact, owner, tool string) {
	key := [3]string{f.identity(), owner}
	if owner == "" || f.Kind == ReachHidden {
		key[2] = f.File
	}
	i, listed := l.places[key]
	if f.Ability = owner; !listed {
		i, l.places[key], l.list = len(l.list), len(l.list), append(l.list, f.Reach)
	}
	if reach := &l.list[i]; tool != "" && !slices.Contains(reach.Tools, tool) {
		reach.Tools = append(reach.Tools, tool)
	}
}

// identity takes a secret for the variable that it is.
func (f fact) identity() string {
	return strings.Replace(string(f.Kind), string(ReachSecret), string(ReachEnv), 1) + " " + f.key
}

func onlyNew(before, after []fact) (found []fact) {
	known := map[string]bool{}
	for i, f := range slices.Concat(before, after) {
		if i >= len(before) && !known[f.identity()] {
			found = append(found, f)
		}
		known[f.identity()] = true
	}
	return found
}

// newFacts returns what a part reaches that it did not.
func (r *reviewer) newFacts(p *pair, part code.Part) ([]fact, error) {
	was, is := p.baseline(part), p.after.code.Parts[part]
	changed := p.newIn(was, is)
	if err := r.scan(changed); err != nil {
		return nil, err
	}
	var found []fact
	for _, away := range sets.Without(is.Elsewhere, was.Elsewhere) {
		found = append(found, fact{
			Reach{Kind: ReachFile, What: away + " leads out of the repository, and was not read"}, away,
		})
	}
	changed = slices.DeleteFunc(changed, func(file git.NamedEntry) bool { return r.scannedAs(file).isBlank() })
	if len(changed) == 0 {
		return found, nil
	}
	earlier := make([]git.NamedEntry, len(changed))
	for i, file := range changed {
		earlier[i] = git.NamedEntry{Name: file.Name, Entry: was.Files[p.earlier(file.Name)].Entry}
	}
	if err := r.scan(earlier); err != nil {
		return nil, err
	}
	for i, file := range changed {
		found = append(found,
			onlyNew(r.scannedAs(earlier[i]).hiddenIn(file.Name), r.scannedAs(file).hiddenIn(file.Name))...)
	}
	if part.Kind == code.Folder {
		was, is = p.strayPrograms(changed, earlier)
	}
	// What a string named, or a computed import could have loaded, is still new once the part is seen to use it.
	for _, use := range []code.Use{code.Certain, code.Named, code.Possible} {
		before, errBefore := r.factsOf(p.before, was, use)
		after, errAfter := r.factsOf(p.after, is, use)
		if err := cmp.Or(errBefore, errAfter); err != nil {
			return nil, err
		}
		found = append(found, onlyNew(before, after)...)
		if slices.ContainsFunc(found, func(f fact) bool { return f.What == typescript.LoadsAnyModule }) {
			break // which says it all
		}
	}
	return worthSaying(onlyNew(nil, found), part), nil
}

// baseline returns what a part was. A new skill is measured against those that went, since it may have been renamed.
// The index may go on importing a tool that it no longer lists.
func (p *pair) baseline(part code.Part) code.Closure {
	was, existed := p.before.code.Parts[part]
	heirOf := map[code.Kind]code.Kind{code.Skill: code.Skill, code.Index: code.Tool}[part.Kind]
	if heirOf == "" || existed && part.Kind == code.Skill {
		return was
	}
	all := code.Closure{Files: code.Files{}, Packages: map[code.Package]bool{}, Elsewhere: was.Elsewhere}
	for other, closure := range p.before.code.Parts {
		if other == part || other.Kind == heirOf && p.after.code.Parts[other].Files == nil {
			maps.Copy(all.Files, closure.Files)
			maps.Copy(all.Packages, closure.Packages)
		}
	}
	return all
}

// strayPrograms picks the files that a prompt may have the model run, although no part names them.
func (p *pair) strayPrograms(changed, earlier []git.NamedEntry) (was, is code.Closure) {
	was.Files, is.Files = code.Files{}, code.Files{}
	for i, file := range changed {
		inside := p.after.Relative(file.Name)
		if !typescript.IsScript(inside) && path.Ext(inside) != ".json" && !files.IsMarkdown(inside) &&
			!files.IsTest(inside) &&
			!files.Within(inside, ability.SkillsDir) && !p.after.code.Loads(file.Name) {
			was.Files[file.Name] = code.File{Entry: earlier[i].Entry, Use: code.Certain}
			is.Files[file.Name] = code.File{Entry: file.Entry, Use: code.Certain}
		}
	}
	return was, is
}

// factsOf returns those of the files that a closure uses at least so surely.
func (r *reviewer) factsOf(s *side, closure code.Closure, least code.Use) (facts []fact, _ error) {
	var used []git.NamedEntry
	for _, name := range sets.SortedKeys(closure.Files) {
		if file := closure.Files[name]; file.Use >= least && !s.code.IsGenerated(file.ID) {
			used = append(used, git.NamedEntry{Name: name, Entry: file.Entry})
		}
	}
	if err := r.scan(used); err != nil {
		return nil, err
	}
	packages := map[string]bool{}
	for used := range closure.Packages {
		// The files of one of the repository's own are read.
		packages[used.Name] = used.Name != code.Runtime &&
			len(s.Import(path.Join(used.Dir, "index.js"), used.Name).Files) == 0
	}
	anyVariable := slices.ContainsFunc(used, func(file git.NamedEntry) bool { return r.scannedAs(file).anyVariable })
	for _, file := range used {
		content := r.scannedAs(file)
		own := content.facts
		if anyVariable {
			own = slices.Concat(own, content.variableLike)
		}
		for _, helper := range sets.SortedKeys(content.lookups) {
			if power := content.lookups[helper]; slices.ContainsFunc(used, func(caller git.NamedEntry) bool {
				return r.scannedAs(caller).blind[helper]
			}) {
				own = append(slices.Clip(own), fact{
					Reach{Kind: ReachCode, What: power.Does, Line: power.Line}, power.Does,
				})
			}
		}
		for _, f := range own {
			if f.File = file.Name; (f.Kind != ReachDependency || packages[f.key]) &&
				path.Base(file.Name) != ability.PackageFile {
				facts = append(facts, f)
			}
		}
	}
	return facts, nil
}

// worthSaying drops what another fact implies. A skill's scripts need a shell to run in,
// and its data is prose, so of those only what they connect to and read counts.
func worthSaying(found []fact, part code.Part) []fact {
	hasHost := slices.ContainsFunc(found, func(f fact) bool { return f.Kind == ReachHost })
	return slices.DeleteFunc(found, func(f fact) bool {
		connects := f.Kind == ReachCode && (strings.HasPrefix(f.What, "calls ") || f.What == program.UsesNetwork)
		if part.Kind == code.Skill &&
			(f.Kind == ReachImport || f.Kind == ReachHost && (path.Ext(f.File) == ".json" || f.What == "localhost")) {
			return !slices.Contains([]string{"net", "http", "https", "http2", "tls", "dgram"}, f.What)
		}
		return connects && hasHost
	})
}
