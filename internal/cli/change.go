package cli

import (
	"slices"

	"git-loopengine/gitops"
	"git-loopengine/project"
)

// changeDocument is the JSON of every command that commits.
type changeDocument struct {
	DryRun  bool            `json:"dryRun"`
	Branch  string          `json:"branch,omitempty"`
	Results []gitops.Result `json:"results"`
}

// newPlan starts a plan from HEAD.
func newPlan(a *app, options gitops.LandOptions) (*gitops.Plan, error) {
	err := a.open()
	if err == nil && !options.DryRun {
		err = a.lock()
	}
	if err != nil {
		return nil, err
	}
	return gitops.NewPlan(a.in, options)
}

// selectAbilities returns those that a command is to change:
// of the one agent that is meant, or with all of every agent.
func selectAbilities(a *app, plan *gitops.Plan, agentID string, names []string, all bool) ([]project.Ability, error) {
	if all {
		return a.in.Locator.Abilities(plan.Tip, agentID, names...)
	}
	return a.in.Locator.Select(plan.Tip, agentID, names)
}

// landPlan lands a plan, unless making it failed, and prints what came of it.
func landPlan(a *app, plan *gitops.Plan, options gitops.LandOptions, failed error) error {
	if failed != nil {
		return failed
	}
	results, err := plan.Land()
	switch {
	case err != nil:
		return err
	case a.json:
		err = writeJSON(a.stdout, changeDocument{DryRun: options.DryRun, Branch: options.Branch, Results: results})
	default:
		printResults(a, results, options)
	}
	if err == nil && slices.ContainsFunc(results, func(result gitops.Result) bool { return !result.Outcome.OK() }) {
		return errReported
	}
	return err
}
