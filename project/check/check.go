package check

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"git-loopengine/internal/finding"
)

// Check returns the findings of agents, sorted, less the warnings that a comment silences.
func (s *Snapshot) Check(targets []Target) (finding.List, error) {
	found := make([]finding.List, len(targets)+1)
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU() + 1)
	group.Go(func() (err error) {
		found[len(targets)], err = s.committedSecrets(targets)
		return err
	})
	for i, target := range targets {
		group.Go(func() (err error) {
			found[i], err = s.checkAgent(target)
			return err
		})
	}
	err := group.Wait()
	return sorted(slices.Concat(found...)), err
}

func (s *Snapshot) checkAgent(target Target) (finding.List, error) {
	v := s.view(target)
	if found, ok := v.cache.verdict(); ok {
		return found, nil
	}
	survey := v.survey()
	v.checkRules(survey)
	v.checkAbilities(survey)
	v.checkProse()
	found := v.unsilenced(survey.Rules)
	if v.err == nil {
		v.cache.save(found)
	}
	return found, v.err
}

func sorted(found finding.List) finding.List {
	slices.SortFunc(found, finding.Compare)
	return slices.Compact(found)
}
