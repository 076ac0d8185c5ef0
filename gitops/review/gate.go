package review

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/gitops"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/typescript"
)

// gate is where an agent's decisions come from.
type gate struct {
	// rules is actauth.yml, or the file that it links to. It is no regular file if that cannot be read.
	rules git.Entry
	// alias is a config.name that is not the folder's: the runtime looks for the rules under it.
	alias    string
	settings map[string]agent.Setting
	// outside has the files of the repository that the rules link to or the settings name.
	outside map[string]git.Entry
	repo    *git.Repo
}

func (r *reviewer) readGate(a *gitops.Agent) (g gate, err error) {
	g = gate{settings: map[string]agent.Setting{}, outside: map[string]git.Entry{}, repo: r.w.Repo}
	if g.rules, err = g.follow(a.Root, a.Path(agent.RulesFile)); err != nil {
		return g, err
	}
	if folder, err := a.Root.Entry(a.Path("")); err != nil || folder.Exists() && !folder.IsDir() && !folder.IsFile() {
		g.rules = folder
		return g, err
	}
	if a.Entry == "" {
		return g, nil
	}
	entryPath := path.Join(a.Project, a.Entry)
	entry, err := g.follow(a.Root, entryPath)
	if err != nil || !entry.IsFile() {
		g.settings["config"] = agent.Setting{Key: "config", Line: 1, Code: string(entry.ID)}
		return g, err
	}
	source, err := g.repo.Blob(entry.ID)
	if name := agent.ReadConfig(source).Name; name != a.Name && !strings.Contains(a.ID, "/") {
		g.alias = name
	}
	for _, setting := range agent.ReadSettings(source) {
		for _, named := range setting.Paths {
			for _, file := range append(typescript.ImportCandidates(entryPath, named), path.Join(a.Project, named)) {
				if found, _ := a.Root.Entry(file); fs.ValidPath(file) && found.IsFile() && setting.Key != "tools" {
					g.outside[file] = found
					setting.Code += string(found.ID)
				}
			}
		}
		g.settings[setting.Key] = setting
	}
	return g, err
}

// follow returns what is at a path or, for a link to a file of the repository, that file.
func (g *gate) follow(root git.Tree, at string) (git.Entry, error) {
	link, err := root.Entry(at)
	if err != nil || link.Mode != git.ModeLink {
		return link, err
	}
	target, err := g.repo.Blob(link.ID)
	if err != nil || path.IsAbs(string(target)) {
		return link, err
	}
	at = path.Join(path.Dir(at), string(target))
	if g.outside[at], err = root.Entry(at); !g.outside[at].IsFile() {
		return link, err
	}
	return g.outside[at], err
}

// steeredFromOutside returns the agents whose decisions depend on a changed file beyond their own.
func (r *reviewer) steeredFromOutside(project string) ([]string, error) {
	agents, err := r.agentsOf(project)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, a := range agents {
		g, err := r.readGate(a)
		if err != nil {
			return nil, err
		}
		for file, entry := range g.outside {
			if before, err := r.base.Entry(file); err != nil {
				return nil, err
			} else if before != entry {
				ids = append(ids, a.ID)
			}
		}
	}
	return ids, nil
}

// agentsOf lists a project's agents after the change, and has their entry files in memory after two round trips.
func (r *reviewer) agentsOf(project string) ([]*gitops.Agent, error) {
	tree, errTree := r.head.Subtree(project)
	parent, errParent := tree.Subtree(agent.AgentsDir)
	folders, err := parent.List()
	var ids []git.ID
	for _, folder := range folders {
		if folder.IsDir() {
			ids = append(ids, folder.ID)
		}
	}
	if err = cmp.Or(errTree, errParent, err, r.w.Repo.Preload(ids)); err != nil || len(folders) == 0 {
		return nil, err
	}
	found, err := agent.Discover(tree)
	agents := make([]*gitops.Agent, len(found))
	ids = nil
	for i, where := range found {
		agents[i] = gitops.NewAgent(r.w.Repo, r.head, project, where)
		if entry, _ := tree.Entry(where.Entry); entry.IsFile() {
			ids = append(ids, entry.ID)
		}
	}
	return agents, cmp.Or(err, r.w.Repo.Preload(ids))
}

// decisions returns the rules as the runtime has them, and their faults. Rules that cannot be read deny everything.
func (g *gate) decisions() (*actauth.File, finding.List, error) {
	switch {
	case !g.rules.Exists():
		return actauth.Absent(g.settings["defaultDecision"].Value), nil, nil
	case !g.rules.IsFile():
		return &actauth.File{Default: actauth.Deny, Unreadable: true}, finding.List{{Line: 1, Message: "it is not a file of this repository"}}, nil
	}
	data, err := g.repo.Blob(g.rules.ID)
	file, findings := actauth.Parse(data)
	return file, findings.Errors(), err
}

// reportConfigChanges reports what the config changes beyond what the rules show.
func (p *pair) reportConfigChanges(rules *actauth.File, toolsArrive bool) {
	before, after := p.before.gate, p.after.gate
	if before.alias != after.alias && p.after.Entry != "" {
		p.unknown("the config names the agent %s, so the runtime takes its rules and tools from agents/%[1]s/", cmp.Or(after.alias, p.after.Name))
	}
	for _, key := range sets.SortedKeys(before.settings, after.settings) {
		was := before.settings[key]
		is, set := after.settings[key]
		place, changed := fmt.Sprintf("%s:%d", path.Base(p.after.Entry), is.Line), was.Code != is.Code
		switch {
		case key == "defaultDecision":
			_, inline := after.settings["rules"]
			if !changed || !inline && !after.rules.Exists() && (!set || is.Value != "") {
				break // the permissions show it
			}
			if inline || rules.DefaultLine == 0 && is.Value != string(actauth.Deny) {
				p.unknown("the config's defaultDecision has changed, and may decide the calls that no rule matches")
			} else {
				p.note("the config's defaultDecision has changed; it does not count while %s is there", agent.RulesFile)
			}
		case !set && key == "config":
			p.unknown("the config is no longer computed, and what it allowed before cannot be read")
		case !set:
			p.unknown("the config no longer sets %s, and what it allowed before cannot be read", key)
		case key == "config" && changed:
			p.unknown("%s: a computed part of the config has changed, and may set rules", place)
		case changed:
			p.unknown("%s: the config sets %s in code, which has changed and takes the place of the agent's own", place, key)
		case key == "rules" && toolsArrive:
			p.unknown("%s: the config sets rules in code, so the decision for a new tool cannot be read", place)
		case key == "rules" && before.rules != after.rules:
			p.note("%s: the config sets rules in code, so the runtime ignores %s", place, agent.RulesFile)
		}
	}
}

func (a *Agent) unknown(format string, args ...any) {
	a.Unknowns = append(a.Unknowns, fmt.Sprintf(format, args...))
}

func (a *Agent) note(format string, args ...any) {
	a.Notes = append(a.Notes, fmt.Sprintf(format, args...))
}
