package cli

import (
	"github.com/spf13/cobra"

	"git-loopengine/gitops"
)

func init() { register(addCommand) }

func addCommand(a *app) *cobra.Command {
	var agentID string
	var land gitops.LandOptions
	var install gitops.InstallOptions
	cmd := &cobra.Command{
		Use:        "add <spec>...",
		Aliases:    []string{"add-ability"},
		SuggestFor: []string{"install"},
		GroupID:    groupChange,
		Short:      "Install abilities into an agent, as commits",
		Long: `Install abilities into an agent, each as one commit on its vendor branch and on yours.

A spec is anything that "npm pack" takes: a registry name, a git URL, a tarball or
a folder. Zip archives, s3:: and gcs:: work too. Nothing from the package is run,
and nothing is written unless every check passes.`,
		Example: `  git loopengine add @acme/order-tools --agent support
  git loopengine add 'github:acme/abilities#v1.2.0::path:orders'
  git loopengine add ../order-tools --dry-run`,
		Args: takes(1, unlimited),
		RunE: func(_ *cobra.Command, specs []string) error {
			plan, err := newPlan(a, land)
			if err != nil {
				return err
			}
			to, err := a.in.Locator.Agent(plan.Tip, agentID)
			if err != nil {
				return err
			}
			return landPlan(a, plan, land, plan.Add(a.ctx, to, specs, install))
		},
	}
	a.agentFlag(cmd, &agentID)
	a.landFlags(cmd, &land)
	installFlags(cmd, &install)
	return cmd
}
