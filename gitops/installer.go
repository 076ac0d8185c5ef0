// Package gitops keeps abilities on vendor branches: it adds, upgrades, removes and adopts them.
// An Installer makes a Proposal of an agent and a package, and a Plan turns proposals into commits.
package gitops

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"

	"git-loopengine/ability"
	"git-loopengine/ability/record"
	"git-loopengine/ability/source"
	"git-loopengine/gitops/merge"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/memo"
	"git-loopengine/internal/typescript"
	"git-loopengine/project"
)

// Installer works out what agents become with packages. It writes nothing but objects in memory.
type Installer struct {
	Locator   *project.Locator
	Sources   *project.Sources
	Formatter project.Formatter

	loaded memo.Table[source.Pin, loadedPackage]
}

// InstallOptions say how a version of an ability is brought in.
type InstallOptions struct {
	// Namespace puts the ability's new tools, skills and rules under its name.
	Namespace bool
	// AllowForeignRules accepts rules that loosen tools which the ability does not ship.
	AllowForeignRules bool
	// Base is a spec that supplies the installed version, for when nothing else does.
	Base string
}

// Proposal is an agent before and after it takes a version of an ability. It is a value that nobody changes.
type Proposal struct {
	// Installed is the ability as it was. For an add it has no lock.
	Installed project.Ability
	// Unchanged says that the package brings nothing new. There is then no merge.
	Unchanged bool
	Merged    merge.Result
	// InstallCommands add the npm dependencies that the project lacks.
	InstallCommands []string

	placement         *ability.Placement
	entry             record.Entry
	notes             []string
	warnings          finding.List
	limited           []string
	allowForeignRules bool
}

// Propose validates a package and merges it into an agent, whatever the history looks like.
func (in *Installer) Propose(
	ctx context.Context, installed project.Ability, pkg *source.Package, options InstallOptions,
) (Proposal, error) {
	proposal, err := in.validate(ctx, installed, pkg, options)
	if err == nil && !proposal.Unchanged {
		proposal.Merged, err = in.merge(proposal)
	}
	return proposal, err
}

// validate refuses a package that is faulty or does not fit the agent,
// and returns a proposal that only lacks its merge.
func (in *Installer) validate(
	ctx context.Context, installed project.Ability, pkg *source.Package, options InstallOptions,
) (p Proposal, err error) {
	a := installed.Agent
	loaded, err := in.load(pkg, installed.Lock)
	if err != nil {
		return p, err
	}
	host, err := ability.ReadHost(a.Repo().Path(a.Project), path.Join(a.Project, ability.PackageFile))
	if err != nil {
		return p, err
	}
	versionNote, err := host.CheckVersion(loaded.Ability)
	if err != nil {
		return p, err
	}
	if p.Installed, err = withoutTakenOver(installed); err != nil {
		return p, err
	}
	if p.placement, err = place(p.Installed, loaded.Ability, options.Namespace); err != nil {
		return p, err
	}
	if p.entry, err = p.placement.RecordEntry(); err != nil {
		return p, err
	}
	p.notes = slices.Concat(pkg.Notes, []string{versionNote}, p.placement.Notes)
	p.warnings, p.allowForeignRules = loaded.warnings, options.AllowForeignRules
	if old := p.Installed.Lock; old != nil {
		if p.Unchanged = bytes.Equal(old.Bytes(), p.placement.Bytes()); p.Unchanged {
			return p, nil
		}
		if err := in.Sources.RestoreBase(ctx, p.Installed, options.Base); err != nil {
			return p, err
		}
	}
	p.InstallCommands = host.InstallCommands(loaded.Dependencies)
	return p, refuseModelKey(p)
}

// merge builds the three sides, refuses rules that are not the ability's to set, and merges.
func (in *Installer) merge(p Proposal) (merge.Result, error) {
	sides, err := merge.SidesOf(p.Installed, &p.placement.Lock, &p.entry)
	if err == nil && !p.allowForeignRules {
		err = refuseForeignRules(p, sides)
	}
	if err != nil {
		return merge.Result{}, err
	}
	return merge.Run(sides, in.Formatter)
}

// PackageError lists what is wrong with a package.
type PackageError struct {
	Name, Version string
	Findings      finding.List
}

func (e *PackageError) Error() string {
	return fmt.Sprintf("%s %s cannot be installed, so nothing was changed:\n%s",
		e.Name, e.Version, e.Findings.Errors().Error())
}

type loadedPackage struct {
	*ability.Ability
	warnings finding.List
}

// load checks a package once, however many agents take it. The tools that it has in common
// with the installed version, which may be nil, were parsed when that came in.
func (in *Installer) load(pkg *source.Package, installed *ability.Lock) (loadedPackage, error) {
	return in.loaded.Get(pkg.Pin, func() (loadedPackage, error) {
		loaded, findings := ability.LoadAfter(pkg, func(source []byte) bool {
			id := string(in.Locator.Repo.BlobID(source))
			return installed != nil && slices.ContainsFunc(installed.Files, func(file ability.File) bool {
				return file.ID == id && path.Dir(file.Installed) == ability.ToolsDir
			})
		})
		if loaded == nil {
			return loadedPackage{}, &PackageError{Name: pkg.Name, Version: pkg.Version, Findings: findings}
		}
		return loadedPackage{loaded, findings}, nil
	})
}

// place chooses the names under which a package goes into an agent, and stores its files.
func place(installed project.Ability, loaded *ability.Ability, namespace bool) (*ability.Placement, error) {
	old := installed.Lock
	if old != nil && installed.Entry != nil {
		old = old.Choosing(installed.Entry.MCP)
	}
	taken, err := takenNamesOf(installed.Agent, loaded.Name)
	if err != nil {
		return nil, err
	}
	placement, err := ability.Place(loaded, old, taken, namespace)
	if err != nil {
		return nil, err
	}
	return placement, store(installed.Agent, placement)
}

// store fills in the ids of a placement's files.
func store(a *project.Agent, placement *ability.Placement) error {
	incoming := make([]git.Incoming, len(placement.Files))
	for i, file := range placement.Files {
		incoming[i] = git.Incoming{
			Path: a.Path(file.Installed), Size: placement.Content[i].Size, Open: placement.Content[i].Open,
		}
	}
	scripts := map[string]*typescript.Script{}
	for _, tool := range placement.Ability.Tools {
		scripts[tool.File.Path] = &tool.Script
	}
	ids, err := a.Repo().Worktree.Store(incoming)
	for i, id := range ids {
		file := &placement.Files[i]
		if file.ID = string(id); scripts[file.Published] != nil {
			a.Snapshot.KnowScript(id, scripts[file.Published])
		}
	}
	return err
}
