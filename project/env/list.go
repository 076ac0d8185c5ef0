// Package env reports and sets the environment variables that installed abilities declare.
package env

import (
	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

// Status is one variable of one agent. It never holds the value.
type Status struct {
	Project string `json:"project"`
	Agent   string `json:"agent"`
	ability.EnvNeed
	Set bool `json:"set"`
	// Where is the place that the runtime takes the value from.
	Where string `json:"where,omitempty"`
	// Note says why a variable that looks set is not, or that its value will not do.
	Note string `json:"note,omitempty"`

	route agent.EnvRoute
}

// SetCommand is the command line that sets the variable where its scope suggests.
func (s Status) SetCommand() string {
	command := "git loopengine env set " + s.Name
	if s.Scope == agent.ScopeAgent {
		command += " --agent " + text.ShellWord(s.Agent)
	}
	return command
}

// List looks up, as the runtime would, what the agents' abilities declare.
// The agents are those of the disk, committed or not, since that is what the runtime loads.
func List(l *project.Locator, agents []*project.Agent) ([]Status, error) {
	var statuses []Status
	for _, a := range agents {
		a = a.In(a.Snapshot.Frozen())
		needs, err := a.EnvNeeds()
		if err != nil {
			return nil, err
		}
		declared := make([]agent.EnvVar, len(needs))
		for i, need := range needs {
			declared[i] = need.EnvVar
		}
		env, err := agent.NewEnv(l.Path(a.Project), a.Location, declared)
		if err != nil {
			return nil, err
		}
		for _, need := range needs {
			route := agent.RouteUnknown
			for _, tool := range need.Tools {
				source, _ := a.Read(ability.ToolPath(tool)) // a deleted tool reads nothing
				script, _ := a.Snapshot.Script(a.Path(ability.ToolPath(tool)))
				route = max(route, agent.RouteOf(source, script, a.Name, need.EnvVar))
			}
			value, where, set := env.LookupBy(route, need.Name)
			status := Status{Project: a.Project, Agent: a.ID, EnvNeed: need, Set: set, Where: where, route: route}
			switch {
			case !set:
				status.Note = env.WhyUnset(need.Name)
			case value == "":
				status.Note = "it is empty"
			case !need.Allows(value):
				status.Note = "its value is not one of its options"
			}
			statuses = append(statuses, status)
		}
	}
	return statuses, nil
}
