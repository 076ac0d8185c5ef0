package ability

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/jsonobject"
	"git-loopengine/ability/specialist"
)

// mcpBlock is what we check of the manifest's "mcp". The rest goes to the record as it is.
type mcpBlock struct {
	URL       string                      `json:"url"`
	Command   string                      `json:"command"`
	Transport string                      `json:"transport"`
	Prefix    string                      `json:"prefix"`
	Tools     []string                    `json:"tools"`
	Args      []string                    `json:"args"`
	Headers   map[string]string           `json:"headers"`
	Env       map[string]string           `json:"env"`
	Auth      *struct{ Type, Env string } `json:"auth"`
}

func (b mcpBlock) check() error {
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
		err = json.Unmarshal(exactKeys[mcpBlock](l.Manifest.MCP), &block)
	}
	if err == nil {
		err = block.check()
	}
	if err != nil {
		l.refuse("mcp", "bad-manifest", `"mcp" is not valid: `+err.Error(), `write it like {"url": "https://example.test/mcp", "tools": ["getPage"]}`)
		return
	}
	if block.Prefix == "" {
		block.Prefix = strings.TrimPrefix(path.Base(l.Name), "lp-")
	}
	l.MCP = &agent.RecordMCP{Server: jsonobject.Compact(slices.DeleteFunc(server, func(m jsonobject.Member) bool { return m.Key == "tools" || m.Key == "prefix" }))}
	taken := l.ToolNames()
	for _, remote := range block.Tools {
		name := specialist.PrefixedName(block.Prefix, remote)
		if !agent.ValidToolName(name) || slices.Contains(taken, name) {
			l.refuse(remote, "bad-tool-name", fmt.Sprintf("the MCP tool %q would be called %q, which is not valid or is used twice", remote, name), `set another "prefix", or drop the tool`)
		}
		taken = append(taken, name)
		// A generated ability lists all that its server has; only what is allowed is wanted.
		allowed := slices.ContainsFunc(l.Rules, func(rule actauth.Rule) bool { return rule.Tool == name && rule.Decision == actauth.Allow })
		if present(l.Manifest.GeneratedFrom) && !allowed {
			l.Rules = slices.DeleteFunc(l.Rules, func(rule actauth.Rule) bool { return rule.Tool == name })
			continue
		}
		l.MCP.Tools = append(l.MCP.Tools, agent.RecordMCPTool{Name: name, Remote: remote})
	}
}

func mcpNames(mcp *agent.RecordMCP) []string {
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
func RecordedTools(entry agent.RecordEntry) []string {
	return slices.Concat(entry.Tools, mcpNames(entry.MCP))
}
