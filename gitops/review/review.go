// Package review says what the step from one tree to another lets agents do. It needs no
// history and no vendor branch, and runs nothing that it reads.
package review

import (
	"cmp"
	"context"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/internal/files"
	"git-loopengine/internal/git"
	"git-loopengine/internal/memo"
	"git-loopengine/project"
	"git-loopengine/project/access"
	"git-loopengine/project/code"
)

// Options say what a review covers.
type Options struct {
	// Agent narrows the review to the agents of one id.
	Agent string
	// Verify compares each ability that came or changed version with its source.
	Verify bool
}

// concurrentSources bounds the abilities whose sources are asked at once.
const concurrentSources = 8

type reviewer struct {
	locator    *project.Locator
	repo       *git.Repo
	sources    *project.Sources
	base, head *project.Snapshot
	options    Options
	scanned    map[scanKey]*scanned
	// validated are contents that are known to hide no text.
	validated map[git.ID]bool
	// changed has each path that differs between the two.
	changed         map[string]git.Change
	packagesChanged bool
	packageChanges  memo.Table[code.Package, []packageChange]
	// projects are those that the review covers.
	projects []string
	// verified holds each package once, however many agents have it.
	verified memo.Table[projectPin, *ability.Ability]
}

// Trees reviews the step between two trees of the whole repository. They may be pending.
func Trees(
	ctx context.Context, l *project.Locator, sources *project.Sources, base, head git.Tree, options Options,
) (*Report, error) {
	r := &reviewer{
		locator: l, repo: l.Repo, sources: sources, base: l.Disk.At(base), head: l.Disk.At(head), options: options,
		scanned: map[scanKey]*scanned{},
	}
	if err := r.readChanges(); err != nil {
		return nil, err
	}
	pairs, err := r.changedAgents()
	if err != nil {
		return nil, err
	}
	report := &Report{Agents: []*Agent{}}
	report.Reach = r.changedSettings()
	if report.Policy, err = r.liftedPolicies(pairs); err != nil {
		return nil, err
	}
	var abilities []*Ability
	for _, p := range pairs {
		if err := r.reviewAgent(p); err != nil {
			return nil, err
		}
		report.Agents, abilities = append(report.Agents, p.Agent), append(abilities, p.Abilities...)
	}
	var asking errgroup.Group
	asking.SetLimit(concurrentSources)
	for _, a := range abilities {
		asking.Go(func() error { return r.completeAbility(ctx, a) })
	}
	if err := cmp.Or(asking.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	if err := fillDiffs(r.repo, report.Agents); err != nil {
		return nil, err
	}
	for _, a := range abilities {
		a.separateKeptEdits()
	}
	report.sumUp()
	return report, nil
}

func (r *reviewer) readChanges() error {
	changes, err := r.base.Tree.Diff(r.head.Tree)
	r.changed = make(map[string]git.Change, len(changes))
	for _, change := range changes {
		r.changed[change.Path] = change
		r.packagesChanged = r.packagesChanged || code.IsPackageFile(change.Path)
	}
	return err
}

func (r *reviewer) reviewAgent(p *pair) error {
	if err := p.readAbilities(""); err != nil || p.Change == Removed {
		return err
	}
	p.Files = p.ownFiles()
	if err := r.assess(p); err != nil {
		return err
	}
	r.listOutside(p)
	return p.leaveOutWiring()
}

// assess finds all that needs a decision.
func (r *reviewer) assess(p *pair) error {
	for _, step := range []func(*pair) error{
		(*pair).compareTools, (*pair).comparePermissions, (*pair).readCode, (*pair).compareSteering,
		(*pair).compareImports, r.compareWrites, r.compareReach, r.comparePackages,
		r.judgeByPolicy,
	} {
		if err := step(p); err != nil {
			return err
		}
	}
	p.compareCode()
	p.finishPermissions()
	slices.SortStableFunc(p.Reach, func(a, b Reach) int {
		return slices.Index(reachOrder, a.Kind) - slices.Index(reachOrder, b.Kind)
	})
	return nil
}

// Assess returns what a review would ask a decision about, for a change of one ability of an agent.
// It has no diffs. The contents in validated are known to hide no text.
func Assess(before, after *project.Agent, name string, validated map[git.ID]bool) (*Agent, error) {
	r := &reviewer{
		repo: after.Repo(), base: before.Snapshot, head: after.Snapshot, scanned: map[scanKey]*scanned{},
		validated: validated,
	}
	p, err := r.pairAt(after.Project, after.ID)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(r.readChanges(), p.readChanges(), p.readAbilities(name)); err != nil {
		return nil, err
	}
	err = r.assess(p)
	p.Counts = p.findings().counts()
	return p.Agent, err
}

// completeAbility does the part of the work that may need the ability's source.
func (r *reviewer) completeAbility(ctx context.Context, a *Ability) error {
	if a.Change == Removed {
		return nil
	}
	if r.options.Verify && a.Change != Edited {
		problems, err := r.verify(ctx, a)
		if err != nil {
			return err
		}
		a.Verification = &Verification{Verified: len(problems) == 0, Problems: problems}
	}
	readChangelog(ctx, r.sources, a)
	return splitChanges(ctx, r.sources, a)
}

// side is an agent in one of the two trees. Its folder is empty where it does not exist.
type side struct {
	*project.Agent
	folder git.Tree
	exists bool
	gate   gate
	// abilities is nil if they cannot be read. owners maps a path in the folder to the ability that it belongs to.
	abilities map[string]project.Ability
	owners    map[string]string
	tools     project.Toolset
	access    access.Access
	// code is empty where the agent does not exist. home is the real path of its folder.
	code *code.Code
	home string
}

// pair is an agent before and after, and the report on it.
type pair struct {
	*Agent
	before, after *side
	// changes are those of the agent's folder, less its subagents', and of a flat agent's entry file.
	changes []git.Change
	// parts are those of the agent whose files differ, or whose packages do.
	parts []code.Part
}

func isBookkeeping(file string) bool {
	return file == agent.RecordFile || files.Within(file, agent.LockDir) && path.Ext(file) == ability.LockSuffix
}
