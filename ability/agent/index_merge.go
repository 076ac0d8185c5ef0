package agent

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2/js"

	"git-loopengine/ability/merging"
)

// MergeIndex merges tools/index.ts by import, wrapper and element, and the rest of it by line.
func MergeIndex(sides merging.Sides, options merging.Options) (merging.Result, error) {
	return MergeIndexRenamed(sides, options, nil)
}

// MergeIndexRenamed is MergeIndex for when theirs renamed tools, from each key to its value
// (installed names). A tool that ours unwired stays unwired under its new name.
func MergeIndexRenamed(sides merging.Sides, options merging.Options, renamed map[string]string) (merging.Result, error) {
	if result, trivial := oneSided(sides); trivial {
		return result, nil
	}
	var parsed [3]*Index
	for i, side := range [][]byte{sides.Base, sides.Ours, sides.Theirs} {
		x, err := ParseIndex(side)
		if err != nil || !x.Static() {
			return byLine(sides, options)
		}
		parsed[i] = x
	}
	m := indexMerge{parsed[0], parsed[1], parsed[2], options}
	if err := m.keepUnwired(renamed); err != nil {
		return merging.Result{}, err
	}
	result, err := m.merge()
	if err == nil && len(result.Conflicts) == 0 && (sides.Ours == nil || sides.Theirs == nil) {
		if x, err := ParseIndex(result.Text); err == nil && len(x.Tools()) == 0 {
			result.Text = nil // one side deleted the file, and the other has nothing to put in it
		}
	}
	return result, err
}

func byLine(sides merging.Sides, options merging.Options) (merging.Result, error) {
	if options.Lines == nil {
		text := markDifference(string(sides.Ours), string(sides.Base), string(sides.Theirs), options.Labels)
		return merging.Result{Text: []byte(text), Conflicts: []string{"both sides changed text outside the entries"}}, nil
	}
	return options.Lines(sides, options.Labels)
}

type indexMerge struct {
	base, ours, theirs *Index
	options            merging.Options
}

func (m *indexMerge) keepUnwired(renamed map[string]string) (err error) {
	var unwanted []*part
	for from, to := range renamed {
		ours := m.ours.partsFrom(from)
		listed := func(p *part) bool { return p.kind == elementPart }
		if !slices.ContainsFunc(m.base.partsFrom(from), listed) || slices.ContainsFunc(ours, listed) {
			continue
		}
		for _, p := range m.theirs.partsFrom(to) {
			if listed(p) || len(ours) == 0 {
				unwanted = append(unwanted, p)
			}
		}
	}
	m.theirs, err = m.theirs.edited(nil, unwanted)
	return err
}

// partsFrom returns the imports of a tool's file, its wrapper and their elements.
func (x *Index) partsFrom(tool string) []*part {
	parts := slices.Concat(x.fromFile[tool], x.about[subject{wrapperPart, Camel(tool)}], x.about[subject{elementPart, Camel(tool)}])
	for _, p := range x.fromFile[tool] {
		for _, name := range p.names {
			parts = append(parts, x.about[subject{elementPart, name.inner}]...)
		}
	}
	return parts
}

func (m indexMerge) merge() (merging.Result, error) {
	clashes := m.changedDifferently()
	if len(clashes) == 0 {
		result, err := m.combine()
		if err != nil || len(result.Conflicts) > 0 {
			return result, err
		}
		merged, err := ParseIndex(result.Text)
		if err != nil {
			return byLine(m.sides(), m.options)
		}
		if clashes = m.broken(merged); len(clashes) == 0 {
			return result, nil
		}
	}
	return m.conflict(clashes)
}

