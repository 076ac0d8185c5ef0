package review

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/internal/git"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/typescript"
	"git-loopengine/project"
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
}

func readGate(a *project.Agent) (g gate, err error) {
	g = gate{settings: map[string]agent.Setting{}, outside: map[string]git.Entry{}}
	folder, errFolder := g.follow(a.Snapshot, a.Path(""))
	g.rules, err = g.follow(a.Snapshot, a.Path(agent.RulesFile))
	if folder.Exists() && !folder.IsDir() && !folder.IsFile() {
		g.rules = folder
	}
	if err = cmp.Or(errFolder, err); err != nil || a.Entry == "" {
		return g, err
	}
	entryPath := a.ConfigFile()
	if _, err := g.follow(a.Snapshot, entryPath); err != nil {
		return g, err
	}
	config, errConfig := a.Config()
	source, err := a.Snapshot.Read(entryPath)
	if err = cmp.Or(errConfig, err); config.Name != a.Name && !a.IsSubagent() {
		g.alias = config.Name
	}
	for _, setting := range agent.ReadSettings(source) {
		for _, named := range setting.Paths {
			for _, file := range append(typescript.ImportCandidates(entryPath, named), path.Join(a.Project, named)) {
				if found, _ := a.Tree().Entry(file); fs.ValidPath(file) && found.IsFile() && setting.Key != "tools" {
					g.outside[file] = found
					setting.Code += string(found.ID)
				}
			}
		}
		g.settings[setting.Key] = setting
	}
	return g, err
}

// follow returns what a path leads to. If that is nothing in this repository, it returns the link.
func (g *gate) follow(s *project.Snapshot, at string) (git.Entry, error) {
	target, entry, err := s.Resolve(at)
	if err == nil && target != at {
		g.outside[target] = entry
	}
	if errors.Is(err, project.ErrElsewhere) || err == nil && !entry.Exists() {
		return s.Tree.Entry(at)
	}
	return entry, err
}

// steeredFromOutside returns the agents whose decisions depend on a changed file outside their own folder.
func steeredFromOutside(base, head *project.Snapshot, dir string) ([]string, error) {
	agents, err := head.Agents(dir)
	var ids, configs []string
	for _, a := range agents {
		configs = append(configs, a.ConfigFile())
	}
	if err = cmp.Or(err, head.Preload(configs...)); err != nil {
		return nil, err
	}
	for _, a := range agents {
		g, err := readGate(a)
		if err != nil {
			return nil, err
		}
		for file, entry := range g.outside {
			if before, err := base.Tree.Entry(file); err != nil {
				return nil, err
			} else if before != entry {
				ids = append(ids, a.ID)
			}
		}
	}
	return ids, nil
}

// reportConfigChanges reports what the config changes beyond what the rules show.
func (p *pair) reportConfigChanges(rules *actauth.File, toolsArrive bool) {
	before, after := p.before.gate, p.after.gate
	if before.alias != after.alias && p.after.Entry != "" {
		p.unknown("the config names the agent %s, so the runtime takes its rules and tools from agents/%[1]s/",
			cmp.Or(after.alias, p.after.Name))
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
			p.unknown("%s: the config sets %s in code, which has changed and takes the place of the agent's own",
				place, key)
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
