package gitops

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/specialist"
	"git-loopengine/ability/toolindex"
	"git-loopengine/internal/git"
	"git-loopengine/internal/typescript"
)

const abilityOwner = "the ability "

// takenNames knows who has each name in an agent, apart from the ability that is being placed.
// A name that a trailer file or the record lists is taken even if its file has been deleted.
type takenNames struct {
	agent *Agent
	index *toolindex.Index
	// The maps lead from a name to its owner. Paths are in lower case, as some file systems compare them.
	tools, paths, rules, definitions map[string]string
	ownTools                         []string
	// toolFiles are the files in tools/ but the ability's own.
	toolFiles map[string][]byte
}

func (a *Agent) takenNames(placing string) (*takenNames, error) {
	o := &takenNames{
		agent: a, toolFiles: map[string][]byte{},
		tools: map[string]string{}, paths: map[string]string{}, rules: map[string]string{}, definitions: map[string]string{},
	}
	abilities, err := a.Abilities()
	if err != nil {
		return nil, err
	}
	own := Installed{Lock: &ability.Lock{}}
	for _, installed := range abilities {
		if installed.Name != placing {
			o.addAbility(installed)
		} else if installed.Entry != nil {
			own, o.ownTools = installed, ability.RecordedTools(*installed.Entry)
		}
	}
	if o.index, err = a.Index(); err != nil {
		return nil, err
	}
	if err := o.addRules(); err != nil {
		return nil, err
	}
	return o, o.addFiles(own.Lock)
}

// withoutTakenOver drops from an install the files and rules that the record gives to another
// ability. Another installer knows no trailer file, and hands out the name of whatever was deleted.
func (i Installed) withoutTakenOver() (Installed, error) {
	abilities, err := i.Agent.Abilities()
	var paths, rules []string
	for _, other := range abilities {
		if other.Name != i.Name && other.Entry != nil {
			paths, rules = append(paths, ability.HashedPaths(*other.Entry)...), append(rules, other.Entry.ActauthRules...)
		}
	}
	own := *i.Lock
	own.Rules = slices.DeleteFunc(slices.Clone(own.Rules), func(rule ability.Rule) bool { return slices.Contains(rules, rule.Name) })
	own.Files = slices.DeleteFunc(slices.Clone(own.Files), func(file ability.File) bool {
		return slices.ContainsFunc(paths, func(theirs string) bool {
			return strings.HasPrefix(file.Installed, strings.TrimSuffix(theirs, ability.SkillFile))
		})
	})
	i.Lock = &own
	return i, err
}

func (o *takenNames) addAbility(installed Installed) {
	owner := abilityOwner + installed.Name
	if entry := installed.Entry; entry != nil {
		for _, tool := range ability.RecordedTools(*entry) {
			o.tools[tool] = owner
			o.addPath(ability.ToolPath(tool), owner)
		}
		for _, skill := range entry.Skills {
			o.addPath(path.Join(ability.SkillsDir, skill, ability.SkillFile), owner)
		}
		for _, rule := range entry.ActauthRules {
			o.rules[rule] = owner
		}
	}
	if install := installed.Lock; install != nil {
		for _, file := range install.Files {
			o.addPath(file.Installed, owner)
		}
		for _, rule := range install.Rules {
			o.rules[rule.Name] = owner
		}
	}
}

func (o *takenNames) addPath(file, owner string) {
	for at := strings.ToLower(file); at != "" && o.paths[at] == ""; at = parent(at) {
		o.paths[at] = owner
	}
}

func (o *takenNames) addRules() error {
	rules, err := o.agent.Rules()
	if err != nil {
		return err
	}
	for _, rule := range rules.Rules {
		o.rules[rule.Name] = cmp.Or(o.rules[rule.Name], fmt.Sprintf("a rule at %s:%d", o.agent.Path(agent.RulesFile), rule.Line))
	}
	return nil
}

