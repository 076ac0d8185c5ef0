package cli

import (
	"github.com/spf13/cobra"

	"git-loopengine/internal/render"
	"git-loopengine/project"
)

func init() { register(listCommand) }

func listCommand(a *app) *cobra.Command {
	var agentID string
	cmd := &cobra.Command{
		Use:     "list",
		GroupID: groupReport,
		Short:   "List each agent's abilities",
		Long:    `List each agent's abilities with their version and source, and whether they were edited.`,
		Example: `  git loopengine list
  git loopengine list --agent support --json`,
		Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			return reportStatus(a, agentID, nil, printList)
		},
	}
	a.agentFilterFlag(cmd, &agentID)
	a.jsonFlag(cmd)
	return cmd
}

func printList(a *app, report []project.Status) {
	rows := [][]render.Styled{a.heading("AGENT", "ABILITY", "VERSION", "STATE", "SOURCE")}
	for _, status := range report {
		rows = append(rows, []render.Styled{
			agentCell(a, status.Project, status.Agent), render.Cell(status.Name), render.Cell(status.Version),
			state(a, status), render.Cell(status.Spec),
		})
	}
	a.table("", rows)
}

func state(a *app, status project.Status) render.Styled {
	switch {
	case status.State != project.Managed && status.Edited:
		return a.style.Yellow("edited, " + string(status.State))
	case status.State != project.Managed:
		return a.style.Yellow(string(status.State))
	case status.Edited:
		return a.style.Yellow("edited")
	default:
		return a.style.Green("pristine")
	}
}
