package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"git-loopengine/gitops"
)

func (a *app) jsonFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.json, "json", false, "print one JSON document")
}

// The values of --format.
const (
	formatText     = "text"
	formatJSON     = "json"
	formatMarkdown = "markdown"
	formatSARIF    = "sarif"
	formatGitHub   = "github"
)

func formatFlag(cmd *cobra.Command, format *string, formats []string) {
	cmd.Flags().StringVar(format, "format", formatText, "the `form` of the output: "+strings.Join(formats, ", "))
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
}

// settleFormat checks --format, and makes its value json the same as --json.
func (a *app) settleFormat(cmd *cobra.Command, format string, formats []string) error {
	switch {
	case !slices.Contains(formats, format):
		return usage("--format takes one of " + strings.Join(formats, ", "))
	case format == formatJSON:
		a.json = true
	case a.json && cmd.Flags().Changed("format"):
		return usage("--json and --format " + format + " exclude each other")
	}
	return nil
}

// agentFlag adds --agent to a command that needs one agent, and can often tell which.
func (a *app) agentFlag(cmd *cobra.Command, id *string) {
	cmd.Flags().StringVar(id, "agent", "", "the agent's `name` below agents/, where it is not clear")
	_ = cmd.RegisterFlagCompletionFunc("agent", a.completeAgents)
}

// agentFilterFlag adds --agent to a command that covers every agent without it.
func (a *app) agentFilterFlag(cmd *cobra.Command, id *string) {
	a.agentFlag(cmd, id)
	cmd.Flags().Lookup("agent").Usage = "only the agent of this `name`"
}

func dryRunFlag(cmd *cobra.Command, dryRun *bool) {
	cmd.Flags().BoolVarP(dryRun, "dry-run", "n", false, "show what would happen, and change nothing")
}

// landFlags adds the flags of every command that commits.
func (a *app) landFlags(cmd *cobra.Command, options *gitops.LandOptions) {
	flags := cmd.Flags()
	dryRunFlag(cmd, &options.DryRun)
	flags.StringVar(&options.Branch, "branch", "",
		"commit to a new branch of this `name`, and leave your checkout alone")
	flags.BoolVar(&options.Autostash, "autostash", false, "set uncommitted changes aside, and put them back afterwards")
	flags.BoolVar(&options.NoVerify, "no-verify", false, "skip the commit-msg hook")
	a.jsonFlag(cmd)
}

func installFlags(cmd *cobra.Command, options *gitops.InstallOptions) {
	flags := cmd.Flags()
	flags.BoolVar(&options.Namespace, "namespace", false,
		"install new tools, skills and rules under the ability's name")
	flags.BoolVar(&options.AllowForeignRules, "allow-foreign-rules", false,
		"accept rules that loosen tools which the ability does not ship")
}

func baseFlag(cmd *cobra.Command, spec *string) {
	cmd.Flags().StringVar(spec, "base", "", "a `spec` of the installed version, if history and source lack it")
}
