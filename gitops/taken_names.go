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

// takenNames knows who has each name in an agent, apart from the ability that is being placed.
// A name that a lock or the record lists is taken even if its file has been deleted.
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
	t := &takenNames{
		agent: a, toolFiles: map[string]func() ([]byte, error){},
		tools: map[string]string{}, paths: map[string]string{}, rules: map[string]string{},
		definitions: map[string]string{},
	}
	abilities, err := a.Abilities()
	if err != nil {
		return nil, err
	}
	own := project.Ability{Lock: &ability.Lock{}}
	for _, installed := range abilities {
		if installed.Name != placing {
			t.addAbility(installed)
		} else if installed.Entry != nil {
			own, t.ownTools = installed, ability.RecordedTools(*installed.Entry)
		}
	}
	if t.index, err = a.Index(); err != nil {
		return nil, err
	}
	if err := t.addRules(); err != nil {
		return nil, err
	}
	return t, t.addFiles(own.Lock)
}

// withoutTakenOver drops from a lock the files and rules that the record gives to another ability.
// Other installers do not read locks, so they reuse the name of whatever the user has deleted.
func withoutTakenOver(i project.Ability) (project.Ability, error) {
	if i.Lock == nil {
		return i, nil
	}
	abilities, err := i.Agent.Abilities()
	var paths, rules []string
	for _, other := range abilities {
		if other.Name != i.Name && other.Entry != nil {
			paths, rules = append(paths, ability.HashedPaths(*other.Entry)...),
				append(rules, other.Entry.ActauthRules...)
		}
	}
	own := *i.Lock
	own.Rules = slices.DeleteFunc(slices.Clone(own.Rules), func(rule ability.Rule) bool {
		return slices.Contains(rules, rule.Name)
	})
	own.Files = slices.DeleteFunc(slices.Clone(own.Files), func(file ability.File) bool {
		return slices.ContainsFunc(paths, func(theirs string) bool {
			return strings.HasPrefix(file.Installed, strings.TrimSuffix(theirs, ability.SkillFile))
		})
	})
	i.Lock = &own
	return i, err
}

func (t *takenNames) addAbility(installed project.Ability) {
	owner := "the ability " + installed.Name
	if entry := installed.Entry; entry != nil {
		for _, tool := range ability.RecordedTools(*entry) {
			t.tools[tool] = owner
			t.addPath(ability.ToolPath(tool), owner)
		}
		for _, skill := range entry.Skills {
			t.addPath(path.Join(ability.SkillsDir, skill, ability.SkillFile), owner)
		}
		for _, rule := range entry.ActauthRules {
			t.rules[rule] = owner
		}
	}
	if lock := installed.Lock; lock != nil {
		for _, file := range lock.Files {
			t.addPath(file.Installed, owner)
		}
		for _, rule := range lock.Rules {
			t.rules[rule.Name] = owner
		}
	}
}

func (t *takenNames) addPath(file, owner string) {
	for at := strings.ToLower(file); at != "" && t.paths[at] == ""; at = files.Parent(at) {
		t.paths[at] = owner
	}
}

func (t *takenNames) addRules() error {
	rules, err := t.agent.Rules()
	if err != nil {
		return err
	}
	for _, rule := range rules.Rules {
		t.rules[rule.Name] = cmp.Or(t.rules[rule.Name],
			fmt.Sprintf("a rule at %s:%d", t.agent.Path(agent.RulesFile), rule.Line))
	}
	return nil
}

func (t *takenNames) addFiles(own *ability.Lock) error {
	isOwn := map[string]bool{}
	for _, file := range own.Files {
		isOwn[file.Installed] = true
	}
	for _, dir := range []string{ability.ToolsDir, ability.SkillsDir, specialist.SpecialistsDir, specialist.DomainsDir,
		specialist.ServersDir, agent.SubagentsDir} {
		folder, err := t.agent.Tree().Subtree(t.agent.Path(dir))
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
			t.addPath(at, t.agent.Path(at))
			if dir == ability.ToolsDir && entry.IsFile() && at != agent.IndexFile {
				t.toolFiles[at] = sync.OnceValues(func() ([]byte, error) { return t.agent.Repo().Blob(entry.ID) })
			}
		}
	}
	t.addDefinitions(isOwn)
	return nil
}

func (t *takenNames) addDefinitions(isOwn map[string]bool) {
	set, _ := t.agent.Specialists()
	var defined []specialist.Identity
	for _, grantee := range set.Grantees() {
		defined = append(defined, grantee.Identity)
	}
	for _, server := range set.Servers {
		defined = append(defined, server.Identity)
	}
	for _, definition := range defined {
		if !isOwn[definition.File] {
			t.definitions[path.Dir(definition.File)+"/"+definition.Name] = cmp.Or(t.Path(definition.File),
				t.agent.Path(definition.File))
		}
	}
}

// Tool looks beyond file names, since at run time the last tool of a name silently wins.
func (t *takenNames) Tool(name string) string {
	owner := cmp.Or(t.tools[name], t.Path(ability.ToolPath(name)), t.Path(ability.ToolsDir+"/"+name+".js"),
		t.Path(agent.SubagentsDir+"/"+name))
	if owner != "" {
		return owner
	}
	if slices.Contains(t.ownTools, name) {
		return ""
	}
	if t.index.Binds(agent.Camel(name)) ||
		slices.ContainsFunc(t.index.Tools(), func(tool toolindex.Element) bool { return tool.Name == name }) {
		return t.agent.Path(agent.IndexFile)
	}
	for _, file := range sets.SortedKeys(t.toolFiles) {
		// A file that cannot be read fails the check of the result.
		if source, _ := t.toolFiles[file](); !bytes.Contains(source, []byte(name)) {
			continue
		}
		script, _ := t.agent.Snapshot.Script(t.agent.Path(file))
		if slices.Contains(script.ToolNames, name) && !t.renamedByIndex(file) {
			return t.Path(file)
		}
	}
	return ""
}

// renamedByIndex says that a tool file's own name for itself does not count, as for a namespaced tool.
func (t *takenNames) renamedByIndex(file string) bool {
	return slices.ContainsFunc(t.index.Tools(), func(tool toolindex.Element) bool {
		return tool.Named && tool.Path == "./"+ability.ToolName(file)+".js"
	})
}

func (t *takenNames) Path(at string) string {
	if owner := t.paths[strings.ToLower(at)]; owner != "" || strings.Count(at, "/") < 2 {
		return owner
	}
	// Only the first level was listed. A tree that cannot be read fails the install a moment later.
	if entry, _ := t.agent.Tree().Entry(t.agent.Path(at)); entry.Exists() {
		return t.agent.Path(at)
	}
	return ""
}

func (t *takenNames) Skill(dir string) string {
	owner := t.Path(dir)
	folder, err := t.agent.Tree().Subtree(t.agent.Path(dir))
	if owner != t.agent.Path(dir) || err != nil || folder.ID == "" {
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

func (t *takenNames) Rule(name string) string {
	return t.rules[name]
}

func (t *takenNames) Definition(dir, name string) string {
	return t.definitions[dir+"/"+name]
}
