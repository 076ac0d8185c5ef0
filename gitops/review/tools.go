package review

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"git-loopengine/ability/agent"
	"git-loopengine/ability/toolindex"
	"git-loopengine/internal/git"
	"git-loopengine/internal/typescript"
)

// provider is where a tool comes from.
type provider struct{ file, ability string }

func (p provider) String() string {
	if p.ability == "" {
		return p.file
	}
	return p.file + " of " + p.ability
}

// toolset is the tools that an agent's model is offered.
type toolset struct {
	// byName has each name's providers in the runtime's order, in which the last wins.
	byName map[string][]provider
	// unnamed describes the places that add tools whose names cannot be read.
	unnamed []string
	// complete says that the agent has no other tool.
	complete bool
}

func (t *toolset) has(name string) bool { return len(t.byName[name]) > 0 }

func (t *toolset) add(name string, from provider) { t.byName[name] = append(t.byName[name], from) }

func (t *toolset) winner(name string) provider {
	if providers := t.byName[name]; len(providers) > 0 {
		return providers[len(providers)-1]
	}
	return provider{}
}

// compareTools reads both sides' tools, and reports each that takes another's name.
func (r *reviewer) compareTools(p *pair) error {
	if err := cmp.Or(r.readTools(p.before), r.readTools(p.after)); err != nil {
		return err
	}
	before, after := p.before.tools, p.after.tools
	for _, name := range slices.Sorted(maps.Keys(after.byName)) {
		was, is := before.winner(name), after.winner(name)
		rivals := slices.DeleteFunc(slices.Clone(after.byName[name]), func(other provider) bool { return other == is })
		var what string
		switch kept, err := p.after.folder.Entry(was.file); {
		case err != nil:
			return err
		case len(rivals) > 0 && !slices.Equal(before.byName[name], after.byName[name]):
			what = fmt.Sprintf("%s is also the name of %s, and the later one wins", name, rivals[0])
		case before.has(name) && (was.file != is.file && kept.Exists() || was.ability != is.ability && is.ability != ""):
			what = fmt.Sprintf("%s was the name of %s, whose rules now apply to this tool", name, was)
		default:
			continue
		}
		p.Reach = append(p.Reach, Reach{Kind: ReachToolName, What: what, Ability: is.ability, File: is.file})
	}
	return nil
}

func (r *reviewer) readTools(s *side) error {
	s.tools = toolset{byName: map[string][]provider{}}
	if !s.exists {
		return nil
	}
	if err := r.readIndex(s); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(s.holdings)) {
		if mcp := s.holdings[name].Entry.MCP; mcp != nil {
			for _, tool := range mcp.Tools {
				s.tools.add(tool.Name, provider{"the MCP server", name})
			}
		}
	}
	_, inline := s.gate.settings["tools"]
	_, computed := s.gate.settings["config"]
	s.tools.complete = len(s.tools.unnamed) == 0 && s.holdings != nil && !inline && !computed
	return r.readSubagents(s)
}

func (r *reviewer) readIndex(s *side) error {
	file, entry, err := firstAt(s.folder, agent.IndexFile, agent.IndexFileJS)
	if err != nil || !entry.Exists() {
		return err
	}
	data, unreadable := s.folder.Content(file)
	index, err := toolindex.Parse(data)
	if unreadable != nil || err != nil || !index.Static() {
		s.tools.unnamed = append(s.tools.unnamed, fmt.Sprintf("%s (%.7s) lists its tools in a way that cannot be read", file, entry.ID))
		if unreadable != nil || err != nil {
			return nil //nolint:nilerr // it is a finding
		}
	}
	elements := index.Tools()
	sources := make([]git.NamedEntry, len(elements))
	for i, element := range elements {
		if sources[i].Name, sources[i].Entry, err = firstAt(s.Root, typescript.ImportCandidates(s.Path(file), element.Path)...); err != nil {
			return err
		}
	}
	if err := r.scan(sources); err != nil {
		return err
	}
	for i, element := range elements {
		from := provider{file: file}
		if sources[i].Exists() {
			from.file = s.relative(sources[i].Name)
		}
		from.ability = s.owners[from.file]
		script := r.scannedAs(sources[i]).script
		names := element.Names(script)
		if len(names) == 0 || element.Spread {
			s.tools.unnamed = append(s.tools.unnamed, fmt.Sprintf("%s adds tools whose names cannot all be read, from %s", file, cmp.Or(element.Path, "its own code")))
		}
		for _, name := range names {
			s.tools.add(name, from)
		}
	}
	return nil
}

// relative returns a path of the repository as it is reached from the agent's folder.
func (s *side) relative(file string) string {
	up := ""
	for dir := s.Path(""); dir != "."; dir, up = path.Dir(dir), up+"../" {
		if len(file) > len(dir) && file[:len(dir)+1] == dir+"/" {
			return up + file[len(dir)+1:]
		}
	}
	return up + file
}

func (r *reviewer) readSubagents(s *side) error {
	parent, errParent := s.folder.Subtree(agent.SubagentsDir)
	children, err := parent.List()
	if err = cmp.Or(errParent, err); err != nil {
		return err
	}
	for _, child := range children {
		dir := path.Join(agent.SubagentsDir, child.Name)
		file, entry, err := firstAt(s.folder, dir+"/index.ts", dir+"/index.js")
		if err != nil {
			return err
		}
		if entry.Exists() {
			source, err := r.w.Repo.Blob(entry.ID)
			if err != nil {
				return err
			}
			s.tools.add(cmp.Or(agent.ReadConfig(source).Name, child.Name), provider{file: file})
		}
	}
	return nil
}

// firstAt returns the first of the paths at which a tree has a file or a link.
func firstAt(tree git.Tree, paths ...string) (string, git.Entry, error) {
	for _, at := range paths {
		if entry, err := tree.Entry(at); err != nil || entry.IsFile() || entry.Mode == git.ModeLink {
			return at, entry, err
		}
	}
	return "", git.Entry{}, nil
}
