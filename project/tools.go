package project

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/ability/toolindex"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/typescript"
)

// ToolKind says where a tool comes from.
type ToolKind string

// The kinds of tool that an agent's files name.
const (
	FileTool     ToolKind = "file"
	MCPTool      ToolKind = "mcp"
	SubagentTool ToolKind = "subagent"
)

// Tool is a tool that the agent's model is offered.
type Tool struct {
	Name string
	Kind ToolKind
	// File has the tool's code, or is the record for a tool of an MCP server.
	File string
	// Ability is "" for a hand-written tool.
	Ability string
	// ListedIn, Line and Column are the place that gives the agent this tool.
	ListedIn     string
	Line, Column int
}

// Toolset is the tools of an agent, as far as its files show them.
type Toolset struct {
	// Tools are in the runtime's order, in which the last of a name wins.
	Tools []Tool
	// Unnamed describes each place in the index that adds tools whose names cannot be read.
	Unnamed []string
	// Complete says that the agent has no other tool.
	Complete bool

	// IndexFile is the index that the runtime loads, and Listed the files that its elements come from.
	IndexFile string
	Listed    []string
	// Opaque says that any import of the index may end up in its list.
	Opaque bool
	// IndexFaults are set if the index does not parse.
	IndexFaults finding.List
}

// Names returns the names of the tools, sorted.
func (t Toolset) Names() []string {
	var names []string
	for _, tool := range t.Tools {
		names = append(names, tool.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Tools reads the agent's tools: those of its index, of its abilities' MCP servers, and its subagents.
func (a *Agent) Tools() (set Toolset, err error) {
	config, errConfig := a.Config()
	recorded, damaged := a.Record()
	entries, errList := a.Snapshot.List(a.Path(""))
	if err := errors.Join(errConfig, errList, set.readIndex(a, recorded)); err != nil {
		return set, err
	}
	for _, name := range recorded.Names() {
		if entry, _ := recorded.Get(name); entry.MCP != nil && !config.Sets("tools") {
			for _, tool := range entry.MCP.Tools {
				file := a.Path(agent.RecordFile)
				set.Tools = append(set.Tools, Tool{tool.Name, MCPTool, file, name, file, recorded.Line(name), 1})
			}
		}
	}
	// A gateway's provider names its tools when the agent runs.
	hasGateway := slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return strings.Contains(entry.Name(), "gateway") })
	set.Complete = len(set.Unnamed) == 0 && !set.Opaque && damaged == nil && !config.Sets("tools") && !hasGateway
	return set, set.readSubagents(a)
}

func (t *Toolset) readIndex(a *Agent, recorded *record.Record) (err error) {
	s := a.Snapshot
	if t.IndexFile = a.Path(agent.IndexFile); !s.IsFile(t.IndexFile) && s.IsFile(a.Path(agent.IndexFileJS)) {
		t.IndexFile = a.Path(agent.IndexFileJS)
	}
	shown := strings.TrimPrefix(t.IndexFile, a.Path("")+"/")
	_, elsewhere := s.Stat(t.IndexFile)
	index, err := parse(s, "index", t.IndexFile, toolindex.Parse)
	if t.IndexFaults, err = finding.Split(err); err != nil {
		return err
	}
	if t.Opaque = index == nil || !index.Static() || errors.Is(elsewhere, ErrElsewhere); t.Opaque {
		source, _ := s.Read(t.IndexFile) // it was just parsed
		t.Unnamed = append(t.Unnamed, fmt.Sprintf("%s (%.4x) lists its tools in a way that cannot be read", shown, sha256.Sum256(source)))
	}
	if index == nil {
		return nil
	}
	elements := index.Tools()
	for _, element := range elements {
		source, _ := s.ResolveImport(t.IndexFile, element.Path)
		t.Listed, t.Opaque = append(t.Listed, source), t.Opaque || source == "" && !element.Named
	}
	if err := s.Preload(slices.DeleteFunc(slices.Clone(t.Listed), func(file string) bool { return file == "" })...); err != nil {
		return err
	}
	owners, importedAt := map[string]string{}, map[string]typescript.Import{}
	for _, name := range recorded.Names() {
		entry, _ := recorded.Get(name)
		for _, tool := range entry.Tools {
			owners[a.Path(ability.ToolPath(tool))] = name
		}
	}
	for _, imported := range index.Imports() {
		importedAt[imported.Path] = imported
	}
	for i, element := range elements {
		script, source := &typescript.Script{}, cmp.Or(t.Listed[i], t.IndexFile)
		if typescript.IsScript(t.Listed[i]) {
			if script, err = s.Script(source); err != nil {
				return err
			}
		}
		names := element.Names(*script)
		if len(names) == 0 || element.Spread {
			from := cmp.Or(element.Path, "its own code")
			t.Unnamed = append(t.Unnamed, fmt.Sprintf("%s adds tools whose names cannot all be read, from %s", shown, from))
		}
		line, column := element.Line, element.Column
		if imported, ok := importedAt[element.Path]; ok {
			line, column = imported.Line, imported.Column
		}
		for _, name := range names {
			t.Tools = append(t.Tools, Tool{name, FileTool, source, owners[source], t.IndexFile, line, column})
		}
	}
	return nil
}

func (t *Toolset) readSubagents(a *Agent) error {
	children, err := a.Snapshot.List(a.Path(agent.SubagentsDir))
	for _, child := range children {
		sub, _ := a.Snapshot.Agent(a.Project, path.Join(a.ID, agent.SubagentsDir, child.Name()))
		config, errConfig := sub.Config()
		if err = errors.Join(err, errConfig); sub.Entry != "" {
			file := sub.ConfigFile()
			t.Tools = append(t.Tools, Tool{Name: cmp.Or(config.Name, sub.Name), Kind: SubagentTool, File: file, ListedIn: file})
		}
	}
	return err
}
