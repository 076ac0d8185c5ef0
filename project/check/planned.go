package check

import (
	"errors"
	"sync"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
)

// Planner checks trees before they are committed. It parses each content once.
type Planner struct {
	repo     *git.Repo
	analysed sync.Map
}

// NewPlanner returns one for a repository's trees, pending ones too.
func NewPlanner(repo *git.Repo) *Planner {
	return &Planner{repo: repo}
}

// NewErrors returns the errors that `check --new` would find in an agent, in a commit from one tree to the other.
// The contents in vetted have no faults of their own.
func (p *Planner) NewErrors(target Target, before, after git.Tree, vetted map[git.ID]bool) (finding.List, error) {
	changes, err := before.Diff(after)
	if err != nil {
		return nil, err
	}
	planned := map[string]bool{}
	for _, change := range changes {
		planned[change.Path] = !vetted[change.To.ID]
	}
	now := &Snapshot{repo: p.repo, tree: after, planned: planned, analysed: &p.analysed}
	found, err := now.errorsOf(target)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	parent := &Snapshot{repo: p.repo, tree: before, planned: planned, analysed: &p.analysed}
	old, err := parent.errorsOf(target)
	return now.without(found, parent, old), err
}

// errorsOf leaves out the checks that only warn.
func (s *Snapshot) errorsOf(target Target) (finding.List, error) {
	v := s.view(target)
	v.survey()
	v.filesIn(agent.LockDir) // for names that differ only in case
	v.checkProse()
	secrets, err := s.committedSecrets([]Target{target})
	return sorted(append(v.found, secrets...).Errors()), errors.Join(v.err, err)
}
