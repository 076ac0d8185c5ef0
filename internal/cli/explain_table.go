package cli

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/internal/render"
	"git-loopengine/project"
	"git-loopengine/project/access"
)

// maxScopeColumns is as many as fit a terminal. With more, each tool lists its own scopes.
const maxScopeColumns = 6

func (e explainer) tables(agents []*access.Explainer, scope string) error {
	tables := make([]access.Table, len(agents))
	for i, agent := range agents {
		tables[i] = agent.Table(scope)
	}
	if e.json {
		return writeJSON(e.stdout, struct {
			Agents []access.Table `json:"agents"`
		}{tables})
	}
	for i, table := range tables {
		if i > 0 {
			e.say("")
		}
		e.say("%s (any other tool: %s)",
			e.style.Bold(string(render.Cell(path.Join(table.Project, table.Agent)))), table.Default)
		if len(table.Tools) > 0 && fitsGrid(table.Scopes) {
			e.table("  ", e.grid(agents[i], table))
		} else if len(table.Tools) > 0 {
			e.table("  ", e.scopeList(table))
			e.say("  A call takes its tool's last row that matches.")
		}
		for _, grantee := range table.Grantees {
			e.printGrantee(grantee, false)
		}
		e.printCaveats(table.Caveats)
	}
	return nil
}

// fitsGrid says whether scopes are few, and every call has one most specific among them.
func fitsGrid(scopes []string) bool {
	tenants, environments := false, false
	for _, scope := range scopes {
		tenant, environment, _ := strings.Cut(scope, "/")
		tenants, environments = tenants || tenant != "*" && environment == "*", environments ||
			tenant == "*" && environment != "*"
		if slices.ContainsFunc([]string{tenant, environment}, func(name string) bool {
			return name != "*" && strings.ContainsAny(name, "*?[")
		}) {
			return false
		}
	}
	return len(scopes) <= maxScopeColumns && (!tenants || !environments)
}

func (e explainer) grid(agent *access.Explainer, table access.Table) [][]render.Styled {
	rows := [][]render.Styled{e.heading(append(append([]string{"TOOL"}, table.Scopes...), "FROM")...)}
	for _, tool := range table.Tools {
		row := []render.Styled{render.Cell(tool.Tool)}
		for _, scope := range table.Scopes {
			row = append(row, decisions(e.app, agent.Decisions(actauth.Call{Tool: tool.Tool, Scope: scope})))
		}
		rows = append(rows, append(row, toolOrigin(tool)))
	}
	return rows
}

func (e explainer) scopeList(table access.Table) [][]render.Styled {
	rows := [][]render.Styled{e.heading("TOOL", "SCOPE", "DECISION", "FROM")}
	for _, tool := range table.Tools {
		for _, c := range tool.Cells {
			rows = append(rows, []render.Styled{
				render.Cell(tool.Tool), render.Cell(c.Scope), decisions(e.app, c.Decisions), toolOrigin(tool),
			})
		}
	}
	return rows
}

func toolOrigin(tool access.Row) render.Styled {
	kinds := map[project.ToolKind]string{
		project.FileTool: "hand-written", project.SubagentTool: "subagent", "": "only a rule names it",
		project.GatewayTool: "gateway", project.BuiltInTool: "built in, and not gated",
	}
	origin := cmp.Or(tool.Ability, kinds[tool.Kind])
	if !tool.HasRule {
		origin += " (no rule)"
	}
	return render.Cell(origin)
}

func (e explainer) inner(tool access.InnerTool) render.Styled {
	if !tool.Offered {
		return render.Safely("not offered without the scope %s", tool.Scope)
	}
	return decisions(e.app, tool.Decisions)
}

// printGrantee shows a specialist or a domain. Unless whole, it cuts the prompt to one line, and
// leaves out the tools that are not offered and the memory tools that every run has.
func (e explainer) printGrantee(grantee access.Grantee, whole bool) {
	e.say("\nThe %s %s, in %s", grantee.Kind, e.style.Bold(grantee.Name), e.shown(grantee.File))
	var rows [][]render.Styled
	add := func(label string, value render.Styled) {
		rows = append(rows, []render.Styled{render.Cell(label), value})
	}
	prompt := strings.Split(strings.TrimSpace(grantee.Prompt), "\n")
	if !whole && len(prompt) > 1 {
		prompt = []string{prompt[0] + " ..."}
	}
	for i, line := range prompt {
		if i == 0 {
			add("prompt", render.Cell(line))
		} else {
			add("", render.Cell(line))
		}
	}
	for _, server := range grantee.Servers {
		if server.Tools == nil {
			add("server", render.Safely("%s: %s (every tool that it has)", server.Name, server.Target()))
		} else {
			add("server", render.Safely("%s: %s", server.Name, server.Target()))
		}
	}
	scopes := func(list []string) render.Styled { return render.Cell(cmp.Or(strings.Join(list, ", "), "no scope")) }
	add("requests", scopes(grantee.Requested))
	add("granted", scopes(grantee.Granted))
	add("so it has", scopes(grantee.Effective))
	for _, tool := range grantee.Tools {
		if whole || tool.Offered &&
			(tool.Server != "" || tool.Scope != "" || tool.Decisions != actauth.Of(actauth.Allow)) {
			add("tool", render.Safely("%s: %s", tool.Name, e.inner(tool)))
		}
	}
	e.table("  ", rows)
}
