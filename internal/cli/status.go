package cli

import (
	"path"
	"slices"

	"github.com/spf13/cobra"

	"git-loopengine/ability/agent"
	"git-loopengine/gitops"
	"git-loopengine/internal/render"
	"git-loopengine/project"
)

func init() { register(statusCommand) }

func statusCommand(a *app) *cobra.Command {
	var agentID string
	cmd := &cobra.Command{
		Use:     "status [<ability>...]",
		GroupID: groupReport,
		Short:   "Show what was edited in each ability",
		Long: `Show each ability's version and source, and every file, rule and index entry
that differs from what was published. Uncommitted changes count.`,
		Example: `  git loopengine status
  git loopengine status @acme/order-tools --json`,
		ValidArgsFunction: a.completeAbilities,
		RunE: func(_ *cobra.Command, names []string) error {
			return reportStatus(a, agentID, names, printStatus)
		},
	}
	a.agentFilterFlag(cmd, &agentID)
	a.jsonFlag(cmd)
	return cmd
}

// reportStatus serves list and status, which differ only in how they print.
func reportStatus(a *app, agentID string, names []string, print func(*app, []project.Status)) error {
	abilities, err := a.abilities(a.workTree, agentID, names)
	if err != nil {
		return err
	}
	report, err := project.StatusOf(a.ctx, abilities, a.in.Formatter)
	if err != nil {
		return err
	}
	switch {
	case a.json:
		err = writeJSON(a.stdout, struct {
			Abilities []project.Status `json:"abilities"`
		}{report})
	case len(report) == 0:
		a.say("No ability is installed.")
		a.hint("Install one with `git loopengine add <spec>`.")
	default:
		print(a, report)
	}
	if slices.ContainsFunc(report, func(status project.Status) bool { return status.State == project.NotAdopted }) {
		a.hint("Another installer put some of these here. Take them over with `git loopengine adopt --all`.")
	}
	if slices.ContainsFunc(report, func(status project.Status) bool { return status.State == project.Leftover }) {
		a.hint("A leftover was removed by another installer. Clear it with `git loopengine remove <ability>`.")
	}
	if stopped, err := gitops.Stopped(a.in.Locator.Repo); err == nil {
		a.hint("The %s of %s stopped at a conflict.\n"+
			"Finish it with `git loopengine upgrade --continue`, or undo it with --abort.", stopped.Action,
			stopped.Name)
	}
	return err
}

func printStatus(a *app, report []project.Status) {
	for i, status := range report {
		dir := path.Join(status.Project, agent.AgentsDir, status.Agent)
		if i == 0 || status.Project != report[i-1].Project || status.Agent != report[i-1].Agent {
			a.say("%s", a.style.Bold(dir))
		}
		a.say("  %s %s  %s  %s", status.Name, status.Version, state(a, status), a.style.Faint(status.Spec))
		var rows [][]render.Styled
		for _, edit := range status.Edits {
			name := render.Safely("%s %s", edit.Kind, edit.Name)
			if edit.Kind == project.FilePart {
				name = render.Cell(a.shown(path.Join(dir, edit.Name)))
			}
			rows = append(rows, []render.Styled{render.Cell(string(edit.Change)), name})
		}
		a.table("    ", rows)
	}
}
