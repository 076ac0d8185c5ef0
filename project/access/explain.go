// Package access says what an agent may do, by which rule, and where that rule came from.
package access

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/gitops"
	"git-loopengine/internal/text"
	"git-loopengine/project/check"
)

// Agent is an agent as it is in the work tree.
type Agent struct {
	*check.Survey
	target check.Target
	here   *check.Here
}

// Agents reads the agents that the user means. It fails with a finding.List when rules cannot be read.
func Agents(here *check.Here, id string) ([]*Agent, error) {
	targets, err := here.Meant(id)
	if err != nil {
		return nil, err
	}
	if len(targets) == 0 {
		return nil, errors.New("the project has no agent\ncreate one with `npx loopengine add-agent <name>`")
	}
	agents := make([]*Agent, len(targets))
	for i, target := range targets {
		survey, err := here.Survey(target)
		if err != nil {
			return nil, err
		}
		if survey.Rules.Unreadable {
			return nil, survey.RuleErrors
		}
		agents[i] = &Agent{survey, target, here}
	}
	return agents, nil
}

// WithTool returns the one agent that has a tool or a rule for it. Of a single agent it asks nothing.
func WithTool(agents []*Agent, tool string) (*Agent, error) {
	var having, projects, names []string
	found := agents[0]
	for _, a := range agents {
		own := a.knownNames()
		names = append(names, own...)
		if slices.Contains(own, tool) || slices.ContainsFunc(a.Rules.Rules, func(r actauth.Rule) bool { return r.Tool == tool }) {
			found, having, projects = a, append(having, a.target.ID), append(projects, a.target.Project)
		}
	}
	switch near := text.Near(tool, names); {
	case len(agents) == 1 || len(having) == 1:
		return found, nil
	case len(having) > 1 && projects[0] != projects[len(projects)-1]:
		return nil, fmt.Errorf("agents of several projects have %s: %s\nchange to one project's folder and run this again",
			text.OneLine(tool), text.OneLine(strings.Join(slices.Compact(projects), ", ")))
	case len(having) > 1:
		return nil, &gitops.AmbiguousError{What: "several agents have " + text.OneLine(tool), Agents: having}
	case len(near) > 0:
		return nil, fmt.Errorf("no agent has the tool %s\ndid you mean %s?", text.OneLine(tool), text.OneLine(strings.Join(near, " or ")))
	}
	return nil, fmt.Errorf("no agent has the tool %s\nrun `git loopengine explain` to see them all, or say which agent with --agent", text.OneLine(tool))
}

// knownNames returns the tools, specialists, domains and inner tools that the agent's files name.
func (a *Agent) knownNames() []string {
	names := a.ToolNames()
	for _, holder := range a.Specialists.ExplainAll() {
		names = append(names, holder.Name)
		for _, inner := range holder.Tools {
			names = append(names, inner.Name)
		}
	}
	return names
}

// Caveats are the reasons why the runtime may decide otherwise.
func (a *Agent) Caveats() []string {
	caveats := []string{}
	if a.RulesInline {
		caveats = append(caveats, "the agent's config sets rules, so the runtime ignores "+agent.RulesFile+"; this shows what the file would decide")
	} else if !a.HasRules && (a.ConfigDefault == nil || a.ConfigDefault.Value == "") {
		caveats = append(caveats, "the agent has no "+agent.RulesFile+", so its config's defaultDecision applies if it sets one")
	}
	if n := len(a.RuleErrors); n > 0 {
		caveats = append(caveats, agent.RulesFile+" has "+text.Count(n, "error")+", and the runtime may refuse it; run `git loopengine check`")
	}
	return caveats
}
