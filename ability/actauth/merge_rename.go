package actauth

import (
	"fmt"
	"slices"

	"git-loopengine/internal/sets"
)

// guardRetargeted handles a rule that one side pointed at another tool while the other side loosened it.
// Merging both would free the new tool, so that is a conflict.
func (m *merger) guardRetargeted(s *slot) {
	for _, mine := range [...]side{ours, theirs} {
		was, turned := s.rule(base), s.rule(mine.other())
		if turned.Tool == was.Tool || s.rule(mine).Tool != was.Tool {
			continue
		}
		published := &File{Default: m.files[mine.other()].doc.defaultDecision()}
		edited := *published
		for _, at := range m.lists[mine.other()] {
			if rule := at.rule(mine.other()); at == s {
				published.Rules, edited.Rules = append(published.Rules, *rule), append(edited.Rules, *s.outcome[mine])
			} else if at.any().isItem && rule.Tool == turned.Tool {
				published.Rules, edited.Rules = append(published.Rules, *rule), append(edited.Rules, *rule)
			}
		}
		if slices.ContainsFunc(Compare(published.For(m.Agent), edited.For(m.Agent)),
			func(c DecisionChange) bool { return c.Loosened }) {
			// Whichever side is chosen, the looser decision does not reach the new tool.
			s.outcome[mine], s.outcome[mine.other()] = s.rule(mine), turned
			s.conflict = fmt.Sprintf("%s was loosened by hand for %s, and in %s it is for %s",
				s.rule(mine).Label(), was.Tool, m.label(mine.other()), turned.Tool)
		}
	}
}

// guardPossibleRenames is for the merge driver, which may not know which tools were renamed.
// If the other side removed one tool's rule and added a new tool, it takes that for a possible rename.
func (m *merger) guardPossibleRenames(list []*slot, mine side) {
	named, dropped, edited := map[string]bool{}, map[string]bool{}, map[string]bool{}
	successors := map[string][]string{}
	for _, s := range m.slots() {
		was, own, other := s.rule(base), s.rule(mine), s.rule(mine.other())
		if !s.any().isItem {
			continue
		}
		for _, rule := range []*Rule{was, own} {
			if rule != nil {
				named[rule.Tool], edited[rule.Tool] = true, edited[rule.Tool] || !equal(was, own)
			}
		}
		if was != nil && other == nil {
			dropped[was.Tool] = true
		} else if was != nil && other.Tool != was.Tool {
			successors[was.Tool] = append(successors[was.Tool], other.Tool)
		}
	}
	var arrived []string
	for _, rule := range rulesOf(items(m.files[mine.other()].entries)) {
		if !named[rule.Tool] {
			arrived, named[rule.Tool] = append(arrived, rule.Tool), true
		}
	}
	for _, from := range sets.SortedKeys(edited) {
		candidates, known := m.Successors[from]
		switch {
		case known && successors[from] == nil:
		case successors[from] == nil && dropped[from]:
			candidates = arrived
		default:
			candidates = slices.DeleteFunc(successors[from], func(to string) bool {
				return !slices.Contains(arrived, to)
			})
		}
		for _, to := range candidates {
			if edited[from] {
				m.RenamedTools = map[string]string{from: to}
				m.guard(list, mine)
			}
		}
	}
	m.RenamedTools = nil
}