func (m indexMerge) sides() merging.Sides {
	return merging.Sides{Base: []byte(m.base.source), Ours: []byte(m.ours.source), Theirs: []byte(m.theirs.source)}
}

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
			if base, ours, theirs := version(m.base, s), version(m.ours, s), version(m.theirs, s); ours != base && theirs != base && ours != theirs {
				clashes[s.name] = "both sides changed the entry of %s"
				if ours == "" || theirs == "" {
					clashes[s.name] = "one side removed %s, and the other changed its entry"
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
	for _, b := range x.declared {
		if !b.typeOnly && x.bindings[b.name].at != b.at {
			faults[b.name] = "both sides declare %s"
		}
	}
	return faults
}

// movable returns the parts that can be put anywhere among their kind. A wrapper that uses
// one of the file's own constants has to stay below it, and is merged as text.
func (x *Index) movable() map[string]*part {
	parts := map[string]*part{}
	for _, p := range x.parts {
		if p.kind != wrapperPart || !slices.ContainsFunc(p.uses, func(name string) bool { return !x.bindings[name].imported() }) {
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
func (m indexMerge) combine() (merging.Result, error) {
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
	base, ours, theirs := conform(m.base, nothing, either), conform(m.ours, nothing, either), conform(m.theirs, nothing, either)
	merged := conform(m.ours, m.theirs, byTheirs)
	switch {
	case theirs.source == base.source || theirs.source == ours.source || conform(m.base, m.theirs, byTheirs).source == m.theirs.source:
	case ours.source == base.source || conform(m.base, m.ours, byOurs).source == m.ours.source:
		merged = conform(m.theirs, m.ours, byOurs)
	default:
		// With the same parts on all three sides, only that text differs.
		aligned := indexMerge{base: conform(base, merged, either), ours: merged, theirs: conform(theirs, merged, either)}
		if failure == nil {
			return byLine(aligned.sides(), m.options)
		}
	}
	if failure != nil {
		return byLine(m.sides(), m.options)
	}
	return merging.Result{Text: []byte(merged.source)}, nil
}

// conformed returns the index with, of the parts that have these keys, those that model has.
func (x *Index) conformed(model *Index, keys map[string]bool) (*Index, error) {
	// before finds the part above each one, and has an entry for every part of x.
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
	// Each goes above the next part that both have, so that what two sides append comes ours first.
	var places [elementPart + 1]addition
	for _, p := range slices.Backward(model.parts) {
		if above, present := before[p.key]; present {
			places[p.kind] = addition{after: above, first: above == nil}
		} else if keys[p.key] && wanted[p.key] == p {
			a := places[p.kind]
			a.kind = p.kind
			a.code, a.comment = model.spell(p, s)
			for _, about := range p.subjects {
				if replaced := x.about[about]; len(replaced) > 0 && keys[replaced[0].key] && wanted[replaced[0].key] == nil {
					a.after = replaced[0]
				}
			}
			additions = append(additions, a)
		}
	}
	slices.Reverse(additions)
	return x.edited(additions, removals)
}

// spell returns a part's code in another file's style, and the comment that ends its line.
func (x *Index) spell(p *part, s style) (code, comment string) {
	var out strings.Builder
	for i := p.from; i < p.to; i++ {
		t := x.at(i)
		if t.text == ";" && i == p.to-1 {
			break
		}
		if i > p.from {
			out.WriteString(x.source[x.at(i-1).end:t.start])
		}
		if t.kind == js.StringToken && !strings.ContainsAny(t.text[1:len(t.text)-1], `'"\`) {
			t.text = s.quote + t.value() + s.quote
		}
		out.WriteString(t.text)
	}
	if _, end, own := x.ownLines(p); own {
		comment = x.source[x.at(x.lastToken(p)).end:end]
	}
	newlines := strings.NewReplacer("\r\n", s.newline, "\n", s.newline)
	return newlines.Replace(out.String()), newlines.Replace(comment)
}

// conflict merges all but the clashing identifiers, and marks the three versions of those.
func (m indexMerge) conflict(clashes map[string]string) (merging.Result, error) {
	var result merging.Result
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
	if len(versions) < 3 || versions[0].source == versions[2].source {
		versions = []*Index{m.ours, m.base, m.theirs}
	}
	// The imports and the list get a conflict each, which keeps both short.
	var heads, tails [3]string
	for i, x := range versions {
		cut := strings.LastIndexByte(x.source[:x.at(x.array).start], '\n') + 1
		heads[i], tails[i] = x.source[:cut], x.source[cut:]
	}
	labels := m.options.Labels
	result.Text = []byte(markDifference(heads[0], heads[1], heads[2], labels) + markDifference(tails[0], tails[1], tails[2], labels))
	return result, nil
}

// partsAbout returns the keys of the parts of these identifiers, and of the tools they belong to.
func (m indexMerge) partsAbout(identifiers map[string]string) map[string]bool {
	keys := map[string]bool{}
	for _, x := range []*Index{m.base, m.ours, m.theirs} {
		for _, p := range x.parts {
			clashes := func(name string) bool {
				return cmp.Or(identifiers[name], identifiers[name+"Source"], identifiers[strings.TrimSuffix(name, "Source")]) != ""
			}
			if slices.ContainsFunc(p.uses, clashes) || slices.ContainsFunc(p.subjects, func(s subject) bool { return clashes(s.name) }) {
				keys[p.key] = true
			}
		}
	}
	return keys
}

// decidedBy merges with the parts that have these keys as winner has them.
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
	merged, err := ParseIndex(result.Text)
	return merged, err == nil && merged.Static()
}
