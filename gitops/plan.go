package gitops

import (
	"errors"
	"fmt"

	"git-loopengine/ability/source"
	"git-loopengine/internal/git"
	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/project/check"
)

// LandOptions say how a plan reaches the repository.
type LandOptions struct {
	// DryRun stops before anything is written.
	DryRun bool
	// Branch names a new branch to take the commits in place of HEAD.
	Branch string
	// Linear never makes a merge commit.
	Linear bool
	// Autostash carries uncommitted changes of the files that change across.
	Autostash bool
	// NoVerify skips the commit-msg hook.
	NoVerify bool
}

// Plan gathers commits in memory, each on top of the one before, and lands them all or none.
type Plan struct {
	// Results has one entry for each action, whether or not it makes a commit.
	Results []*Result

	w       *Workspace
	options LandOptions
	tip     git.Tree
	steps   []step
	planner *check.Planner
	// ancestors gives the pristine ancestor of each edited ability, by its trailer file. It is nil until an upgrade asks.
	ancestors func() (map[string]ancestor, error)
}

// step is one action's commits, as trees. Commit ids come only when the plan lands.
type step struct {
	result  *Result
	tree    git.Tree
	message string

	// vendorBranch is empty for a commit that is not about an ability.
	vendorBranch string
	// removedTrailers is the trailer file that a removal deletes.
	removedTrailers string
	// vendor is the vendor commit's tree. Its parent is pristine for a merge, and else a
	// parentless commit of base, if there is one.
	vendor, base               git.Tree
	pristine                   git.ID
	vendorMessage, baseMessage string
	// localSource says that teammates may be unable to fetch the base again.
	localSource bool
}

// NewPlan locks the work tree, unless nothing will be written, and starts from HEAD.
func (w *Workspace) NewPlan(options LandOptions) (*Plan, error) {
	startAhead(w, w.Repo.Config)
	if !options.DryRun {
		w.ahead.Go(w.Repo.PrepareCommit)
		if err := w.Lock(); err != nil {
			return nil, err
		}
	}
	plan := &Plan{w: w, options: options, tip: w.Head.Tree, planner: check.NewPlanner(w.Repo)}
	if options.Branch != "" {
		return plan, w.Repo.CheckNewBranch(options.Branch)
	}
	return plan, w.refuseUnfinished()
}

func (w *Workspace) refuseUnfinished() error {
	operation, err := w.Repo.UnderWay()
	if err != nil || operation == "" {
		return err
	}
	if stopped, err := w.Stopped(); err == nil {
		return fmt.Errorf("the %s of %s is waiting for its conflicts to be resolved\nfinish it with `git loopengine upgrade --continue`, or undo it with `git loopengine upgrade --abort`", stopped.Action, stopped.Name)
	} else if !errors.Is(err, ErrNothingStopped) {
		return err
	}
	return fmt.Errorf("a %s is under way, so nothing was changed\nfinish it with `git %[1]s --continue`, or undo it with `git %[1]s --abort`", operation)
}

func (p *Plan) push(s step) {
	p.steps, p.Results, p.tip = append(p.steps, s), append(p.Results, s.result), s.tree
}

// current returns an ability as the plan's commits so far leave it.
func (p *Plan) current(installed Installed) (Installed, error) {
	now, found, err := installed.Agent.At(p.tip).Ability(installed.Name)
	if err != nil {
		return now, err
	}
	if !found {
		return now, fmt.Errorf("%s is no longer in the agent %s", installed.Name, installed.Agent.ID)
	}
	return now, nil
}

// Commit adds an ordinary commit that makes edits to files outside any ability.
func (p *Plan) Commit(message string, edits git.Edits) (*Result, error) {
	tree, err := p.tip.Edit(edits)
	if err != nil {
		return nil, err
	}
	result := &Result{Outcome: Unchanged}
	if tree.ID != p.tip.ID {
		result.Outcome = Done
		p.push(step{result: result, tree: tree, message: message})
	}
	return result, nil
}

// install computes what a package makes of an agent, and adds that in the first form that fits.
func (p *Plan) install(installed Installed, pkg *source.Package, options InstallOptions) (*Result, error) {
	mergeForm := func() (mergeTrial, error) { return mergeTrial{}, nil }
	c, err := p.w.compute(installed, pkg, options, func(c *Change) {
		if p.ancestors != nil && c.base.Root.ID != c.Before.Root.ID {
			mergeForm = startAhead(p.w, func() (mergeTrial, error) { return p.tryMergeForm(c) })
		}
	})
	if err == nil && c.Result.Outcome != Unchanged {
		err = p.checkChange(c)
	}
	if err != nil {
		return nil, err
	}
	return c.Result, p.record(c, mergeForm)
}

func (p *Plan) record(c *Change, mergeForm func() (mergeTrial, error)) error {
	if c.Result.Outcome == Unchanged {
		p.Results = append(p.Results, c.Result)
		return nil
	}
	a, action := c.Before, c.Result.Action
	message := func(summary string, body ...string) string {
		return commitMessage(Subject("chore", a.ID, summary), body, a, action, c.to)
	}
	s := step{
		result: c.Result, tree: c.After.Root, vendor: c.theirs.Root, vendorBranch: a.VendorBranch(c.to.Name),
		message: message(summary(c)), vendorMessage: message(summary(c)), localSource: c.placement.Ability.Local,
	}
	c.Result.Form = FastForward
	// A conflict over a file that the user deleted leaves the same tree as the new version.
	if c.After.Root.ID != c.theirs.Root.ID || c.Result.Outcome == Conflicted {
		trial, err := mergeForm()
		if err != nil {
			return err
		}
		if trial.merged == c.After.Root.ID && c.Result.Outcome != Conflicted {
			s.vendor, s.pristine = trial.vendor, trial.pristine.ID
			if trial.pristine.left {
				// Within one second this would be the very commit that was reverted, which a rebase does not replay.
				s.vendorMessage = message(summary(c), "Brought in anew after "+string(p.w.Head.ID)+".")
			}
			c.Result.Form = Merge
			s.message = message(fmt.Sprintf("merge %s %s", c.to.Name, c.to.Version))
		} else {
			c.Result.Form = CherryPick
			s.base, s.baseMessage = c.base.Root, baseMessage(a, c)
		}
	}
	p.push(s)
	return nil
}

func summary(c *Change) string {
	switch order := npmrange.Compare(c.to.Version, c.Result.From); {
	case c.Result.Action == Add:
		return fmt.Sprintf("add %s %s", c.to.Name, c.to.Version)
	case order < 0:
		return fmt.Sprintf("downgrade %s to %s", c.to.Name, c.to.Version)
	case order == 0:
		return fmt.Sprintf("upgrade %s within %s", c.to.Name, c.to.Version)
	default:
		return fmt.Sprintf("upgrade %s to %s", c.to.Name, c.to.Version)
	}
}

func baseMessage(a *Agent, c *Change) string {
	body := []string{"This commit has no parent, so that merging the vendor branch cannot erase edits."}
	if c.Result.Action == Add {
		return commitMessage(Subject("chore", a.ID, "keep the project before "+c.to.Name), body, a, Add, c.to)
	}
	return commitMessage(Subject("chore", a.ID, fmt.Sprintf("keep %s %s as published", c.from.Name, c.from.Version)), body, a, Adopt, c.from)
}
