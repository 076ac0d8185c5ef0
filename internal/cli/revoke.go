package cli

import (
	"github.com/spf13/cobra"

	"git-loopengine/gitops"
)

func init() { register(revokeCommand) }

func revokeCommand(a *app) *cobra.Command {
	return grantsCommand(a, &cobra.Command{
		Use:   "revoke <specialist> [<scope>...]",
		Short: "Take scopes back from a specialist or domain, as a commit",
		Long: `Take scopes back from a specialist or domain, as a commit: those named, or all.

It counts from the next call, also in a server that is already running.`,
		Example: `  git loopengine revoke correct_bill ledger:write`,
		Args:    takes(1, unlimited),
	}, (*gitops.Plan).Revoke, grantWords{"Revoked %s from %s", "Would revoke %s from %s", "%s has no such grant"})
}
