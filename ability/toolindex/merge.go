package toolindex

import (
	"maps"
	"slices"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/merging"
)

// Merge merges tools/index.ts by import, wrapper and element, and the rest of it by
// line. renamed holds the tools that theirs renamed, from the old installed name to the new one:
// a tool that ours unwired, or lists through a file of its own, stays out under its new name.
func Merge(sides merging.Sides, options merging.Options, renamed map[string]string) (merging.Merged, error) {
	if result, trivial := merging.OneSided(sides); trivial && len(renamed) == 0 {
		return result, nil
	}
	var parsed [3]*Index
	for i, side := range [][]byte{sides.Base, sides.Ours, sides.Theirs} {
		x, err := Parse(side)
		if err != nil || !x.Static() {
			return merging.ByLine(sides, options)
		}
		parsed[i] = x
	}
	m := indexMerge{parsed[0], parsed[1], parsed[2], options}
	if err := m.keepUnwired(renamed); err != nil {
		return merging.Merged{}, err
	}
	result, err := m.merge()
	if err == nil && len(result.Conflicts) == 0 && (sides.Ours == nil || sides.Theirs == nil) {
		if x, err := Parse(result.Text); err == nil && len(x.Tools()) == 0 {
			result.Text = nil // one side deleted the file, and the other has nothing to put in it
		}
	}
	return result, err
}

type indexMerge struct {
	base, ours, theirs *Index
	options            merging.Options
}

func (m *indexMerge) keepUnwired(renamed map[string]string) (err error) {
	var unwanted []*part
	for from, to := range renamed {
		if m.ours.lists(from) {
			continue
		}
		for _, p := range m.theirs.partsFrom(to) {
			if p.kind == elementPart || len(m.ours.fromFile[from]) == 0 {
				unwanted = append(unwanted, p)
			}
		}
	}
	m.theirs, err = m.theirs.edited(nil, unwanted)
	return err
}

// lists says whether the list has an element that comes straight from a tool's file.
func (x *Index) lists(tool string) bool {
	return len(x.fromFile[tool]) > 0 && slices.ContainsFunc(x.partsFrom(tool), func(p *part) bool {
		return p.kind == elementPart
	})
}

// partsFrom returns the imports of a tool's file, its wrapper and their elements.
func (x *Index) partsFrom(tool string) []*part {
	parts := slices.Concat(x.fromFile[tool], x.about[subject{wrapperPart, agent.Camel(tool)}],
		x.about[subject{elementPart, agent.Camel(tool)}])
	for _, p := range x.fromFile[tool] {
		for _, name := range p.names {
			parts = append(parts, x.about[subject{elementPart, name.Inner}]...)
		}
	}
	return parts
}

func (m indexMerge) merge() (merging.Merged, error) {
	clashes := m.changedDifferently()
	if len(clashes) == 0 {
		clashes = m.importedFromDropped()
	}
	if !m.options.Upgrade {
		maps.Copy(clashes, m.possiblyRenamed())
	}
	if len(clashes) == 0 {
		result, err := m.combine()
		if err != nil || len(result.Conflicts) > 0 {
			return result, err
		}
		merged, err := Parse(result.Text)
		if err != nil {
			return merging.ByLine(m.sides(), m.options)
		}
		if clashes = m.broken(merged); len(clashes) == 0 {
			return result, nil
		}
	}
	return m.conflict(clashes)
}

func (m indexMerge) sides() merging.Sides {
	return merging.Sides{Base: []byte(m.base.Source), Ours: []byte(m.ours.Source), Theirs: []byte(m.theirs.Source)}
}

// movable returns the parts that can be put anywhere among their kind. A wrapper that uses
// one of the file's own constants has to stay below it, and is merged as text.
func (x *Index) movable() map[string]*part {
	parts := map[string]*part{}
	for _, p := range x.parts {
		if p.kind != wrapperPart ||
			!slices.ContainsFunc(p.uses, func(name string) bool { return !x.Bindings[name].Imported() }) {
			parts[p.key] = p
		}
	}
	return parts
}

// changed returns the keys of the parts that one of the two has and the other has not.
func changed(a, b *Index) map[string]bool {
	keys := map[string]bool{}
	for _, pair := range [][2]*Index{{a, b}, {b, a}} {
		has := map[string]bool{}
		for _, p := range pair[1].parts {
			has[p.key] = true
		}
		for key := range pair[0].movable() {
			if !has[key] {
				keys[key] = true
			}
		}
	}
	return keys
}

// combine merges sides whose parts do not clash.
func (m indexMerge) combine() (merging.Merged, error) {
	byOurs, byTheirs := changed(m.base, m.ours), changed(m.base, m.theirs)
	either := maps.Clone(byOurs)
	maps.Copy(either, byTheirs)
	var failure error
	conform := func(x, model *Index, keys map[string]bool) *Index {
		conformed, err := x.conformed(model, keys)
		if err != nil {
			failure = err
			return x
		}
		return conformed
	}
	// What is left without the changed parts is the text that has to merge by line.
	nothing := &Index{}
	base, ours, theirs := conform(m.base, nothing, either), conform(m.ours, nothing, either),
		conform(m.theirs, nothing, either)
	merged := conform(m.ours, m.theirs, byTheirs)
	switch {
	case theirs.Source == base.Source || theirs.Source == ours.Source ||
		conform(m.base, m.theirs, byTheirs).Source == m.theirs.Source:
	case ours.Source == base.Source || conform(m.base, m.ours, byOurs).Source == m.ours.Source:
		merged = conform(m.theirs, m.ours, byOurs)
	default:
		// With the same parts on all three sides, only that text differs.
		aligned := indexMerge{
			base: conform(base, merged, either), ours: merged, theirs: conform(theirs, merged, either),
		}
		if failure == nil {
			return merging.ByLine(aligned.sides(), m.options)
		}
	}
	if failure != nil {
		return merging.ByLine(m.sides(), m.options)
	}
	return merging.Merged{Text: []byte(merged.Source)}, nil
}

// conformed returns the index with model's version of the parts that have these keys.
func (x *Index) conformed(model *Index, keys map[string]bool) (*Index, error) {
	// before maps each part of x to the part above it.
	before := map[string]*part{}
	var removals []*part
	wanted := model.movable()
	for i, p := range x.parts {
		if before[p.key] = nil; i > 0 && x.parts[i-1].kind == p.kind {
			before[p.key] = x.parts[i-1]
		}
		if keys[p.key] && wanted[p.key] == nil {
			removals = append(removals, p)
		}
	}
	s := x.style()
	var additions []addition
	// Insert each above the next part that both have. When both sides append, ours then comes first.
	var places [elementPart + 1]addition
	for _, p := range slices.Backward(model.parts) {
		if above, present := before[p.key]; present {
			places[p.kind] = addition{after: above, first: above == nil}
		} else if keys[p.key] && wanted[p.key] == p {
			a := places[p.kind]
			a.kind = p.kind
			a.code, a.comment = model.spell(p, s)
			for _, about := range p.subjects {
				replaced := x.about[about]
				if len(replaced) > 0 && keys[replaced[0].key] && wanted[replaced[0].key] == nil {
					a.after = replaced[0]
				}
			}
			additions = append(additions, a)
		}
	}
	slices.Reverse(additions)
	return x.edited(additions, removals)
}
