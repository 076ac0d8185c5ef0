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
	// toolFiles have the tools that the index imports, and toolsIn their names.
	toolFiles map[string]bool
	toolsIn   map[string][]string
}

// Of follows an agent in a tree.
func Of(a *project.Agent, tools project.Toolset, specialists *specialist.Set) (*Code, error) {
	g := &graph{Agent: a, edges: map[string]*edges{}, generated: map[git.ID]bool{}}
	c := &Code{
		Parts: map[Part]Closure{}, graph: g, tools: tools, toolFiles: map[string]bool{}, toolsIn: map[string][]string{},
	}
	for _, each := range specialists.Specialists {
		file := a.Path(ability.ToolPath(each.Name))
		_, entry, _ := a.Snapshot.Resolve(file) // Read has its error
		content, err := a.Snapshot.Read(file)
		g.fail(err)
		g.generated[entry.ID] = specialist.IsToolFile(each, content)
	}
	c.addFolder()
	c.addTools()
	c.addServers(specialists.Servers)
	c.addSkills()
	start := &edges{packages: []Package{{Runtime, a.Project}}}
	if a.Entry != "" {
		start.certain = g.filesAt(a.ConfigFile(), start)
	}
	c.Parts[Part{Kind: Config}] = g.closure(start, c.stops())
	return c, g.err
}

// IsGenerated says whether a file is as we write it for a specialist, which has a report of its own.
func (c *Code) IsGenerated(id git.ID) bool { return c.graph != nil && c.generated[id] }

// stops are the index and the tools' files, which have their own parts.
func (c *Code) stops() map[string]bool {
	stops := maps.Clone(c.toolFiles)
	stops[c.tools.Index] = true
	return stops
}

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
			c.toolsIn[tool.File] = append(c.toolsIn[tool.File], tool.Name)
		}
	}
	for name, sources := range byName {
		c.Parts[Part{Tool, name}] = c.closure(&edges{certain: sources}, nil)
	}
	start := &edges{}
	start.certain = c.filesAt(c.tools.Index, start)
	c.Parts[Part{Kind: Index}] = c.closure(start, c.toolFiles)
}

func (c *Code) addServers(servers []specialist.Server) {
	add := func(name, cwd string, words ...string) {
		start := &edges{}
		for _, word := range words {
			c.addNamed(start, path.Join(c.Project, cwd), append(files.PathsIn(word), word))
			if _, manifest := c.Snapshot.NearestManifest(c.Project); manifest.Specs(word) != nil {
				start.packages = append(start.packages, Package{word, c.Project})
			}
		}
		// A folder among its arguments is what it serves.
		start.certain, start.possible = start.named, nil
		c.Parts[Part{Server, name}] = c.closure(start, nil)
	}
	for _, s := range servers {
		add(s.Name, s.Cwd, s.Words()...)
	}
	recorded, _ := c.Record() // one that does not parse is reported as such
	for _, name := range recorded.Names() {
		if entry, _ := recorded.Get(name); entry.MCP != nil {
			add("of "+name, "", ability.ServerOf(entry.MCP).Words()...)
		}
	}
	if gateway, _ := c.Gateway(); len(gateway.Programs) > 0 {
		add("of the gateway", "", gateway.Programs...)
	}
}

func (c *Code) addSkills() {
	dirs := []string{c.Path(ability.SkillsDir)}
	for _, setting := range c.Settings() {
		for _, named := range setting.Paths {
			if setting.Key == "skillsDirs" {
				dirs = append(dirs, path.Join(c.Project, named), path.Join(path.Dir(c.ConfigFile()), named))
			}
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

// ToolsImportedBy returns the names of the tools whose files one of them imports, whether the agent lists them or not.
func (c *Code) ToolsImportedBy(tool Part) (names []string, _ error) {
	for name, file := range c.Parts[tool].Files {
		listed := c.toolsIn[name]
		if slices.Contains(listed, tool.Name) || !typescript.IsScript(name) || file.Use != Certain {
			continue
		} else if names = append(names, listed...); listed == nil {
			script, err := c.Snapshot.Script(name)
			if err != nil {
				return nil, err
			}
			names = append(names, script.ToolNames...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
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
