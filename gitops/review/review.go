// Package review says what the step from one tree to another lets agents do. It needs no
// history and no vendor branch, and runs nothing that it reads.
package review

import (
	"cmp"
	"slices"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/specialist"
	"git-loopengine/gitops"
	"git-loopengine/internal/git"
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
	w          *gitops.Workspace
	base, head git.Tree
	options    Options
	scanned    map[scanKey]*scanned
	packages   packages
}

// Trees reviews the step between two trees of the whole repository. They may be pending.
func Trees(w *gitops.Workspace, base, head git.Tree, options Options) (*Report, error) {
	r := &reviewer{w: w, base: base, head: head, options: options, scanned: map[scanKey]*scanned{}}
	r.packages.loaded = map[projectPin]func() (*ability.Ability, error){}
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
		asking.Go(func() error { return r.completeAbility(a) })
	}
	if err := cmp.Or(asking.Wait(), w.Context().Err()); err != nil {
		return nil, err
	}
	if err := r.fillDiffs(report.Agents); err != nil {
		return nil, err
	}
	for _, a := range abilities {
		a.separateKeptEdits()
	}
	report.sumUp()
	return report, nil
}

func (r *reviewer) reviewAgent(p *pair) error {
	p.readAbilities()
	if p.Change == Removed {
		return nil
	}
	if err := r.compareTools(p); err != nil {
		return err
	}
	if err := p.comparePermissions(); err != nil {
		return err
	}
	p.Files = p.ownFiles()
	if err := r.compareReach(p); err != nil {
		return err
	}
	return r.leaveOutWiring(p)
}

// completeAbility does the part of the work that may need the ability's source.
func (r *reviewer) completeAbility(a *Ability) error {
	if a.Change == Removed {
		return nil
	}
	if r.options.Verify && a.Change != Edited {
		problems, err := r.verify(a)
		if err != nil {
			return err
		}
		a.Verification = &Verification{Verified: len(problems) == 0, Problems: problems}
	}
	r.readChangelog(a)
	return r.splitChanges(a)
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
		return cmp.Or(min(b.Unverified, 1)-min(a.Unverified, 1), min(b.Loosenings, 1)-min(a.Loosenings, 1), min(b.NewReach, 1)-min(a.NewReach, 1))
	})
}

// side is an agent in one of the two trees. Its folder is empty where it does not exist.
type side struct {
	*gitops.Agent
	folder git.Tree
	exists bool
	gate   gate
	// owners maps a path in the folder to the ability that it belongs to.
	owners      map[string]string
	holdings    map[string]holding
	tools       toolset
	specialists *specialist.Set
}

// pair is an agent before and after, and the report on it.
type pair struct {
	*Agent
	before, after *side
	// changes are those of the agent's folder, less its subagents', and of a flat agent's entry file.
	changes []git.Change
}

func isBookkeeping(file string) bool {
	return file == agent.RecordFile || isTrailerFile(file)
}
