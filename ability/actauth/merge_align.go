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
	// link pairs entries of one side with slots of another by their keys. It fills only slots that are still empty.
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
	// each aligns in three passes: both sides with the base, then the additions with each other.
	// What is left gets a slot of its own.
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
	each(true, slices.Concat(m.ruleKeys(sameRule, false), m.ruleKeys(renamedRule, true),
		m.ruleKeys(namelessRule, true)), m.ruleKeys(sameRule[:2], false))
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
