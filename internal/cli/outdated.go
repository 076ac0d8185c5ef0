package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"git-loopengine/gitops/history"
	"git-loopengine/internal/render"
)

func init() { register(outdatedCommand) }

func outdatedCommand(a *app) *cobra.Command {
	var agentID string
	var exitCode bool
	cmd := &cobra.Command{
		Use:     "outdated [<ability>...]",
		GroupID: groupReport,
		Short:   "Compare each ability with what its source offers",
		Long: `Show each ability's current version, the one that its spec wants now, and the
latest release. Each source is asked once. One that cannot be reached is reported,
the rest are shown, and the exit status is 1.`,
		Example: `  git loopengine outdated
  git loopengine outdated --agent support --json`,
		ValidArgsFunction: a.completeAbilities,
		RunE: func(_ *cobra.Command, names []string) error {
			abilities, err := a.abilities(a.head, agentID, names)
			if err != nil {
				return err
			}
			offers, err := history.Outdated(a.ctx, a.in.Sources, abilities)
			if err != nil {
				return err
			}
			if a.json {
				err = writeJSON(a.stdout, struct {
					Abilities []history.Offer `json:"abilities"`
				}{offers})
			} else {
				printOffers(a, offers)
			}
			if err == nil && slices.ContainsFunc(offers,
				func(offer history.Offer) bool { return offer.Error != "" || exitCode && offer.Outdated }) {
				return errReported
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit with status 1 if anything is outdated")
	a.agentFilterFlag(cmd, &agentID)
	a.jsonFlag(cmd)
	return cmd
}

func printOffers(a *app, offers []history.Offer) {
	if len(offers) == 0 {
		a.say("No ability is installed.")
		return
	}
	rows := [][]render.Styled{a.heading("AGENT", "ABILITY", "CURRENT", "WANTED", "LATEST", "STATE", "SOURCE")}
	var failures, advice []string
	once := func(list *[]string, line string) {
		if line != "" && !slices.Contains(*list, line) {
			*list = append(*list, line)
		}
	}
	for _, offer := range offers {
		state, next := offerState(a, offer)
		rows = append(rows, []render.Styled{
			agentCell(a, offer.Project, offer.Agent), render.Cell(offer.Ability), render.Cell(offer.Current),
			render.Cell(offer.Wanted), render.Cell(offer.Latest), state, render.Cell(offer.Spec),
		})
		once(&failures, offer.Error)
		once(&advice, next)
	}
	a.table("", rows)
	for _, failure := range failures {
		a.hint("%s %s", a.errStyle.Red("error:"), render.Plain(strings.TrimSpace(failure)))
	}
	for _, next := range advice {
		a.hint("%s", next)
	}
}

// offerState returns an ability's state, and what the user can do about it.
func offerState(a *app, offer history.Offer) (state render.Styled, next string) {
	const upgradeAll = "Look with `git loopengine diff --upstream`, and upgrade with `git loopengine upgrade --all`."
	switch {
	case offer.Error != "":
		return a.style.Red("unknown"), ""
	case !offer.Outdated:
		return a.style.Green("up to date"), ""
	case offer.Pinned:
		return a.style.Yellow("pinned"), "What is pinned moves only by name: `git loopengine upgrade <ability>`."
	case offer.Wanted != offer.Current:
		return a.style.Yellow("outdated"), upgradeAll
	case offer.Latest != offer.Current:
		return a.style.Yellow("held by spec"),
			"To go past a spec, give another: `git loopengine upgrade <ability> --spec <spec>`."
	default:
		return a.style.Yellow("content changed"), upgradeAll
	}
}
