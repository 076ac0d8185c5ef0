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
	"git-loopengine/internal/sets"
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
}

// Wiring is what an agent's index says, without a look into the files that it imports.
type Wiring struct {
	// File is the index that the runtime loads. Sources are the files that its Elements come from, or "".
	File     string
	Elements []toolindex.Element
	Sources  []string
	// Opaque says that any import of the index may end up in its list.
	Opaque bool
	// Faults are set if the index does not parse.
	Faults finding.List

	index *toolindex.Index
}

// Wiring reads the agent's index.
func (a *Agent) Wiring() (w Wiring, err error) {
	s := a.Snapshot
	if w.File = a.Path(agent.IndexFile); !s.IsFile(w.File) && s.IsFile(a.Path(agent.IndexFileJS)) {
		w.File = a.Path(agent.IndexFileJS)
	}
	_, elsewhere := s.Stat(w.File)
	w.index, err = parse(s, "index", w.File, toolindex.Parse)
	if w.Faults, err = finding.Split(err); w.index == nil || errors.Is(elsewhere, ErrElsewhere) {
		return Wiring{File: w.File, Opaque: true, Faults: w.Faults}, err
	}
	w.Elements, w.Opaque = w.index.Tools(), !w.index.Static()
	for _, element := range w.Elements {
		source, _ := s.ResolveImport(w.File, element.Path)
		w.Sources, w.Opaque = append(w.Sources, source), w.Opaque || source == "" && !element.Named
	}
	return w, s.Preload(sets.Without(w.Sources, []string{""})...)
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
	hasGateway := slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return strings.Contains(entry.Name(), "gateway")
	})
	set.Complete = len(set.Unnamed) == 0 && damaged == nil && !config.Sets("tools") && !hasGateway
	return set, set.readSubagents(a)
}

func (t *Toolset) readIndex(a *Agent, recorded *record.Record) error {
	s := a.Snapshot
	w, err := a.Wiring()
	shown := strings.TrimPrefix(w.File, a.Path("")+"/")
	if w.index == nil || !w.index.Static() {
		source, _ := s.Read(w.File) // it was just parsed
		t.Unnamed = append(t.Unnamed,
			fmt.Sprintf("%s (%.4x) lists its tools in a way that cannot be read", shown, sha256.Sum256(source)))
	}
	if err != nil || w.index == nil {
		return err
	}
	owners, importedAt := map[string]string{}, map[string]typescript.Import{}
	for _, name := range recorded.Names() {
		entry, _ := recorded.Get(name)
		for _, tool := range entry.Tools {
			owners[a.Path(ability.ToolPath(tool))] = name
		}
	}
	// movedOut names the ability that has a tool of this name, if that tool's file is no longer in its place.
	movedOut := func(name string) string {
		if file := a.Path(ability.ToolPath(name)); owners[file] != "" && !s.Has(file) {
			return owners[file]
		}
		return ""
	}
	for _, imported := range w.index.Imports() {
		importedAt[imported.Path] = imported
	}
	for i, element := range w.Elements {
		script, source := &typescript.Script{}, cmp.Or(w.Sources[i], w.File)
		if typescript.IsScript(w.Sources[i]) {
			if script, err = s.Script(source); err != nil {
				return err
			}
		}
		names := element.Names(*script)
		if len(names) == 0 || element.Spread {
			from := cmp.Or(element.Path, "its own code")
			t.Unnamed = append(t.Unnamed,
				fmt.Sprintf("%s adds tools whose names cannot all be read, from %s", shown, from))
		}
		line, column := element.Line, element.Column
		if imported, ok := importedAt[element.Path]; ok {
			line, column = imported.Line, imported.Column
		}
		for _, name := range names {
			t.Tools = append(t.Tools, Tool{
				name, FileTool, source, cmp.Or(owners[source], movedOut(name)), w.File, line, column,
			})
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
			t.Tools = append(t.Tools, Tool{
				Name: cmp.Or(config.Name, sub.Name), Kind: SubagentTool, File: file, ListedIn: file,
			})
		}
	}
	return err
}
