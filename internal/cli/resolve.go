package cli

import (
	"github.com/spf13/cobra"

	"git-loopengine/gitops"
	"git-loopengine/hooks"
	"git-loopengine/internal/text"
)

func init() { register(resolveCommand) }

func resolveCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "resolve",
		GroupID: groupGuard,
		Short:   "Resolve git's conflicts in the files that abilities share",
		Long: `After git has stopped a merge, rebase, cherry-pick or revert, merge
tools/index.ts, actauth.yml and the record of abilities by structure, and stage
each that comes out clean. What really clashes keeps its conflict markers.

Where the two sides have different versions of one ability, keep the higher one
with the edits of both, so that a tool which only the other has does not stay behind.

The exit status is 1 while any path is still unmerged.`,
		Example: `  git merge topic
  git loopengine resolve && git merge --continue`,
		Args: takes(0, 0),
	}
	force := cmd.Flags().BoolP("force", "f", false, "also replace files that were edited since git stopped")
	keep := cmd.Flags().String("keep", "", "keep the version of an ability that this `side` has: ours or theirs")
	var dryRun bool
	dryRunFlag(cmd, &dryRun)
	cmd.RunE = func(*cobra.Command, []string) error {
		side := gitops.Side(*keep)
		if side != "" && side != gitops.Ours && side != gitops.Theirs {
			return usage("--keep takes ours or theirs")
		}
		if err := a.lock(); err != nil {
			return err
		}
		resolutions, notes, err := hooks.Resolve(a.ctx, a.in, hooks.ResolveOptions{
			Force: *force, DryRun: dryRun, Keep: side,
		})
		if err != nil {
			return err
		}
		if len(resolutions) == 0 {
			a.say("No path is unmerged.")
			return nil
		}
		defer a.noteDryRun(dryRun)
		for _, note := range notes {
			a.note(note)
		}
		if left := printResolutions(a, resolutions); left > 0 {
			a.hint("%s left to resolve by hand; `git add` each when done.", text.Count(left, "file"))
			return errReported
		}
		operation, err := a.in.Locator.Repo.Worktree.UnderWay()
		if operation != "" && !dryRun {
			a.hint("Go on with `git %s --continue`.", operation)
		}
		return err
	}
	return cmd
}

func printResolutions(a *app, resolutions []hooks.Resolution) (left int) {
	for _, r := range resolutions {
		file := a.shown(r.Path)
		switch r.Outcome {
		case hooks.Resolved:
			a.say("%s  %s", a.style.Green("resolved"), file)
			continue
		case hooks.Edited:
			a.say("%s   %s may hold your edits; --force replaces it", a.style.Yellow("skipped"), file)
		default:
			a.say("%s  %s", a.style.Red("conflict"), file)
			for _, conflict := range r.Conflicts {
				a.say("            %s", conflict)
			}
		}
		left++
	}
	return left
}
