package gitops

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability"
	"git-loopengine/ability/source"
	"git-loopengine/ability/specialist"
	"git-loopengine/project"
)

// UpgradeOptions say where an upgrade goes.
type UpgradeOptions struct {
	InstallOptions
	// Spec replaces the recorded spec. With it, an upgrade may go down.
	Spec string
	// Versions maps an ability to the version or range to go to, on the source that it was installed from.
	Versions map[string]string
	// HoldPinned leaves alone what is pinned to an exact version, tag or commit.
	HoldPinned bool
}

func (o UpgradeOptions) holds(installed project.Ability) bool {
	return o.HoldPinned && o.Versions[installed.Name] == "" && source.Held(installed.Pin())
}

// Upgrade brings in an ability's next version. A conflict ends the plan.
func (p *Plan) Upgrade(ctx context.Context, installed project.Ability, options UpgradeOptions) error {
	pristine, err := p.fetchSuccessors(ctx, []project.Ability{installed}, options)
	if err != nil {
		return err
	}
	s, err := p.upgrade(ctx, installed, pristine[installed.LockFile()], options)
	p.push(s)
	return err
}

// UpgradeEach upgrades what it can. An ability that would conflict, or that fails, is reported and the rest go on.
func (p *Plan) UpgradeEach(ctx context.Context, abilities []project.Ability, options UpgradeOptions) error {
	pristine, err := p.fetchSuccessors(ctx, slices.DeleteFunc(slices.Clone(abilities), options.holds), options)
	if err != nil {
		return err
	}
	for _, installed := range abilities {
		alone := "`git loopengine upgrade " + installed.Arguments() + "`"
		if options.holds(installed) {
			p.report(Upgrade, installed, Held,
				fmt.Sprintf("it is pinned to %s; to move it, run %s", installed.Pin().Spec, alone))
			continue
		}
		before := *p // an adoption goes only with its upgrade
		switch s, err := p.upgrade(ctx, installed, pristine[installed.LockFile()], options); {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			*p = before
			p.report(Upgrade, installed, Failed, err.Error())
		case len(s.conflicts) > 0:
			*p = before
			skipped := newResult(Upgrade, installed.Agent, installed.Pin())
			skipped.Outcome, skipped.Reason = Skipped, "it would conflict with your edits; to resolve that, run "+alone
			skipped.From, skipped.Version, skipped.Conflicts = s.result.From, s.result.Version, s.conflicts
			p.push(step{result: skipped})
		default:
			p.push(s)
		}
	}
	return nil
}

// fetchSuccessors fetches the new versions side by side. The fetchers keep each result or error for upgrade.
// Meanwhile it finds each edited ability's pristine ancestor, keyed by the path of its lock.
func (p *Plan) fetchSuccessors(
	ctx context.Context, abilities []project.Ability, options UpgradeOptions,
) (map[string]ancestor, error) {
	var fetching errgroup.Group
	defer fetching.Wait() //nolint:errcheck // they return none
	fetching.SetLimit(concurrentFetches)
	abilities = slices.DeleteFunc(abilities, func(installed project.Ability) bool {
		return installed.State() != project.Managed
	})
	for _, installed := range abilities {
		fetching.Go(func() error {
			if pkg, _ := p.in.Successor(ctx, installed, options); pkg != nil {
				_, _ = p.in.load(pkg, installed.Lock)
			}
			return nil
		})
	}
	if len(abilities) > 0 {
		fetching.Go(func() error { p.readAhead(abilities[0].Agent); return nil })
	}
	config, err := p.repo.Config()
	if err != nil || p.options.Linear || config.Bool("loopengine.linear") {
		return nil, err
	}
	return pristineAncestors(p.head, abilities)
}

// upgrade returns the step for one ability. It adds the adoption to the plan, if that has to come first.
func (p *Plan) upgrade(
	ctx context.Context, installed project.Ability, pristine ancestor, options UpgradeOptions,
) (step, error) {
	installed, err := p.adoptIfNeeded(ctx, installed, options.Base)
	if err != nil {
		return step{}, err
	}
	if installed.Entry == nil {
		return step{}, fmt.Errorf("%s has a trailer file, but another installer has removed it from the record\n"+
			"run `git loopengine remove %s`, and add it again if you want it", installed.Name, installed.Arguments())
	}
	pkg, err := p.in.Successor(ctx, installed, options)
	if err != nil || pkg == nil {
		unchanged := newResult(Upgrade, installed.Agent, installed.Pin())
		unchanged.Outcome = Unchanged
		return step{result: unchanged}, err
	}
	return p.install(ctx, installed, pkg, pristine, options.InstallOptions)
}

// Successor fetches what an ability would be upgraded to: what the options name, or else what its
// recorded spec leads to now. It returns nil if that is nothing new.
func (in *Installer) Successor(
	ctx context.Context, installed project.Ability, options UpgradeOptions,
) (pkg *source.Package, err error) {
	fetcher, lock := in.Sources.Of(installed.Agent.Project), installed.Lock
	switch version := options.Versions[lock.Name]; {
	case options.Spec != "":
		pkg, err = fetcher.Fetch(ctx, options.Spec)
	case version != "":
		pkg, err = fetcher.FetchVersion(ctx, lock.Pin, version)
	default:
		pkg, err = fetcher.FetchUpgrade(ctx, lock.Pin)
		if pkg == nil && err == nil && lock.Resolved != "" && (lock.Partial || hasOldToolFile(installed)) {
			pkg, err = fetcher.FetchPinned(ctx, lock.Pin)
		}
	}
	if err == nil && pkg != nil && pkg.Name != lock.Name {
		return nil, fmt.Errorf("%s is the package %s, not %s, so nothing was changed\n"+
			"to replace one with the other, remove %[3]s and add %[2]s", pkg.Origin, pkg.Name, lock.Name)
	}
	return pkg, err
}

// hasOldToolFile says whether a tool file that we generated for a specialist is due for renewal.
func hasOldToolFile(installed project.Ability) bool {
	return slices.ContainsFunc(installed.Lock.Files, func(file ability.File) bool {
		if !file.Generated() {
			return false
		}
		content, _ := installed.Agent.Read(file.Installed) // one that is gone needs no renewal
		return specialist.IsOldToolFile(content)
	})
}
