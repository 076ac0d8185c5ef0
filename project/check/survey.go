package check

import (
	"bytes"
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/files"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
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
	at   place
}

// Survey is what an agent's files say, without running them.
type Survey struct {
	// Name is the agent's name at run time, which scopes end in.
	Name  string
	Rules *actauth.File
	// HasRules reports whether there is an actauth.yml, and RuleErrors are its errors.
	HasRules   bool
	RuleErrors finding.List
	// RulesInline reports whether the config sets the rules, so that the runtime ignores actauth.yml.
	RulesInline bool
	Tools       []Tool
	Record      *record.Record
	Specialists *specialist.Set

	// ConfigDefault is where the config sets the default that applies for want of an actauth.yml.
	// Its Value is empty if it is computed.
	ConfigDefault *agent.Setting

	// mayHaveMore is set when there are tools whose names only running the agent would tell.
	mayHaveMore bool
	// unlisted are the names of the tools in tools/ that the index does not list.
	unlisted []string
	// recordReadable is false when Record stands in for one that does not parse.
	recordReadable bool
}

// Survey reads an agent.
func (s *Snapshot) Survey(target Target) (*Survey, error) {
	v := s.view(target)
	survey := v.survey()
	return survey, v.err
}

// ToolNames returns the names of Tools, sorted.
func (s *Survey) ToolNames() []string {
	names := make([]string, len(s.Tools))
	for i, tool := range s.Tools {
		names[i] = tool.Name
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (v *view) survey() *Survey {
	if v.snapshot.disk == nil {
		// Listing the files reads the folders in one round trip a level.
		folder, err := v.snapshot.tree.Subtree(v.dir())
		if !v.failed(err) {
			_, err = folder.Files()
			v.failed(err)
		}
	}
	s := &Survey{Name: v.Name}
	scripts := slices.DeleteFunc(v.filesIn(ability.ToolsDir), func(name string) bool { return !typescript.IsScript(name) || isTestOrTypes(name) })
	v.report(asScript, scripts...)
	toolsInline := v.readConfig(s)
	v.readRules(s)
	v.readRecord(s)
	v.readIndex(s, scripts, toolsInline)
	v.readOtherTools(s, toolsInline)
	v.readSpecialists(s)
	return s
}

func (v *view) readSpecialists(s *Survey) {
	set, found := specialist.Load(below{v.files, v.dir()})
	s.Specialists = set
	for _, f := range found {
		f.File = v.File(f.File)
		v.found = append(v.found, f)
	}
}

func (v *view) isSubagent() bool { return strings.Contains(v.ID, "/") }

// readConfig reports whether the config sets the tools.
func (v *view) readConfig(s *Survey) (toolsInline bool) {
	if v.Entry == "" {
		return false
	}
	v.report(asScript, v.Config())
	source := v.read(v.Config())
	config := agent.ReadConfig(source)
	s.Name = cmp.Or(config.Name, v.Name)
	if s.Name != v.Name && !v.isSubagent() {
		line, column := text.Position(source, strings.Index(string(source), s.Name))
		v.warn(place{v.Config(), line, column}, IDConfigOverride, "name the agent "+v.Name+", or rename its folder",
			"the agent is named %s, so the runtime reads its tools, rules and skills from agents/%[1]s/, not from %s/", s.Name, v.Dir)
	}
	ignored := map[string]string{"tools": agent.IndexFile + " and MCP abilities", "rules": agent.RulesFile, "skillsDirs": "skills/"}
	for _, o := range config.Overrides {
		v.warn(place{v.Config(), o.Line, o.Column}, IDConfigOverride, "remove "+o.Key+" from the config, or have it include them",
			"the config sets %s, so the runtime ignores %s, where abilities are installed", o.Key, ignored[o.Key])
		toolsInline, s.RulesInline = toolsInline || o.Key == "tools", s.RulesInline || o.Key == "rules"
	}
	s.mayHaveMore = toolsInline
	return toolsInline
}

func (v *view) readRules(s *Survey) {
	file := v.File(agent.RulesFile)
	data := v.read(file)
	rules, found := parseOnce(v, agent.RulesFile, data, actauth.Parse)
	found = slices.Concat(found, rules.Lint(s.Name), text.Hidden(data)).In(file)
	s.Rules, s.HasRules, s.RuleErrors = rules, data != nil, found.Errors()
	v.found = append(v.found, found...)
	if data == nil && v.Entry != "" {
		s.readConfigDefault(v.read(v.Config()))
	}
	for _, misnamed := range []string{"actauth.yaml", "actauth.json"} {
		if data == nil && v.isFile(v.File(misnamed)) {
			v.warn(place{file: v.File(misnamed)}, IDRulesNotRead, "rename it to "+agent.RulesFile, "the runtime reads only %s, so these rules never apply", agent.RulesFile)
		}
	}
}

func (s *Survey) readConfigDefault(config []byte) {
	for _, setting := range agent.ReadSettings(config) {
		if setting.Key == "defaultDecision" {
			s.Rules, s.ConfigDefault = actauth.Absent(setting.Value), &setting
		}
	}
}

func (v *view) readRecord(s *Survey) {
	file := v.File(agent.RecordFile)
	data := v.read(file)
	var err error
	s.Record, err = parseOnce(v, agent.RecordFile, data, record.Parse)
	if s.recordReadable = v.parsed(file, err); !s.recordReadable {
		s.Record, _ = record.Parse(nil)
		s.mayHaveMore = true
	}
	if bytes.HasPrefix(data, []byte(text.BOM)) {
		v.fail(place{file: file}, "record-syntax", "save the file as UTF-8 without one", "the record starts with a byte order mark, so the runtime cannot parse it")
	}
	spelled := map[string]string{}
	for _, name := range s.Record.Names() {
		if other, twice := spelled[files.Fold(name)]; twice {
			v.fail(place{file, s.Record.Line(name), 1}, IDCaseClash, "remove one of them",
				"the abilities %s and %s differ only in case, so they would share files on macOS and Windows", other, name)
		}
		spelled[files.Fold(name)] = name
	}
}

// readOtherTools finds the tools that come from MCP abilities, subagents and gateways.
func (v *view) readOtherTools(s *Survey, toolsInline bool) {
	for _, name := range s.Record.Names() {
		if entry, _ := s.Record.Get(name); entry.MCP != nil && !toolsInline {
			for _, tool := range entry.MCP.Tools {
				s.Tools = append(s.Tools, Tool{tool.Name, MCPTool, place{v.File(agent.RecordFile), s.Record.Line(name), 1}})
			}
		}
	}
	entries, err := fs.ReadDir(v.files, v.dir())
	v.failed(err)
	v.checkCase(v.dir(), entries)
	for _, entry := range entries {
		// A gateway's provider names its tools when the agent runs.
		s.mayHaveMore = s.mayHaveMore || strings.Contains(entry.Name(), "gateway")
		if entry.Name() != agent.SubagentsDir || !entry.IsDir() {
			continue
		}
		children, err := fs.ReadDir(v.files, v.File(agent.SubagentsDir))
		v.failed(err)
		for _, child := range children {
			if sub, ok := agent.Find(below{v.files, v.Project}, path.Join(v.ID, agent.SubagentsDir, child.Name())); ok {
				entry := path.Join(v.Project, sub.Entry)
				s.Tools = append(s.Tools, Tool{cmp.Or(agent.ReadConfig(v.read(entry)).Name, sub.Name), SubagentTool, place{file: entry}})
			}
		}
	}
}
