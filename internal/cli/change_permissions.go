package cli

import (
	"git-loopengine/ability/actauth"
	"git-loopengine/gitops"
)

func printPermissions(a *app, r gitops.Result) {
	var rows [][]styled
	arrives := map[string]bool{}
	for _, tool := range r.Tools {
		arrives[tool.Name] = true
		for _, scope := range tool.Scopes {
			row := []styled{cell(tool.Name), cell(scope.Scope), decisions(a, scope.Decisions)}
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

func permissionRow(a *app, change actauth.Change) []styled {
	tool, effect := change.Tool, safely("%s -> %s", change.Before, decisions(a, change.After))
	if tool == actauth.OtherTools {
		tool = "every other tool"
	}
	if change.Before == change.After {
		effect = safely("%s, on another condition", change.After)
	}
	return []styled{cell(tool), cell(change.Scope), effect + loosened(a, change.Loosened)}
}

func loosened(a *app, is bool) styled {
	if !is {
		return ""
	}
	return "  " + a.style.red("LOOSENED")
}

func decisions(a *app, possible actauth.Decisions) styled {
	if possible.Loosest() == actauth.Allow {
		return a.style.yellow(possible.String())
	}
	return cell(possible.String())
}
