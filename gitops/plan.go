package gitops

import (
	"fmt"

	"git-loopengine/gitops/merge"
	"git-loopengine/gitops/review"
	"git-loopengine/internal/git"
	"git-loopengine/project"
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
	// Autostash takes along the uncommitted changes of the files that change.
	Autostash bool
	// NoVerify skips the commit-msg hook.
	NoVerify bool
}

// Plan gathers commits in memory, each on top of the one before, and lands them all or none.
type Plan struct {
	// Tip is the repository as the plan's commits so far leave it. At first it is HEAD.
	Tip *project.Snapshot

	in      *Installer
	repo    *git.Repo
	head    git.Commit
	options LandOptions
	steps   []step
	checker *check.Planner
}

// step is what one action commits, as trees. Commit ids come only when the plan lands.
type step struct {
	// result is for the user, and nothing is decided by it.
	result Result
	// assessment completes the result of an install. It only reads, so it runs beside the next step or the landing.
	assessment func() (*review.Agent, error)
	// message is empty if the action commits nothing.
	message   string
	tree      git.Tree
	form      Form
	conflicts []merge.Conflict

	// ability has no name for a commit that is not about one.
	ability project.Ability
	// vendor is the vendor commit's tree. In a merge its parent is pristine.
	// Otherwise it is a parentless commit of base, if there is one.
	vendor, base               git.Tree
	pristine                   git.ID
	vendorMessage, baseMessage string
	// localSource says that teammates may be unable to fetch the base again.
	localSource bool
}

// NewPlan starts from HEAD. Unless it is a dry run, the caller must have locked the work tree.
func NewPlan(in *Installer, options LandOptions) (*Plan, error) {
	repo := in.Locator.Repo
	head, err := repo.Head()
	if err != nil {
		return nil, err
	}
	plan := &Plan{
		Tip: in.Locator.Disk.At(head.Tree), in: in, repo: repo, head: head, options: options, checker: &check.Planner{},
	}
	if options.Branch != "" {
		return plan, repo.CheckNewBranch(options.Branch)
	}
	return plan, refuseUnfinished(repo)
}

// assessed returns the step's result with its assessment. One that failed counts as a loosening.
func (s step) assessed() Result {
	if s.assessment != nil {
		found, err := s.assessment()
		if err != nil {
			found = &review.Agent{Unknowns: []string{"what this changes could not be read: " + err.Error()}}
			found.Loosenings = 1
		}
		s.result.addAssessment(found)
	}
	return s.result
}

func (p *Plan) push(s step) {
	if s.assessment != nil {
		go s.assessed()
	}
	if p.steps = append(p.steps, s); s.message != "" {
		p.Tip = p.Tip.At(s.tree)
	}
}

// report adds the result of an action that makes no commit.
func (p *Plan) report(action Action, installed project.Ability, outcome Outcome, reason string) {
	result := newResult(action, installed.Agent, installed.Pin())
	result.Outcome, result.Reason = outcome, reason
	p.push(step{result: result})
}

// current returns an ability as the plan's commits so far leave it.
func (p *Plan) current(installed project.Ability) (project.Ability, error) {
	now, err := installed.Agent.In(p.Tip).Ability(installed.Name)
	if err == nil && !now.Exists() {
		err = fmt.Errorf("%s is no longer in the agent %s", installed.Name, installed.Agent.ID)
	}
	return now, err
}

// Loosening returns the results of the plan's commits that loosen what an agent may do.
func (p *Plan) Loosening() (results []Result) {
	for _, s := range p.steps {
		if result := s.assessed(); result.Loosenings > 0 {
			results = append(results, result)
		}
	}
	return results
}
