package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"git-loopengine/gitops"
	"git-loopengine/internal/npm/npmspec"
	"git-loopengine/internal/prompt"
)

func init() { register(upgradeCommand) }

func upgradeCommand(a *app) *cobra.Command {
	var agentID string
	var all, resume, abort, yes bool
	var land gitops.LandOptions
	var options gitops.UpgradeOptions
	cmd := &cobra.Command{
		Use:        "upgrade (<ability>[@<version>]... | --all | --continue | --abort)",
		Aliases:    []string{"upgrade-ability"},
		SuggestFor: []string{"update"},
		GroupID:    groupChange,
		Short:      "Merge an ability's new version with your edits",
		Long: `Merge an ability's new version with your edits, three ways.

Without --spec, a bare name or an exact version goes to latest, a range stays inside
the range, a git branch goes to its tip, a version tag to the highest version tag,
and a commit id stays. It never goes down, and never changes registry.
With --all, an exact version, a tag or a commit id is held where it is.
<ability>@<version> goes up or down to a version or range on the installed source.

A conflict leaves git's usual markers and state. Resolve it and run "git commit" or
--continue, or undo it with --abort. Where several abilities are upgraded, one that
would conflict is skipped and the rest go on.

At a terminal, an upgrade that loosens what an agent may do asks before it commits.`,
		Example: `  git loopengine upgrade @acme/order-tools
  git loopengine upgrade @acme/order-tools@1.4.0
  git loopengine upgrade --all --branch abilities/upgrades`,
		ValidArgsFunction: a.completeAbilities,
		RunE: func(cmd *cobra.Command, names []string) error {
			starting := []string{"all", "spec", "dry-run", "branch"}
			if err := cmp.Or(excludes(cmd, "continue", "abort"), excludes(cmd, "continue", starting...),
				excludes(cmd, "abort", starting...)); err != nil {
				return err
			}
			switch {
			case (resume || abort) && len(names) > 0:
				return usage("--continue and --abort take no ability")
			case resume || abort:
				return finishUpgrade(a, abort, land.NoVerify)
			case !all && len(names) == 0:
				return usage("name an ability to upgrade, or pass --all")
			case len(names) != 1 && options.Spec+options.Base != "":
				return usage("--spec and --base are for one ability")
			}
			if options.Versions = cutVersions(names); len(options.Versions) > 0 && options.Spec != "" {
				return usage("give the version after the name or in --spec, not both")
			}
			options.HoldPinned = all && options.Spec == ""
			plan, err := newPlan(a, land)
			if err != nil {
				return err
			}
			abilities, err := selectAbilities(a, plan, agentID, names, all)
			if err == nil && !all && len(abilities) == 1 {
				err = plan.Upgrade(a.ctx, abilities[0], options)
			} else if err == nil {
				err = plan.UpgradeEach(a.ctx, abilities, options)
			}
			if err == nil && !yes && !land.DryRun {
				err = confirmLoosening(a, plan)
			}
			return landPlan(a, plan, land, err)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Spec, "spec", "", "go to this `spec`, up or down, and record it")
	flags.BoolVar(&all, "all", false, "upgrade in every agent: all abilities, or those named")
	flags.BoolVar(&land.Linear, "linear", false, "make one ordinary commit, never a merge commit")
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask before an upgrade that loosens")
	flags.BoolVar(&resume, "continue", false, "commit an upgrade whose conflicts you have resolved")
	flags.BoolVar(&abort, "abort", false, "undo an upgrade that stopped at a conflict")
	a.agentFlag(cmd, &agentID)
	a.landFlags(cmd, &land)
	installFlags(cmd, &options.InstallOptions)
	baseFlag(cmd, &options.Base)
	return cmd
}

// confirmLoosening asks only where somebody can answer.
func confirmLoosening(a *app, plan *gitops.Plan) error {
	if !isTerminal(a.stdin) {
		return nil
	}
	results := plan.Loosening()
	if len(results) == 0 {
		return nil
	}
	asking := *a
	asking.stdout, asking.style = a.stderr, a.errStyle
	for _, result := range results {
		asking.say("%s", asking.style.Bold(headline(result, true)))
		printPermissions(&asking, result)
	}
	if agreed, _ := prompt.Confirm(a.ctx, a.stdin, a.stderr, "This loosens what the agent may do. Go on?"); !agreed {
		return cmp.Or(a.ctx.Err(), errors.New("the upgrade was not confirmed, so nothing was changed"))
	}
	return nil
}

// cutVersions takes the version off each name that has one.
func cutVersions(names []string) map[string]string {
	versions := map[string]string{}
	for i, name := range names {
		s, err := npmspec.Parse(name)
		if err == nil && s.Kind == npmspec.Registry && s.Want != "" && s.Alias+s.Location == "" {
			names[i], versions[s.Name] = s.Name, s.Want
		}
	}
	return versions
}

func finishUpgrade(a *app, abort, noVerify bool) error {
	err := a.lock()
	if err != nil {
		return err
	}
	var result *gitops.Result
	if abort {
		result, err = gitops.Abort(a.in.Locator.Repo)
	} else {
		result, err = gitops.Continue(a.ctx, a.in.Locator, noVerify)
	}
	switch {
	case err != nil:
		return err
	case a.json:
		return writeJSON(a.stdout, changeDocument{Results: []gitops.Result{*result}})
	case abort:
		a.say("Undid the %s of %s in %s.", result.Action, result.Ability, result.Agent)
	default:
		a.say("Committed %s %s in %s as %s.", result.Ability, result.Version, result.Agent, result.Commit.Short())
	}
	return nil
}
