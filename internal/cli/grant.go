package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"git-loopengine/ability/specialist"
	"git-loopengine/gitops"
	"git-loopengine/internal/git"
	"git-loopengine/internal/runner/launch"
	"git-loopengine/project"
)

func init() { register(grantCommand) }

func grantCommand(a *app) *cobra.Command {
	return grantsCommand(a, &cobra.Command{
		Use:   "grant <specialist> <scope>...",
		Short: "Give a specialist or domain scopes that it requests, as a commit",
		Long: `Give a specialist or domain scopes that it requests, as a commit.

A file only requests scopes. A run has those that are also granted, as committed;
write implies read. This command refuses inside a specialist's run.`,
		Example: `  git loopengine grant audit_bill ledger:read
  git loopengine grant --domain billing ledger:read`,
		Args: takes(2, unlimited),
	}, (*gitops.Plan).Grant, grantWords{"Granted %s to %s", "Would grant %s to %s", "%s has that grant already"})
}

// grantWords are the headlines of grant or revoke.
type grantWords struct{ done, dryRun, unchanged string }

// grantsCommand completes grant or revoke, which differ only in the change that they make.
func grantsCommand(
	a *app, cmd *cobra.Command,
	change func(*gitops.Plan, *project.Agent, gitops.GrantRequest) (*gitops.GrantResult, error), words grantWords,
) *cobra.Command {
	var agentID string
	var domain bool
	var land gitops.LandOptions
	cmd.GroupID, cmd.ValidArgsFunction = groupSpecialists, a.completeGrants
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := launch.RefuseNested(cmd.Name()); err != nil {
			return err
		}
		request := gitops.GrantRequest{Name: args[0], Scopes: args[1:]}
		if domain {
			request.Kind = specialist.KindDomain
		}
		plan, err := newPlan(a, land)
		if err != nil {
			return err
		}
		agent, err := a.in.Locator.Agent(plan.Tip, agentID, defines(request.Name))
		if err != nil {
			return err
		}
		result, err := change(plan, agent, request)
		if err != nil {
			return err
		}
		landed, err := plan.Land()
		if err != nil {
			return err
		}
		return printGrant(a, result, append(landed, gitops.Result{})[0].Commit, land, words)
	}
	cmd.Flags().BoolVar(&domain, "domain", false, "the name is a domain's, even if a specialist has it too")
	a.agentFlag(cmd, &agentID)
	a.landFlags(cmd, &land)
	return cmd
}

func printGrant(a *app, r *gitops.GrantResult, commit git.ID, land gitops.LandOptions, words grantWords) error {
	if a.json {
		return writeJSON(a.stdout, struct {
			DryRun bool   `json:"dryRun"`
			Branch string `json:"branch,omitempty"`
			Commit git.ID `json:"commit,omitempty"`
			*gitops.GrantResult
		}{land.DryRun, land.Branch, commit, r})
	}
	whom := r.Name + " in " + r.Agent
	switch {
	case len(r.Changed) == 0:
		a.say(words.unchanged+".", whom)
	case land.DryRun:
		a.say(words.dryRun+".", strings.Join(r.Changed, ", "), whom)
	default:
		a.say(words.done+".", strings.Join(r.Changed, ", "), whom)
	}
	a.say("Effective scopes: %s", cmp.Or(strings.Join(r.Effective, ", "), "none"))
	printEnding(a, gitops.Result{Commit: commit}, land)
	a.noteDryRun(land.DryRun)
	return nil
}

// completeGrants offers the names of specialists and domains, and then the scopes that one requests.
func (a *app) completeGrants(cmd *cobra.Command, typed []string, _ string) ([]string, cobra.ShellCompDirective) {
	var grantees []specialist.Grantee
	for _, set := range setsToComplete(a, cmd) {
		grantees = append(grantees, set.Grantees()...)
	}
	if len(typed) == 0 {
		return specialist.Names(grantees), cobra.ShellCompDirectiveNoFileComp
	}
	grantee, _ := specialist.Find(grantees, typed[0])
	return specialist.Implied(grantee.Scopes...), cobra.ShellCompDirectiveNoFileComp
}

func setsToComplete(a *app, cmd *cobra.Command) []*specialist.Set {
	id, _ := cmd.Flags().GetString("agent")
	var sets []*specialist.Set
	for _, agent := range a.agentsToComplete(id) {
		set, _ := agent.Specialists()
		sets = append(sets, set)
	}
	return sets
}
