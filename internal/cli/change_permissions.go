package cli

import (
	"git-loopengine/ability/actauth"
	"git-loopengine/gitops"
	"git-loopengine/internal/render"
)

func printPermissions(a *app, r gitops.Result) {
	var rows [][]render.Styled
	arrives := map[string]bool{}
	for _, tool := range r.Tools {
		arrives[tool.Name] = true
		for _, scope := range tool.Scopes {
			row := []render.Styled{render.Cell(tool.Name), render.Cell(scope.Scope), decisions(a, scope.Decisions)}
			if !tool.Ruled {
				row = append(row, "no rule names it, so the default decides")
			}
			rows = append(rows, row)
		}
	}
	for _, change := range r.Permissions {
		if !arrives[change.Tool] {
			rows = append(rows, permissionRow(a, change))
		}
	}
	if len(rows) > 0 {
		a.say("Permissions:")
		a.table("  ", rows)
	}
	if len(r.Specialists) > 0 {
		a.say("Specialists:")
	}
	for _, change := range r.Specialists {
		a.say("  %s%s", change.String(), loosened(a, change.Loosened))
	}
	if r.MCP != "" {
		a.say("MCP server: %s", r.MCP)
	}
}

func permissionRow(a *app, change actauth.DecisionChange) []render.Styled {
	tool, effect := change.Tool, render.Safely("%s -> %s", change.Before, decisions(a, change.After))
	if tool == actauth.OtherTools {
		tool = "every other tool"
	}
	if change.Before == change.After {
		effect = render.Safely("%s, on another condition", change.After)
	}
	return []render.Styled{render.Cell(tool), render.Cell(change.Scope), effect + loosened(a, change.Loosened)}
}

func loosened(a *app, is bool) render.Styled {
	if !is {
		return ""
	}
	return "  " + a.style.Red("LOOSENED")
}

func decisions(a *app, possible actauth.Decisions) render.Styled {
	if possible.Loosest() == actauth.Allow {
		return a.style.Yellow(possible.String())
	}
	return render.Cell(possible.String())
}
