package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"git-loopengine/gitops"
	"git-loopengine/gitops/history"
	"git-loopengine/internal/render"
)

func init() { register(diffCommand) }

func diffCommand(a *app) *cobra.Command {
	var agentID, spec string
	var upstream, exitCode bool
	cmd := &cobra.Command{
		Use:     "diff [--upstream] [<ability>...]",
		GroupID: groupReport,
		Short:   "Show your edits of an ability, or what an upgrade would bring",
		Long: `Show how abilities differ from what was published: files, rules and index entries.
Uncommitted changes of tracked files count, and what only your formatter changed
does not.

With --upstream, show what an upgrade would change, with your committed edits
merged in. Nothing is written.`,
		Example: `  git loopengine diff @acme/order-tools
  git loopengine diff --upstream
  git loopengine diff --upstream @acme/order-tools --spec @acme/order-tools@2`,
		ValidArgsFunction: a.completeAbilities,
		RunE: func(_ *cobra.Command, names []string) error {
			if spec != "" && (!upstream || len(names) != 1) {
				return usage("--spec goes with --upstream and one ability")
			}
			snapshot, upgrade := a.workTree, (*gitops.UpgradeOptions)(nil)
			if upstream {
				snapshot, upgrade = a.head, &gitops.UpgradeOptions{Spec: spec}
			}
			abilities, err := a.abilities(snapshot, agentID, names)
			if err != nil {
				return err
			}
			diffs, err := history.Diffs(a.ctx, a.in, abilities, upgrade)
			if err != nil {
				return err
			}
			if a.json {
				err = writeJSON(a.stdout, struct {
					Abilities []history.Diff `json:"abilities"`
				}{diffs})
			} else {
				printDiffs(a, diffs, upstream)
			}
			if err == nil && slices.ContainsFunc(diffs,
				func(diff history.Diff) bool { return diff.Error != "" || exitCode && !diff.Empty() }) {
				return errReported
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&upstream, "upstream", false, "show what an upgrade would bring")
	flags.StringVar(&spec, "spec", "", "with --upstream, the `spec` to compare with")
	flags.BoolVar(&exitCode, "exit-code", false, "exit with status 1 if there is a difference")
	a.agentFilterFlag(cmd, &agentID)
	a.jsonFlag(cmd)
	return cmd
}

func printDiffs(a *app, diffs []history.Diff, upstream bool) {
	var shown []history.Diff
	failed := false
	for _, diff := range diffs {
		if diff.Error != "" {
			failed = true
			a.hint("%s %s in %s: %s", a.errStyle.Red("error:"), diff.Ability, agentCell(a, diff.Project, diff.Agent),
				render.Plain(diff.Error))
		} else if !diff.Empty() {
			shown = append(shown, diff)
		}
	}
	switch {
	case len(shown) > 0:
		a.page()
	case failed:
	case upstream:
		a.hint("An upgrade would bring nothing.")
	default:
		a.hint("Nothing was edited.")
	}
	for i, diff := range shown {
		if i > 0 {
			a.say("")
		}
		if diff.Upgrade == nil {
			a.say("%s", a.style.Bold(string(render.Safely("Your edits of %s %s in %s",
				diff.Ability, diff.Version, agentCell(a, diff.Project, diff.Agent)))))
		} else {
			result := *diff.Upgrade
			a.say("%s", a.style.Bold(headline(result, true)))
			printFiles(a, result)
			printPermissions(a, result)
			printNeeds(a, result)
		}
		fmt.Fprintf(a.stdout, "\n%s", a.style.Patch(diff.Patch))
	}
}
