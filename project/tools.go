package project

import (
	"cmp"
	"errors"
	"path"
	"slices"

	"git-loopengine/ability/agent"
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
	GatewayTool  ToolKind = "gateway"
	BuiltInTool  ToolKind = "built-in"
)

// Tool is a tool that the agent's model is offered.
type Tool struct {
	Name string
	Kind ToolKind
	// File has the tool's code, or is the record for a tool of an MCP server.
	File string
	// Export is the name under which File exports it, if it has one of its own.
	Export string
	// Slug is a gateway's name for the tool.
	Slug string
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
	// Unnamed describes each place that adds tools whose names cannot be read.
	Unnamed []string
	// Index is the real path of the index. Deciding are those of the other scripts whose
	// code has a say in which tools there are, and under which names.
	Index    string
	Deciding []string
	// Followed has each export that is a tool or a list of them.
	Followed map[Export]bool
	// Plain are the elements of the index's list that only name imports. AllPlain says that it has no other.
	Plain    []typescript.Span
	AllPlain bool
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
	gateway, errGateway := a.Gateway()
	unparsed, errGateway := finding.Split(errGateway)
	if err := errors.Join(errConfig, errGateway, set.readIndex(a, recorded)); err != nil {
		return set, err
	}
	for _, name := range recorded.Names() {
		if entry, _ := recorded.Get(name); entry.MCP != nil && !config.Sets("tools") {
			for _, tool := range entry.MCP.Tools {
				file := a.Path(agent.RecordFile)
				set.Tools = append(set.Tools, Tool{
					Name: tool.Name, Kind: MCPTool, File: file, Ability: name, ListedIn: file,
					Line: recorded.Line(name), Column: 1,
				})
			}
		}
	}
	for _, tool := range gateway.Tools {
		file := a.Path(agent.GatewayFile)
		set.Tools = append(set.Tools, Tool{
			Name: tool.Name, Kind: GatewayTool, File: file, Slug: tool.Slug, ListedIn: file, Line: tool.Line,
			Column: tool.Column,
		})
	}
	set.Complete = len(set.Unnamed) == 0 && damaged == nil && unparsed == nil && !config.Sets("tools")
	return set, set.readSubagents(a)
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

// IsBuiltIn says whether a call of this name goes to one of the runtime's own tools, which no rule gates.
func (t Toolset) IsBuiltIn(name string) bool {
	return name == agent.SkillTool || slices.Contains(agent.BuiltInTools, name) &&
		!slices.ContainsFunc(t.Tools, func(tool Tool) bool { return tool.Name == name })
}
