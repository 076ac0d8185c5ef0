package actauth

import (
	"cmp"
	"slices"
)

// orders holds each side's order of some slots.
type orders [3][]*slot

// shared returns a side's order of the slots that all three sides have.
func (o orders) shared(s side, onlyRules bool) []*slot {
	return slices.DeleteFunc(slices.Clone(o[s]), func(at *slot) bool {
		return slices.Contains(at.versions[:], nil) || onlyRules && !at.any().isItem
	})
}

func (o orders) moved(s side, onlyRules bool) bool {
	return !slices.Equal(o.shared(s, onlyRules), o.shared(base, onlyRules))
}

// merged returns the slots that stay, in order. The side that moved entries decides the order.
// An entry that only the other side has keeps its predecessor. Of two additions in one place, first's comes first.
func (o orders) merged(first side) []*slot {
	frame := first
	second := first.other()
	if !o.moved(first, true) && o.moved(second, true) || !o.moved(first, false) && o.moved(second, false) {
		frame = second
	}
	guest := frame.other()
	followers := map[*slot][]*slot{}
	var previous *slot
	for _, at := range o[guest] {
		if at.versions[frame] != nil {
			previous = at
		} else {
			followers[previous] = append(followers[previous], at)
		}
	}
	var list []*slot
	waiting := followers[nil]
	for _, at := range o[frame] {
		if at.versions[guest] != nil || guest == first {
			list, waiting = append(list, waiting...), nil
		}
		list, waiting = append(list, at), append(waiting, followers[at]...)
	}
	return slices.DeleteFunc(append(list, waiting...), func(at *slot) bool { return !at.kept() })
}

// ordered returns the merged list. Order matters only among the rules of one tool.
// So if rules were moved, each tool's rules are ordered on their own, and then fill the places that the tool had.
func (m *merger) ordered(first side) []*slot {
	list := m.lists.merged(first)
	if !m.lists.moved(ours, true) && !m.lists.moved(theirs, true) {
		return list
	}
	tool := func(at *slot) string { return cmp.Or(at.outcome[theirs], at.outcome[ours]).Tool }
	byTool := map[string]orders{}
	for s, all := range m.lists {
		for _, at := range all {
			if at.any().isItem && at.kept() {
				own := byTool[tool(at)]
				own[s] = append(own[s], at)
				byTool[tool(at)] = own
			}
		}
	}
	next := map[string][]*slot{}
	for name, own := range byTool {
		if own.moved(ours, true) && own.moved(theirs, true) &&
			!slices.Equal(own.shared(ours, true), own.shared(theirs, true)) {
			m.tangled = append(m.tangled, name)
		}
		next[name] = own.merged(first)
	}
	for i, at := range list {
		if at.any().isItem {
			name := tool(at)
			list[i], next[name] = next[name][0], next[name][1:]
		}
	}
	return list
}
