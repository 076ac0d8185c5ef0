// Package code finds all that an agent runs and reads, anywhere in the repository, without running it.
package code

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/dotenv"
	"git-loopengine/internal/files"
	"git-loopengine/internal/git"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
	"git-loopengine/project"
)

// Kind is a part of an agent.
type Kind string

// The Index is the code around the tools. The Folder is all of the agent's own, whether anything loads it or not.
const (
	Tool   Kind = "tool"
	Index  Kind = "index"
	Config Kind = "config"
	Server Kind = "server"
	Skill  Kind = "skill"
	Folder Kind = "folder"
)

// Part names one part. Only tools, servers and skills have names.
type Part struct {
	Kind Kind
	Name string
}

func (p Part) String() string { return strings.TrimSpace("the " + string(p.Kind) + " " + p.Name) }

// Runtime is the package that runs every agent.
const Runtime = "loopengine"

// Code is all that an agent runs and reads, by part.
type Code struct {
	Parts map[Part]Closure
	*graph
	tools project.Toolset
	// toolFiles have the tools that the index imports, and toolsIn says which.
	toolFiles map[string]bool
	toolsIn   map[string][]project.Tool
	// possibleRules are the files that the config's rules may be in, if it does not say.
	possibleRules []string
}

// None is the code of an agent that is not there.
func None() *Code { return &Code{graph: &graph{}} }

// Of follows an agent in a tree.
func Of(a *project.Agent, tools project.Toolset, specialists *specialist.Set) (*Code, error) {
	g := &graph{Agent: a, edges: map[string]*edges{}, generated: map[git.ID]bool{}}
	c := &Code{
		Parts: map[Part]Closure{}, graph: g, tools: tools, toolFiles: map[string]bool{},
		toolsIn: map[string][]project.Tool{},
	}
	for _, each := range specialists.Specialists {
		file := a.Path(ability.ToolPath(each.Name))
		_, entry, _ := a.Snapshot.Resolve(file) // read has its error
		g.generated[entry.ID] = specialist.IsToolFile(each, g.read(file))
	}
	c.addFolder()
	c.addTools()
	c.addServers(specialists.Servers)
	c.addSkills()
	start := &edges{packages: []Package{{Runtime, a.Project}}}
	if a.Entry != "" {
		start.certain = g.filesAt(a.ConfigFile(), start)
	}
	c.addConfig(start)
	return c, g.err
}

var writtenRules = text.Pattern(`\bdecision["']?\s*:|\brules\s*[:=]\s*\[`)

// addConfig takes any YAML file outside the agents for the rules, if the config computes their path.
func (c *Code) addConfig(start *edges) {
	stops := map[string]bool{c.tools.Index: true}
	loaded := c.closure(start, stops)
	isYAML := func(name string) bool { return path.Ext(name) == ".yml" || path.Ext(name) == ".yaml" }
	config, _ := c.Config() // Tools has its error
	// Rules that are written in code are a list, or have decisions.
	hasRules := func(name string) bool {
		return isYAML(name) || typescript.IsScript(name) && writtenRules().Match(c.read(name))
	}
	if config.Sets("rules") && !slices.ContainsFunc(sets.SortedKeys(loaded.Files), hasRules) {
		c.possibleRules = slices.DeleteFunc(c.filesAt(c.Project, &edges{}), func(name string) bool {
			return !isYAML(name) || strings.Contains("/"+name, "/.") || IsPackageFile(name) ||
				files.Within(name, path.Join(c.Project, agent.AgentsDir)) && name != c.Path(agent.RulesFile)
		})
		start.possible = c.possibleRules
		loaded = c.closure(start, stops)
	}
	c.Parts[Part{Kind: Config}] = loaded
}

// IsGenerated says whether a file is as we write it for a specialist, which has a report of its own.
func (c *Code) IsGenerated(id git.ID) bool { return c.generated[id] }

