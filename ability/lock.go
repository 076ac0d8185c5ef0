package ability

import (
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/record"
	"git-loopengine/ability/source"
	"git-loopengine/ability/toolindex"
	"git-loopengine/internal/files"
	"git-loopengine/internal/sets"
)

// Lock is one version of an ability in one agent, as published. It is what the trailer file holds.
type Lock struct {
	source.Pin
	// Namespace says that every tool, skill and rule goes under the ability's name.
	Namespace bool
	// Partial says that it was adopted from an installer which had not brought all of this
	// version in. The next upgrade does.
	Partial bool
	Files   []File
	Rules   []Rule
	// MCP is the block that goes into the record.
	MCP *record.MCP
	// MCPOff are the server's names for the tools that this version lists and the agent does not have.
	MCPOff []string
}

// File is one installed file.
type File struct {
	// ID is git's id of the published content, as the repository stores it.
	ID         string
	Executable bool
	// Installed is relative to the agent's folder, and Published to the package.
	Installed, Published string
}

// Generated says that the file is written for a specialist, and is not in the package.
func (f File) Generated() bool {
	return strings.HasPrefix(f.Published, generatedDir+"/")
}

// Rule is one installed rule.
type Rule struct {
	Published actauth.Rule
	// Name is its name in the agent's actauth.yml.
	Name string
}

// InstalledSkill is one installed skill.
type InstalledSkill struct {
	// ID is the skill's folder name, and Dir its path in the agent's folder.
	ID, Dir string
}

// Name returns the skill's path below skills/, by which the record knows it.
func (s InstalledSkill) Name() string {
	return strings.TrimPrefix(s.Dir, SkillsDir+"/")
}

// Tools returns the installed tools.
func (i *Lock) Tools() []toolindex.Tool {
	var tools []toolindex.Tool
	for _, file := range i.Files {
		if path.Dir(file.Installed) == ToolsDir {
			tools = append(tools, toolindex.Tool{
				Installed: ToolName(file.Installed), Published: ToolName(file.Published),
			})
		}
	}
	return tools
}

// ToolNames returns the installed names of the tools, the MCP server's too.
func (i *Lock) ToolNames() []string {
	return RecordedTools(i.Into(record.Entry{MCP: i.MCP}))
}

// Skills returns the installed skills. A SKILL.md inside a skill is only an asset.
func (i *Lock) Skills() []InstalledSkill {
	var dirs []string
	isSkill := map[string]bool{}
	for _, file := range i.Files {
		if dir, ok := strings.CutSuffix(file.Installed, "/"+SkillFile); ok && strings.HasPrefix(dir, SkillsDir+"/") {
			dirs, isSkill[dir] = append(dirs, dir), true
		}
	}
	var skills []InstalledSkill
	for _, dir := range dirs {
		above := path.Dir(dir)
		for above != SkillsDir && !isSkill[above] {
			above = path.Dir(above)
		}
		if above == SkillsDir {
			skills = append(skills, InstalledSkill{ID: path.Base(dir), Dir: dir})
		}
	}
	return skills
}

// InstalledRules returns the rules as they go into actauth.yml: under their installed names,
// and naming the installed tools.
func (i *Lock) InstalledRules() []actauth.Rule {
	installedName := map[string]string{}
	for _, tool := range i.Tools() {
		installedName[tool.Published] = tool.Installed
	}
	rules := make([]actauth.Rule, len(i.Rules))
	for n, rule := range i.Rules {
		rules[n] = rule.Published
		rules[n].Name = rule.Name
		if name, shipped := installedName[rule.Published.Tool]; shipped {
			rules[n].Tool = name
		}
	}
	return rules
}

func (i *Lock) ruleKeys() []string {
	published := make([]actauth.Rule, len(i.Rules))
	for n, rule := range i.Rules {
		published[n] = rule.Published
	}
	return ruleKeys(i.Name, published)
}

// Matches says whether the record still agrees with this lock. If not, another installer has changed the ability.
func (i *Lock) Matches(entry record.Entry) bool {
	listed := i.Listed()
	sameSet := func(a, b []string) bool {
		return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
	}
	return entry.Version == i.Version && i.HasSpec(entry.Spec) &&
		sameSet(entry.Tools, listed.Tools) && sameSet(entry.Skills, listed.Skills) &&
		sameSet(entry.ActauthRules, listed.ActauthRules)
}

// Into returns a record entry with this lock's version, spec and installed names in place of its own.
func (i *Lock) Into(entry record.Entry) record.Entry {
	listed := i.Listed()
	entry.Version, entry.Spec = i.Version, i.NpmSpec()
	entry.Tools, entry.Skills, entry.ActauthRules = listed.Tools, listed.Skills, listed.ActauthRules
	return entry
}

// Listed returns a record entry that has only the installed names.
func (i *Lock) Listed() (entry record.Entry) {
	for _, tool := range i.Tools() {
		entry.Tools = append(entry.Tools, tool.Installed)
	}
	for _, skill := range i.Skills() {
		entry.Skills = append(entry.Skills, skill.Name())
	}
	for _, rule := range i.Rules {
		entry.ActauthRules = append(entry.ActauthRules, rule.Name)
	}
	return entry
}

// Unproven says that the lock was made from the project's history, not from the package.
// What it has for a rule or an asset may then be an edit of the user's.
func (i *Lock) Unproven() bool {
	return i.Name != "" && i.Resolved == ""
}

// Assets returns the files of the skills but each SKILL.md. The record has no hash of them.
func (i *Lock) Assets() []File {
	hashed := sets.Of(HashedPaths(i.Listed()))
	return slices.DeleteFunc(slices.Clone(i.Files), func(file File) bool {
		return hashed[file.Installed] || !files.Within(file.Installed, SkillsDir)
	})
}

// HashedPaths returns the files whose hashes a record entry holds: its tools and each skill's SKILL.md.
func HashedPaths(entry record.Entry) []string {
	var paths []string
	for _, tool := range entry.Tools {
		paths = append(paths, ToolPath(tool))
	}
	for _, skill := range entry.Skills {
		paths = append(paths, path.Join(SkillsDir, skill, SkillFile))
	}
	return paths
}
