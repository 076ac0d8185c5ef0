package gitops

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
)

// policiesOf returns the project's policy as committed and as it is on disk. Both count, so that a new
// limit holds at once and an uncommitted edit lifts none.
func (in *Installer) policiesOf(a *project.Agent) ([]policy.Policy, error) {
	committed, errCommitted := a.Snapshot.Policy(a.Project)
	onDisk, errDisk := in.Locator.Disk.Policy(a.Project)
	if err := cmp.Or(errDisk, errCommitted); err != nil {
		return nil, fmt.Errorf("the policy, on disk or as committed, cannot be read, so nothing was changed:\n%w", err)
	}
	return []policy.Policy{committed, onDisk}, nil
}

func refuseSource(policies []policy.Policy, pkg *source.Package) error {
	for _, allowed := range policies {
		if from := allowed.Refuses(pkg.Pin); from != "" {
			return fmt.Errorf("the policy does not allow %s as a source, so nothing was changed\n"+
				"the sources in %s are: %s",
				text.OneLine(from), policy.File, text.OneLine(cmp.Or(strings.Join(allowed.Sources, ", "), "none")))
		}
	}
	return nil
}

func isBreach(f finding.Finding) bool { return f.ID == policy.IDBreach }

// withinLimits lowers each of the ability's rules that passes a limit to that limit, and describes those edits.
// What is still in conflict is left for the check of its resolution.
func withinLimits(
	policies []policy.Policy, merged merge.Result, entry record.Entry,
) (_ merge.Result, edits []string, _ error) {
	limits := slices.Concat(policies[0].Limits, policies[1].Limits)
	if len(limits) == 0 {
		return merged, nil, nil
	}
	can, errAccess := access.Of(merged.Agent)
	tools, errTools := merged.Agent.Tools()
	if err := cmp.Or(errAccess, errTools); err != nil || can.Rules.Unreadable {
		return merged, nil, err
	}
	var was, is []actauth.Rule
	for _, b := range can.Breaches(tools, policy.Policy{Limits: limits}) {
		if b.Rule.Name == "" || !slices.Contains(entry.ActauthRules, b.Rule.Name) ||
			slices.ContainsFunc(was, b.Rule.Equal) {
			continue
		}
		lowered := b.Rule
		lowered.Decision = b.Limit.AtMost
		was, is = append(was, b.Rule), append(is, lowered)
		edits = append(edits, fmt.Sprintf("%s says %s, not %s, since the policy has %s",
			b.Rule.Label(), b.Limit.AtMost, b.Rule.Decision, b.Limit))
	}
	if len(was) == 0 {
		return merged, nil, nil
	}
	content, err := can.Rules.Replace(was, is)
	if err != nil {
		return merged, nil, err
	}
	a := merged.Agent
	edited, err := a.Snapshot.Edit(git.Edits{
		a.Snapshot.RealPath(a.Path(agent.RulesFile)): {Mode: git.ModeFile, ID: a.Repo().PutBlob(content)},
	})
	merged.Agent = a.In(edited)
	return merged, edits, err
}
