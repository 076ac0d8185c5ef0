package review

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"git-loopengine/internal/sets"
	"git-loopengine/internal/typescript"
	"git-loopengine/project"
)

// provider is where a tool comes from.
type provider struct {
	file, export, ability string
	kind                  project.ToolKind
}

func (p provider) String() string {
	if p.ability == "" {
		return p.file
	}
	return p.file + " of " + p.ability
}

// providers returns those of each name in the runtime's order, in which the last wins.
func (s *side) providers() map[string][]provider {
	byName := map[string][]provider{}
	for _, tool := range s.tools.Tools {
		file, _ := filepath.Rel(s.home, tool.File) // both are paths of the repository
		switch tool.Kind {
		case project.MCPTool:
			file = "the MCP server"
		case project.GatewayTool:
			file = "the gateway's " + tool.Slug
		}
		byName[tool.Name] = append(byName[tool.Name], provider{
			filepath.ToSlash(file), tool.Export, tool.Ability, tool.Kind,
		})
	}
	return byName
}

func winner(providers []provider) provider {
	if len(providers) == 0 {
		return provider{}
	}
	return providers[len(providers)-1]
}

// compareTools reads both sides' tools, and reports each that takes another's name.
func (p *pair) compareTools() (err error) {
	for _, s := range []*side{p.before, p.after} {
		if s.exists && err == nil {
			s.tools, err = s.Tools()
		}
	}
	before, after := p.before.providers(), p.after.providers()
	for _, name := range sets.SortedKeys(after) {
		was, is := winner(before[name]), winner(after[name])
		if slices.Equal(before[name], after[name]) {
			continue
		}
		rivals := slices.DeleteFunc(slices.Clone(after[name]), func(other provider) bool { return other == is })
		var what string
		switch {
		case len(rivals) > 0:
			what = fmt.Sprintf("%s is also the name of %s, and the later one wins", name, rivals[0])
		case before[name] != nil && p.takesOver(was, is, before):
			what = fmt.Sprintf("%s was the name of %s, whose rules now apply to this tool", name, was)
			if was.file == is.file && was.export != is.export {
				what = fmt.Sprintf("%s was the name of the export %s, whose rules now apply to %s",
					name, was.export, is.export)
			}
		default:
			continue
		}
		p.Reach = append(p.Reach, Reach{Kind: ReachToolName, What: what, Ability: is.ability, File: is.file})
	}
	return err
}

// takesOver tells a tool that gets another's name from one that has only moved.
func (p *pair) takesOver(was, is provider, before map[string][]provider) bool {
	switch {
	case was.ability != is.ability && is.ability != "" || was.kind != is.kind || was.kind == project.GatewayTool:
		return true
	case was.file == is.file && was.export == is.export:
		return false
	}
	for _, providers := range before {
		if slices.Contains(providers, is) {
			return true
		}
	}
	file := path.Join(p.after.home, was.file)
	if was.export == "" || !typescript.IsScript(file) {
		return was.file != is.file && p.after.Snapshot.Has(file)
	}
	script, _ := p.after.Snapshot.Script(file) // one that cannot be read exports nothing
	left, exported := script.Values.ByName[was.export]
	return exported && left.Kind != typescript.Imported
}
