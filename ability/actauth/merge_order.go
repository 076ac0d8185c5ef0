package actauth

import (
	"fmt"
	"slices"
	"strings"
)

// align decides which entries of the three files are the same one, and gives them one slot.
func (m *merger) align() {
	for s, file := range m.files {
		m.lists[s] = make([]*slot, len(file.entries))
	}
	fill := func(s side, i int, into *slot) {
		into.versions[s], m.lists[s][i] = &m.files[s].entries[i], into
	}
	for i := range m.lists[base] {
		fill(base, i, &slot{})
	}
	// link gives entries of side to the slots of side from that lack one there and have the same key.
	link := func(from, to side, key func(s side, i int) string) {
		found := newMatching(len(m.lists[from]), len(m.lists[to]))
		found.pair(func(i int) string {
			if s := m.lists[from][i]; s == nil || s.versions[to] != nil || from != base && s.versions[base] != nil {
				return ""
			}
			return key(from, i)
		}, func(j int) string {
			if m.lists[to][j] != nil {
				return ""
			}
			return key(to, j)
		})
		for i, j := range found.right {
			if j >= 0 {
				fill(to, j, m.lists[from][i])
			}
		}
	}
	// each links both sides to the base, then what both added, and gives the rest slots of their own.
	each := func(isItem bool, toBase, added []func(side, int) string) {
		for _, s := range [...]side{ours, theirs} {
			for _, key := range toBase {
				link(base, s, key)
			}
			if s == theirs {
				for _, key := range added {
					link(ours, theirs, key)
				}
			}
			for i, e := range m.files[s].entries {
				if e.isItem == isItem && m.lists[s][i] == nil {
					fill(s, i, &slot{})
				}
			}
		}
	}
	each(true, slices.Concat(m.ruleKeys(sameRule, false), m.ruleKeys(renamedRule, true), m.ruleKeys(namelessRule, true)), m.ruleKeys(sameRule[:2], false))
	above := m.lineAboveKey()
	each(false, []func(side, int) string{above, m.lineKey}, []func(side, int) string{above})
}

// namelessRule pairs a nameless rule whose scope was changed.
var namelessRule = []func(Rule) string{func(r Rule) string {
	if r.Name != "" {
		return ""
	}
	return r.Tool
}}

// ruleKeys lifts keys of rules to keys of entries. With renames, a tool counts under its new name.
func (m *merger) ruleKeys(keys []func(Rule) string, renames bool) []func(side, int) string {
	var lifted []func(side, int) string
	for _, key := range keys {
		lifted = append(lifted, func(s side, i int) string {
			switch e := m.files[s].entries[i]; {
			case !e.isItem:
				return ""
			case renames && s != theirs:
				return key(m.renamed(e.rule))
			default:
				return key(e.rule)
			}
		})
	}
	return lifted
}

func (m *merger) lineKey(s side, i int) string {
	if e := m.files[s].entries[i]; !e.isItem {
		return "line " + strings.TrimSpace(e.body)
	}
	return ""
}

// lineAboveKey tells equal lines apart by the rule that they stand above.
func (m *merger) lineAboveKey() func(side, int) string {
	var below [3][]*slot
	for s, list := range m.lists {
		below[s] = make([]*slot, len(list)+1)
		for i, at := range slices.Backward(list) {
			if below[s][i] = below[s][i+1]; m.files[s].entries[i].isItem {
				below[s][i] = at
			}
		}
	}
	return func(s side, i int) string {
		if key := m.lineKey(s, i); key != "" {
			return fmt.Sprintf("%p %s", below[s][i], key)
		}
		return ""
	}
}

// slots returns every slot once.
func (m *merger) slots() []*slot {
	var all []*slot
	for s, list := range m.lists {
		for _, at := range list {
			if slices.IndexFunc(at.versions[:], func(e *entry) bool { return e != nil }) == s {
				all = append(all, at)
			}
		}
	}
	return all
}

// shared returns a side's order of the slots that all three sides have.
func (m *merger) shared(s side, onlyRules bool) []*slot {
	return slices.DeleteFunc(slices.Clone(m.lists[s]), func(at *slot) bool {
		return slices.Contains(at.versions[:], nil) || onlyRules && !at.any().isItem
	})
}

func (m *merger) moved(s side, onlyRules bool) bool {
	return !slices.Equal(m.shared(s, onlyRules), m.shared(base, onlyRules))
}

// ordered returns the slots that stay. The side that moved entries gives the order, and what only the
// other has follows the entry that it follows there. Of two additions in one place, first's comes first.
func (m *merger) ordered(first side) []*slot {
	frame := first
	if second := first.other(); !m.moved(first, true) && m.moved(second, true) || !m.moved(first, false) && m.moved(second, false) {
		frame = second
	}
	guest := frame.other()
	followers := map[*slot][]*slot{}
	var previous *slot
	for _, at := range m.lists[guest] {
		if at.versions[frame] != nil {
			previous = at
		} else {
			followers[previous] = append(followers[previous], at)
		}
	}
	var list []*slot
	waiting := followers[nil]
	for _, at := range m.lists[frame] {
		if at.versions[guest] != nil || guest == first {
			list, waiting = append(list, waiting...), nil
		}
		list, waiting = append(list, at), append(waiting, followers[at]...)
	}
	list = slices.DeleteFunc(append(list, waiting...), func(at *slot) bool { return !at.kept() })
	if m.moved(guest, true) {
		m.followMoves(list, frame)
	}
	return list
}

// followMoves runs when both sides moved rules. Order matters only among the rules of one
// tool, so each tool takes the order of the side that changed it.
func (m *merger) followMoves(list []*slot, frame side) {
	var byTool [3]map[string][]*slot
	for s := range byTool {
		byTool[s] = map[string][]*slot{}
		for _, at := range m.shared(side(s), true) {
			byTool[s][at.rule(base).Tool] = append(byTool[s][at.rule(base).Tool], at)
		}
	}
	instead := map[*slot]*slot{}
	for tool, was := range byTool[base] {
		has, wanted := byTool[frame][tool], byTool[frame.other()][tool]
		switch {
		case slices.Equal(wanted, was) || slices.Equal(wanted, has):
		case slices.Equal(has, was):
			for i, at := range has {
				instead[at] = wanted[i]
			}
		default:
			m.tangled = append(m.tangled, tool)
		}
	}
	for i, at := range list {
		if other, ok := instead[at]; ok {
			list[i] = other
		}
	}
}
