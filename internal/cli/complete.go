package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"git-loopengine/internal/render"
	"git-loopengine/project"
)

// agentsToComplete gives nothing where a command would give an error.
func (a *app) agentsToComplete(id string) []*project.Agent {
	head, err := a.head()
	if err != nil {
		return nil
	}
	agents, _ := a.in.Locator.Agents(head, id)
	return agents
}

func (a *app) completeAgents(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	var ids []string
	for _, agent := range a.agentsToComplete("") {
		ids = append(ids, string(render.Cell(agent.ID)))
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeAbilities(cmd *cobra.Command, typed []string, _ string) ([]string, cobra.ShellCompDirective) {
	id, _ := cmd.Flags().GetString("agent")
	abilities, _ := a.abilities(a.head, id, nil)
	var names []string
	for _, installed := range abilities {
		if !slices.Contains(names, installed.Name) && !slices.Contains(typed, installed.Name) {
			names = append(names, string(render.Cell(installed.Name)))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
