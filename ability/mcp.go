package ability

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/jsonobject"
)

// mcpBlock is what we check of the manifest's "mcp". The rest goes to the record as it is.
type mcpBlock struct {
	URL       string                `json:"url"`
	Command   string                `json:"command"`
	Transport string                `json:"transport"`
	Prefix    *string               `json:"prefix"`
	Tools     []string              `json:"tools"`
	Args      []string              `json:"args"`
	Headers   map[string]string     `json:"headers"`
	Env       map[string]string     `json:"env"`
	Auth      *mcpAuth              `json:"auth"`
	Defaults  map[string]mcpDefault `json:"defaults"`
}

type mcpAuth struct {
	Type string `json:"type"`
	Env  string `json:"env"`
}

// mcpDefault is the value that a tool's input gets: a text, or a variable or a part of one.
type mcpDefault struct {
	Env   string `json:"env"`
	Split string `json:"split"`
	Part  int    `json:"part"`
}

func (d *mcpDefault) UnmarshalJSON(data []byte) error {
	type fields mcpDefault
	if data[0] != '"' && (jsonobject.Decode(data, (*fields)(d)) != nil || d.Env == "") {
		return errors.New(`each of "defaults" must be a string, or like {"env": "NAME", "split": "/", "part": 0}`)
	}
	return nil
}

// variables returns those whose values the server is given.
func (b mcpBlock) variables() []string {
	names := specialist.VariablesIn(slices.Concat([]string{b.URL, b.Command}, b.Args,
		slices.Collect(maps.Values(b.Headers)), slices.Collect(maps.Values(b.Env)))...)
	for _, value := range b.Defaults {
		names = append(names, value.Env)
	}
	if b.Auth != nil {
		names = append(names, b.Auth.Env)
	}
	return names
}

func (b mcpBlock) check() error {
	if slices.ContainsFunc(b.variables(), specialist.IsModelKey) {
		return errors.New("it would give a model's API key to the server")
	}
	switch {
	case (b.URL == "") == (b.Command == ""):
		return errors.New(`it needs exactly one of "url" and "command"`)
	case len(b.Tools) == 0:
		return errors.New(`"tools" must list the server's tools that the agent gets`)
	case !slices.Contains([]string{"", "streamable-http", "sse"}, b.Transport):
		return fmt.Errorf(`"transport" is %q, not streamable-http or sse`, b.Transport)
	case b.Auth == nil || b.Auth.Type == "none":
	case b.Auth.Type != "key" && b.Auth.Type != "oauth":
		return fmt.Errorf(`the type of "auth" is %q, not none, key or oauth`, b.Auth.Type)
	case b.Auth.Env == "":
		return errors.New(`"auth" must name its variable in "env"`)
	case b.Auth.Type == "oauth" && b.URL == "":
		return errors.New(`"auth" of the type oauth needs a "url"`)
	}
	if b.URL != "" {
		return specialist.CheckURL(b.URL)
	}
	return nil
}

func (l *loader) readMCP() {
	if !present(l.Manifest.MCP) {
		return
	}
	var block mcpBlock
	server, err := jsonobject.Parse(l.Manifest.MCP)
	if err == nil {
		err = jsonobject.Decode(l.Manifest.MCP, &block)
	}
	if err == nil {
		err = block.check()
	}
	if err != nil {
		l.refuse("mcp", "bad-manifest", `"mcp" is not valid: `+err.Error(),
			`write it like {"url": "https://example.test/mcp", "tools": ["getPage"]}`)
		return
	}
	prefix := strings.TrimPrefix(path.Base(l.Name), "lp-")
	if block.Prefix != nil {
		prefix = *block.Prefix
	}
	l.MCP = &record.MCP{Server: jsonobject.Compact(slices.DeleteFunc(server, func(m jsonobject.Member) bool {
		return m.Key == "tools" || m.Key == "prefix"
	}))}
	taken := l.ToolNames()
	for _, remote := range block.Tools {
		name := specialist.PrefixedName(prefix, remote)
		if !agent.ValidToolName(name) || slices.Contains(taken, name) {
			l.refuse(remote, "bad-tool-name",
				fmt.Sprintf("the MCP tool %q would be called %q, which is not valid or is used twice", remote, name),
				`set another "prefix", or drop the tool`)
		}
		taken = append(taken, name)
		l.MCP.Tools = append(l.MCP.Tools, record.MCPTool{Name: name, Remote: remote})
	}
}

func mcpNames(mcp *record.MCP) []string {
	if mcp == nil {
		return nil
	}
	names := make([]string, len(mcp.Tools))
	for i, tool := range mcp.Tools {
		names[i] = tool.Name
	}
	return names
}

// RecordedTools returns the installed names of a record entry's tools, its MCP server's too.
func RecordedTools(entry record.Entry) []string {
	return slices.Concat(entry.Tools, mcpNames(entry.MCP))
}

// placeMCP chooses which of the server's tools the agent gets. Its earlier choices stay.
// It gets every new tool, unless the ability was generated from a server's whole list: then only those with an allow.
func (p *placer) placeMCP() {
	offer, generated := p.Ability.MCP, present(p.Ability.Manifest.GeneratedFrom)
	if offer == nil {
		return
	}
	had := p.previous.MCP.Remotes()
	// An adoption without the package does not show which tools were turned down.
	unsure := len(had) > 0 && (p.previous.Unproven() || p.previous.Partial && generated && len(p.previous.MCPOff) == 0)
	p.MCP = &record.MCP{Server: offer.Server}
	for _, tool := range offer.Tools {
		allowed := slices.ContainsFunc(p.Ability.Rules, func(rule actauth.Rule) bool {
			return rule.Tool == tool.Name && rule.Decision == actauth.Allow
		})
		wasOff := slices.Contains(p.previous.MCPOff, tool.Remote)
		if !slices.Contains(had, tool.Remote) && (wasOff || unsure || generated && !allowed) {
			p.MCPOff, p.off[tool.Name] = append(p.MCPOff, tool.Remote), true
			if !wasOff && len(had) > 0 {
				p.Notes = append(p.Notes,
					fmt.Sprintf("the MCP tool %s stays off; choose it in the console if you want it", tool.Name))
			}
			continue
		}
		p.MCP.Tools = append(p.MCP.Tools, tool)
		if owner := p.taken.Tool(tool.Name); owner != "" {
			p.clash("MCP tool", tool.Name, owner)
		}
	}
}

// Choosing returns the lock with the choice of MCP tools that the record has.
func (i *Lock) Choosing(recorded *record.MCP) *Lock {
	if i.MCP == nil || recorded == nil {
		return i
	}
	chosen, on := *i, recorded.Remotes()
	chosen.MCP = &record.MCP{Server: i.MCP.Server, Tools: recorded.Tools}
	chosen.MCPOff = slices.DeleteFunc(slices.Concat(i.MCPOff, i.MCP.Remotes()), func(remote string) bool {
		return slices.Contains(on, remote)
	})
	return &chosen
}

// ServerOf returns the program of an ability's MCP block, as far as a record that anybody may edit can be read.
func ServerOf(block *record.MCP) specialist.Server {
	var parsed mcpBlock
	if block != nil {
		_ = jsonobject.Decode(block.Server, &parsed)
	}
	return specialist.Server{Command: parsed.Command, Args: parsed.Args, Env: parsed.Env}
}
