package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"git-loopengine/hooks"
	"git-loopengine/internal/git"
	"git-loopengine/internal/render"
	"git-loopengine/internal/text"
)

func init() { register(hooksCommand) }

func hooksCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "hooks",
		GroupID: groupGuard,
		Short:   "Check agents before each commit, and merge their shared files",
		Long: `Set up, or take out, the check before each commit and the merge driver for
tools/index.ts, actauth.yml and the record of abilities.`,
		Example: `  git loopengine hooks install`,
		Args:    onlySubcommands,
		RunE:    needsSubcommand,
	}
	cmd.AddCommand(setupCommand(a, &cobra.Command{
		Use:   "install",
		Short: "Set up the commit check and the merge driver in this clone",
		Long: `Check the staged agents before each commit and merge commit, and let plain git
merge tools/index.ts, actauth.yml and the record of abilities by structure.

Hooks that are there keep running, whether they are git's own or belong to
husky, lefthook or the pre-commit framework. Running it again changes nothing.`,
		Example: `  git loopengine hooks install
  git loopengine hooks install --dry-run`,
	}, hooks.PlanInstall,
		"Installed", "The commit check and the merge driver are installed already.",
	), setupCommand(a, &cobra.Command{
		Use:     "uninstall",
		Short:   "Take out the commit check and the merge driver",
		Long:    `Take out what hooks install put in, and restore the hooks that were there.`,
		Example: `  git loopengine hooks uninstall`,
	}, hooks.PlanUninstall,
		"Uninstalled", "The commit check and the merge driver are not installed.",
	))
	return cmd
}

func setupCommand(
	a *app, cmd *cobra.Command, plan func(*git.Repo) (*hooks.Setup, error), done, nothingToDo string,
) *cobra.Command {
	var dryRun bool
	dryRunFlag(cmd, &dryRun)
	cmd.Args = takes(0, 0)
	cmd.RunE = func(*cobra.Command, []string) error {
		repo, err := git.Open(a.ctx, "")
		if err != nil {
			return err
		}
		defer repo.Close()
		setup, err := plan(repo)
		switch {
		case err != nil:
			return err
		case len(setup.Steps) == 0:
			a.say("%s", nothingToDo)
			return nil
		case dryRun:
			done = "Would " + cmd.Name()
		default:
			if err := setup.Apply(); err != nil {
				return err
			}
		}
		a.say("%s the commit check and the merge driver:", done)
		var rows [][]render.Styled
		var shared []string
		for _, step := range setup.Steps {
			rows = append(rows, []render.Styled{render.Cell(step.Action), render.Cell(step.Target)})
			if step.Shared {
				shared = append(shared, text.ShellWord(step.Target))
			}
		}
		a.table("  ", rows)
		a.noteDryRun(dryRun)
		if len(shared) > 0 && !dryRun {
			a.hint("Commit %s, so that your teammates get the same.", strings.Join(shared, " "))
		}
		return nil
	}
	return cmd
}
