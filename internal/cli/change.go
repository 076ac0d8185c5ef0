package cli

import (
	"slices"

	"git-loopengine/gitops"
)

// changeDocument is the JSON of every command that commits.
type changeDocument struct {
	DryRun  bool             `json:"dryRun"`
	Branch  string           `json:"branch,omitempty"`
	Results []*gitops.Result `json:"results"`
}

// change has fill make a plan, lands it, and prints what came of it.
func change(a *app, options gitops.LandOptions, fill func(*gitops.Workspace, *gitops.Plan) error) error {
	w, err := a.workspace()
	if err != nil {
		return err
	}
	plan, err := w.NewPlan(options)
	if err != nil {
		return err
	}
	if err := fill(w, plan); err != nil {
		return err
	}
	if err := plan.Land(); err != nil {
		return err
	}
	if a.json {
		err = writeJSON(a.stdout, changeDocument{DryRun: options.DryRun, Branch: options.Branch, Results: append([]*gitops.Result{}, plan.Results...)})
	} else {
		printResults(a, w, plan.Results, options)
	}
	if err == nil && slices.ContainsFunc(plan.Results, func(result *gitops.Result) bool { return !result.Outcome.OK() }) {
		return errReported
	}
	return err
}
