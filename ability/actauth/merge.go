package actauth

import (
	"bytes"
	"fmt"
	"slices"

	"git-loopengine/internal/merging"
	"git-loopengine/internal/text"
)

// MergeOptions configure Merge.
type MergeOptions struct {
	merging.Options
	// Agent is the agent's name.
	Agent string
	// Published tells an ability's rules from hand-written ones, in an upgrade, where theirs is
	// upstream. When it is nil both sides are people's work, and are treated alike.
	Published func(ruleName string) bool
	// UnprovenBase says that the base may hold edits, so that any of its rules may have been set by hand.
	UnprovenBase bool
	// RenamedTools maps a tool's name in the base to its name in theirs.
	RenamedTools map[string]string
}

func (o MergeOptions) renamed(r Rule) Rule {
	if tool, ok := o.RenamedTools[r.Tool]; ok {
		r.Tool = tool
	}
	return r
}

// side indexes the three versions.
type side int

const (
	base side = iota
	ours
	theirs
)

func (s side) other() side { return ours + theirs - s }

// merger holds one merge of an agent's rules.
type merger struct {
	budget
	MergeOptions
	files [3]*layout
	// lists are each side's entries, as the slots that they fill.
	lists orders
	// tangled are the tools whose rules the sides put in different orders.
	tangled []string
}

// Merge merges an agent's actauth.yml by rule and by field, in ours' style. Besides what both sides
// changed, a change of theirs is a conflict when it would loosen a decision that was set by hand.
// It fails, with a finding.List, when a side cannot be read.
func Merge(was, our, their *File, options MergeOptions) (merging.Merged, error) {
	sides := merging.Sides{Base: was.data, Ours: our.data, Theirs: their.data}
	if same(sides.Theirs, sides.Base) && len(options.RenamedTools) == 0 ||
		same(sides.Theirs, sides.Ours) && options.Published == nil {
		return merging.Merged{Text: sides.Ours}, nil
	}
	m := &merger{MergeOptions: options}
	for s, file := range [...]*File{was, our, their} {
		var err error
		if m.files[s], err = readLayout(file); err != nil {
			return merging.Merged{}, err
		}
	}
	m.align()
	for _, s := range m.slots() {
		m.settle(s)
	}
	list := m.guarded()
	if m.spent() {
		return m.wholeConflict("the rules of the two sides are too many or too entangled to compare"), nil
	}
	if len(m.tangled) > 0 {
		return m.wholeConflict("both sides reordered the rules for " + text.OneLine(slices.Min(m.tangled))), nil
	}
	if !anyConflict(list) && same(sides.Ours, sides.Base) {
		return merging.Merged{Text: sides.Theirs}, nil
	}
	if !anyConflict(list) && (sides.Ours == nil || sides.Theirs == nil) && len(mergedRules(list, ours)) == 0 {
		return merging.Merged{}, nil
	}
	// A rule that is copied from another side may use an anchor which this file lacks. Then we write the rules anew.
	for _, keepText := range []bool{true, false} {
		if result, ok, err := m.write(list, keepText); ok || err != nil {
			return result, err
		}
	}
	return m.wholeConflict("the two sides' changes do not make a valid rules file together"), nil
}

func (m *merger) wholeConflict(why string) merging.Merged {
	whole := func(s side) string { return m.files[s].doc.text }
	return merging.Merged{
		Text:      []byte(m.Labels.Markers(whole(ours), whole(base), whole(theirs), m.files[ours].doc.newline)),
		Conflicts: []string{why},
	}
}

func same(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// slot is one rule, or one line between rules, in the three versions and in the result.
type slot struct {
	// versions are nil on a side that lacks the entry.
	versions [3]*entry
	// outcome holds the merged rule, nil when it goes. Ours and theirs differ only in a conflict.
	outcome  [3]*Rule
	conflict string
}

func (s *slot) any() *entry {
	for _, v := range [...]side{ours, theirs, base} {
		if s.versions[v] != nil {
			return s.versions[v]
		}
	}
	return nil
}

func (s *slot) rule(of side) *Rule {
	if s.versions[of] == nil {
		return nil
	}
	return &s.versions[of].rule
}

func (s *slot) kept() bool { return s.outcome[ours] != nil || s.outcome[theirs] != nil }

func equal(a, b *Rule) bool { return a == b || a != nil && b != nil && a.Equal(*b) }

func anyConflict(list []*slot) bool {
	for _, s := range list {
		if s.conflict != "" {
			return true
		}
	}
	return false
}

// settle works out a slot's outcome from its three versions.
func (m *merger) settle(s *slot) {
	was, our, their := s.rule(base), s.rule(ours), s.rule(theirs)
	s.outcome = [3]*Rule{was, our, their}
	label := s.any().rule.Label()
	switch {
	case equal(their, was) || equal(their, our):
		s.outcome[theirs] = our
	case equal(our, was):
		s.outcome[ours] = their
	case was == nil:
		s.conflict = fmt.Sprintf("both sides added %s, differently", label)
	case our == nil:
		s.conflict = fmt.Sprintf("%s was deleted in %s and changed in %s", label, m.Labels.Ours, m.Labels.Theirs)
	case their == nil:
		s.conflict = fmt.Sprintf("%s was changed in %s and deleted in %s", label, m.Labels.Ours, m.Labels.Theirs)
	default:
		forOurs, clash := mergeFields(*was, *our, *their)
		forTheirs, _ := mergeFields(*was, *their, *our)
		s.outcome[ours], s.outcome[theirs] = &forOurs, &forTheirs
		if clash != "" {
			s.conflict = fmt.Sprintf("both sides changed the %s of %s", clash, label)
		} else {
			m.guardRetargeted(s)
		}
	}
}

// mergeFields takes each field from the side that changed it. Where both did, preferred wins and clash names the key.
func mergeFields(was, preferred, other Rule) (merged Rule, clash string) {
	meaning := func(fields map[string]field, key string) string {
		if f, ok := fields[key]; ok {
			return f.value.meaning()
		}
		return ""
	}
	inBase, inPreferred, inOther := byKey(was.fields()), byKey(preferred.fields()), byKey(other.fields())
	var fields []field
	done := map[string]bool{}
	for _, f := range append(preferred.fields(), other.fields()...) {
		key := f.key.meaning()
		if done[key] {
			continue
		}
		done[key] = true
		from := inPreferred
		if b, p, o := meaning(inBase, key), meaning(inPreferred, key), meaning(inOther, key); p == b {
			from = inOther
		} else if o != b && o != p && clash == "" {
			clash = notation{readable: true}.write(f.key)
		}
		if chosen, ok := from[key]; ok {
			fields = append(fields, chosen)
		}
	}
	return ruleOf(fields), clash
}
