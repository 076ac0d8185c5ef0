package toolindex

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/merging"
)

// changedDifferently finds the identifiers whose parts both sides changed, each its own way.
func (m indexMerge) changedDifferently() map[string]string {
	version := func(x *Index, s subject) string {
		var keys []string
		for _, p := range x.about[s] {
			keys = append(keys, p.key)
		}
		slices.Sort(keys)
		return strings.Join(slices.Compact(keys), "\n")
	}
	clashes := map[string]string{}
	for _, side := range []*Index{m.ours, m.theirs} {
		for s := range side.about {
			if base, ours, theirs := version(m.base, s), version(m.ours, s),
				version(m.theirs, s); ours != base && theirs != base && ours != theirs {
				clashes[s.name] = "both sides changed the entry of %s"
				if ours == "" || theirs == "" {
					clashes[s.name] = "one side removed %s, and the other changed its entry"
				}
			}
		}
	}
	return clashes
}

// importedFromDropped finds what one side newly imports from a file that the other no longer imports at all.
func (m indexMerge) importedFromDropped() map[string]string {
	clashes := map[string]string{}
	for _, sides := range [][2]*Index{{m.ours, m.theirs}, {m.theirs, m.ours}} {
		for file, parts := range sides[0].fromFile {
			if file == "" || len(m.base.fromFile[file]) == 0 || len(sides[1].fromFile[file]) > 0 {
				continue
			}
			for _, p := range parts {
				for _, name := range p.names {
					if !m.base.Binds(name.Inner) {
						clashes[name.Inner] = "one side imports %s from a file that the other no longer uses"
					}
				}
			}
		}
	}
	return clashes
}

// possiblyRenamed finds a tool that one side put in the place of a tool which the other side removed.
// If that is a rename, merging it would bring the removed tool back.
func (m indexMerge) possiblyRenamed() map[string]string {
	clashes := map[string]string{}
	for _, sides := range [][2]*Index{{m.ours, m.theirs}, {m.theirs, m.ours}} {
		mine, other := sides[0], sides[1]
		for gone := range m.base.fromFile {
			if gone == "" || !m.base.lists(gone) || mine.lists(gone) || len(other.fromFile[gone]) > 0 {
				continue
			}
			candidates, known := m.options.Successors[gone]
			if !known {
				candidates = slices.Collect(maps.Keys(other.fromFile))
			}
			for _, file := range candidates {
				if file != "" && other.lists(file) && len(m.base.fromFile[file])+len(mine.fromFile[file]) == 0 {
					clashes[agent.Camel(file)] = "%s may be the new name of a tool that the other side took out of " +
						"the list"
				}
			}
		}
	}
	return clashes
}

// broken finds the identifiers that are sound on both sides, but not in the merged file.
func (m indexMerge) broken(merged *Index) map[string]string {
	ours, theirs := m.faults(m.ours), m.faults(m.theirs)
	faults := m.faults(merged)
	maps.DeleteFunc(faults, func(name, fault string) bool { return ours[name] == fault || theirs[name] == fault })
	return faults
}

func (m indexMerge) faults(x *Index) map[string]string {
	faults := map[string]string{}
	x.firstUse(func(name string) bool {
		if !x.Binds(name) && (m.ours.Binds(name) || m.theirs.Binds(name)) {
			faults[name] = "one side removed %s, and the other still uses it"
		}
		return false
	})
	for _, b := range x.Declared {
		if !b.TypeOnly && x.Bindings[b.Name].At != b.At {
			faults[b.Name] = "both sides declare %s"
		}
	}
	return faults
}

// conflict merges all but the clashing identifiers, and marks the three versions of those.
func (m indexMerge) conflict(clashes map[string]string) (merging.Merged, error) {
	var result merging.Merged
	for _, name := range slices.Sorted(maps.Keys(clashes)) {
		result.Conflicts = append(result.Conflicts, fmt.Sprintf(clashes[name], name))
	}
	keys := m.partsAbout(clashes)
	var versions []*Index
	for _, winner := range []*Index{m.ours, m.base, m.theirs} {
		if version, ok := m.decidedBy(winner, keys); ok {
			versions = append(versions, version)
		}
	}
	if len(versions) < 3 || versions[0].Source == versions[2].Source {
		versions = []*Index{m.ours, m.base, m.theirs}
	}
	// The imports and the list get a conflict each, which keeps both short.
	var heads, tails [3]string
	for i, x := range versions {
		cut := strings.LastIndexByte(x.Source[:x.At(x.array).Start], '\n') + 1
		heads[i], tails[i] = x.Source[:cut], x.Source[cut:]
	}
	labels := m.options.Labels
	result.Text = []byte(labels.MarkDifference(heads[0], heads[1], heads[2]) +
		labels.MarkDifference(tails[0], tails[1], tails[2]))
	return result, nil
}

// partsAbout returns the keys of the parts of these identifiers, and of the tools they belong to.
func (m indexMerge) partsAbout(identifiers map[string]string) map[string]bool {
	keys := map[string]bool{}
	for _, x := range []*Index{m.base, m.ours, m.theirs} {
		for _, p := range x.parts {
			clashes := func(name string) bool {
				return cmp.Or(identifiers[name], identifiers[name+"Source"],
					identifiers[strings.TrimSuffix(name, "Source")]) != ""
			}
			if slices.ContainsFunc(p.uses, clashes) ||
				slices.ContainsFunc(p.subjects, func(s subject) bool { return clashes(s.name) }) {
				keys[p.key] = true
			}
		}
	}
	return keys
}

// decidedBy merges, and takes winner's version of the parts that have these keys.
func (m indexMerge) decidedBy(winner *Index, keys map[string]bool) (*Index, bool) {
	for _, side := range []**Index{&m.base, &m.ours, &m.theirs} {
		conformed, err := (*side).conformed(winner, keys)
		if err != nil {
			return nil, false
		}
		*side = conformed
	}
	result, err := m.combine()
	if err != nil || len(result.Conflicts) > 0 {
		return nil, false
	}
	merged, err := Parse(result.Text)
	return merged, err == nil && merged.Static()
}
