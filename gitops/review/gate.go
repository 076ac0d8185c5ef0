package review

import (
	"cmp"
	"errors"
	"fmt"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/internal/git"
	"git-loopengine/project"
)

// gate is where an agent's decisions come from.
type gate struct {
	// rules is actauth.yml, or the file that it links to. It is no regular file if that cannot be read.
	rules git.Entry
	// alias is a config.name that is not the folder's: the runtime looks for the rules under it.
	alias    string
	settings map[string]agent.Setting
}

func readGate(a *project.Agent) (g gate, err error) {
	g = gate{settings: map[string]agent.Setting{}}
	folder, errFolder := follow(a.Snapshot, a.Path(""))
	g.rules, err = follow(a.Snapshot, a.Path(agent.RulesFile))
	if folder.Exists() && !folder.IsDir() && !folder.IsFile() {
		g.rules = folder
	}
	config, errConfig := a.Config()
	if config.Name != a.Name && !a.IsSubagent() {
		g.alias = config.Name
	}
	for _, setting := range a.Settings() {
		g.settings[setting.Key] = setting
	}
	return g, cmp.Or(errFolder, err, errConfig)
}

// follow returns what a path leads to. If that is nothing in this repository, it returns the link.
func follow(s *project.Snapshot, at string) (git.Entry, error) {
	_, entry, err := s.Resolve(at)
	if errors.Is(err, project.ErrElsewhere) || err == nil && !entry.Exists() {
		return s.Tree.Entry(at)
	}
	return entry, err
}

// reportGate reports the changes in where decisions come from, beyond what the rules show.
func (p *pair) reportGate(rules *actauth.RuleSet) {
	before, after := p.before.gate, p.after.gate
	if before.alias != after.alias && p.after.Entry != "" {
		p.unknown("the config names the agent %s, so the runtime takes its rules and tools from agents/%[1]s/",
			cmp.Or(after.alias, p.after.Name))
	}
	if p.before.exists && p.before.IsSubagent() && !p.after.IsSubagent() {
		p.unknown("it was a subagent, behind its parent's rules, and can now be called directly")
	}
	_, inline := after.settings["rules"]
	if inline && before.rules != after.rules {
		p.note("the config sets rules in code, so the runtime ignores %s", agent.RulesFile)
	}
	was, is := before.settings["defaultDecision"], after.settings["defaultDecision"]
	switch {
	case was.Value == is.Value || !inline && !after.rules.Exists(): // the permissions show it
	case inline || rules.DefaultLine == 0 && is.Value != string(actauth.Deny):
		p.unknown("the config's defaultDecision has changed, and may decide the calls that no rule matches")
	default:
		p.note("the config's defaultDecision has changed; it does not count while %s is there", agent.RulesFile)
	}
}

func (a *Agent) unknown(format string, args ...any) {
	a.Unknowns = append(a.Unknowns, fmt.Sprintf(format, args...))
}

func (a *Agent) note(format string, args ...any) {
	a.Notes = append(a.Notes, fmt.Sprintf(format, args...))
}
