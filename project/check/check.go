// Package check validates agents and ability packages, in the work tree, the index or a commit.
package check

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/memo"
	"git-loopengine/project"
)

// checker checks the agents of one snapshot.
type checker struct {
	*project.Snapshot
	// analysed holds the findings of each content, so that equal files are parsed once.
	analysed *memo.Table[string, finding.List]
	// stagedEnv are the .env files that the commit being checked changes.
	stagedEnv []string
	// scratch marks a snapshot that is read only for comparison, and leaves the cache as it is.
	scratch bool
	// planned is set for a tree that is about to be committed.
	planned *plannedCommit
}

// check returns the findings of agents, sorted, less the warnings that a comment silences.
func (c *checker) check(agents []*project.Agent) (finding.List, error) {
	found := make([]finding.List, len(agents)+1)
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU() + 1)
	group.Go(func() (err error) {
		found[len(agents)], err = c.committedSecrets(agents)
		return err
	})
	for i, a := range agents {
		group.Go(func() (err error) {
			found[i], err = c.checkAgent(a)
			return err
		})
	}
	err := group.Wait()
	return sorted(slices.Concat(found...)), err
}

func (c *checker) checkAgent(a *project.Agent) (finding.List, error) {
	v := c.view(a)
	if found, ok := v.cache.verdict(); ok {
		return found, nil
	}
	v.checkFiles()
	v.checkRules()
	v.checkPolicy()
	v.checkAbilities()
	v.checkProse()
	found := unsilenced(v.found, v.read, v.Path(agent.RulesFile), v.Rules.Rules)
	if v.err == nil {
		v.cache.save(found)
	}
	return found, v.err
}

func sorted(found finding.List) finding.List {
	slices.SortFunc(found, finding.Compare)
	return slices.Compact(found)
}
