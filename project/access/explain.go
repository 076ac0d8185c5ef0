package access

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

// Explainer says what one agent of the work tree may do, and where each rule came from.
type Explainer struct {
	Access
	tools   project.Toolset
	locator *project.Locator
}

// Explainers reads the agents that the user means. It fails with a finding.List when rules cannot be read.
func Explainers(l *project.Locator, id string) ([]*Explainer, error) {
	agents, err := l.Meant(l.Disk, id)
	explainers := make([]*Explainer, len(agents))
	for i, a := range agents {
		can, errAccess := Of(a)
		tools, errTools := a.Tools()
		if err := cmp.Or(errAccess, errTools); err != nil {
			return nil, err
		} else if can.Rules.Unreadable {
			return nil, can.RuleFindings().Errors()
		}
		explainers[i] = &Explainer{can, tools, l}
	}
	return explainers, err
}

// WithTool returns the one agent that has a tool or a rule for it. Of a single agent it asks nothing.
func WithTool(agents []*Explainer, tool string) (*Explainer, error) {
	var having, projects, names []string
	found := agents[0]
	for _, a := range agents {
		own := a.knownNames()
		names = append(names, own...)
		if slices.Contains(own, tool) ||
			slices.ContainsFunc(a.Rules.Rules, func(r actauth.Rule) bool { return r.Tool == tool }) {
			found, having, projects = a, append(having, a.ID), append(projects, cmp.Or(a.Project, "."))
		}
	}
	for _, a := range agents {
		if faults := a.faultsHiding(tool, len(having) == 0); faults != nil {
			return nil, faults
		}
	}
	switch near := text.Near(tool, names); {
	case len(agents) == 1 || len(having) == 1 || len(having) == 0 && found.tools.IsBuiltIn(tool):
		return found, nil
	case len(having) > 1 && projects[0] != projects[len(projects)-1]:
		return nil, fmt.Errorf("agents of several projects have %s: %s\n"+
			"change to one project's folder and run this again",
			text.OneLine(tool), text.OneLine(strings.Join(slices.Compact(projects), ", ")))
	case len(having) > 1:
		return nil, &project.AmbiguousError{What: "several agents have " + text.OneLine(tool), Agents: having}
	case len(near) > 0:
		return nil, fmt.Errorf("no agent has the tool %s\ndid you mean %s?",
			text.OneLine(tool), text.OneLine(strings.Join(near, " or ")))
	}
	return nil, fmt.Errorf("no agent has the tool %s\n"+
		"run `git loopengine explain` to see them all, or say which agent with --agent", text.OneLine(tool))
}

// faultsHiding returns the errors of the specialists' files that may define a name: those
// of a file that is called so, or all of them if no other file has the name.
func (a *Explainer) faultsHiding(name string, unknown bool) (faults finding.List) {
	for _, f := range a.SpecialistFaults.Errors() {
		if unknown || strings.TrimSuffix(path.Base(f.File), path.Ext(f.File)) == name {
			f.File = a.Path(f.File)
			faults = append(faults, f)
		}
	}
	return faults
}

// knownNames returns the tools, specialists, domains and inner tools that the agent's files name.
func (a *Explainer) knownNames() []string {
	names := a.tools.Names()
	for _, grantee := range a.Specialists.ExplainAll() {
		names = append(names, grantee.Name)
		for _, inner := range grantee.Tools {
			names = append(names, inner.Name)
		}
	}
	return names
}

// Caveats are the reasons why the runtime may decide otherwise.
func (a *Explainer) Caveats() []string {
	caveats := []string{}
	if a.RulesInline {
		caveats = append(caveats, "the agent's config sets rules, so the runtime ignores "+agent.RulesFile+
			", and only running the config would tell the decisions")
	} else if !a.HasRules && (a.ConfigDefault == nil || a.ConfigDefault.Value == "") {
		caveats = append(caveats,
			"the agent has no "+agent.RulesFile+", so its config's defaultDecision applies if it sets one")
	}
	caveats = append(caveats, a.tools.Unnamed...)
	if n := len(a.RuleFindings().Errors()); n > 0 {
		caveats = append(caveats, agent.RulesFile+" has "+text.Count(n, "error")+
			", and the runtime may refuse it; run `git loopengine check`")
	}
	if n := len(a.SpecialistFaults.Errors()); n > 0 {
		caveats = append(caveats, "the specialists' files have "+text.Count(n, "error")+
			", so some may be left out here; run `git loopengine check`")
	}
	return caveats
}