// idle returns files as a closure that has nothing but them.
func (g *graph) idle(names []string, e *edges) Closure {
	c := Closure{Files: make(Files, len(names)), Elsewhere: e.elsewhere}
	for _, name := range names {
		entry, err := g.Tree().Entry(name)
		g.fail(err)
		c.Files[name] = File{entry, Idle}
	}
	return c
}

func (c *Code) addFolder() {
	var names []string
	e := &edges{}
	entries, err := c.Snapshot.List(c.Path(""))
	c.fail(err)
	for _, entry := range entries {
		if entry.Name() != agent.SubagentsDir {
			names = append(names, c.filesAt(c.Path(entry.Name()), e)...)
		}
	}
	if _, _, err := c.Snapshot.Resolve(c.Path("")); errors.Is(err, project.ErrElsewhere) {
		c.filesAt(c.Path(""), e)
	}
	names = append(names, c.filesAt(path.Join(c.Project, dotenv.Name), e)...)
	c.Parts[Part{Kind: Folder}] = c.idle(names, e)
}

func (c *Code) addTools() {
	byName := map[string][]string{}
	for _, tool := range c.tools.Tools {
		if tool.Kind == project.FileTool && tool.File != c.tools.Index {
			byName[tool.Name], c.toolFiles[tool.File] = append(byName[tool.Name], tool.File), true
			c.toolsIn[tool.File] = append(c.toolsIn[tool.File], tool)
		}
	}
	for name, sources := range byName {
		c.Parts[Part{Tool, name}] = c.closure(&edges{certain: sources}, nil)
	}
	start := &edges{}
	start.certain = c.filesAt(c.tools.Index, start)
	c.Parts[Part{Kind: Index}] = c.closure(start, c.toolFiles)
}

// skillFolders returns those that some words name. If a word names none, it returns all that have skills.
func (c *Code) skillFolders(words []string) (dirs []string) {
	for _, word := range words {
		for _, from := range []string{c.Project, path.Dir(c.ConfigFile())} {
			dir := path.Join(from, word)
			if fs.ValidPath(dir) && c.Snapshot.IsDir(dir) && !files.Within(c.ConfigFile(), dir) {
				dirs = append(dirs, dir)
				break
			}
		}
	}
	if len(words) > 0 && len(dirs) == len(words) {
		return dirs
	}
	for _, name := range c.filesAt(c.Project, &edges{}) {
		if path.Base(name) == ability.SkillFile &&
			(!files.Within(name, path.Join(c.Project, agent.AgentsDir)) || c.Contains(name)) {
			dirs = append(dirs, path.Dir(path.Dir(name)))
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func (c *Code) addSkills() {
	dirs := []string{c.Path(ability.SkillsDir)}
	for _, setting := range c.Settings() {
		if setting.Key == "skillsDirs" {
			dirs = append(dirs, c.skillFolders(setting.Paths)...)
		}
	}
	for _, dir := range slices.DeleteFunc(dirs, func(dir string) bool { return !fs.ValidPath(dir) || dir == "." }) {
		entries, err := c.Snapshot.List(dir)
		c.fail(err)
		for _, entry := range entries {
			at, start := path.Join(dir, entry.Name()), &edges{}
			names, home := c.filesAt(at, start), c.Snapshot.RealPath(at)
			start.certain = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
				return files.IsTest(strings.TrimPrefix(name, home)) ||
					strings.HasPrefix(strings.ToUpper(path.Base(name)), "README")
			})
			skill := c.idle(names, start)
			used := c.closure(start, nil)
			maps.Copy(skill.Files, used.Files)
			skill.Packages, skill.Elsewhere = used.Packages, used.Elsewhere
			if c.Path(ability.SkillsDir) == dir {
				at = entry.Name()
			}
			c.Parts[Part{Skill, at}] = skill
		}
	}
}

// Loads says whether some part has a use for a file.
func (c *Code) Loads(file string) bool {
	for _, part := range c.Parts {
		if part.Files[file].Use != Idle {
			return true
		}
	}
	return false
}
