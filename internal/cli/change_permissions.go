package cli

import (
	"slices"

	"git-loopengine/ability/actauth"
	"git-loopengine/gitops"
	"git-loopengine/gitops/review"
	"git-loopengine/internal/render"
)

func printPermissions(a *app, r gitops.Result) {
	var rows [][]render.Styled
	for _, p := range r.Permissions {
		rows = append(rows, permissionRow(a, r, p))
	}
	if len(rows) > 0 {
		a.say("Permissions:")
		a.table("  ", rows)
	}
	for _, limited := range r.Limited {
		a.say("%s %s", a.style.Yellow("Edited:"), limited)
	}
	for _, breach := range r.Breaches {
		a.say("%s %s", a.style.Red("BREACH:"), breach)
	}
	for _, unknown := range r.Unknowns {
		a.say("%s %s", a.style.Red("UNKNOWN:"), unknown)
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
	printReach(a, r)
}

func permissionRow(a *app, r gitops.Result, p review.Permission) []render.Styled {
	effect, remark := render.Cell(p.Effect()), p.Example()
	var mark render.Styled
	if p.Loosened {
		mark = a.style.Red("LOOSENED")
	}
	if p.New {
		effect = decisions(a, p.After)
		if slices.ContainsFunc(r.Tools, func(t gitops.ToolPermission) bool { return t.Name == p.Tool && !t.Ruled }) &&
			p.After != actauth.Unknown {
			remark = "no rule names it, so the default decides"
		}
	}
	return []render.Styled{
		render.Cell(toolOf(p)), render.Cell(p.Scope), effect, mark, render.Cell(remark),
	}
}

// printReach leaves out what has a line of its own.
func printReach(a *app, r gitops.Result) {
	var rows [][]render.Styled
	for _, reach := range folded(r.Reach) {
		if (reach.Kind != review.ReachSource || r.SourceChange == nil) &&
			(reach.Kind != review.ReachMCP || r.MCP == "") {
			rows = append(rows, []render.Styled{
				render.Cell(string(reach.Kind)), render.Cell(reach.What), render.Cell(reach.Where()),
			})
		}
	}
	if len(rows) > 0 {
		a.say("%s:", newReachTitle)
		a.table("  ", rows)
	}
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
