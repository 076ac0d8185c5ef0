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
	Agent   string           `json:"agent"`
	Project string           `json:"project"`
	Default actauth.Decision `json:"default"`
	// Scopes are the columns. A call takes the most specific one that matches it.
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
	// Cells are the scopes that matter to this tool, "*/*" first.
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
	cells := a.Rules.Tables(a.Name, names)
	table.Scopes = []string{cmp.Or(scope, actauth.AnyScope)}
	for _, name := range names {
		row := rows[name]
		row.Tool, row.Cells = name, cells[name]
		if scope != "" {
			row.Cells = []actauth.Cell{{Scope: scope, Decisions: a.Decisions(name, scope)}}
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

// Decisions returns what may happen to a call of tool in scope.
func (a *Explainer) Decisions(tool, scope string) actauth.Decisions {
	return a.Rules.Decide(a.Name, scope, tool).Decisions
}
