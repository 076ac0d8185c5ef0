package specialist

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The memory tools, which a caller and its specialists share.
const (
	SaveMemory   = "save_memory"
	RecallMemory = "recall_memory"
	ForgetMemory = "forget_memory"
)

// AbilityCommands are the commands that AbilitiesRead offers, as the tools of AbilityTool.
var AbilityCommands = []string{"list", "status", "log", "review"}

// AbilityTool names the tool that runs one of AbilityCommands.
func AbilityTool(command string) string { return "abilities_" + command }

const maxToolName = 64 // the shorter of the two model APIs' limits

var (
	separators = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^A-Za-z0-9]+`) })
	humps      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([a-z0-9])([A-Z])`) })
)

func snake(name string) string {
	return strings.ToLower(strings.Trim(separators().ReplaceAllString(humps().ReplaceAllString(name, "${1}_$2"), "_"), "_"))
}

// PrefixedName names an MCP tool as loopengine does: with the prefix wiki, getPage is
// wiki_get_page, and search-wiki is search_wiki.
func PrefixedName(prefix, remote string) string {
	if slices.Contains(strings.Split(snake(remote), "_"), snake(prefix)) {
		return snake(remote)
	}
	return snake(prefix + "_" + remote)
}

// ToolName is the name under which a model sees a server's tool.
func (s Server) ToolName(remote string) string {
	name := PrefixedName(s.Name, remote)
	if len(name) > maxToolName {
		return fmt.Sprintf("%s_%.4x", name[:maxToolName-9], sha256.Sum256([]byte(name)))
	}
	return name
}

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
	// Tools lacks the tools that a server without an allowlist only names when it runs.
	Tools []InnerTool `json:"tools"`
}

// Explain describes the specialist, or else the domain, of a name. Literal secrets are masked.
func (s *Set) Explain(name string) (Explanation, bool) {
	h, ok := Find(s.Holders(), name)
	if !ok {
		return Explanation{}, false
	}
	return s.explain(h), true
}

func (s *Set) explain(h Holder) Explanation {
	e := Explanation{Kind: h.Kind, Identity: h.Identity, Servers: []Server{}, Requested: h.Scopes, Granted: s.Grants.Of(h.Kind, h.Name)}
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
		remotes := server.Tools
		if remotes == nil {
			remotes = slices.Sorted(maps.Keys(server.Scopes))
		}
		for _, remote := range remotes {
			e.Tools = append(e.Tools, InnerTool{Name: server.ToolName(remote), Server: server.Name, Remote: remote, Scope: server.Scopes[remote]})
		}
	}
	effective := setOf(e.Effective)
	for i, tool := range e.Tools {
		e.Tools[i].Offered = tool.Scope == "" || effective[tool.Scope]
	}
	return e
}

// IsInnerTool reports whether a rule for this name can govern a tool inside a run. For a server
// without an allowlist, any name with the server's prefix can.
func (s *Set) IsInnerTool(name string) bool {
	for _, h := range s.Holders() {
		e := s.explain(h)
		if slices.ContainsFunc(e.Tools, func(t InnerTool) bool { return t.Name == name || t.Remote == name }) ||
			slices.ContainsFunc(e.Servers, func(server Server) bool { return server.Tools == nil && server.mayName(name) }) {
			return true
		}
	}
	return false
}

func (s Server) mayName(tool string) bool {
	return strings.Contains("_"+tool+"_", "_"+snake(s.Name)+"_")
}
