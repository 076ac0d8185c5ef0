package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"git-loopengine/internal/finding"
	"git-loopengine/internal/render"
	"git-loopengine/internal/text"
	"git-loopengine/project/check"
)

func init() { register(checkCommand) }

func checkCommand(a *app) *cobra.Command {
	options := check.Options{Dir: "."}
	formats := []string{formatText, formatJSON, formatSARIF, formatGitHub}
	var format string
	var strict bool
	cmd := &cobra.Command{
		Use:     "check [<dir>]",
		GroupID: groupGuard,
		Short:   "Validate agents' rules, tools and skills, or an ability's folder",
		Long: `Validate every agent's rules, tools, skills and specialists, hand-written ones too.
Errors exit 1; warnings do so only with --strict. A comment such as
"# loopengine-ignore <id>" silences a warning on its line or the next.

Given an ability's own folder, report all that add would refuse, and what npm
would leave out of the package.`,
		Example: `  git loopengine check
  git loopengine check --staged --strict
  git loopengine check --rev origin/main --format sarif
  git loopengine check ../order-tools`,
		Args:              takes(0, 1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := cmp.Or(a.settleFormat(cmd, format, formats), excludes(cmd, "staged", "rev")); err != nil {
				return err
			}
			switch {
			case options.New && !options.Staged:
				return usage("--new needs --staged")
			case options.New && options.Agent != "":
				return usage("--new covers the whole commit, so it does not go with --agent")
			case cmd.Flags().Changed("rev") && options.Revision == "":
				return usage("--rev needs a commit")
			}
			if len(args) > 0 {
				options.Folder = args[0]
			}
			result, err := check.Run(a.ctx, options)
			if err == nil {
				err = printCheck(a, result, format, options.New)
			}
			if err == nil && (result.Findings.Err() != nil || strict && len(result.Findings) > 0) {
				return errReported
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.Staged, "staged", false, "check exactly what would be committed")
	flags.BoolVar(&options.New, "new", false, "with --staged, report only what the commit brings in")
	flags.StringVar(&options.Revision, "rev", "", "check this `commit`")
	flags.BoolVar(&strict, "strict", false, "fail on warnings too")
	formatFlag(cmd, &format, formats)
	a.agentFilterFlag(cmd, &options.Agent)
	a.jsonFlag(cmd)
	return cmd
}

type checkDocument struct {
	Findings finding.List  `json:"findings"`
	Errors   int           `json:"errors"`
	Warnings int           `json:"warnings"`
	Agents   int           `json:"agents"`
	LeftOut  []leftOutPath `json:"leftOut,omitempty"`
}

type leftOutPath struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

func printCheck(a *app, result check.Report, format string, onlyNew bool) error {
	document := checkDocument{
		Findings: append(finding.List{}, result.Findings...), Errors: len(result.Findings.Errors()),
		Agents: result.Agents,
	}
	document.Warnings = len(result.Findings) - document.Errors
	for _, skipped := range result.LeftOut {
		document.LeftOut = append(document.LeftOut, leftOutPath{skipped.Path, string(skipped.Reason)})
	}
	switch {
	case a.json:
		return writeJSON(a.stdout, document)
	case format == formatSARIF:
		return writeJSON(a.stdout, render.SARIF(result.Findings, version))
	case format == formatGitHub:
		return render.GitHub(a.stdout, result.Findings)
	}
	shown := shownFrom(result.Top)
	for _, f := range result.Findings {
		severity := a.style.Yellow(string(f.Severity))
		if f.Severity == finding.Error {
			severity = a.style.Red(string(f.Severity))
		}
		a.say("%s:%d:%d: %s: %s %s\n  fix: %s",
			shown(f.File), f.Line, f.Column, severity, f.Message, a.style.Faint("["+f.ID+"]"), f.Fix)
	}
	printLeftOut(a, document.LeftOut)

	var parts []string
	if document.Errors > 0 {
		parts = append(parts, text.Count(document.Errors, "error"))
	}
	if document.Warnings > 0 {
		parts = append(parts, text.Count(document.Warnings, "warning"))
	}
	counts := cmp.Or(strings.Join(parts, " and "), "no findings")
	switch {
	case result.IsPackage:
		a.hint("Checked the ability: %s.", counts)
	case !onlyNew:
		a.hint("Checked %s: %s.", text.Count(result.Agents, "agent"), counts)
	case len(result.Findings) > 0:
		a.hint("git loopengine: this commit brings in %s.", counts)
	}
	return nil
}

// printLeftOut lists the paths under each reason.
func printLeftOut(a *app, paths []leftOutPath) {
	slices.SortStableFunc(paths, func(a, b leftOutPath) int { return cmp.Compare(a.Reason, b.Reason) })
	for i, each := range paths {
		if i == 0 || each.Reason != paths[i-1].Reason {
			a.say("Not in the package, because it %s:", each.Reason)
		}
		a.say("  %s", each.Path)
	}
}

// shownFrom returns a function that gives a path below top as the user would type it from their folder.
func shownFrom(top string) func(string) string {
	here, _ := os.Getwd()
	// Git names the top without links.
	here, _ = filepath.EvalSymlinks(here)
	if resolved, err := filepath.EvalSymlinks(top); err == nil {
		top = resolved
	}
	return func(at string) string {
		whole := filepath.Join(top, at)
		if relative, err := filepath.Rel(here, whole); err == nil {
			return filepath.ToSlash(relative)
		}
		return whole
	}
}
