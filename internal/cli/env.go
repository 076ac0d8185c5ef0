package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"git-loopengine/internal/render"
	"git-loopengine/internal/text"
	"git-loopengine/project/env"
)

func init() { register(envCommand) }

type envDocument struct {
	Variables []env.Status `json:"variables"`
}

func envCommand(a *app) *cobra.Command {
	var agentID string
	var check bool
	cmd := &cobra.Command{
		Use:     "env",
		GroupID: groupReport,
		Short:   "List the environment variables that abilities need",
		Long: `List each variable that the installed abilities declare, who needs it, and
where the runtime finds it: in the agent's .env, then as <AGENT>_<NAME> and as
<NAME> in the environment or the project's .env. No value is ever printed.`,
		Example: `  git loopengine env --check
  git loopengine env set ORDERS_TOKEN`,
		Args: onlySubcommands,
		RunE: func(*cobra.Command, []string) error {
			statuses, err := envStatuses(a, agentID)
			if err != nil {
				return err
			}
			if !a.json {
				printEnv(a, statuses)
			} else if err := writeJSON(a.stdout, envDocument{append([]env.Status{}, statuses...)}); err != nil {
				return err
			}
			unset := slices.DeleteFunc(statuses, func(s env.Status) bool { return s.Set })
			if len(unset) == 0 {
				return nil
			}
			where := ""
			if project := a.shown(unset[0].Project); project != "." && !strings.HasPrefix(project, "..") {
				where = ", in " + project
			}
			a.hint("%s not set; start with `%s`%s.", text.Count(len(unset), "variable"), unset[0].SetCommand(), where)
			if check {
				return errReported
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "exit with status 1 if a variable is not set")
	a.agentFilterFlag(cmd, &agentID)
	a.jsonFlag(cmd)
	cmd.AddCommand(envSetCommand(a))
	return cmd
}

func envStatuses(a *app, agentID string) ([]env.Status, error) {
	if err := a.open(); err != nil {
		return nil, err
	}
	agents, err := a.in.Locator.Agents(a.in.Locator.Disk, agentID)
	if err != nil {
		return nil, err
	}
	return env.List(a.in.Locator, agents)
}

func printEnv(a *app, statuses []env.Status) {
	if len(statuses) == 0 {
		a.say("No installed ability declares a variable.")
		return
	}
	rows := [][]render.Styled{a.heading("AGENT", "VARIABLE", "STATE", "NEEDED BY", "DESCRIPTION")}
	for _, s := range statuses {
		state := a.style.Red("unset")
		if s.Set {
			state = a.style.Green("set in " + text.OneLine(s.Where))
		}
		description := s.Description
		if len(s.Options) > 0 {
			description += " (" + strings.Join(s.Options, ", ") + ")"
		}
		if s.Secret {
			description += " (secret)"
		}
		rows = append(rows, []render.Styled{
			agentCell(a, s.Project, s.Agent), render.Cell(s.Name), state, render.Cell(strings.Join(s.Abilities, ", ")),
			render.Cell(strings.Join(strings.Fields(description), " ")),
		})
	}
	a.table("", rows)
	for _, s := range statuses {
		if s.Note != "" {
			a.hint("note: %s of %s: %s", s.Name, s.Agent, s.Note)
		}
	}
}
