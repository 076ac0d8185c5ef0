package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"git-loopengine/gitops"
)

// agentsToComplete gives nothing where a command would give an error.
func (a *app) agentsToComplete(id string) []*gitops.Agent {
	w, err := a.workspace()
	if err != nil {
		return nil
	}
	agents, _ := w.Agents(w.Head.Tree, id)
	return agents
}

func (a *app) completeAgents(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	var ids []string
	for _, agent := range a.agentsToComplete("") {
		ids = append(ids, string(cell(agent.ID)))
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeAbilities(cmd *cobra.Command, typed []string, _ string) ([]string, cobra.ShellCompDirective) {
	id, _ := cmd.Flags().GetString("agent")
	abilities, _ := gitops.Abilities(a.agentsToComplete(id))
	var names []string
	for _, installed := range abilities {
		if !slices.Contains(names, installed.Name) && !slices.Contains(typed, installed.Name) {
			names = append(names, string(cell(installed.Name)))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
