package gitops

import (
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability"
	"git-loopengine/ability/source"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/text"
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

// Upgrade brings in an ability's next version. A conflict ends the plan.
func (p *Plan) Upgrade(installed Installed, options UpgradeOptions) error {
	p.w.prepareStore()
	p.searchAncestors(installed)
	return p.upgrade(installed, options)
}

func (p *Plan) upgrade(installed Installed, options UpgradeOptions) error {
	installed, err := p.adoptIfNeeded(installed, options.Base)
	if err != nil {
		return err
	}
	if installed.Entry == nil {
		return fmt.Errorf("%s has a trailer file, but another installer has removed it from the record\n"+
			"run `git loopengine remove %s`, and add it again if you want it", installed.Name, installed.Arguments())
	}
	pkg, err := p.w.Successor(installed, options)
	if err != nil {
		return err
	}
	if pkg == nil {
		p.report(installed, Unchanged, "")
		return nil
	}
	_, err = p.install(installed, pkg, options.InstallOptions)
	return err
}

// Successor fetches what an ability would be upgraded to: what the options name, or else what its
// recorded spec leads to now. It returns nil if that is nothing new.
func (w *Workspace) Successor(installed Installed, options UpgradeOptions) (pkg *source.Package, err error) {
	fetcher, install := w.Fetcher(installed.Agent.Project), installed.Lock
	switch version := options.Versions[install.Name]; {
	case options.Spec != "":
		pkg, err = fetcher.Fetch(w.ctx, options.Spec)
	case version != "":
		pkg, err = fetcher.FetchVersion(w.ctx, install.Pin, version)
	default:
		if pkg, err = fetcher.FetchUpgrade(w.ctx, install.Pin); pkg == nil && err == nil && install.Resolved != "" && (install.Partial || installed.hasOldToolFile()) {
			pkg, err = fetcher.FetchPinned(w.ctx, install.Pin)
		}
	}
	if err == nil && pkg != nil && pkg.Name != install.Name {
		return nil, fmt.Errorf("%s is the package %s, not %s, so nothing was changed\nto replace one with the other, remove %[3]s and add %[2]s", pkg.Origin, pkg.Name, install.Name)
	}
	return pkg, err
}

// hasOldToolFile says whether a tool file that we generated for a specialist is due for renewal.
func (i Installed) hasOldToolFile() bool {
	return slices.ContainsFunc(i.Lock.Files, func(file ability.File) bool {
		if !file.Generated() {
			return false
		}
		content, _ := i.Agent.Root.Content(i.Agent.Path(file.Installed)) // one that is gone needs no renewal
		return specialist.IsOldToolFile(content)
	})
}

// UpgradeEach upgrades what it can. An ability that would conflict, or that fails, is reported and the rest go on.
func (p *Plan) UpgradeEach(abilities []Installed, options UpgradeOptions) error {
	held := func(installed Installed) bool {
		return options.HoldPinned && options.Versions[installed.Name] == "" && source.Held(installed.Pin())
	}
	// The fetcher keeps each answer, an error too, for the upgrades below.
	upToDate := make([]bool, len(abilities))
	var fetching errgroup.Group
	fetching.SetLimit(concurrentFetches)
	for i, installed := range abilities {
		if !held(installed) && installed.Entry != nil && !installed.NeedsAdoption() {
			fetching.Go(func() error {
				pkg, err := p.w.Successor(installed, options)
				upToDate[i] = pkg == nil && err == nil
				return nil
			})
		}
	}
	_ = fetching.Wait()
	var moving []Installed
	for i, installed := range abilities {
		if !held(installed) && !upToDate[i] {
			moving = append(moving, installed)
		}
	}
	p.w.prepareStore()
	p.searchAncestors(moving...)

	for i, installed := range abilities {
		alone := "`git loopengine upgrade " + installed.Arguments() + "`"
		if held(installed) {
			p.report(installed, Held, fmt.Sprintf("it is pinned to %s; to move it, run %s", installed.Pin().Spec, alone))
			continue
		} else if upToDate[i] {
			p.report(installed, Unchanged, "")
			continue
		}
		before := *p
		err := p.upgrade(installed, options)
		if p.w.ctx.Err() != nil {
			return p.w.ctx.Err()
		}
		if err != nil {
			*p = before
			p.report(installed, Failed, err.Error())
		} else if last := p.Results[len(p.Results)-1]; last.Outcome == Conflicted {
			*p = before
			skipped := p.report(installed, Skipped, "it would conflict with your edits; to resolve that, run "+alone)
			skipped.From, skipped.Version, skipped.Conflicts = last.From, last.Version, last.Conflicts
		}
	}
	return nil
}

// report adds the result of an upgrade that makes no commit.
func (p *Plan) report(installed Installed, outcome Outcome, reason string) *Result {
	result := newResult(Upgrade, installed.Agent, installed.Pin())
	result.Outcome, result.Reason = outcome, reason
	p.Results = append(p.Results, result)
	return result
}

// Pin returns what is known of the installed package. The record has the last word, since other installers write it too.
func (i Installed) Pin() source.Pin {
	if i.NeedsAdoption() {
		return source.Pin{Name: i.Name, Version: i.Entry.Version, Spec: withoutCredentials(i.recordedSpec())}
	}
	return i.Lock.Pin
}

// Arguments names the ability and its agent on a command line.
func (i Installed) Arguments() string {
	return text.ShellWord(i.Name) + " --agent " + text.ShellWord(i.Agent.ID)
}

// recordedSpec prefers our own spelling of the record's spec.
func (i Installed) recordedSpec() string {
	if i.Lock != nil && i.Lock.HasSpec(i.Entry.Spec) {
		return i.Lock.Spec
	}
	return i.Entry.Spec
}
