package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"git-loopengine/gitops/history"
	"git-loopengine/internal/render"
)

func init() { register(patchCommand) }

func patchCommand(a *app) *cobra.Command {
	var agentID, message string
	cmd := &cobra.Command{
		Use:     "patch <ability>",
		GroupID: groupAuthor,
		Short:   "Write your edits as a patch for the ability's own repository",
		Long: `Write your edits of an ability with the package's own paths and names, as a mail
that "git am" applies in its repository. Edits of its rules go into the package's
rules file. Whatever is left out is named on standard error.`,
		Example: `  git loopengine patch @acme/order-tools -m "Wait longer for the API" > edits.patch
  git loopengine patch @acme/order-tools | git -C ../order-tools am --3way`,
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeAbilities,
		RunE: func(_ *cobra.Command, args []string) error {
			workTree, err := a.workTree()
			if err != nil {
				return err
			}
			installed, err := a.in.Locator.Ability(workTree, agentID, args[0])
			if err != nil {
				return err
			}
			patch, err := history.MakePatch(a.ctx, a.in, installed, message)
			if err != nil {
				return err
			}
			if a.json {
				return writeJSON(a.stdout, patch)
			}
			return printPatch(a, patch)
		},
	}
	cmd.Flags().StringVarP(&message, "message", "m", "", "the commit `message` of the patch")
	a.agentFlag(cmd, &agentID)
	a.jsonFlag(cmd)
	return cmd
}

func printPatch(a *app, patch *history.Patch) error {
	for _, note := range patch.Notes {
		a.note(note)
	}
	mail := patch.Mail
	if mail == "" {
		a.hint("%s has no edit that belongs in its package.", patch.Ability)
	} else if isTerminal(os.Stdout) {
		mail = string(render.Plain(mail))
	}
	_, err := fmt.Fprint(a.stdout, mail)
	return err
}
