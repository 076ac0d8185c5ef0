// Package merging holds what the structural merges of an agent's shared files have in common.
package merging

import "bytes"

// Sides are the three versions of a file. Nil means that the file is absent on that side.
type Sides struct {
	Base, Ours, Theirs []byte
}

// Labels name the sides in conflict markers.
type Labels struct {
	Base, Ours, Theirs string
}

// Merged is a merged file. Text holds conflict markers exactly when Conflicts is not empty.
type Merged struct {
	Text []byte
	// Conflicts says in one sentence each what clashed.
	Conflicts []string
}

// Options configure a structural merge.
type Options struct {
	Labels Labels
	// Upgrade says that theirs is an ability's new version, whose renames are known.
	// Otherwise both sides are people's work.
	Upgrade bool
	// Successors maps a tool of an ability to those that may be its new name on one side.
	// A tool that it lacks may have any.
	Successors map[string][]string
	// Lines merges by line, as git merge-file --diff3 does. It starts a process, so it is
	// only for text outside the structure that both sides changed.
	Lines func(Sides, Labels) (Merged, error)
}

// OneSided settles a merge in which at most one side changed anything.
func OneSided(sides Sides) (Merged, bool) {
	if bytes.Equal(sides.Base, sides.Theirs) || bytes.Equal(sides.Ours, sides.Theirs) {
		return Merged{Text: sides.Ours}, true
	}
	return Merged{Text: sides.Theirs}, bytes.Equal(sides.Base, sides.Ours)
}

// ByLine is the merge for a file whose structure cannot be read.
func ByLine(sides Sides, options Options) (Merged, error) {
	if options.Lines == nil {
		text := options.Labels.MarkDifference(string(sides.Ours), string(sides.Base), string(sides.Theirs))
		return Merged{Text: []byte(text), Conflicts: []string{"both sides changed text outside the entries"}}, nil
	}
	return options.Lines(sides, options.Labels)
}
