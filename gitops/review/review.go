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
	pairs, err := r.changedAgents()
	if err != nil {
		return nil, err
	}
	report := &Report{Agents: []*Agent{}}
	if report.Reach, err = r.changedSettings(); err != nil {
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

func (r *reviewer) reviewAgent(p *pair) error {
	if err := p.readAbilities(); err != nil || p.Change == Removed {
		return err
	}
	if err := p.compareTools(); err != nil {
		return err
	}
	if err := p.comparePermissions(); err != nil {
		return err
	}
	p.Files = p.ownFiles()
	if err := r.compareReach(p); err != nil {
		return err
	}
	return p.leaveOutWiring()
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

func (report *Report) sumUp() {
	report.NewReach = len(report.Reach)
	for _, a := range report.Agents {
		a.count()
		report.Loosenings += a.Loosenings
		report.NewReach += a.NewReach
		report.Unverified += a.Unverified
	}
	report.Agents = slices.DeleteFunc(report.Agents, (*Agent).isEmpty)
	slices.SortStableFunc(report.Agents, func(a, b *Agent) int {
		return cmp.Or(min(b.Unverified, 1)-min(a.Unverified, 1), min(b.Loosenings, 1)-min(a.Loosenings, 1),
			min(b.NewReach, 1)-min(a.NewReach, 1))
	})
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
}

// pair is an agent before and after, and the report on it.
type pair struct {
	*Agent
	before, after *side
	// changes are those of the agent's folder, less its subagents', and of a flat agent's entry file.
	changes []git.Change
	// restyled are the abilities that changed only in style. They are not listed, but their reach is compared.
	restyled []*Ability
}

func isBookkeeping(file string) bool {
	return file == agent.RecordFile || files.Within(file, agent.LockDir) && path.Ext(file) == ability.LockSuffix
}
