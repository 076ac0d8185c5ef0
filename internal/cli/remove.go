package cli

import (
	"github.com/spf13/cobra"

	"git-loopengine/gitops"
)

func init() { register(removeCommand) }

func removeCommand(a *app) *cobra.Command {
	var agentID string
	var land gitops.LandOptions
	var options gitops.RemoveOptions
	cmd := &cobra.Command{
		Use:        "remove <ability>",
		Aliases:    []string{"remove-ability"},
		SuggestFor: []string{"rm", "uninstall"},
		GroupID:    groupChange,
		Short:      "Remove an ability, as a revert",
		Long: `Remove exactly what an ability installed, as one revert commit.

It refuses if any of the ability's files or rules was edited. With --force the
edits go too, and history still holds them. Files of your own always stay.`,
		Example:           `  git loopengine remove @acme/order-tools --agent support`,
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeAbilities,
		RunE: func(_ *cobra.Command, names []string) error {
			plan, err := newPlan(a, land)
			if err != nil {
				return err
			}
			installed, err := a.in.Locator.Ability(plan.Tip, agentID, names[0])
			if err != nil {
				return err
			}
			return landPlan(a, plan, land, plan.Remove(a.ctx, installed, options))
		},
	}
	cmd.Flags().BoolVarP(&options.Force, "force", "f", false, "remove it even if it was edited")
	a.agentFlag(cmd, &agentID)
	a.landFlags(cmd, &land)
	baseFlag(cmd, &options.Base)
	return cmd
}
