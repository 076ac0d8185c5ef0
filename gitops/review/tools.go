package review

import (
	"fmt"
	"path/filepath"
	"slices"

	"git-loopengine/internal/sets"
	"git-loopengine/project"
)

// provider is where a tool comes from.
type provider struct{ file, ability string }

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
		file, _ := filepath.Rel(s.Path(""), tool.File) // both are paths of the repository
		if tool.Kind == project.MCPTool {
			file = "the MCP server"
		}
		byName[tool.Name] = append(byName[tool.Name], provider{filepath.ToSlash(file), tool.Ability})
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
		rivals := slices.DeleteFunc(slices.Clone(after[name]), func(other provider) bool { return other == is })
		var what string
		switch kept := p.after.Snapshot.Has(p.after.Path(was.file)); {
		case len(rivals) > 0 && !slices.Equal(before[name], after[name]):
			what = fmt.Sprintf("%s is also the name of %s, and the later one wins", name, rivals[0])
		case before[name] != nil && (was.file != is.file && kept || was.ability != is.ability && is.ability != ""):
			what = fmt.Sprintf("%s was the name of %s, whose rules now apply to this tool", name, was)
		default:
			continue
		}
		p.Reach = append(p.Reach, Reach{Kind: ReachToolName, What: what, Ability: is.ability, File: is.file})
	}
	return err
}
