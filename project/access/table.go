package access

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/project"
)

// Table is the agent's tools against the scopes that its rules tell apart.
type Table struct {
	Agent   string `json:"agent"`
	Project string `json:"project"`
	// Default is "unknown" if the config sets the rules.
	Default actauth.Decision `json:"default"`
	// Scopes are those of all cells, the least specific first.
	Scopes   []string  `json:"scopes"`
	Tools    []Row     `json:"tools"`
	Grantees []Grantee `json:"specialists"`
	Caveats  []string  `json:"caveats"`
}

// Row is one tool of a Table.
type Row struct {
	Tool string `json:"tool"`
	// Kind is empty for a name that only a rule has.
	Kind    project.ToolKind `json:"kind,omitempty"`
	Ability string           `json:"ability,omitempty"`
	HasRule bool             `json:"hasRule"`
	// Cells are the scopes that matter to this tool, of which a call takes the last that matches it.
	Cells []actauth.Cell `json:"cells"`
}

// Table returns the decisions in every scope, or only in the one given.
func (a *Explainer) Table(scope string) Table {
	table := Table{
		Agent: a.ID, Project: cmp.Or(a.Project, "."), Default: a.Rules.Default, Tools: []Row{},
		Grantees: a.Grantees(cmp.Or(scope, a.usualScope())), Caveats: a.Caveats(),
	}
	rows := map[string]Row{}
	for _, tool := range a.tools.Tools {
		rows[tool.Name] = Row{Kind: tool.Kind, Ability: tool.Ability}
	}
	for _, rule := range a.Rules.Rules {
		if row, offered := rows[rule.Tool]; offered || rule.Tool != "" && !a.Specialists.IsInnerTool(rule.Tool) {
			row.HasRule = true
			rows[rule.Tool] = row
		}
	}
	names := slices.Sorted(maps.Keys(rows))
	if a.RulesInline {
		table.Default = actauth.Decision(actauth.Unknown.String())
	}
	table.Scopes = []string{cmp.Or(scope, actauth.AnyScope)}
	for _, name := range names {
		row := rows[name]
		row.Tool, row.Cells = name, a.cells(name)
		if a.tools.IsBuiltIn(name) {
			row.Kind = project.BuiltInTool
		}
		if scope != "" {
			row.Cells = []actauth.Cell{{Scope: scope, Decisions: a.Decisions(actauth.Call{Tool: name, Scope: scope})}}
		}
		for _, cell := range row.Cells {
			table.Scopes = append(table.Scopes, cell.Scope)
		}
		table.Tools = append(table.Tools, row)
	}
	slices.SortFunc(table.Scopes, func(a, b string) int {
		return cmp.Or(strings.Count(b, "*")-strings.Count(a, "*"), cmp.Compare(a, b))
	})
	table.Scopes = slices.Compact(table.Scopes)
	return table
}

// Decisions returns what may happen to a call.
func (a *Explainer) Decisions(call actauth.Call) actauth.Decisions {
	if a.RulesInline || a.tools.IsBuiltIn(call.Tool) {
		return a.cells(call.Tool)[0].Decisions
	}
	return a.Rules.Decisions(call)
}

func (a *Explainer) cells(tool string) []actauth.Cell {
	if a.tools.IsBuiltIn(tool) {
		return []actauth.Cell{{Scope: actauth.AnyScope, Decisions: actauth.Of(actauth.Allow)}}
	}
	return a.Cells(tool)
}
