package check

import (
	"cmp"
	"errors"
	"slices"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/memo"
	"git-loopengine/internal/typescript"
	"git-loopengine/project"
)

// Planner checks trees before they are committed. It parses each content once. The zero Planner is ready to use.
type Planner struct {
	analysed memo.Table[string, finding.List]
}

// plannedCommit spares checking what a commit cannot have broken.
type plannedCommit struct {
	before, after *project.Snapshot
	// changed has a key for each file that differs. It is true for one whose own content may have new faults.
	changed map[string]bool
}

// keeps says whether both sides have an import and the same file at its end. It is false if p is nil.
func (p *plannedCommit) keeps(file string, imported typescript.Import, target string) bool {
	if p == nil {
		return false
	}
	has := func(s *project.Snapshot) (git.Entry, bool) {
		_, entry, errTarget := s.Resolve(target)
		script, err := s.Script(file)
		return entry, cmp.Or(errTarget, err) == nil &&
			slices.ContainsFunc(script.Imports, func(other typescript.Import) bool {
				return other.Path == imported.Path && slices.Equal(other.Names, imported.Names)
			})
	}
	was, inBefore := has(p.before)
	is, inAfter := has(p.after)
	return inBefore && inAfter && was == is
}

// NewErrors returns the errors that `check --new` would find in an agent, in a commit from one state to the other.
// The contents in validated have no faults of their own.
func (p *Planner) NewErrors(before, after *project.Agent, validated map[git.ID]bool) (finding.List, error) {
	changes, err := before.Tree().Diff(after.Tree())
	if err != nil {
		return nil, err
	}
	planned := &plannedCommit{before.Snapshot, after.Snapshot, map[string]bool{}}
	for _, change := range changes {
		planned.changed[change.Path] = !validated[change.To.ID]
	}
	found, err := p.errorsOf(after, planned)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	old, err := p.errorsOf(before, planned)
	return without(after.Snapshot, found, before.Snapshot, old), err
}

// errorsOf leaves out the checks that only warn.
func (p *Planner) errorsOf(a *project.Agent, planned *plannedCommit) (finding.List, error) {
	c := &checker{Snapshot: a.Snapshot, planned: planned, analysed: &p.analysed}
	v := c.view(a)
	v.checkFiles()
	v.checkPolicy()
	v.filesIn(agent.LockDir) // for names that differ only in case
	v.checkProse()
	secrets, err := c.committedSecrets([]*project.Agent{a})
	return sorted(append(v.found, secrets...).Errors()), errors.Join(v.err, err)
}
