package gitops

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability/source"
	"git-loopengine/gitops/merge"
	"git-loopengine/internal/git"
	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
	"git-loopengine/project"
)

// concurrentFetches is polite to a registry and enough to hide its latency.
const concurrentFetches = 8

// Add installs packages into an agent, each in a commit of its own.
func (p *Plan) Add(ctx context.Context, to *project.Agent, specs []string, options InstallOptions) error {
	packages := make([]*source.Package, len(specs))
	var fetching errgroup.Group
	fetching.SetLimit(concurrentFetches)
	for i, spec := range specs {
		fetching.Go(func() (err error) {
			packages[i], err = p.in.Sources.Of(to.Project).Fetch(ctx, spec)
			return err
		})
	}
	p.readAhead(to)
	if err := fetching.Wait(); err != nil {
		return err
	}
	for _, pkg := range packages {
		a := to.In(p.Tip)
		// A lock without an entry in the record is what another installer's remove leaves.
		if installed, err := a.Ability(pkg.Name); err != nil {
			return err
		} else if installed.Entry != nil {
			return fmt.Errorf("the agent %s already has %s %s\n"+
				"to change its version, run `git loopengine upgrade %s --spec %s`",
				a.ID, pkg.Name, installed.Entry.Version, installed.Arguments(), text.ShellWord(pkg.Spec))
		}
		s, err := p.install(ctx, project.Ability{Agent: a, Name: pkg.Name}, pkg, ancestor{}, options)
		if err != nil {
			return err
		}
		if p.push(s); len(s.conflicts) > 0 && len(specs) > 1 {
			return fmt.Errorf("%s\nnothing was changed; add it by itself to resolve that", conflictList(s))
		}
	}
	return nil
}

// readAhead uses the wait for a package to parse the agent's files and start the helpers that an install needs.
// It drops errors, since they come again when the files are used.
func (p *Plan) readAhead(a *project.Agent) {
	_ = p.repo.Worktree.PrepareStore()
	_, _ = a.Abilities()
	_, _ = a.Rules()
	_, _ = a.Wiring()
	typescript.PrepareParser()
}

// install is the path of every add and upgrade: validate, merge, check, and choose the commits.
// pristine is the newest commit that has the ability unedited, if one is known.
func (p *Plan) install(
	ctx context.Context, installed project.Ability, pkg *source.Package, pristine ancestor, options InstallOptions,
) (step, error) {
	policies, err := p.in.policiesOf(installed.Agent)
	if err = cmp.Or(err, policies.refuseSource(pkg)); err != nil {
		return step{}, err
	}
	proposal, err := p.in.validate(ctx, installed, pkg, options)
	if err != nil {
		return step{}, err
	} else if proposal.Unchanged {
		result, err := p.in.Describe(proposal)
		return step{result: result}, err
	}

	// The trial mostly waits for git, so the two merges run side by side.
	var merged merge.Result
	var limited []string
	var trial plainMerge
	var merging errgroup.Group
	merging.Go(func() (err error) {
		if merged, limited, err = p.in.mergeWithinLimits(proposal, policies.limits()); err == nil {
			merged, err = checkMerged(p.checker, merged)
		}
		return err
	})
	merging.Go(func() (err error) {
		trial, err = tryPlainMerge(proposal, pristine)
		return err
	})
	if err := merging.Wait(); err != nil {
		return step{}, err
	}
	proposal.Merged, proposal.limited = merged, limited

	s := commitsFor(proposal, trial, p.head.ID)
	s.assessment = sync.OnceValues(proposal.assess)
	s.result, err = p.in.describe(proposal)
	return s, err
}

// commitsFor records a proposal in the first form that fits. docs/history.md describes them.
func commitsFor(p Proposal, trial plainMerge, head git.ID) step {
	merged, a := p.Merged, p.Installed.Agent
	message := func(summary string, body ...string) string {
		return commitMessage(subject("chore", a.ID, summary), body, a, p.action(), merged.To)
	}
	s := step{
		ability: p.Installed, tree: merged.Agent.Tree(), vendor: merged.Theirs.Tree(), conflicts: merged.Conflicts,
		message: message(summary(p)), vendorMessage: message(summary(p)), localSource: p.placement.Ability.Local,
	}
	switch clean := len(s.conflicts) == 0; {
	case clean && s.tree.ID == s.vendor.ID:
		s.form = FastForward
	case clean && s.tree.ID == trial.merged:
		s.form, s.vendor, s.pristine = Merge, trial.vendor, trial.pristine.ID
		s.message = message("merge " + merged.Labels.Theirs)
		if trial.pristine.left {
			// Without this line, a commit made within the same second would get the id of the reverted one,
			// and a rebase would skip it.
			s.vendorMessage = message(summary(p), "Brought in anew after "+string(head)+".")
		}
	default:
		s.form, s.base, s.baseMessage = CherryPick, merged.Base.Tree(), baseMessage(p)
	}
	return s
}

func (p Proposal) action() Action {
	if p.Installed.Lock == nil {
		return Add
	}
	return Upgrade
}

func summary(p Proposal) string {
	from, to := p.Merged.From, p.Merged.To
	switch order := npmrange.Compare(to.Version, from.Version); {
	case p.action() == Add:
		return fmt.Sprintf("add %s %s", to.Name, to.Version)
	case order < 0:
		return fmt.Sprintf("downgrade %s to %s", to.Name, to.Version)
	case order == 0:
		return fmt.Sprintf("upgrade %s within %s", to.Name, to.Version)
	default:
		return fmt.Sprintf("upgrade %s to %s", to.Name, to.Version)
	}
}

func baseMessage(p Proposal) string {
	a, sides := p.Installed.Agent, p.Merged.Sides
	body := []string{"This commit has no parent, so that merging the vendor branch cannot erase edits."}
	if p.action() == Add {
		return commitMessage(subject("chore", a.ID, "keep the project before "+sides.To.Name), body, a, Add, sides.To)
	}
	return commitMessage(subject("chore", a.ID, "keep "+sides.Labels.Base+" as published"), body, a, Adopt, sides.From)
}
