// Package specialist reads an agent's specialists, domains, MCP servers and grants, and says
// what they allow. Its subpackages run them; this one links no SDK.
package specialist

import (
	"slices"
	"strings"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
)

// Where the files are, under the agent's folder.
const (
	SpecialistsDir = "specialists"
	DomainsDir     = "domains"
	ServersDir     = "mcp"
	GrantsFile     = ".loopengine/grants.yml"
)

// Kind says what a file defines.
type Kind string

// The kinds of definition. Only specialists and domains hold scopes.
const (
	KindSpecialist Kind = "specialist"
	KindDomain     Kind = "domain"
	KindServer     Kind = "server"
)

// Identity is how a definition is known.
type Identity struct {
	Name string `json:"name"`
	// File is relative to the agent's folder. Load sets it.
	File string `json:"file"`

	slug   string
	nameAt position
}

func (i Identity) identity() Identity { return i }

// Reach is what a specialist or domain asks for.
type Reach struct {
	Servers []string `json:"servers"`
	Scopes  []string `json:"scopes"`

	serversAt, scopesAt position
}

// Specialist is a nested agent that its caller uses as a tool.
type Specialist struct {
	Identity
	Description         string `json:"description"`
	ActivationCondition string `json:"activationCondition"`
	Prompt              string `json:"prompt"`
	Reach
}

// Domain is a mode of work that only the user turns on.
type Domain struct {
	Identity
	Description string   `json:"description"`
	Prompt      string   `json:"prompt"`
	Specialists []string `json:"specialists"`
	Reach

	specialistsAt position
}

// ToolDescription tells a calling model what the specialist does and when to call it.
func (s Specialist) ToolDescription() string {
	parts := []string{strings.TrimSpace(s.Description)}
	if parts[0] == "" {
		parts[0] = "Hands a task to the specialist " + s.Name + "."
	}
	if condition := strings.TrimSpace(s.ActivationCondition); condition != "" {
		parts = append(parts, "Use when: "+condition)
	}
	return strings.Join(parts, "\n")
}

// ParseSpecialist reads a specialist, plain or in Nenjo's wrapper. Its name becomes a tool's
// name, so hyphens turn into underscores.
func ParseSpecialist(data []byte) (Specialist, finding.List) {
	r := &reader{kind: KindSpecialist}
	body, id := r.definition(data, "ability")
	if body == nil {
		return Specialist{}, r.findings
	}
	id.Name = strings.ReplaceAll(id.Name, "-", "_")
	if id.Name != "" {
		r.checkToolName(id)
	}
	s := Specialist{
		Identity:            id,
		Description:         body.text("description"),
		ActivationCondition: body.text("activation_condition"),
		Prompt:              body.prompt("developer_prompt"),
	}
	assignments := body.object("assignments")
	s.Reach = body.reach(assignments)
	for _, o := range []*object{body, assignments} {
		o.unsupported("script_tools")
	}
	assignments.done()
	body.done("display_name", "tool_name", "metadata")
	return s, r.findings
}

// ParseDomain reads a domain, plain or in Nenjo's wrapper.
func ParseDomain(data []byte) (Domain, finding.List) {
	r := &reader{kind: KindDomain}
	body, id := r.definition(data, "domain")
	if body == nil {
		return Domain{}, r.findings
	}
	d := Domain{Identity: id, Description: body.text("description"), Prompt: body.prompt("developer_prompt_addon")}
	assignments := body.object("assignments")
	d.Reach = body.reach(assignments)
	d.specialistsAt = body.place("specialists", "abilities", "assignments")
	d.Specialists = unique(slices.Concat(body.list("specialists"), body.list("abilities"),
		assignments.list("abilities")))
	for _, o := range []*object{body, assignments} {
		o.unsupported("script_tools")
	}
	assignments.done()
	body.done("display_name", "command", "metadata")
	return d, r.findings
}

func (o *object) reach(assignments *object) Reach {
	reach := Reach{
		Servers:   unique(slices.Concat(o.list("mcp_servers"), assignments.list("mcp_servers"))),
		Scopes:    unique(o.list("platform_scopes")),
		serversAt: o.place("mcp_servers", "assignments"),
		scopesAt:  o.place("platform_scopes"),
	}
	if len(reach.Scopes) > maxScopes {
		o.fail("too-large", reach.scopesAt, "request fewer",
			"the file requests more than the limit of %d scopes", maxScopes)
		return Reach{}
	}
	for _, scope := range reach.Scopes {
		o.checkScope(scope, reach.scopesAt)
	}
	return reach
}

var templateTag = text.Pattern(`(?:^|[^\\])(\{\{[^{}\n]{1,80}\}\}|\{%[^{}\n]{1,80}%\})`)

func (o *object) prompt(key string) string {
	config := o.object("prompt_config")
	prompt := config.text(key)
	if tag := templateTag().FindStringSubmatch(prompt); tag != nil {
		o.warn("template-variable", config.place(key), "write the text itself into the prompt",
			"the prompt holds %q; prompts are plain text, so the model will see it as written", tag[1])
	}
	config.done()
	return prompt
}

// unavailableNames cannot be exported by a tool file: JavaScript's reserved words, what
// tools/index.ts and the generated file use themselves, and the memory tools.
const unavailableNames = " arguments await break case catch class const continue debugger default delete do else enum" +
	" eval export extends false finally for function if implements import in instanceof interface let new null" +
	" package private protected public return static super switch this throw true try typeof undefined var void while" +
	" with yield index tools process path exec_file exists_sync " + SaveMemory + " " + RecallMemory + " " +
	ForgetMemory + " "

func (r *reader) checkToolName(id Identity) {
	switch {
	case !agent.ValidToolName(id.Name):
		r.fail("name", id.nameAt, "start with a letter and use a-z, 0-9 and _, such as audit_bill",
			"%q cannot be a tool's name", id.Name)
	case strings.Contains(unavailableNames, " "+id.Name+" "):
		r.fail("name", id.nameAt, "choose another name, such as "+id.Name+"_specialist",
			"the name %q is reserved", id.Name)
	}
}

// unique drops repeats and keeps the order. It never returns nil, so JSON shows a list.
func unique(items []string) []string {
	seen := make(map[string]bool, len(items))
	kept := []string{}
	for _, item := range items {
		if !seen[item] {
			seen[item] = true
			kept = append(kept, item)
		}
	}
	return kept
}

// without returns the items that are not in others.
func without(items, others []string) []string {
	return unique(slices.Concat(others, items))[len(unique(others)):]
}