func (o *takenNames) addFiles(own *ability.Lock) error {
	isOwn := map[string]bool{}
	for _, file := range own.Files {
		isOwn[file.Installed] = true
	}
	var toolFiles []git.NamedEntry
	var ids []git.ID
	for _, dir := range []string{ability.ToolsDir, ability.SkillsDir, specialist.SpecialistsDir, specialist.DomainsDir, specialist.ServersDir, agent.SubagentsDir} {
		folder, err := o.agent.Root.Subtree(o.agent.Path(dir))
		if err != nil {
			return err
		}
		entries, err := folder.List()
		if err != nil {
			return err
		}
		for _, entry := range entries {
			at := dir + "/" + entry.Name
			if isOwn[at] {
				continue
			}
			o.addPath(at, o.agent.Path(at))
			if dir == ability.ToolsDir && entry.IsFile() && at != agent.IndexFile {
				toolFiles, ids = append(toolFiles, git.NamedEntry{Name: at, Entry: entry.Entry}), append(ids, entry.ID)
			}
		}
	}
	if err := o.agent.repo.Preload(ids); err != nil {
		return err
	}
	for _, file := range toolFiles {
		content, err := o.agent.repo.Blob(file.ID)
		if err != nil {
			return err
		}
		o.toolFiles[file.Name] = content
	}
	return o.addDefinitions(isOwn)
}

func (o *takenNames) addDefinitions(isOwn map[string]bool) error {
	set, err := o.agent.Specialists()
	var defined []specialist.Identity
	for _, holder := range set.Grantees() {
		defined = append(defined, holder.Identity)
	}
	for _, server := range set.Servers {
		defined = append(defined, server.Identity)
	}
	for _, definition := range defined {
		if !isOwn[definition.File] {
			o.definitions[path.Dir(definition.File)+"/"+definition.Name] = cmp.Or(o.Path(definition.File), o.agent.Path(definition.File))
		}
	}
	return err
}

// Tool looks beyond file names, since at run time the last tool of a name silently wins.
func (o *takenNames) Tool(name string) string {
	if owner := cmp.Or(o.tools[name], o.Path(ability.ToolPath(name)), o.Path(ability.ToolsDir+"/"+name+".js"), o.Path(agent.SubagentsDir+"/"+name)); owner != "" {
		return owner
	}
	if slices.Contains(o.ownTools, name) {
		return ""
	}
	if o.index.Binds(agent.Camel(name)) || slices.ContainsFunc(o.index.Tools(), func(tool toolindex.Element) bool { return tool.Name == name }) {
		return o.agent.Path(agent.IndexFile)
	}
	for file, content := range o.toolFiles {
		if bytes.Contains(content, []byte(name)) && !o.renamedByIndex(file) && slices.Contains(typescript.Scan(content).ToolNames, name) {
			return o.Path(file)
		}
	}
	return ""
}

// renamedByIndex says that a tool file's own name for itself does not count, as for a namespaced tool.
func (o *takenNames) renamedByIndex(file string) bool {
	return slices.ContainsFunc(o.index.Tools(), func(tool toolindex.Element) bool {
		return tool.Named && tool.Path == "./"+ability.ToolName(file)+".js"
	})
}

func (o *takenNames) Path(at string) string {
	if owner := o.paths[strings.ToLower(at)]; owner != "" || strings.Count(at, "/") < 2 {
		return owner
	}
	// Only the first level was listed. A tree that cannot be read fails the install a moment later.
	if entry, _ := o.agent.Root.Entry(o.agent.Path(at)); entry.Exists() {
		return o.agent.Path(at)
	}
	return ""
}

func (o *takenNames) Skill(dir string) string {
	owner := o.Path(dir)
	folder, err := o.agent.Root.Subtree(o.agent.Path(dir))
	if owner != o.agent.Path(dir) || err != nil || folder.ID == "" {
		return owner
	}
	inside, err := folder.Files()
	for file := range inside {
		if path.Base(file) == ability.SkillFile {
			return owner
		}
	}
	if err != nil {
		return owner
	}
	return ""
}

func (o *takenNames) Rule(name string) string {
	return o.rules[name]
}

func (o *takenNames) Definition(dir, name string) string {
	return o.definitions[dir+"/"+name]
}
