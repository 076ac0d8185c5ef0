package cli

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"git-loopengine/gitops/history"
	"git-loopengine/internal/render"
	"git-loopengine/project"
)

func init() { register(logCommand) }

func logCommand(a *app) *cobra.Command {
	var options history.LogOptions
	cmd := &cobra.Command{
		Use:     "log [<ability> | <path>]",
		GroupID: groupReport,
		Short:   "List the adds, upgrades, removals and hand edits of abilities",
		Long: `List the adds, upgrades, removals and hand edits of abilities, newest first.
With a path, say which ability the file came from, and list what changed it.

It compares trees, so it is also right after a squash, and for what another
installer put there.`,
		Example: `  git loopengine log
  git loopengine log @acme/order-tools --agent support
  git loopengine log agents/support/tools/get_order.ts`,
		Args: takes(0, 1),
		ValidArgsFunction: func(cmd *cobra.Command, typed []string, start string) ([]string, cobra.ShellCompDirective) {
			names, _ := a.completeAbilities(cmd, typed, start)
			return names, cobra.ShellCompDirectiveDefault
		},
		RunE: func(_ *cobra.Command, args []string) error {
			if options.Limit < 0 {
				return usage("--max-count cannot be negative")
			}
			options.Target = strings.Join(args, "")
			if err := a.open(); err != nil {
				return err
			}
			log, err := history.ReadLog(a.ctx, a.in.Locator, a.in.Formatter, options)
			if err != nil {
				return err
			}
			if a.json {
				return writeJSON(a.stdout, log)
			}
			printLog(a, log)
			return nil
		},
	}
	cmd.Flags().IntVarP(&options.Limit, "max-count", "n", 0, "list at most this `number` of events")
	a.agentFilterFlag(cmd, &options.Agent)
	a.jsonFlag(cmd)
	return cmd
}

func printLog(a *app, log *history.Log) {
	if slices.ContainsFunc(log.Events, func(event history.Event) bool { return event.Action == history.Present }) {
		a.hint("This clone is shallow, so it does not show who added what is only \"present\". " +
			"Run `git fetch --unshallow` for the rest.")
	}
	a.page()
	switch {
	case log.Origin != nil:
		printOrigin(a, log.Path, log.Origin)
	case len(log.Events) > 0:
	case log.Path != "":
		a.say("%s did not come from an ability.", a.shown(log.Path))
	default:
		a.say("No ability was ever installed.")
	}
	if len(log.Events) == 0 {
		return
	}
	rows := [][]render.Styled{
		a.heading("COMMIT", "DATE", "AUTHOR", "AGENT", "ACTION", "ABILITY", "VERSION", "SOURCE OR EDIT"),
	}
	for _, event := range log.Events {
		version, detail := describeChange(event.AbilityChange)
		rows = append(rows, []render.Styled{
			a.style.Yellow(event.Commit.ID.Short()), render.Cell(event.Commit.Author.When.Format(time.DateOnly)),
			render.Cell(event.Commit.Author.Name),
			agentCell(a, event.Project, event.Agent), render.Cell(string(event.Action)), render.Cell(event.Ability),
			version, detail,
		})
	}
	a.table("", rows)
}

// maxListedParts keeps an edit on one line.
const maxListedParts = 3

func describeChange(change history.AbilityChange) (version, detail render.Styled) {
	switch {
	case change.ChangesVersion():
		return render.Safely("%s -> %s", change.From, change.Version), render.Cell(change.Spec)
	case change.Action == history.Move:
		return render.Cell(change.Version), render.Safely("from the agent %s", change.From)
	case change.Action != history.Edit:
		return render.Cell(change.Version), render.Cell(change.Spec)
	}
	var names []string
	for _, part := range change.Parts[:min(len(change.Parts), maxListedParts)] {
		name := part.Name
		if part.Kind != project.FilePart {
			name = string(part.Kind) + " " + name
		}
		if part.Change != project.Modified {
			name += " (" + string(part.Change) + ")"
		}
		names = append(names, name)
	}
	detail = render.Cell(strings.Join(names, ", "))
	if more := len(change.Parts) - len(names); more > 0 {
		detail = render.Safely("%s and %d more", detail, more)
	}
	return render.Cell(change.Version), detail
}

func printOrigin(a *app, at string, origin *history.Origin) {
	relation := "came from"
	if origin.Own {
		relation = "was added by hand to a skill of"
	} else if origin.Generated {
		relation = "was generated for a specialist of"
	}
	a.say("%s %s %s %s", a.shown(at), relation, a.style.Bold(origin.Ability), origin.Version)
	rows := [][]render.Styled{{"source", render.Cell(cmp.Or(origin.Spec, "not recorded"))}}
	if origin.Published != "" {
		rows = append(rows, []render.Styled{"published as", render.Cell(origin.Published)})
	}
	if origin.Installed != at {
		rows = append(rows, []render.Styled{"moved from", render.Cell(a.shown(origin.Installed))})
	}
	a.table("  ", rows)
	a.say("")
}
