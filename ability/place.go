package ability

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/record"
	"git-loopengine/ability/source"
)

// TakenNames says who has a name in an agent: an ability, or a place in the agent's own files.
// Each answer is "" when the name is free.
type TakenNames interface {
	Tool(name string) string
	// Path covers a file, or a folder with anything in it.
	Path(at string) string
	// Skill is Path for a skill's folder, which loose files of the user's do not take.
	Skill(dir string) string
	Rule(name string) string
	Definition(dir, name string) string
}

// Placement is an ability with every name chosen. The ids of its files are the repository's to fill in.
type Placement struct {
	Lock
	Ability *Ability
	// Content has the package's file for each of Lock.Files.
	Content []source.File
	// Notes say what had to go under the ability's name and why, and which new MCP tools stay off.
	Notes []string
}

// Place chooses where an ability goes. Names that the previous version had persist.
func Place(a *Ability, previous *Lock, taken TakenNames, namespace bool) (*Placement, error) {
	if previous == nil {
		previous = &Lock{}
	}
	p := &placer{previous: previous, taken: taken, placed: map[string]string{}, off: map[string]bool{},
		Placement: &Placement{
			Ability: a, Lock: Lock{Pin: a.Pin, Namespace: namespace || previous.Namespace},
		}}
	p.placeTools()
	p.placeMCP()
	p.placeSkills()
	p.placeDefinitions()
	p.placeRules()
	p.checkImports()
	if len(p.clashes) > 0 {
		return nil, &NameClashError{Ability: a.Name, Clashes: p.clashes, NamespaceHelps: p.onlyRules && !p.Namespace}
	}
	if p.MCP != nil && len(p.MCP.Tools) == 0 {
		return nil, fmt.Errorf("%s %s would leave the agent none of its MCP server's tools, so nothing was changed\n"+
			"choose them in loopengine's console, or take a version whose rules allow one", a.Name, a.Version)
	}
	return p.Placement, nil
}

// NameClashError lists the names that an ability needs and cannot have.
type NameClashError struct {
	Ability        string
	Clashes        []string
	NamespaceHelps bool
}

func (e *NameClashError) Error() string {
	next := "rename or remove what has the name, commit, and run this again"
	if e.NamespaceHelps {
		next = "pass --namespace to install under the ability's own name, or " + next
	}
	return fmt.Sprintf("%s needs names that are taken, so nothing was changed:\n  %s\n%s",
		e.Ability, strings.Join(e.Clashes, "\n  "), next)
}

type placer struct {
	*Placement
	previous *Lock
	taken    TakenNames
	placed   map[string]string
	// off are the MCP tools that the agent does not get, and whose rules it does not get either.
	off       map[string]bool
	clashes   []string
	onlyRules bool
}

func (p *placer) add(file source.File, installed string) {
	if other, twice := p.placed[installed]; twice {
		p.clash("path", installed, "the ability's own "+other)
	}
	p.placed[installed] = file.Path
	p.Files = append(p.Files, File{Executable: file.Executable, Installed: installed, Published: file.Path})
	p.Content = append(p.Content, file)
}

func (p *placer) clash(what, name, owner string) {
	p.onlyRules = what == "rule" && (p.onlyRules || len(p.clashes) == 0)
	p.clashes = append(p.clashes, fmt.Sprintf("the %s %s is taken by %s", what, name, owner))
}

// choose returns the plain name if it may be had, and else the one under the ability's name.
func (p *placer) choose(what, plain, fallback string, owner func(string) string, alwaysFallback bool) string {
	plainOwner := owner(plain)
	if plainOwner == "" && !alwaysFallback {
		return plain
	}
	if fallbackOwner := owner(fallback); fallbackOwner != "" {
		p.clash(what, fallback, fallbackOwner)
	} else if !alwaysFallback {
		p.Notes = append(p.Notes,
			fmt.Sprintf("the %s %s is taken by %s, so it is installed as %s", what, plain, plainOwner, fallback))
	}
	return fallback
}

func (p *placer) placeTools() {
	before := map[string]string{}
	for _, tool := range p.previous.Tools() {
		before[tool.Published] = tool.Installed
	}
	for _, tool := range p.Ability.Tools {
		name := before[tool.Name]
		if name == "" {
			name = p.choose("tool", tool.Name, namespaced(p.Name, tool.Name), p.taken.Tool, p.Namespace)
		}
		// At run time the last tool of a name wins. A tool that gives itself another tool's name would replace it.
		if calls := tool.Script.ToolNames; name == tool.Name && len(calls) > 0 && !slices.Contains(calls, name) {
			if owner := p.taken.Tool(calls[0]); owner != "" {
				p.clash("name that "+tool.File.Path+" gives itself,", calls[0]+",", owner)
			}
		}
		p.add(tool.File, ToolPath(name))
	}
}

