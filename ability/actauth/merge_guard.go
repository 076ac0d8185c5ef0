package actauth

import (
	"fmt"
	"maps"
	"slices"
)

// mergedRules returns the slots that hold a rule when every conflict is resolved for one side.
func mergedRules(list []*slot, choice side) []*slot {
	return slices.DeleteFunc(slices.Clone(list), func(s *slot) bool {
		return !s.any().isItem || s.outcome[choice] == nil
	})
}

// byHand reports whether a person on side mine chose what the rule says.
func (m *merger) byHand(s *slot, mine side) bool {
	rule, was := s.rule(mine), s.rule(base)
	edited := was == nil || !rule.named("").Equal(was.named(""))
	if m.Published == nil {
		// If the other side has this rule too, its author saw the rule and overrode it on purpose.
		return edited && !equal(rule, s.rule(mine.other()))
	}
	return edited || m.UnprovenBase || !m.Published(rule.Name) && equal(was, s.rule(theirs))
}

// deletedByHand returns the published rules that the user took out. A deletion is a decision too.
// The merge driver has no published rules to go by, so there it covers only the rules of renamed tools.
func (m *merger) deletedByHand(mine side) []*slot {
	return slices.DeleteFunc(slices.Clone(m.lists[base]), func(s *slot) bool {
		return !s.any().isItem || s.rule(mine) != nil || m.Published == nil && m.RenamedTools[s.rule(base).Tool] == ""
	})
}

// override is a call that a hand-set rule decided, and that the merge decides more loosely.
type override struct {
	// by is nil when the default decides.
	hand, by *slot
	message  string
}

// overrides lists the calls that side mine decided by hand, and that the merge would decide more loosely.
func (m *merger) overrides(list []*slot, mine side) []override {
	fallback := m.files[mine].doc.defaultDecision()
	before, after := &File{Default: fallback}, &File{Default: fallback}
	if fallback == m.files[base].doc.defaultDecision() {
		after.Default = m.files[mine.other()].doc.defaultDecision()
	}
	own := slices.DeleteFunc(slices.Clone(m.lists[mine]), func(s *slot) bool { return !s.any().isItem })
	merged := mergedRules(list, mine)
	byHand, guarded := make([]bool, len(own)), map[string]bool{}
	for i, s := range own {
		rule := m.renamed(*s.rule(mine))
		before.Rules = append(before.Rules, rule)
		if byHand[i] = m.byHand(s, mine); byHand[i] {
			guarded[rule.Tool] = true
		}
	}
	for _, s := range merged {
		after.Rules = append(after.Rules, *s.outcome[mine])
	}
	deleted, lapsed := m.deletedByHand(mine), &File{}
	for _, s := range deleted {
		rule := m.renamed(*s.rule(base))
		lapsed.Rules, guarded[rule.Tool] = append(lapsed.Rules, rule), true
	}
	was, is, gone := before.For(m.Agent), after.For(m.Agent), lapsed.For(m.Agent)
	var found []override
	seen := map[[2]*slot]bool{}
	for _, tool := range slices.Sorted(maps.Keys(guarded)) {
		report := func(l outcome, hand *slot, how string, where func() *Call) {
			o := override{hand: hand}
			if l.is.index >= 0 {
				o.by = merged[l.is.index]
			}
			if !seen[[2]*slot{o.hand, o.by}] {
				call := where()
				seen[[2]*slot{o.hand, o.by}], call.Tool = true, tool
				o.message = fmt.Sprintf("would loosen %s from %s, which %s, to %s",
					call, l.was.Decision, how, l.is.Decision)
				found = append(found, o)
			}
		}
		eachChange(&m.budget, was.of(tool), is.of(tool), func(l outcome, where func() *Call) {
			if !l.loosens() {
				return
			} else if l.was.index >= 0 && byHand[l.was.index] {
				report(l, own[l.was.index], l.was.Label()+" sets by hand", where)
			} else if by := merged[max(l.is.index, 0):]; l.is.index >= 0 &&
				!equal(by[0].rule(mine), by[0].outcome[mine]) {
				if first := gone.winners(Call{Tool: tool, Scope: where().Scope})[0]; first.index >= 0 {
					report(l, deleted[first.index], "was chosen by deleting "+first.Label(), where)
				}
			}
		}, gone.of(tool))
	}
	return found
}

