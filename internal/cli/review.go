package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"git-loopengine/gitops/review"
	"git-loopengine/internal/sets"
)

func init() { register(reviewCommand) }

func reviewCommand(a *app) *cobra.Command {
	var options review.Options
	var format, accepted string
	var failOn []string
	var noDiff bool
	formats := []string{formatText, formatMarkdown, formatJSON}
	var gates []string
	for _, gate := range review.Gates {
		gates = append(gates, string(gate))
	}
	cmd := &cobra.Command{
		Use:     "review [<base>..<head>]",
		GroupID: groupReport,
		Short:   "Show what a branch lets the agents do",
		Long: `Show what a branch lets the agents do: each decision before and after, new reach,
versions, and upstream's changes apart from local edits.

Like a pull request, it compares commits, from the one at which <head> left <base>.
By default that is this branch against the default branch.

--fail-on unverified implies --verify. The gate code stops any change in what a tool
that is not denied runs, and instructions any change in a skill or a prompt.`,
		Example: `  git loopengine review
  git loopengine review HEAD~1..HEAD --no-diff
  git loopengine review origin/main..HEAD --format markdown --fail-on loosen,unverified`,
		Args:              takes(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.settleFormat(cmd, format, formats); err != nil {
				return err
			}
			if slices.ContainsFunc(failOn, func(gate string) bool { return !slices.Contains(gates, gate) }) {
				return usage("--fail-on takes any of " + strings.Join(gates, ", ") + ", with commas between them")
			}
			options.Verify = options.Verify || slices.Contains(failOn, string(review.GateUnverified))
			if err := a.open(); err != nil {
				return err
			}
			report, err := review.Range(a.ctx, a.in.Locator, a.in.Sources, strings.Join(args, ""), options)
			if err != nil {
				return err
			}
			excused := &review.Report{}
			if base, _, _ := strings.Cut(strings.Join(args, ""), ".."); accepted != "" {
				excused, err = review.Range(a.ctx, a.in.Locator, a.in.Sources, base+".."+accepted, options)
				if err != nil {
					return err
				}
			}
			if err := writeReview(a, report, format, noDiff); err != nil {
				return err
			}
			return gateReview(a, report.Findings(), excused.Findings(), failOn)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.Verify, "verify", false, "fetch each new version from its source again, and compare")
	flags.StringSliceVar(&failOn, "fail-on", nil, "exit with status 1 on these `findings`: "+strings.Join(gates, ", "))
	flags.StringVar(&accepted, "accepted", "", "pass the findings that this `commit` has against the base too")
	formatFlag(cmd, &format, formats)
	flags.BoolVar(&noDiff, "no-diff", false, "leave out the diffs")
	_ = cmd.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions(gates, cobra.ShellCompDirectiveNoFileComp))
	a.agentFilterFlag(cmd, &options.Agent)
	a.jsonFlag(cmd)
	return cmd
}

func writeReview(a *app, report *review.Report, format string, noDiff bool) (err error) {
	if noDiff {
		report.DropDiffs()
	}
	switch {
	case a.json:
		return writeJSON(a.stdout, report)
	case format == formatMarkdown:
		_, err = fmt.Fprint(a.stdout, outlineReview(report).Markdown())
	default:
		a.page()
		fmt.Fprint(a.stdout, outlineReview(report).Text(a.style))
		a.endPaging()
	}
	if report.Base == report.Head {
		a.hint("note: there is no commit to review, since the base has them all; for the last one, " +
			"run `git loopengine review HEAD~1`")
	}
	return err
}

func gateReview(a *app, found, accepted review.Findings, failOn []string) error {
	failed := slices.DeleteFunc(failOn, func(gate string) bool {
		left := sets.Without(found[review.Gate(gate)], accepted[review.Gate(gate)])
		for _, each := range left {
			if slices.ContainsFunc(review.Gates, func(g review.Gate) bool { return len(accepted[g]) > 0 }) {
				a.hint("not accepted: %s", each)
			}
		}
		return len(left) == 0
	})
	if len(failed) == 0 {
		return nil
	}
	a.hint("%s --fail-on %s", a.errStyle.Red("failed:"), strings.Join(failed, ","))
	return errReported
}
