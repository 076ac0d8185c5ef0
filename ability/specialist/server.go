package specialist

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"git-loopengine/internal/finding"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
)

// Server is an MCP server: a local command or a URL.
type Server struct {
	Identity
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	// Cwd is relative to the project.
	Cwd     string            `json:"cwd,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	// SSE selects the transport that came before streamable HTTP.
	SSE bool `json:"sse,omitempty"`
	// Tools is the allowlist. Nil allows every tool.
	Tools []string `json:"tools"`
	// Scopes maps a tool to the scope that it needs. If it names any, no other tool is offered.
	Scopes map[string]string `json:"scopes,omitempty"`
}

// Allows reports whether a tool can be offered at all:
// the allowlist lets it through, and the map of scopes, if there is one, names it.
func (s Server) Allows(tool string) bool {
	return (s.Tools == nil || slices.Contains(s.Tools, tool)) && (len(s.Scopes) == 0 || s.Scopes[tool] != "")
}

// Named returns the tools that it Allows, and false if only the server itself can list them.
func (s Server) Named() (tools []string, all bool) {
	if tools = slices.Clone(s.Tools); tools == nil {
		tools = slices.Sorted(maps.Keys(s.Scopes))
	}
	return slices.DeleteFunc(tools, func(tool string) bool {
		return len(s.Scopes) > 0 && s.Scopes[tool] == ""
	}), s.Tools != nil || len(s.Scopes) > 0
}

// ParseServer reads an MCP server, plain or in Nenjo's wrapper.
func ParseServer(data []byte) (Server, finding.List) {
	r := &reader{kind: KindServer}
	body, id := r.definition(data, "mcp_server")
	if body == nil {
		return Server{}, r.findings
	}
	s := Server{
		Identity: id,
		Command:  body.text("command"), Args: body.list("args"), Env: body.table("env"), Cwd: body.text("cwd"),
		URL: body.text("url"), Headers: body.table("headers"),
		Scopes: body.table("scopes"),
	}
	if tools := body.list("tools"); body.has("tools") {
		s.Tools = unique(tools)
		if len(tools) == 0 {
			r.warn("no-tools", body.place("tools"), "list the tools to allow, or remove the key to allow all",
				"the allowlist is empty, so no tool is offered")
		}
	}
	s.readNenjoSettings(body)
	s.readTransport(body)
	if max(len(s.Tools), len(s.Scopes)) > maxScopes {
		r.fail("too-large", body.place("scopes", "tools"), "split the server",
			"the file names more than the limit of %d tools", maxScopes)
		return Server{}, r.findings
	}
	if named, _ := s.Named(); len(named) < len(s.Tools) {
		r.warn("no-scope", body.place("scopes"), "give each a scope, or take it out of tools",
			"scopes does not name %s, so no run is offered that", strings.Join(without(s.Tools, named), ", "))
	}
	allowed := sets.Of(s.Tools)
	for _, tool := range slices.Sorted(maps.Keys(s.Scopes)) {
		r.checkScope(s.Scopes[tool], body.place("scopes"))
		if strings.Contains(tool, "*") {
			r.fail("scope", body.place("scopes"), "name each tool", "%q guards nothing: scopes has no wildcards", tool)
		} else if s.Tools != nil && !allowed[tool] {
			r.warn("unused-scope", body.place("scopes"), "spell it as in tools, or remove it",
				"scopes names %q, which tools does not list", tool)
		}
	}
	for _, variable := range s.Variables() {
		if IsModelKey(variable) {
			r.fail("model-key", body.place("env", "headers", "args", "url"),
				"give the server a key of its own, in a variable of another name",
				"${%s} is a model's key, which no server gets", variable)
		}
	}
	body.done("display_name", "description")
	return s, r.findings
}

func (s *Server) readTransport(body *object) {
	transport := body.text("transport")
	s.SSE = transport == "sse"
	transports, foreign := []string{"", "stdio"}, len(s.Headers) > 0
	if s.URL != "" {
		transports, foreign = []string{"", "http", "streamable-http", "sse"}, len(s.Args)+len(s.Env) > 0 || s.Cwd != ""
	}
	const fix = "give either `command`, with `args` and `env`, or `url`, with `headers`"
	switch {
	case s.Command == "" && s.URL == "":
		body.fail("transport", body.start, fix, "the server has neither a command nor a url")
	case s.Command != "" && s.URL != "" || foreign:
		body.fail("transport", body.place("url", "headers"), fix,
			"the server mixes the settings of a command and of a url")
	case !slices.Contains(transports, transport):
		body.fail("transport", body.place("transport"), "write "+strings.Join(transports[1:], " or "),
			"the transport %q does not fit this server", transport)
	case s.URL != "" && !variable().MatchString(s.URL):
		if err := CheckURL(s.URL); err != nil {
			body.fail("url", body.place("url"), "use an https:// address", "%v", err)
		}
	}
}

// readNenjoSettings turns env_schema and metadata.runtime into env, headers and cwd.
func (s *Server) readNenjoSettings(body *object) {
	runtime := body.object("metadata").object("runtime")
	maps.Copy(s.Env, runtime.table("env"))
	s.Cwd = cmp.Or(s.Cwd, runtime.text("cwd"))
	for _, item := range body.items("env_schema") {
		key := body.objectAt(item, "an entry of env_schema").text("key")
		value := "${" + strings.ToUpper(separators().ReplaceAllString("NENJO_MCP_"+s.Name+"_"+key, "_")) + "}"
		header, isHeader := strings.CutPrefix(key, "header_")
		switch {
		case key == "":
			body.fail("type", at(item), "write it as `{key: token}`", "an entry of env_schema has no key")
		case s.URL == "":
			s.Env[strings.ToUpper(key)] = value
		case isHeader:
			s.Headers[header] = value
		case slices.Contains([]string{"authorization", "api_key", "token", "bearer_token"}, strings.ToLower(key)):
			s.Headers["Authorization"] = "Bearer " + value
		}
	}
}

// CheckURL refuses an address that would send headers in the clear. The error does not quote it.
func CheckURL(address string) error {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http":
		return errors.New("the url is not an http or https address")
	case u.Scheme == "http" && !slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, u.Hostname()):
		return errors.New("the url uses plain http, which is only for localhost")
	}
	return nil
}

var variable = text.Pattern(`\$\{[A-Za-z_]\w*\}`)

// Variables returns the names of the ${VAR}s that the server needs, sorted.
func (s Server) Variables() []string {
	var names []string
	s.Expand(func(name string) string {
		names = append(names, name)
		return ""
	})
	slices.Sort(names)
	return slices.Compact(names)
}

// VariablesIn returns the names of the ${VAR}s in some settings, sorted.
func VariablesIn(settings ...string) []string { return Server{Args: settings}.Variables() }

// Expand returns the server with each ${VAR} replaced. Values are not expanded again.
func (s Server) Expand(value func(name string) string) Server {
	expand := func(setting string) string {
		return variable().ReplaceAllStringFunc(setting, func(match string) string {
			return value(match[2 : len(match)-1])
		})
	}
	s.Command, s.Cwd, s.URL = expand(s.Command), expand(s.Cwd), expand(s.URL)
	s.Args, s.Env, s.Headers = slices.Clone(s.Args), maps.Clone(s.Env), maps.Clone(s.Headers)
	for i, arg := range s.Args {
		s.Args[i] = expand(arg)
	}
	for _, table := range []map[string]string{s.Env, s.Headers} {
		for key, setting := range table {
			table[key] = expand(setting)
		}
	}
	return s
}

// Words returns those of a server's command line and variables, any of which may name a file.
func (s Server) Words() []string {
	return slices.Concat([]string{s.Command}, s.Args, slices.Sorted(maps.Values(s.Env)))
}
