package specialist

import (
	"fmt"
	"slices"
	"strings"

	"git-loopengine/internal/sets"
)

// InnerTool is a tool inside a run, as far as the files name it.
type InnerTool struct {
	Name string `json:"name"`
	// Server and Remote, the server's own name for the tool, are empty for a built-in tool.
	// A rule may use Name or Remote.
	Server string `json:"server,omitempty"`
	Remote string `json:"remote,omitempty"`
	Scope  string `json:"scope,omitempty"`
	// Offered is false while Scope is missing. Rules are not considered.
	Offered bool `json:"offered"`
}

// Explanation says what a specialist or a domain is told and can reach.
type Explanation struct {
	Kind Kind `json:"kind"`
	Identity
	Prompt    string   `json:"prompt"`
	Servers   []Server `json:"servers"`
	Requested []string `json:"requested"`
	Granted   []string `json:"granted"`
	Effective []string `json:"effective"`
	// Tools lacks the tools that a server without an allowlist or scopes only names when it runs.
	Tools []InnerTool `json:"tools"`
}

// ExplainAll describes the specialists, then the domains. Literal secrets are masked.
func (s *Set) ExplainAll() []Explanation {
	var all []Explanation
	for _, h := range s.Grantees() {
		all = append(all, s.explain(h))
	}
	return all
}

func (s *Set) explain(h Grantee) Explanation {
	e := Explanation{
		Kind: h.Kind, Identity: h.Identity, Servers: []Server{}, Requested: h.Scopes,
		Granted: s.Grants.Of(h.Kind, h.Name),
	}
	e.Effective = Effective(e.Requested, e.Granted)
	if h.Kind == KindSpecialist {
		specialist, _ := Find(s.Specialists, h.Name)
		e.Prompt = specialist.Prompt
	} else {
		domain, _ := Find(s.Domains, h.Name)
		e.Prompt = domain.Prompt
	}
	for _, name := range []string{SaveMemory, RecallMemory, ForgetMemory} {
		e.Tools = append(e.Tools, InnerTool{Name: name})
	}
	if slices.Contains(Implied(h.Scopes...), AbilitiesRead) {
		for _, command := range AbilityCommands {
			e.Tools = append(e.Tools, InnerTool{Name: AbilityTool(command), Scope: AbilitiesRead})
		}
	}
	for _, name := range h.Servers {
		server, ok := Find(s.Servers, name)
		if !ok {
			continue
		}
		e.Servers = append(e.Servers, server.Masked())
		remotes, _ := server.Named()
		for _, remote := range remotes {
			e.Tools = append(e.Tools, InnerTool{
				Name: server.ToolName(remote), Server: server.Name, Remote: remote, Scope: server.Scopes[remote],
			})
		}
	}
	effective := sets.Of(e.Effective)
	for i, tool := range e.Tools {
		e.Tools[i].Offered = tool.Scope == "" || effective[tool.Scope]
	}
	return e
}

// Opens returns the tools that a grant lets a run call, each with the definition of its server.
func (s *Set) Opens(g Grant) []string {
	h, _ := Find(s.grantees(g.Kind), g.Name)
	scopes := Effective(h.Scopes, []string{g.Scope})
	var opened []string
	if slices.Contains(scopes, AbilitiesRead) {
		opened = append(opened, AbilitiesRead)
	}
	for _, name := range h.Servers {
		server, _ := Find(s.Servers, name)
		tools, _ := server.Named()
		for _, tool := range tools {
			if slices.Contains(scopes, server.Scopes[tool]) {
				opened = append(opened,
					fmt.Sprintf("%q %q %q %q %q", tool, server.Target(), server.Cwd, server.Env, server.Headers))
			}
		}
	}
	return opened
}

// IsInnerTool reports whether a rule for this name can govern a tool inside a run. For a server
// without an allowlist, any name with the server's prefix can.
func (s *Set) IsInnerTool(name string) bool {
	for _, e := range s.ExplainAll() {
		if slices.ContainsFunc(e.Tools, func(t InnerTool) bool { return t.Name == name || t.Remote == name }) ||
			slices.ContainsFunc(e.Servers,
				func(server Server) bool { return server.Tools == nil && server.mayName(name) }) {
			return true
		}
	}
	return false
}

func (s Server) mayName(tool string) bool {
	return strings.Contains("_"+tool+"_", "_"+snake(s.Name)+"_")
}
