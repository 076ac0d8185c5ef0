package gitops

import (
	"fmt"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability/source"
	"git-loopengine/internal/text"
)

// concurrentFetches is polite to a registry and enough to hide its latency.
const concurrentFetches = 8

// Add installs packages into an agent, each in a commit of its own.
func (p *Plan) Add(to *Agent, specs []string, options InstallOptions) error {
	p.w.prepareStore()
	packages := make([]*source.Package, len(specs))
	var fetching errgroup.Group
	fetching.SetLimit(concurrentFetches)
	for i, spec := range specs {
		fetching.Go(func() (err error) {
			packages[i], err = p.w.Fetcher(to.Project).Fetch(p.w.ctx, spec)
			return err
		})
	}
	to.warmUp()
	if err := fetching.Wait(); err != nil {
		return err
	}
	for _, pkg := range packages {
		a := to.At(p.tip)
		// A trailer file without an entry in the record is what another installer's remove leaves.
		if installed, _, err := a.Ability(pkg.Name); err != nil {
			return err
		} else if installed.Entry != nil {
			return fmt.Errorf("the agent %s already has %s %s\nto change its version, run `git loopengine upgrade %s --agent %s --spec %s`",
				a.ID, pkg.Name, installed.Entry.Version, text.ShellWord(pkg.Name), text.ShellWord(a.ID), text.ShellWord(pkg.Spec))
		}
		result, err := p.install(Installed{Agent: a, Name: pkg.Name}, pkg, options)
		if err != nil {
			return err
		}
		if result.Outcome == Conflicted && len(specs) > 1 {
			return fmt.Errorf("%s\nnothing was changed; add it by itself to resolve that", conflictList(result))
		}
	}
	return nil
}

// warmUp reads the agent's files while a package is on its way. Errors come again when they are needed.
func (a *Agent) warmUp() {
	_, _ = a.Abilities()
	_, _ = a.Index()
	_, _ = a.Rules()
}
