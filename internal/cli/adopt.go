package cli

import (
	"github.com/spf13/cobra"

	"git-loopengine/gitops"
)

func init() { register(adoptCommand) }

func adoptCommand(a *app) *cobra.Command {
	var agentID, spec string
	var all bool
	var land gitops.LandOptions
	cmd := &cobra.Command{
		Use:     "adopt [<ability>... | --all]",
		GroupID: groupChange,
		Short:   "Take over abilities that another installer put there",
		Long: `Take over abilities that "npx loopengine" or the Admin UI installed or upgraded.

It finds each one as it was published, in its source or in the project's history,
and commits a trailer file. Your edits stay, and are known as edits from then on.
Without a name it adopts all of one agent's abilities. "upgrade" and "remove" adopt
by themselves where they have to.`,
		Example: `  git loopengine adopt --all
  git loopengine adopt note-kit --spec ../note-kit-1.0.0.tgz`,
		ValidArgsFunction: a.completeAbilities,
		RunE: func(_ *cobra.Command, names []string) error {
			plan, err := newPlan(a, land)
			if err != nil {
				return err
			}
			abilities, err := selectAbilities(a, plan, agentID, names, all)
			if err != nil {
				return err
			}
			if spec != "" && len(names) != 1 && len(abilities) != 1 {
				return usage("--spec is for one ability: name it")
			}
			return landPlan(a, plan, land, plan.AdoptEach(a.ctx, abilities, spec))
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "adopt in every agent")
	cmd.Flags().StringVar(&spec, "spec", "",
		"a `spec` of the installed version, if its source has moved; it is recorded")
	a.agentFlag(cmd, &agentID)
	a.landFlags(cmd, &land)
	return cmd
}
