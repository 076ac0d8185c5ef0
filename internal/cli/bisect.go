package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"git-loopengine/gitops/bisect"
	"git-loopengine/gitops/history"
	"git-loopengine/gitops/review"
	"git-loopengine/internal/render"
	"git-loopengine/internal/text"
)

func init() { register(bisectCommand) }

func bisectCommand(a *app) *cobra.Command {
	var options bisect.Options
	cmd := &cobra.Command{
		Use:     "bisect [<ability>] --good <rev|version> [--bad <rev|version>] -- <command>...",
		GroupID: groupReport,
		Short:   "Find the version or hand edit that broke a command",
		Long: `Find the ability change or hand edit that broke a command. If an upgrade jumped
several versions, or if you give versions, the published ones in between are tried
too, with your edits merged in.

The command runs in a temporary worktree, with the project's node_modules. As for
"git bisect run", it exits with 0 for good, 125 to skip, any other status below 128
for bad, and a higher one to stop the search.

This runs versions that nobody has reviewed, with your user's rights and
environment. Only --with-env brings the .env files, and the variables that hold
secrets.`,
		Example: `  git loopengine bisect --good HEAD~20 -- npm test
  git loopengine bisect @acme/order-tools --good 1.0.0 -- npx tsx test/orders.ts`,
		DisableFlagsInUseLine: true,
		ValidArgsFunction:     a.completeAbilities,
		RunE: func(cmd *cobra.Command, args []string) error {
			dash := cmd.ArgsLenAtDash()
			switch {
			case dash < 0 || dash == len(args):
				return usage("put the command that tells good from bad after --")
			case dash > 1:
				return usage("name one ability at most")
			case options.Good == "":
				return usage("say with --good at which revision or version the command passed")
			}
			options.Ability, options.Command = strings.Join(args[:dash], ""), args[dash:]
			return runBisect(a, options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Good, "good", "", "a `revision or version` at which the command passes")
	flags.StringVar(&options.Bad, "bad", "", "a `revision or version` at which it fails (default HEAD)")
	flags.BoolVar(&options.WithEnv, "with-env", false, "give the command your .env files and your secret variables")
	a.agentFlag(cmd, &options.Agent)
	a.jsonFlag(cmd)
	return cmd
}

func runBisect(a *app, options bisect.Options) error {
	if err := a.open(); err != nil {
		return err
	}
	options.Output, options.Notify = a.stderr, a.note
	options.Starting = func() {
		secrets := "Your .env files are left out; --with-env brings them."
		if options.WithEnv {
			secrets = "Your .env files are copied in."
		}
		a.hint("%s this may run versions that nobody has reviewed, with your rights and environment.\n%s",
			a.errStyle.Yellow("warning:"), secrets)
	}
	options.Tried = func(try bisect.Try) { printTry(a, try) }
	result, err := bisect.Run(a.ctx, a.in, options)
	if err != nil {
		return err
	}
	var report *review.Report
	if result.Change != nil && result.Cause != bisect.Undecided {
		// The answer took minutes to find, and is worth having without its review.
		report, err = review.Trees(a.ctx, a.in.Locator, a.in.Sources, result.Before, result.After,
			review.Options{Agent: result.Change.Agent})
		if err != nil {
			report, result.Notes = nil, append(result.Notes, "it could not be reviewed: "+err.Error())
		}
	}
	if a.json {
		if err := writeJSON(a.stdout, struct {
			*bisect.Report
			Review *review.Report `json:"review,omitempty"`
		}{result, report}); err != nil {
			return err
		}
	} else {
		printBisection(a, result, report)
	}
	if result.Cause == bisect.Undecided {
		return errReported
	}
	return nil
}

func printTry(a *app, try bisect.Try) {
	switch try.Verdict {
	case bisect.Good:
		a.hint("%s  %s", a.errStyle.Green("good"), try.State)
	case bisect.Bad:
		a.hint("%s   %s", a.errStyle.Red("bad"), try.State)
	default:
		a.hint("%s  %s: %s", a.errStyle.Yellow("skip"), try.State, try.Reason)
	}
}

func printBisection(a *app, result *bisect.Report, report *review.Report) {
	a.hint("")
	a.say("%s", a.style.Bold(string(causeOf(a, result))))
	var rows [][]render.Styled
	for _, suspect := range result.Suspects {
		rows = append(rows, []render.Styled{"suspect", render.Cell(suspect)})
	}
	if result.LastGood != "" {
		rows = append(rows, []render.Styled{"last good", render.Cell(result.LastGood)})
	}
	if result.Cause == bisect.Edit {
		_, parts := describeChange(*result.Change)
		rows = append(rows, []render.Styled{"edited", parts})
	}
	if commit := result.Commit; commit != nil {
		rows = append(rows, []render.Styled{
			"commit", render.Safely("%s %s (%s, %s)", a.style.Yellow(commit.ID.Short()), commit.Subject,
				commit.Author.Name, commit.Author.When.Format(time.DateOnly)),
		})
	}
	rows = append(rows, []render.Styled{"found in", render.Safely("%s of the command", text.Count(result.Runs, "run"))})
	for _, note := range result.Notes {
		rows = append(rows, []render.Styled{"note", render.Cell(note)})
	}
	a.table("  ", rows)
	if report != nil {
		if result.Cause != bisect.Edit {
			report.DropDiffs() // a whole version's diff would bury the answer
		}
		a.say("")
		fmt.Fprint(a.stdout, outlineReview(report).Text(a.style))
	}
	switch {
	case result.GoBack == "":
	// The review may have pushed the answer off the screen.
	case result.FirstBad != result.LastGood && result.FirstBad != "":
		a.say("\nThe fault came in %s. To go back to %s:\n  %s", result.FirstBad, result.LastGood, result.GoBack)
	case result.LastGood != "":
		a.say("\nTo go back to %s:\n  %s", result.LastGood, result.GoBack)
	default:
		a.say("\nTo undo it:\n  %s", result.GoBack)
	}
}

func causeOf(a *app, result *bisect.Report) render.Styled {
	switch change := result.Change; {
	case result.Cause == bisect.Undecided:
		return "Not everything could be tried, so the cause is one of these."
	case result.Cause == bisect.Other:
		return "The cause is not an ability."
	case result.Cause == bisect.Version && result.FirstBad == result.LastGood:
		return render.Safely("The cause is new content of %s %s, under the same version, in %s.",
			change.Ability, result.FirstBad, agentCell(a, change.Project, change.Agent))
	case result.Cause == bisect.Version:
		return render.Safely("The first bad version is %s %s, in %s.",
			change.Ability, result.FirstBad, agentCell(a, change.Project, change.Agent))
	default:
		what := map[history.Action]string{history.Edit: "a hand edit", history.Add: "the install",
			history.Remove: "the removal"}[change.Action]
		return render.Safely("The cause is %s of %s %s, in %s.",
			what, change.Ability, change.Version, agentCell(a, change.Project, change.Agent))
	}
}
