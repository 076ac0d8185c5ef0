package check

import (
	"errors"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/memo"
	"git-loopengine/project"
)

// Planner checks trees before they are committed. It parses each content once. The zero Planner is ready to use.
type Planner struct {
	analysed memo.Table[string, finding.List]
}

// NewErrors returns the errors that `check --new` would find in an agent, in a commit from one state to the other.
// The contents in validated have no faults of their own.
func (p *Planner) NewErrors(before, after *project.Agent, validated map[git.ID]bool) (finding.List, error) {
	changes, err := before.Tree().Diff(after.Tree())
	if err != nil {
		return nil, err
	}
	planned := map[string]bool{}
	for _, change := range changes {
		planned[change.Path] = !validated[change.To.ID]
	}
	found, err := p.errorsOf(after, planned)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	old, err := p.errorsOf(before, planned)
	return without(after.Snapshot, found, before.Snapshot, old), err
}

// errorsOf leaves out the checks that only warn.
func (p *Planner) errorsOf(a *project.Agent, planned map[string]bool) (finding.List, error) {
	c := &checker{Snapshot: a.Snapshot, planned: planned, analysed: &p.analysed}
	v := c.view(a)
	v.checkFiles()
	v.filesIn(agent.LockDir) // for names that differ only in case
	v.checkProse()
	secrets, err := c.committedSecrets([]*project.Agent{a})
	return sorted(append(v.found, secrets...).Errors()), errors.Join(v.err, err)
}
