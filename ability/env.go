package ability

import (
	"fmt"
	"slices"
	"strings"

	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/jsonobject"
	"git-loopengine/internal/text"
)

// ServerVariables returns the variables that an ability's MCP block and some servers are given,
// apart from those that are declared.
func ServerVariables(block *record.MCP, servers []specialist.Server, declared []agent.EnvVar) []agent.EnvVar {
	var found []agent.EnvVar
	add := func(server string, names []string) {
		for _, name := range names {
			if name != "" && !slices.ContainsFunc(slices.Concat(declared, found),
				func(v agent.EnvVar) bool { return v.Name == name }) {
				found = append(found, agent.EnvVar{
					Name: name, Description: "Given to " + server + ".", Secret: text.NamesSecret(name),
					Scope: agent.ScopeShared,
				})
			}
		}
	}
	if block != nil {
		var parsed mcpBlock
		_ = jsonobject.Decode(block.Server, &parsed) // as much as can be read of a record that anybody may edit
		add("the ability's MCP server", slices.Sorted(slices.Values(parsed.variables())))
	}
	for _, server := range servers {
		add("the server "+server.Name, server.Variables())
	}
	return found
}

// EnvNeed is a variable of one agent, with the abilities that need it.
// One that only a specialist's server gets has none.
type EnvNeed struct {
	agent.EnvVar
	Abilities []string `json:"abilities"`
	// Tools are those of the abilities that declare it.
	Tools []string `json:"-"`
}

// EnvNeeds returns what the abilities of a record declare and what some servers get, sorted by name.
// It leaves out a list that does not parse, and the error names its place in file.
func EnvNeeds(record *record.Record, file string, servers []specialist.Server) (needs []EnvNeed, fault error) {
	var declared []agent.EnvVar
	abilities, tools := map[string][]string{}, map[string][]string{}
	for _, name := range record.Names() {
		entry, _ := record.Get(name)
		vars, err := agent.ParseEnvVars(entry.Env)
		if err != nil {
			fault = fmt.Errorf("%s:%d: %w", file, record.Line(name), err)
		}
		for _, v := range append(vars, ServerVariables(entry.MCP, nil, vars)...) {
			declared, abilities[v.Name], tools[v.Name] = append(declared, v), append(abilities[v.Name], name),
				append(tools[v.Name], entry.Tools...)
		}
	}
	for _, v := range agent.CombineEnvVars(append(declared, ServerVariables(nil, servers, declared)...)) {
		needs = append(needs, EnvNeed{v, append([]string{}, slices.Compact(abilities[v.Name])...), tools[v.Name]})
	}
	slices.SortFunc(needs, func(a, b EnvNeed) int { return strings.Compare(a.Name, b.Name) })
	return needs, fault
}
