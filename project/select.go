package project

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/files"
	"git-loopengine/internal/text"
)

// AmbiguousError says that --agent is needed. It is wrong usage rather than a refusal.
type AmbiguousError struct {
	What   string
	Agents []string
}

func (e *AmbiguousError) Error() string {
	return fmt.Sprintf("%s: %s\nsay which with --agent %s",
		e.What, strings.Join(e.Agents, ", "), text.ShellWord(e.Agents[0]))
}

// Agents returns the agents that a report covers: all of those in Projects, or those with an id.
func (l *Locator) Agents(s *Snapshot, id string) ([]*Agent, error) {
	projects, err := l.Projects(s)
	if id = agent.TypedID(id); err != nil {
		return nil, err
	} else if id == "" {
		return s.Agents(projects...)
	}
	var named []*Agent
	for _, project := range projects {
		if a, exists := s.Agent(project, id); exists {
			named = append(named, a)
		} else if onDisk, exists := l.Disk.Agent(project, id); exists && len(projects) == 1 {
			return nil, l.uncommitted(onDisk)
		}
	}
	if len(named) > 0 {
		return named, nil
	}
	all, err := s.Agents(projects...)
	return nil, cmp.Or(err, text.Unknown("agent", id, "", IDs(all),
		"create it with `npx loopengine add-agent "+text.ShellWord(id)+"`, and commit it"))
}

func (l *Locator) uncommitted(a *Agent) error {
	toAdd := a.Path("")
	if !l.Disk.IsDir(toAdd) {
		toAdd = a.ConfigFile()
	}
	return fmt.Errorf("the agent %s has never been committed\ncommit it first: git add %s && git commit",
		a.ID, text.ShellWord(l.Shown(toAdd)))
}

// IDs returns what --agent takes for each agent.
func IDs(agents []*Agent) []string {
	ids := make([]string, len(agents))
	for i, a := range agents {
		ids[i] = a.ID
	}
	return ids
}

// AgentHere returns the id of the innermost agent whose folder the user is in, or "".
func (l *Locator) AgentHere() string {
	project, _ := l.Project(l.Disk) // outside a project the folder is in no agents/
	inside, isInside := strings.CutPrefix(l.Dir, path.Join(project, agent.AgentsDir)+"/")
	for _, id := range files.Upward(inside) {
		if _, exists := l.Disk.Agent(project, id); exists && isInside {
			return id
		}
	}
	return ""
}

// Meant returns the agents that a command may be for: the one named, else the one whose folder
// the user is in, else all. There is at least one.
func (l *Locator) Meant(s *Snapshot, id string) ([]*Agent, error) {
	agents, err := l.Agents(s, cmp.Or(id, l.AgentHere()))
	if err != nil || len(agents) > 0 {
		return agents, err
	}
	if onDisk, _ := l.Agents(l.Disk, ""); len(onDisk) > 0 {
		return nil, l.uncommitted(onDisk[0])
	}
	return nil, errors.New("the project has no agent\ncreate one with `npx loopengine add-agent <name>`, and commit it")
}

// Agent returns the one agent that the user means, in the project that they are in. The id may be "".
// Among several, those that fit are preferred, if any does.
func (l *Locator) Agent(s *Snapshot, id string, fits ...func(*Agent) bool) (*Agent, error) {
	if _, err := l.Project(s); err != nil {
		return nil, err
	}
	agents, err := l.Meant(s, id)
	if err != nil {
		return nil, err
	}
	for _, fit := range append(fits, func(a *Agent) bool { return a.Entry != "" }) {
		if len(agents) > 1 && slices.ContainsFunc(agents, fit) {
			agents = slices.DeleteFunc(agents, func(a *Agent) bool { return !fit(a) })
		}
	}
	if len(agents) > 1 {
		return nil, &AmbiguousError{What: "the project has several agents", Agents: IDs(agents)}
	}
	return agents[0], nil
}

// Ability returns the one ability of a name that the user means. The agent's id may be "".
func (l *Locator) Ability(s *Snapshot, agentID, name string) (Ability, error) {
	if _, err := l.Project(s); err != nil {
		return Ability{}, err
	}
	found, err := l.Abilities(s, cmp.Or(agentID, l.AgentHere()), name)
	if err != nil {
		return Ability{}, err
	} else if len(found) == 1 {
		return found[0], nil
	}
	ambiguous := &AmbiguousError{What: "several agents have " + name}
	for _, installed := range found {
		ambiguous.Agents = append(ambiguous.Agents, installed.Agent.ID)
	}
	return Ability{}, ambiguous
}

// Select returns the abilities that a command is to change: each that is named, or else all of one agent's.
func (l *Locator) Select(s *Snapshot, agentID string, names []string) ([]Ability, error) {
	if len(names) == 0 {
		a, err := l.Agent(s, agentID)
		if err != nil {
			return nil, err
		}
		return a.Abilities()
	}
	var selected []Ability
	for i, name := range names {
		installed, err := l.Ability(s, agentID, name)
		if err != nil {
			return nil, err
		}
		if slices.Index(names, name) == i {
			selected = append(selected, installed)
		}
	}
	return selected, nil
}

// Abilities returns the abilities of some names, or all, in the agents that a report covers.
// A name that no agent has is an error.
func (l *Locator) Abilities(s *Snapshot, agentID string, names ...string) ([]Ability, error) {
	agents, err := l.Agents(s, agentID)
	if err != nil {
		return nil, err
	}
	byAgent := make([][]Ability, len(agents))
	var reading errgroup.Group
	reading.SetLimit(runtime.NumCPU() + 1)
	for i, a := range agents {
		reading.Go(func() (err error) {
			byAgent[i], err = a.Abilities()
			return err
		})
	}
	if err := reading.Wait(); err != nil {
		return nil, err
	}
	all := slices.Concat(byAgent...)
	var known []string
	for _, installed := range all {
		known = append(known, installed.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, unknownAbility(agents, name, known)
		}
	}
	return slices.DeleteFunc(all, func(i Ability) bool {
		return len(names) > 0 && !slices.Contains(names, i.Name)
	}), nil
}

func unknownAbility(agents []*Agent, name string, known []string) error {
	if strings.Contains(name, ":") {
		return errors.New("that is a source, where an installed ability's name is needed\n" +
			"name the ability as `git loopengine list` does; `upgrade` takes a source with --spec")
	}
	if at := strings.LastIndexByte(name, '@'); at > 0 && slices.Contains(known, name[:at]) {
		return fmt.Errorf("name the ability without a version: %s\n"+
			"to go to that version, run `git loopengine upgrade %s`", name[:at], text.ShellWord(name))
	}
	where := ""
	if len(agents) == 1 {
		where = " in the agent " + agents[0].ID
	}
	return text.Unknown("ability", name, where, known,
		"none is installed; install one with `git loopengine add <spec>`")
}
