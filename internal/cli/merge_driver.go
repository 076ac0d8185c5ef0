package cli

import (
	"github.com/spf13/cobra"

	"git-loopengine/hooks"
	"git-loopengine/internal/git"
	"git-loopengine/internal/merging"
)

func init() { register(mergeDriverCommand) }

func mergeDriverCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:    "merge-driver <base> <ours> <theirs> <path> <base label> <our label> <their label>",
		Hidden: true,
		Short:  "Merge one shared file; git runs this after hooks install",
		Args:   cobra.ExactArgs(7),
		RunE: func(_ *cobra.Command, args []string) error {
			repo, err := git.Open(a.ctx, "")
			if err != nil {
				return err
			}
			defer repo.Close()
			conflicts, err := hooks.MergeDriver(repo, hooks.DriverCall{
				Base: args[0], Ours: args[1], Theirs: args[2], Path: args[3],
				Labels: merging.Labels{Base: args[4], Ours: args[5], Theirs: args[6]},
			})
			if err != nil || len(conflicts) == 0 {
				return err
			}
			for _, conflict := range conflicts {
				a.hint("%s: %s", args[3], conflict)
			}
			return errReported
		},
	}
}
