package access

import (
	"cmp"
	"slices"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/internal/text"
)

// Call explains the decision for one tool in one scope.
type Call struct {
	Agent     string            `json:"agent"`
	Tool      string            `json:"tool"`
	Scope     string            `json:"scope"`
	Arguments actauth.Arguments `json:"arguments,omitzero"`
	Decisions actauth.Decisions `json:"decisions"`
	// BuiltIn is set for a tool of the runtime's own, which no rule gates.
	BuiltIn bool `json:"builtIn"`
	// Ranges sort the calls by their arguments, if those were not given and a rule looks at them.
	Ranges []actauth.Range `json:"ranges,omitempty"`
	// Known reports whether the agent's files name the tool. Near are close names when they do not.
	Known bool     `json:"known"`
	Near  []string `json:"near,omitempty"`
	// InnerOnly is set for a tool that exists only inside specialists' runs, where the default does not apply.
	InnerOnly bool `json:"innerOnly"`
	// Winners are the rules that may decide, and Default is set when the file's default may.
	Winners []Rule   `json:"winners"`
	Default *Default `json:"default,omitempty"`
	Losers  []Rule   `json:"losers"`
	// Table has the tool's decisions in every scope.
	Table []actauth.Cell `json:"table"`
	// Grantee is set when the tool is a specialist or the name is a domain's.
	Grantee *Grantee `json:"specialist,omitempty"`
	// Inside lists the specialists and domains whose runs have a tool of this name.
	Inside  []Use    `json:"inside,omitempty"`
	Caveats []string `json:"caveats"`
}

// Rule is a rule with its place and history.
type Rule struct {
	actauth.Rule
	When string `json:"when,omitempty"`
	File string `json:"file"`
	// Why says why the rule lost.
	Why string `json:"why,omitempty"`
	Origin
}

// Default is the decision for a call that no rule matches. Line is 0 when the file does not set it.
type Default struct {
	Decision actauth.Decision `json:"decision"`
	File     string           `json:"file"`
	Line     int              `json:"line,omitempty"`
	Commit   *Commit          `json:"commit,omitempty"`
}

// usualScope is the runtime's when nothing sets another: the default tenant, in LOOPENGINE_ENV or else production.
func (a *Explainer) usualScope() string {
	environment := ""
	if env, err := agent.NewEnv(a.locator.Path(a.Project), a.Location, nil); err == nil {
		environment, _, _ = env.Lookup("LOOPENGINE_ENV")
	}
	return "default/" + cmp.Or(environment, "production")
}

// Call explains a call. Without a scope it is in the usual one.
func (a *Explainer) Call(asked actauth.Call) (Call, error) {
	asked.Scope = cmp.Or(asked.Scope, a.usualScope())
	tool, scope, verdict := asked.Tool, asked.Scope, a.Rules.Decide(asked)
	call := Call{
		Agent: a.ID, Tool: tool, Scope: scope, Arguments: asked.Arguments, Decisions: a.Decisions(asked),
		Winners: []Rule{}, Losers: []Rule{}, Table: a.cells(tool), Caveats: a.Caveats(),
	}
	if call.BuiltIn = a.tools.IsBuiltIn(tool); call.BuiltIn {
		call.Known, call.Caveats = true, []string{}
		return call, nil
	}
	names := a.knownNames()
	for _, grantee := range a.Grantees(scope) {
		if grantee.Name == tool && call.Grantee == nil {
			call.Grantee = &grantee
		}
		for _, inner := range grantee.Tools {
			if inner.Name == tool || inner.Remote == tool {
				call.Inside = append(call.Inside, Use{grantee.Kind, grantee.Name, inner})
			}
		}
	}
	if call.Known = slices.Contains(names, tool) || a.Specialists.IsInnerTool(tool); !call.Known {
		call.Near = text.Near(tool, names)
	}
	call.InnerOnly = call.Grantee == nil && !slices.Contains(a.tools.Names(), tool) && a.Specialists.IsInnerTool(tool)
	if call.InnerOnly {
		verdict.Default = verdict.Default && len(verdict.Winners)+len(verdict.Losers) > 0
		var otherNames []string
		if len(call.Inside) > 0 {
			otherNames = []string{call.Inside[0].Name, call.Inside[0].Remote}
		}
		call.Decisions = a.Rules.Inside(asked, otherNames...)
	} else if a.RulesInline {
		return call, nil
	}
	if asked.Arguments == nil {
		call.Ranges = a.Rules.Ranges(tool, scope)
	}
	history, err := a.history()
	if err != nil {
		return call, err
	}
	file := a.Path(agent.RulesFile)
	for _, rule := range verdict.Winners {
		call.Winners = append(call.Winners, Rule{Rule: rule, When: rule.When(), File: file, Origin: history.of(rule)})
	}
	for _, loser := range verdict.Losers {
		call.Losers = append(call.Losers, Rule{loser.Rule, loser.Rule.When(), file, loser.Why, history.of(loser.Rule)})
	}
	if verdict.Default && a.ConfigDefault != nil && a.ConfigDefault.Value != "" {
		call.Default = &Default{Decision: a.Rules.Default, File: a.ConfigFile(), Line: a.ConfigDefault.Line}
	} else if verdict.Default {
		call.Default = &Default{a.Rules.Default, file, a.Rules.DefaultLine, history.commit(a.Rules.DefaultLine)}
	}
	return call, nil
}
