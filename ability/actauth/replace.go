package actauth

import (
	"slices"

	"git-loopengine/internal/yamldoc"
)

// Replace sets an ability's rules in an agent's file, whatever the file says of them now.
// Rules of old that are not in new go; the others get new's fields and order; missing ones are
// inserted next to their siblings, else at the end. Every other line stays as it is.
// A file that is not there is created. The error is a finding.List.
func (f *File) Replace(old, new []Rule) ([]byte, error) {
	data := f.data
	if len(new) == 0 && (data == nil || len(old) == 0) {
		return data, nil
	}
	l, err := readLayout(f)
	if err != nil {
		return nil, err
	}
	entries := l.replaced(old, new)
	if slices.EqualFunc(items(entries), items(l.entries), func(a, b entry) bool { return a.rule.Equal(b.rule) }) {
		return data, nil
	}
	edited := l.encode(l.join(entries))
	if len(edited) > yamldoc.MaxSize {
		return nil, notEditable(1, "the file would pass the limit of 4 MiB")
	}
	if doc, ok := holds(edited, entries); !ok || doc.settings() != l.doc.settings() {
		rules, _ := rulesKey(l.doc)
		return nil, notEditable(rules.key.Line,
			"the edit would change other parts of the file, as when an alias uses an anchor in one of these rules")
	}
	return edited, nil
}

// locate finds the item in the file for each rule of new, or -1. It also says which items are the ability's.
func locate(file, old, new []Rule) (itemOf []int, owned []bool) {
	installed := newMatching(len(old), len(file))
	installed.pairRules(old, file, sameRule...)
	owned = make([]bool, len(file))
	for i, partner := range installed.left {
		owned[i] = partner >= 0
	}
	versions := newMatching(len(new), len(old))
	versions.pairRules(new, old, sameRule...)
	// A rule with one of the ability's names is the ability's, even if the old version lacks it.
	// A nameless rule that the old version lacks may be the user's.
	byName := newMatching(len(new), len(file))
	byName.pair(func(i int) string {
		if versions.right[i] >= 0 {
			return ""
		}
		return new[i].Name
	}, func(j int) string {
		if owned[j] {
			return ""
		}
		return file[j].Name
	})
	versions.pairRules(new, old, renamedRule...)
	itemOf = byName.right
	for i, was := range versions.right {
		if itemOf[i] >= 0 {
			owned[itemOf[i]] = true
		} else if was >= 0 {
			itemOf[i] = installed.right[was]
		}
	}
	return itemOf, owned
}

func (l *layout) replaced(old, new []Rule) []entry {
	p := l.pen()
	groups, trailing := withComments(l.entries)
	itemOf, owned := locate(rulesOf(items(l.entries)), old, new)

	// Each rule that stays starts a run, which also holds the missing rules that follow it.
	var runs [][]entry
	var leading []entry
	stays := make([]bool, len(groups))
	for i, rule := range new {
		switch at := itemOf[i]; {
		case at >= 0:
			stays[at] = true
			run := slices.Clone(groups[at].attached)
			if len(runs) == 0 {
				run, leading = append(leading, run...), nil
			}
			runs = append(runs, append(run, p.rewritten(groups[at].item, rule)))
		case len(runs) == 0:
			leading = append(leading, p.entry(rule))
		default:
			runs[len(runs)-1] = append(runs[len(runs)-1], p.entry(rule))
		}
	}

	var entries []entry
	for i, g := range groups {
		entries = append(entries, g.detached...)
		switch {
		case stays[i]:
			entries, runs = append(entries, runs[0]...), runs[1:]
		case owned[i]:
			entries = append(append(entries, g.attached...), leading...)
			leading = nil
		default:
			entries = append(append(entries, g.attached...), g.item)
		}
	}
	return l.spaced(slices.Concat(entries, leading, trailing))
}

// group is an item with the lines above it. The comments right above it move with it.
type group struct {
	detached, attached []entry
	item               entry
}

func withComments(entries []entry) (groups []group, trailing []entry) {
	start := 0
	for i, e := range entries {
		if !e.isItem {
			continue
		}
		split := i
		for split > start && isComment(entries[split-1].body) {
			split--
		}
		groups = append(groups, group{entries[start:split], entries[split:i], e})
		start = i + 1
	}
	return groups, entries[start:]
}

// spaced gives the first item of an inline list the space after the bracket that the list had.
func (l *layout) spaced(entries []entry) []entry {
	if l.style != flowInline || len(entries) == 0 || !entries[0].isItem {
		return entries
	}
	var first entry
	if len(l.entries) > 0 {
		first = l.entries[0]
	}
	for i, e := range entries {
		if e.node != nil && e.node == first.node && e.open == "" {
			entries[i].open = " "
		}
	}
	entries[0].open = first.open
	return entries
}
