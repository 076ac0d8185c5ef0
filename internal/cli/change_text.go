package cli

import (
	"fmt"
	"path"
	"strings"

	"git-loopengine/gitops"
	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/internal/render"
)

func printResults(a *app, results []gitops.Result, options gitops.LandOptions) {
	if len(results) == 0 {
		a.say("No ability is installed.")
	}
	restart := false
	for i, result := range results {
		if i > 0 && (len(results[i-1].Files) > 0 || len(result.Files) > 0) {
			a.say("")
		}
		a.say("%s", a.style.Bold(headline(result, options.DryRun)))
		if moved := result.SourceChange; moved != nil {
			a.say("%s from %s to %s", a.style.Yellow("The source changes"), moved.From, moved.To)
		}
		printFiles(a, result)
		printPermissions(a, result)
		printNeeds(a, result)
		printEnding(a, result, options)
		restart = restart || result.Outcome == gitops.Done && result.Action != gitops.Adopt
	}
	a.noteDryRun(options.DryRun)
	if restart && !options.DryRun && options.Branch == "" {
		a.hint("Restart the server for its tools to change.")
	}
}

func headline(r gitops.Result, dryRun bool) string {
	verb := func(done, would string) string {
		if dryRun {
			return "Would " + would
		}
		return done
	}
	agent, from := path.Join(r.Project, r.Agent), ""
	if r.Project != "" {
		agent = r.Agent + " of " + r.Project
	}
	if r.Origin != "" {
		from = ", from " + r.Origin
	}
	switch {
	case r.Outcome == gitops.Unchanged && r.Action == gitops.Adopt:
		return fmt.Sprintf("%s %s in %s needs no adopting.", r.Ability, r.Version, agent)
	case r.Outcome == gitops.Unchanged:
		return fmt.Sprintf("%s %s in %s is up to date: its source offers nothing newer.", r.Ability, r.Version, agent)
	case r.Outcome == gitops.Conflicted:
		return fmt.Sprintf("%s %s in %s %s with your edits%s",
			r.Ability, r.Version, agent, strings.ToLower(verb("conflicts", "conflict")), from)
	case r.Outcome != gitops.Done:
		return fmt.Sprintf("%s %s in %s: %s", map[gitops.Outcome]string{gitops.Held: "Held", gitops.Skipped: "Skipped",
			gitops.Failed: "Could not " + string(r.Action)}[r.Outcome], r.Ability, agent, r.Reason)
	case r.Action == gitops.Add:
		return fmt.Sprintf("%s %s %s to %s%s", verb("Added", "add"), r.Ability, r.Version, agent, from)
	case r.Action == gitops.Remove:
		return fmt.Sprintf("%s %s %s from %s", verb("Removed", "remove"), r.Ability, r.Version, agent)
	case r.Action == gitops.Adopt:
		return fmt.Sprintf("%s %s %s in %s%s", verb("Adopted", "adopt"), r.Ability, r.Version, agent, from)
	case r.From == r.Version:
		return fmt.Sprintf("%s %s in %s: the same version %s with changed content or source%s",
			verb("Upgraded", "upgrade"), r.Ability, agent, r.Version, from)
	case npmrange.Compare(r.Version, r.From) < 0:
		return fmt.Sprintf("%s %s %s -> %s in %s%s",
			verb("Downgraded", "downgrade"), r.Ability, r.From, r.Version, agent, from)
	default:
		return fmt.Sprintf("%s %s %s -> %s in %s%s",
			verb("Upgraded", "upgrade"), r.Ability, r.From, r.Version, agent, from)
	}
}

// maxListedFiles keeps a skill with thousands of assets from burying the permissions.
const maxListedFiles = 40

func printFiles(a *app, r gitops.Result) {
	var rows [][]render.Styled
	isConflict := map[string]bool{}
	for _, conflict := range r.Conflicts {
		isConflict[conflict.Path] = true
	}
	unlisted := 0
	for _, file := range r.Files {
		switch {
		case isConflict[file.Path]:
		case len(r.Files) > maxListedFiles && strings.Contains(file.Path, "/skills/") &&
			path.Base(file.Path) != "SKILL.md" && file.Change != gitops.FileMerged:
			unlisted++
		case file.From != "":
			rows = append(rows, []render.Styled{
				render.Cell(string(file.Change)), render.Safely("%s -> %s", a.shown(file.From), a.shown(file.Path)),
			})
		default:
			rows = append(rows, []render.Styled{render.Cell(string(file.Change)), render.Cell(a.shown(file.Path))})
		}
	}
	if unlisted > 0 {
		rows = append(rows, []render.Styled{"and", render.Safely("%d more files in skills", unlisted)})
	}
	for _, conflict := range r.Conflicts {
		rows = append(rows, []render.Styled{
			a.style.Red("conflict"),
			render.Safely("%s: %s", a.shown(conflict.Path), strings.Join(conflict.Reasons, "; ")),
		})
	}
	a.table("  ", rows)
}

func printNeeds(a *app, r gitops.Result) {
	if len(r.EnvToSet) > 0 {
		a.say("Environment variables still to set, with `git loopengine env set NAME`:")
		var rows [][]render.Styled
		for _, variable := range r.EnvToSet {
			description := variable.Description
			if variable.Secret {
				description = strings.TrimSpace(description + " (secret)")
			}
			name := variable.Name
			for _, line := range linesOf(description) {
				rows, name = append(rows, []render.Styled{render.Cell(name), render.Cell(line)}), ""
			}
		}
		a.table("  ", rows)
	}
	if len(r.InstallCommands) > 0 {
		where := ""
		if project := a.shown(r.Project); project != "." {
			where = ", in " + project
		}
		a.say("Dependencies to install%s:", where)
		for _, command := range r.InstallCommands {
			a.say("  %s", command)
		}
	}
}

func printEnding(a *app, r gitops.Result, options gitops.LandOptions) {
	if r.Commit != "" {
		as := r.Commit.Short()
		if r.Form == gitops.Merge { // `log` lists the vendor commit
			as = r.VendorCommit.Short() + ", and merged with your edits in " + as
		}
		if options.Branch != "" {
			as += ", on the branch " + options.Branch
		}
		a.say("Committed as %s.", as)
	}
	for _, warning := range r.Warnings {
		a.hint("%s %s:%d: %s",
			a.errStyle.Yellow("warning: in the package,"), warning.File, warning.Line, warning.Message)
	}
	for _, note := range r.Notes {
		a.note(note)
	}
	if r.Outcome == gitops.Conflicted && !options.DryRun {
		a.hint("Resolve and `git add` each conflict, then run `git loopengine upgrade --continue` or `git commit`.")
		a.hint("To go back, run `git loopengine upgrade --abort`.")
	}
}