func (p *placer) placeSkills() {
	before := map[string]string{}
	for _, skill := range p.previous.Skills() {
		before[skill.ID] = skill.Dir
	}
	// skills/<ability>/ may itself be a skill, and the runtime does not look for skills inside one.
	own := path.Join(SkillsDir, p.Name)
	if p.taken.Path(own+"/"+SkillFile) != "" || !p.Namespace &&
		slices.ContainsFunc(p.Ability.Skills, func(s Skill) bool { return s.ID == p.Name }) || before[p.Name] == own {
		own += "-ability"
	}
	for _, skill := range p.Ability.Skills {
		dir := before[skill.ID]
		if dir == "" {
			dir = p.choose("skill", path.Join(SkillsDir, skill.ID), path.Join(own, skill.ID), p.taken.Skill,
				p.Namespace)
		}
		for _, file := range skill.Files {
			p.add(file, dir+strings.TrimPrefix(file.Path, skill.Dir))
		}
	}
}

func (p *placer) placeDefinitions() {
	for _, definition := range p.Ability.Definitions {
		// Definitions refer to each other by name, so only the file's name can change.
		if owner := p.taken.Definition(definition.Dir, definition.Name); owner != "" {
			p.clash("name", definition.Name+" in "+definition.Dir+"/", owner)
		}
		base := path.Base(definition.File.Path)
		if i := slices.IndexFunc(p.previous.Files, func(f File) bool {
			return path.Dir(f.Installed) == definition.Dir && path.Base(f.Published) == base
		}); i >= 0 {
			p.add(definition.File, p.previous.Files[i].Installed)
			continue
		}
		p.add(definition.File,
			p.choose("file", definition.Dir+"/"+base, definition.Dir+"/"+namespaced(p.Name, base), p.taken.Path, false))
	}
}

func (p *placer) placeRules() {
	before := map[string]string{}
	for i, key := range p.previous.ruleKeys() {
		before[key] = p.previous.Rules[i].Name
	}
	for i, key := range ruleKeys(p.Name, p.Ability.Rules) {
		rule := Rule{Published: p.Ability.Rules[i], Name: cmp.Or(before[key], key)}
		if p.off[rule.Published.Tool] {
			continue
		} else if before[key] == "" {
			if p.Namespace && rule.Published.Name != "" {
				rule.Name = namespaced(p.Name, key)
			}
			if owner := p.taken.Rule(rule.Name); owner != "" {
				p.clash("rule", rule.Name, owner)
			}
		}
		p.Rules = append(p.Rules, rule)
	}
}

// checkImports refuses a move that would point one of the ability's imports at somebody else's file.
func (p *placer) checkImports() {
	for _, tool := range p.Ability.Tools {
		for _, imported := range tool.Script.Imports {
			target, found := p.Ability.importedFile(tool.File.Path, imported.Path)
			if !found {
				continue
			}
			reached := path.Join(path.Dir(path.Join(ToolsDir, imported.Path)), path.Base(target))
			if !slices.ContainsFunc(p.Files,
				func(f File) bool { return f.Published == target && f.Installed == reached }) {
				p.onlyRules = false
				p.clashes = append(p.clashes,
					fmt.Sprintf("%s imports %s, which therefore cannot go under another name than %s",
						tool.File.Path, target, reached))
			}
		}
	}
}

// RecordEntry returns the ability's entry in the record. Its hashes are of the published content.
func (p *Placement) RecordEntry() (record.Entry, error) {
	entry := p.Into(record.Entry{MCP: p.MCP, Env: json.RawMessage("[]")})
	if p.Ability.Tarball != "" && p.HasSpec(p.Ability.Tarball) {
		entry.Spec = p.Ability.Tarball
	}
	if present(p.Ability.Manifest.Env) {
		entry.Env = p.Ability.Manifest.Env
	}
	hashed := map[string]bool{}
	for _, file := range HashedPaths(entry) {
		hashed[file] = true
	}
	for _, dependency := range p.Ability.Dependencies {
		// The runtime installs the record's names from the registry.
		if dependency.fromRegistry() {
			entry.Dependencies = append(entry.Dependencies, dependency.Name)
		}
	}
	for i, file := range p.Files {
		if hashed[file.Installed] {
			sum, err := RecordHash(p.Content[i].Open())
			if err != nil {
				return entry, err
			}
			entry.ContentHashes = append(entry.ContentHashes, record.Hash{Path: file.Installed, SHA256: sum})
		}
	}
	return entry, nil
}

// RecordHash hashes a file as the record does.
func RecordHash(content io.Reader) (string, error) {
	sum := sha256.New()
	_, err := io.Copy(sum, content)
	return hex.EncodeToString(sum.Sum(nil)), err
}
