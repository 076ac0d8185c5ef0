package access

import (
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/specialist"
)

// Grantee is a specialist or a domain: what it is told, and what its runs can do.
type Grantee struct {
	specialist.Explanation
	Tools []InnerTool `json:"tools"`
}

// InnerTool is a tool inside a run.
type InnerTool struct {
	specialist.InnerTool
	// Decision is the strictest that the rules may give inside a run.
	Decision actauth.Decision `json:"decision"`
	// Decisions are all that they may give, depending on the arguments.
	Decisions actauth.Decisions `json:"decisions"`
}

// Use is a tool in one specialist's or domain's run.
type Use struct {
	Kind    specialist.Kind `json:"kind"`
	Grantee string          `json:"holder"`
	InnerTool
}

// Grantees returns the agent's specialists and domains, with the decisions in scope.
func (a *Explainer) Grantees(scope string) []Grantee {
	grantees := []Grantee{}
	for _, explanation := range a.Specialists.ExplainAll() {
		grantee := Grantee{Explanation: explanation}
		grantee.File = a.Path(grantee.File)
		for _, tool := range explanation.Tools {
			possible := a.Rules.Inside(actauth.Call{Tool: tool.Name, Scope: scope}, tool.Remote)
			grantee.Tools = append(grantee.Tools, InnerTool{tool, possible.Strictest(), possible})
		}
		grantees = append(grantees, grantee)
	}
	return grantees
}
