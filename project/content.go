package project

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/sets"
)

// PartKind is a kind of thing that an ability consists of.
type PartKind string

// An index entry is a tool's import and its element in tools/index.ts.
const (
	FilePart  PartKind = "file"
	RulePart  PartKind = "rule"
	IndexPart PartKind = "index entry"
	MCPPart   PartKind = "MCP block"
)

// PartKinds are all of them, in the order in which they are listed.
var PartKinds = []PartKind{FilePart, RulePart, IndexPart, MCPPart}

// Part names one part of an ability.
type Part struct {
	Kind PartKind `json:"kind"`
	// Name is a file's path in the agent's folder, or a rule's or a tool's name.
	Name string `json:"name"`
}

// File returns the file of the agent's folder that holds the part.
func (p Part) File() string {
	return cmp.Or(map[PartKind]string{RulePart: agent.RulesFile, IndexPart: agent.IndexFile,
		MCPPart: agent.RecordFile}[p.Kind], p.Name)
}

// Value is what a part holds. The zero Value is nothing.
type Value struct {
	File git.Entry
	Rule *actauth.Rule
	// MovedUp marks a rule that stands before another for its tool, which was published ahead of it.
	MovedUp bool
	// Listing says how the index has a tool: Wired, or in the user's own way.
	Listing string
	MCP     *record.MCP
	// Unreadable is set while the shared file that holds the part does not parse.
	Unreadable bool
}

// Wired is the Listing of a tool that the index has just as an install writes it.
const Wired = "as installed"

// Equal is an exact comparison, in which style counts.
func (v Value) Equal(other Value) bool {
	if v.Rule != nil && other.Rule != nil {
		return v.Rule.Equal(*other.Rule) && v.MovedUp == other.MovedUp && v.Rule.Remarks == other.Rule.Remarks
	}
	return v == other || v.MCP != nil && v.MCP.Equal(other.MCP)
}

// Content is the parts of an ability. It has no key for a part that is not there.
type Content map[Part]Value

// Files returns the files among the parts, by their paths in the agent's folder.
func (c Content) Files() git.Edits {
	entries := git.Edits{}
	for part, value := range c {
		if part.Kind == FilePart {
			entries[part.Name] = value.File
		}
	}
	return entries
}

func (c Content) set(kind PartKind, name string, value Value) {
	if value != (Value{}) {
		c[Part{kind, name}] = value
	}
}

// FileEntry returns an installed file as published.
func FileEntry(file ability.File) git.Entry {
	return git.Entry{Mode: git.FileMode(file.Executable), ID: git.ID(file.ID)}
}

var mcpBlock = Part{MCPPart, "in the record"}

// Published returns the parts of some kinds as the lock has them. Without a lock, what is there counts as published.
func (a Ability) Published(kinds ...PartKind) (Content, error) {
	if !a.HasLock() {
		return a.Actual(kinds...)
	}
	content := Content{}
	for _, kind := range kinds {
		switch kind {
		case FilePart:
			for _, file := range a.Lock.Files {
				content.set(kind, file.Installed, Value{File: FileEntry(file)})
			}
		case RulePart:
			for _, rule := range a.Lock.InstalledRules() {
				content.set(kind, rule.Name, Value{Rule: &rule})
			}
		case IndexPart:
			for _, tool := range a.Lock.Tools() {
				content.set(kind, tool.Installed, Value{Listing: Wired})
			}
		case MCPPart:
			content.set(kind, mcpBlock.Name, Value{MCP: a.Lock.MCP})
		}
	}
	return content, nil
}

// Actual returns the parts of some kinds as the agent has them. Files have ids only in a tree.
func (a Ability) Actual(kinds ...PartKind) (content Content, err error) {
	content = Content{}
	for i := 0; i < len(kinds) && err == nil && a.Exists(); i++ {
		switch kinds[i] {
		case FilePart:
			err = a.readFiles(content)
		case RulePart:
			err = a.readRules(content)
		case IndexPart:
			err = a.readIndex(content)
		case MCPPart:
			content.set(MCPPart, mcpBlock.Name, Value{MCP: a.listing().MCP, Unreadable: a.Entry == nil})
		}
	}
	return content, err
}

func (a Ability) readFiles(content Content) error {
	folder, err := a.Agent.Folder()
	if err != nil {
		return err
	}
	listed := a.listing()
	for _, skill := range listed.Skills {
		dir := path.Join(ability.SkillsDir, skill)
		tree, errTree := folder.Subtree(dir)
		inside, err := tree.Files()
		if err = cmp.Or(errTree, err); err != nil {
			return err
		}
		for file, entry := range inside {
			content.set(FilePart, dir+"/"+file, Value{File: entry})
		}
	}
	var others []string
	for _, tool := range listed.Tools {
		others = append(others, ability.ToolPath(tool))
	}
	if a.HasLock() {
		for _, file := range a.Lock.Files {
			others = append(others, file.Installed)
		}
	}
	entries, err := folder.FilesAt(sets.Without(others, agent.SharedFiles))
	for file, entry := range entries {
		content.set(FilePart, file, Value{File: entry})
	}
	return err
}

func (a Ability) readRules(content Content) error {
	names := a.listing().ActauthRules
	if a.HasLock() {
		names = a.Lock.Listed().ActauthRules // in the published order
	}
	if len(names) == 0 {
		return nil
	}
	file, err := a.Agent.Rules()
	faults, err := finding.Split(err)
	// Order decides only among the rules of one tool.
	last := map[string]int{}
	for _, name := range names {
		at := slices.IndexFunc(file.Rules, func(rule actauth.Rule) bool { return rule.Name == name })
		if faults != nil {
			content.set(RulePart, name, Value{Unreadable: true})
		} else if at >= 0 && name != "" {
			rule := &file.Rules[at]
			content.set(RulePart, name, Value{Rule: rule, MovedUp: at < last[rule.Tool]})
			last[rule.Tool] = max(last[rule.Tool], at)
		}
	}
	return err
}

func (a Ability) readIndex(content Content) error {
	if !a.HasLock() || len(a.Lock.Tools()) == 0 {
		return nil // the record does not say which export each tool has
	}
	index, err := a.Agent.Index()
	for _, tool := range a.Lock.Tools() {
		var value Value
		switch {
		case index == nil:
			value.Unreadable = true
		case index.Wired(tool):
			value.Listing = strings.Join(append([]string{Wired}, index.Remarks(tool)...), " ")
		case index.Customised(tool):
			value.Listing = "in a way of your own"
		}
		content.set(IndexPart, tool.Installed, value)
	}
	_, err = finding.Split(err)
	return err
}
