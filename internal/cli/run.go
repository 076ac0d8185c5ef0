package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"git-loopengine/ability/agent"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/runner/launch"
	"git-loopengine/project"
)

func init() { register(runCommand) }

func runCommand(a *app) *cobra.Command {
	var options launch.Run
	request := launch.Request{Run: &options}
	cmd := &cobra.Command{
		Use:     "run <specialist> [<task>]",
		GroupID: groupSpecialists,
		Short:   "Give a specialist a task, and print its result",
		Long: `Give a specialist a task, and print its result. Without a task, or with -, it is
read from standard input.

The specialist runs in a fresh conversation, with the agent's soul, model and
memory, and with its own prompt, MCP servers and granted scopes.

Each limit can also be set by a variable: LOOPENGINE_MAX_TURNS for --max-turns.`,
		Example: `  git loopengine run audit_bill --agent support "Is bill 7 right?"
  git loopengine run audit_bill --json --transcript run.json < task.txt`,
		Args: takes(1, 2),
		ValidArgsFunction: func(cmd *cobra.Command, typed []string, _ string) (names []string,
			_ cobra.ShellCompDirective) {
			for _, set := range setsToComplete(a, cmd) {
				if len(typed) == 0 {
					names = append(names, specialist.Names(set.Specialists)...)
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Specialist, options.JSON = args[0], a.json
			switch {
			case options.FromTool:
			case len(args) == 1 && isTerminal(a.stdin):
				return usage("give the task as an argument, or on standard input")
			case len(args) == 2 && args[1] != "-":
				options.Task = &args[1]
			}
			return launchRuntime(cmd, request, options.Specialist)
		},
	}
	runtimeFlags(a, cmd, &request)
	a.jsonFlag(cmd)
	cmd.Flags().StringVar(&options.Transcript, "transcript", "", "save the whole conversation to this `file`, as JSON")
	fromToolFlag(cmd, &options.FromTool)
	return cmd
}

// fromToolFlag adds the flag with which tool files say that JSON comes on standard input.
// Installed tool files depend on it.
func fromToolFlag(cmd *cobra.Command, set *bool) {
	cmd.Flags().BoolVar(set, "from-tool", false, "")
	cmd.Flags().Lookup("from-tool").Hidden = true
}

// runtimeFlags adds what run and serve have in common.
func runtimeFlags(a *app, cmd *cobra.Command, r *launch.Request) {
	a.agentFlag(cmd, &r.Agent)
	flags, defaults := cmd.Flags(), launch.DefaultLimits
	flags.StringVar(&r.SoulFile, "soul", "", "the system prompt's `file` (default SOUL.md, else systemPrompt)")
	flags.StringVar(&r.Model, "model", "", "the model, as `provider/name` (default the agent's)")
	flags.StringVar(&r.BaseURL, "base-url", "", "the model's `address` (default the agent's, else the provider's)")
	flags.StringVar(&r.Tenant, "tenant", agent.DefaultTenant, "the `tenant` whose rules and memory apply")
	flags.IntVar(&r.Limits.Turns, "max-turns", 0,
		fmt.Sprintf("limit the `number` of replies (default the agent's, else %d)", defaults.Turns))
	flags.DurationVar(&r.Limits.Time, "timeout", defaults.Time, "limit the `time` of a run")
	flags.DurationVar(&r.Limits.ToolTime, "tool-timeout", defaults.ToolTime,
		"limit the `time` of a server's start or a tool call")
	flags.IntVar(&r.Limits.ToolOutput, "max-output", defaults.ToolOutput, "limit the `characters` of a tool's result")
	flags.Int64Var(&r.MaxTokens, "max-tokens", 0, "limit the `tokens` of a reply (default the agent's)")
}

// launchRuntime hands this process over to the runtime program. It returns only an error.
func launchRuntime(cmd *cobra.Command, request launch.Request, grantee string) error {
	for _, name := range []string{"max-turns", "timeout", "tool-timeout", "max-output", "max-tokens"} {
		flag, variable := cmd.Flags().Lookup(name), "LOOPENGINE_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		if value := os.Getenv(variable); value != "" && !flag.Changed {
			if err := cmd.Flags().Set(name, value); err != nil {
				return usageError{fmt.Errorf("%s is no value for --%s: %w", variable, name, err)}
			}
		}
		if value := flag.Value.String(); flag.Changed && (value[0] == '-' || value == "0" || value == "0s") {
			return usage("--" + name + " must be more than zero")
		}
	}
	if request.Tenant == "" || strings.Contains(request.Tenant, "/") {
		return usage("--tenant takes a tenant alone; the environment is LOOPENGINE_ENV")
	}
	if err := launch.RefuseNested(cmd.Name()); err != nil {
		return err
	}
	projectDir, found, err := locateAgent(request.Agent, grantee)
	if err != nil {
		return err
	}
	request.ProjectDir, request.Agent, request.Version = projectDir, found.ID, version
	return launch.Exec(request)
}

// locateAgent finds the one agent on disk that the user means. It starts no git, since a deployment may have none.
func locateAgent(id, grantee string) (projectDir string, found *project.Agent, err error) {
	l, err := project.OpenWithoutGit(".")
	if err != nil {
		return "", nil, err
	}
	found, err = l.Agent(l.Disk, id, defines(grantee))
	return l.Top, found, err
}

// defines prefers, among several agents, those that have a specialist or domain of some name.
func defines(grantee string) func(*project.Agent) bool {
	return func(a *project.Agent) bool {
		set, _ := a.Specialists()
		_, found := specialist.Find(set.Grantees(), grantee)
		return found
	}
}
