package gitops

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/policy"
	"git-loopengine/ability/record"
	"git-loopengine/ability/source"
	"git-loopengine/gitops/merge"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/text"
	"git-loopengine/project"
	"git-loopengine/project/access"
	"git-loopengine/project/check"
)

type policies []policy.Policy

func (all policies) limits() (limits []actauth.Limit) {
	for _, each := range all {
		limits = append(limits, each.Limits...)
	}
	return limits
}

// policiesOf returns the project's policy as committed and as it is on disk. Both count, so that a new
// limit holds at once and an uncommitted edit lifts none.
func (in *Installer) policiesOf(a *project.Agent) (policies, error) {
	committed, errCommitted := a.Snapshot.Policy(a.Project)
	onDisk, errDisk := in.Locator.Disk.Policy(a.Project)
	if errDisk != nil {
		return nil, fmt.Errorf("the policy cannot be read, so nothing was changed:\n%w", errDisk)
	} else if errCommitted != nil {
		return nil, fmt.Errorf("the policy as committed cannot be read, so nothing was changed:\n%w\n"+
			"commit your correction",
			errCommitted)
	}
	return policies{committed, onDisk}, nil
}

func (all policies) refuseSource(pkg *source.Package) error {
	for _, allowed := range all {
		if from := allowed.Refuses(pkg.Pin); from != "" {
			return fmt.Errorf("the policy does not allow %s as a source, so nothing was changed\n"+
				"the sources in %s are: %s",
				text.OneLine(from), policy.File, text.OneLine(cmp.Or(strings.Join(allowed.Sources, ", "), "none")))
		}
	}
	return nil
}

func isBreach(f finding.Finding) bool { return f.ID == policy.IDBreach }

// refuseBreach is the check of a change that can break nothing else.
func refuseBreach(checker *check.Planner, before, after *project.Agent) error {
	if allowed, _ := before.Snapshot.Policy(before.Project); len(allowed.Limits) == 0 {
		return nil
	}
	found, err := checker.NewErrors(before, after, nil)
	if err != nil || !slices.ContainsFunc(found, isBreach) {
		return err
	}
	return merge.BrokenError("that", found)
}

// mergeWithinLimits merges a proposal, and lowers the ability's rules to the limits. It also describes those edits.
// An earlier lowering is no decision of the user's. So where it makes a conflict, the merge is tried without it,
// and that result is taken if it loosens nothing.
func (in *Installer) mergeWithinLimits(p Proposal, limits []actauth.Limit) (merge.Result, []string, error) {
	merged, err := in.merge(p)
	if err != nil || len(limits) == 0 {
		return merged, nil, err
	}
	rulesConflict := func(r merge.Result) bool {
		return slices.ContainsFunc(r.Conflicts, func(c merge.Conflict) bool {
			return c.Path == r.Ours.Path(agent.RulesFile)
		})
	}
	if !rulesConflict(merged) {
		return withinLimits(merged, p.entry, limits)
	}
	unlimited, err := withoutLowerings(p.Installed, limits)
	if err != nil || unlimited == p.Installed.Agent {
		return merged, nil, err
	}
	sides := merged.Sides
	sides.Ours = unlimited
	again, err := merge.Run(sides, in.Formatter)
	if again.Sides = merged.Sides; err != nil || rulesConflict(again) {
		return merged, nil, err
	}
	again, edits, err := withinLimits(again, p.entry, limits)
	if err != nil {
		return merged, nil, err
	}
	changes, err := access.Between(merged.Ours, again.Agent)
	had := ability.RecordedTools(*p.Installed.Entry)
	if err != nil || slices.ContainsFunc(changes.Rules, func(c actauth.DecisionChange) bool {
		return c.Loosened && slices.Contains(had, c.Tool)
	}) {
		return merged, nil, err
	}
	return again, edits, nil
}

// withinLimits lowers each of the ability's rules that passes a limit to that limit, and describes those edits.
func withinLimits(
	merged merge.Result, entry record.Entry, limits []actauth.Limit,
) (_ merge.Result, edits []string, _ error) {
	can, errAccess := access.Of(merged.Agent)
	tools, errTools := merged.Agent.Tools()
	if err := cmp.Or(errAccess, errTools); err != nil {
		return merged, nil, err
	}
	decisions := map[string]actauth.Decision{}
	for _, b := range can.Breaches(tools, policy.Policy{Limits: limits}) {
		if slices.Contains(entry.ActauthRules, b.Rule.Name) && decisions[b.Rule.Name] == "" {
			decisions[b.Rule.Name] = b.Limit.AtMost
			edits = append(edits, fmt.Sprintf("%s says %s, not %s, since the policy has %s",
				b.Rule.Label(), b.Limit.AtMost, b.Rule.Decision, b.Limit))
		}
	}
	var err error
	merged.Agent, err = withDecisions(merged.Agent, decisions)
	return merged, edits, err
}

// withoutLowerings returns the agent with each of an ability's rules as published,
// if it differs only as withinLimits would have it.
func withoutLowerings(installed project.Ability, limits []actauth.Limit) (*project.Agent, error) {
	file, err := installed.Agent.Rules()
	if err != nil || installed.Lock == nil || len(limits) == 0 {
		return installed.Agent, err
	}
	decisions := map[string]actauth.Decision{}
	for _, published := range installed.Lock.InstalledRules() {
		for _, limit := range limits {
			lowered := published
			lowered.Decision = limit.AtMost
			if published.Decision.LooserThan(limit.AtMost) && limit.Covers(published.Tool) &&
				slices.ContainsFunc(file.Rules, lowered.Equal) {
				decisions[published.Name] = published.Decision
			}
		}
	}
	return withDecisions(installed.Agent, decisions)
}

// withDecisions returns an agent in which the rules of some names have other decisions, and keep their order.
func withDecisions(a *project.Agent, decisions map[string]actauth.Decision) (*project.Agent, error) {
	if len(decisions) == 0 {
		return a, nil
	}
	edits := git.Edits{}
	err := merge.Rewrite(a, edits, agent.RulesFile, func(data []byte) ([]byte, error) {
		file := a.Snapshot.ParseRules(data)
		was := slices.DeleteFunc(slices.Clone(file.Rules), func(rule actauth.Rule) bool {
			return decisions[rule.Name] == ""
		})
		is := slices.Clone(was)
		for i := range is {
			is[i].Decision = decisions[is[i].Name]
		}
		return file.Replace(was, is)
	})
	if err != nil {
		return a, err
	}
	return merge.Edit(a, edits)
}
