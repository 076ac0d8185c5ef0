package gitops

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/specialist"
	"git-loopengine/ability/toolindex"
	"git-loopengine/internal/files"
	"git-loopengine/internal/sets"
	"git-loopengine/project"
)

// takenNamesOf knows who has each name in an agent, apart from the ability that is being placed.
// A name that a trailer file or the record lists is taken even if its file has been deleted.
type takenNames struct {
	agent *project.Agent
	index *toolindex.Index
	// The maps lead from a name to its owner. Paths are in lower case, as some file systems compare them.
	tools, paths, rules, definitions map[string]string
	ownTools                         []string
	// toolFiles are the contents of the files in tools/ but the ability's own. Each is read when it is first needed.
	toolFiles map[string]func() ([]byte, error)
}

func takenNamesOf(a *project.Agent, placing string) (*takenNames, error) {
	o := &takenNames{
		agent: a, toolFiles: map[string]func() ([]byte, error){},
		tools: map[string]string{}, paths: map[string]string{}, rules: map[string]string{}, definitions: map[string]string{},
	}
	abilities, err := a.Abilities()
	if err != nil {
		return nil, err
	}
	own := project.Ability{Lock: &ability.Lock{}}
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
func withoutTakenOver(i project.Ability) (project.Ability, error) {
	if i.Lock == nil {
		return i, nil
	}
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

func (o *takenNames) addAbility(installed project.Ability) {
	owner := "the ability " + installed.Name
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
	for at := strings.ToLower(file); at != "" && o.paths[at] == ""; at = files.Parent(at) {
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
	for _, dir := range []string{ability.ToolsDir, ability.SkillsDir, specialist.SpecialistsDir, specialist.DomainsDir, specialist.ServersDir, agent.SubagentsDir} {
		folder, err := o.agent.Tree().Subtree(o.agent.Path(dir))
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
				o.toolFiles[at] = sync.OnceValues(func() ([]byte, error) { return o.agent.Repo().Blob(entry.ID) })
			}
		}
	}
	o.addDefinitions(isOwn)
	return nil
}

func (o *takenNames) addDefinitions(isOwn map[string]bool) {
	set, _ := o.agent.Specialists()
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
	for _, file := range sets.SortedKeys(o.toolFiles) {
		// A file that cannot be read fails the check of the result.
		if source, _ := o.toolFiles[file](); !bytes.Contains(source, []byte(name)) {
			continue
		}
		script, _ := o.agent.Snapshot.Script(o.agent.Path(file))
		if slices.Contains(script.ToolNames, name) && !o.renamedByIndex(file) {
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
	if entry, _ := o.agent.Tree().Entry(o.agent.Path(at)); entry.Exists() {
		return o.agent.Path(at)
	}
	return ""
}

func (o *takenNames) Skill(dir string) string {
	owner := o.Path(dir)
	folder, err := o.agent.Tree().Subtree(o.agent.Path(dir))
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