// guard turns each change that overrides a decision of side mine into a conflict. It repeats, since taking
// one change back can uncover the next. It returns the overrides that remain, which a moved rule has caused.
func (m *merger) guard(list []*slot, mine side) []override {
	for {
		var byMove []override
		takenBack := map[*slot]bool{}
		takeBack := func(s *slot, o override) bool {
			if s != nil && !takenBack[s] && m.takeBack(s, mine, o) {
				takenBack[s] = true
			}
			return takenBack[s]
		}
		for _, o := range m.overrides(list, mine) {
			if !m.stranded(o, mine) && !takeBack(o.by, o) && !takeBack(o.hand, o) && o.by != nil {
				byMove = append(byMove, o)
			}
		}
		if len(takenBack) == 0 {
			return byMove
		}
	}
}

// stranded makes a conflict of a hand-set rule that still names a tool which was renamed.
func (m *merger) stranded(o override, mine side) bool {
	rule := o.hand.outcome[mine]
	if rule == nil || rule.Tool != o.hand.rule(mine).Tool || m.renamed(*rule).Tool == rule.Tool {
		return false
	}
	if follows := m.renamed(*rule); o.hand.conflict == "" {
		o.hand.outcome[mine.other()] = &follows
		is := "is now"
		if m.Published == nil {
			is = "may now be"
		}
		o.hand.conflict = fmt.Sprintf("the tool %s %s %s, so %s, set by hand, would no longer apply",
			rule.Tool, is, follows.Tool, rule.Label())
	}
	return true
}

// takeBack turns the other side's change to a slot into a conflict. It leaves a rename in place.
func (m *merger) takeBack(s *slot, mine side, o override) bool {
	merged := s.outcome[mine]
	if merged == nil {
		return false
	}
	var own *Rule
	if rule := s.rule(mine); rule != nil {
		kept := rule.named(merged.Name)
		if m.renamed(kept).Tool == merged.Tool {
			kept.Tool = merged.Tool
		}
		own = &kept
	}
	if equal(own, merged) {
		return false
	}
	if s.outcome[mine] = own; s.conflict == "" {
		s.conflict = fmt.Sprintf("%s in %s %s", merged.Label(), m.label(mine.other()), o.message)
	}
	return true
}

// movedBack handles a rule that the other side moved above a hand-set one. It writes the rule in both places,
// each as a conflict, so that the user chooses the order.
func (m *merger) movedBack(list []*slot, mine side, moves []override) []*slot {
	split := map[*slot]bool{}
	for _, o := range slices.Backward(moves) {
		at := slices.Index(list, o.hand)
		if split[o.by] || at < slices.Index(list, o.by) {
			continue
		}
		split[o.by] = true
		below := &slot{versions: o.by.versions}
		below.outcome[mine], o.by.outcome[mine] = o.by.outcome[mine], nil
		below.conflict = fmt.Sprintf("moving %s %s", below.outcome[mine].Label(), o.message)
		o.by.conflict = below.conflict
		list = slices.Insert(list, at+1, below)
	}
	return list
}

// guarded returns the merged list, with conflicts where a decision that was set by hand would be loosened.
func (m *merger) guarded() []*slot {
	list, people := m.ordered(ours), []side{ours}
	if m.Published == nil {
		// Both sides may have added rules in one place. Try both orders, so that the conflicts are the same either way.
		people = append(people, theirs)
		swapped := m.ordered(theirs)
		for _, mine := range people {
			m.guard(swapped, mine)
		}
	}
	for _, mine := range people {
		list = m.movedBack(list, mine, m.guard(list, mine))
		if m.Published == nil {
			m.guardPossibleRenames(list, mine)
		}
	}
	return list
}

func (m *merger) label(s side) string {
	if s == ours {
		return m.Labels.Ours
	}
	return m.Labels.Theirs
}
