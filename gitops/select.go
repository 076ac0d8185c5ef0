package gitops

import (
	"errors"
	"fmt"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/git"
	"git-loopengine/internal/text"
)

// AmbiguousError says that --agent is needed. It is wrong usage rather than a refusal.
type AmbiguousError struct {
	What   string
	Agents []string
}

func (e *AmbiguousError) Error() string {
	return fmt.Sprintf("%s: %s\nsay which with --agent %s", e.What, strings.Join(e.Agents, ", "), text.ShellWord(e.Agents[0]))
}

// Agents returns the agents of root that a report covers: those with the id, or all if it is "",
// in every project of Projects.
func (w *Workspace) Agents(root git.Tree, id string) ([]*Agent, error) {
	projects, err := w.Projects(root)
	if err != nil {
		return nil, err
	}
	return w.agentsOf(root, projects, id)
}

func (w *Workspace) agentsOf(root git.Tree, projects []string, id string) ([]*Agent, error) {
	id = agent.TypedID(id)
	var agents []*Agent
	for _, project := range projects {
		tree, err := root.Subtree(project)
		if err != nil {
			return nil, err
		}
		var found []agent.Location
		if id == "" {
			found, err = agent.Discover(tree)
		} else if one, ok := agent.Find(tree, id); ok {
			found = []agent.Location{one}
		}
		if err != nil {
			return nil, err
		}
		for _, where := range found {
			agents = append(agents, NewAgent(w.Repo, root, project, where))
		}
	}
	if id != "" && len(agents) == 0 {
		return nil, w.unknownAgent(root, projects, id)
	}
	return agents, nil
}

func (w *Workspace) unknownAgent(root git.Tree, projects []string, id string) error {
	for _, project := range projects {
		if onDisk, ok := agent.Find(os.DirFS(w.Repo.Path(project)), id); ok {
			return w.uncommittedAgent(project, onDisk)
		}
	}
	all, err := w.agentsOf(root, projects, "")
	if err != nil {
		return err
	}
	return agent.Unknown(id, agentIDs(all))
}

func (w *Workspace) uncommittedAgent(project string, a agent.Location) error {
	files := a.Dir
	if path.Dir(a.Entry) != a.Dir {
		files = a.Entry
	}
	return fmt.Errorf("the agent %s has never been committed\ncommit it first: git add %s && git commit", a.ID, text.ShellWord(w.Shown(path.Join(project, files))))
}

func agentIDs(agents []*Agent) []string {
	ids := make([]string, len(agents))
	for i, a := range agents {
		ids[i] = a.ID
	}
	return ids
}

// candidates returns the agents of the user's project that a command may mean: the one named,
// else the one whose folder the user is in, else all.
func (w *Workspace) candidates(id string) ([]*Agent, error) {
	project, err := w.Project()
	if err != nil {
		return nil, err
	}
	inside, _ := strings.CutPrefix(w.Repo.Prefix, path.Join(project, agent.AgentsDir)+"/")
	for ; id == "" && inside != w.Repo.Prefix && inside != ""; inside = parent(inside) {
		if _, ok := agent.Find(os.DirFS(w.Repo.Path(project)), inside); ok {
			id = inside
		}
	}
	agents, err := w.agentsOf(w.Head.Tree, []string{project}, id)
	if err != nil || len(agents) > 0 {
		return agents, err
	}
	if onDisk, _ := agent.Discover(os.DirFS(w.Repo.Path(project))); len(onDisk) > 0 {
		return nil, w.uncommittedAgent(project, onDisk[0])
	}
	return nil, errors.New("the project has no agent\ncreate one with `npx loopengine add-agent <name>`, and commit it")
}

// Agent returns the one agent of HEAD that the user means. The id may be "".
func (w *Workspace) Agent(id string) (*Agent, error) {
	agents, err := w.candidates(id)
	if err != nil {
		return nil, err
	}
	if len(agents) > 1 {
		return nil, &AmbiguousError{What: "the project has several agents", Agents: agentIDs(agents)}
	}
	return agents[0], nil
}

// Installed returns the one ability of HEAD that the user means. The agent's id may be "".
func (w *Workspace) Installed(agentID, name string) (Installed, error) {
	agents, err := w.candidates(agentID)
	if err != nil {
		return Installed{}, err
	}
	found, err := Abilities(agents, name)
	if err != nil {
		return Installed{}, err
	}
	if len(found) > 1 {
		ambiguous := &AmbiguousError{What: "several agents have " + name}
		for _, installed := range found {
			ambiguous.Agents = append(ambiguous.Agents, installed.Agent.ID)
		}
		return Installed{}, ambiguous
	}
	return found[0], nil
}

// Abilities returns the agents' abilities of those names, or all of them. A name that no agent has is an error.
func Abilities(agents []*Agent, names ...string) ([]Installed, error) {
	byAgent := make([][]Installed, len(agents))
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
	return slices.DeleteFunc(all, func(i Installed) bool { return len(names) > 0 && !slices.Contains(names, i.Name) }), nil
}

func unknownAbility(agents []*Agent, name string, known []string) error {
	if strings.Contains(name, ":") {
		return errors.New("that is a source, where an installed ability's name is needed\nname the ability as `git loopengine list` does; `upgrade` takes a source with --spec")
	}
	if at := strings.LastIndexByte(name, '@'); at > 0 && slices.Contains(known, name[:at]) {
		return fmt.Errorf("name the ability without a version: %s\nto go to that version, run `git loopengine upgrade %s`", name[:at], text.ShellWord(name))
	}
	where := ""
	if len(agents) == 1 {
		where = " in the agent " + agents[0].ID
	}
	return text.Unknown("ability", name, where, known, "none is installed; install one with `git loopengine add <spec>`")
}

// Select returns the abilities of HEAD that a command is to change: those named, or all of one
// agent's. With everywhere, it looks in every agent and project that a report would cover.
func (w *Workspace) Select(agentID string, names []string, everywhere bool) ([]Installed, error) {
	if everywhere {
		agents, err := w.Agents(w.Head.Tree, agentID)
		if err != nil {
			return nil, err
		}
		return Abilities(agents, names...)
	}
	if len(names) == 0 {
		a, err := w.Agent(agentID)
		if err != nil {
			return nil, err
		}
		return a.Abilities()
	}
	var selected []Installed
	for i, name := range names {
		installed, err := w.Installed(agentID, name)
		if err != nil {
			return nil, err
		}
		if slices.Index(names, name) == i {
			selected = append(selected, installed)
		}
	}
	return selected, nil
}
