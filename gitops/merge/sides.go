// Package merge computes, in memory, what an agent becomes when one version of an ability takes the place of another.
package merge

import (
	"cmp"
	"fmt"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/record"
	"git-loopengine/internal/git"
	"git-loopengine/internal/merging"
	"git-loopengine/project"
)

// Sides are the three versions of an agent in a merge. Ours is the agent as it is. The base has the
// ability reset to the old version as published, and theirs has it set to the new one.
type Sides struct {
	Base, Ours, Theirs *project.Agent
	// From is the old version, and To the new one. The one that is missing in an add or a removal is empty.
	From, To *ability.Lock
	Labels   merging.Labels
}

// Trees returns the repository's tree on each side.
func (s Sides) Trees() git.TreeSides {
	return git.TreeSides{Base: s.Base.Tree(), Ours: s.Ours.Tree(), Theirs: s.Theirs.Tree()}
}

// SidesOf prepares the merge from what is installed to next, which is nil for no ability at all.
// The installed version's content must be readable: see project.Sources.RestoreBase.
func SidesOf(installed project.Ability, next *ability.Lock, entry *record.Entry) (s Sides, err error) {
	old, none := installed.Lock, &ability.Lock{}
	s = Sides{Ours: installed.Agent, From: cmp.Or(old, none), To: cmp.Or(next, none)}
	s.Labels = merging.Labels{Ours: "HEAD", Base: Label(installed.Name, old), Theirs: Label(installed.Name, next)}
	if s.Base, err = baseOf(s.Ours, old, s.To); err != nil {
		return s, err
	}
	if s.Theirs, err = Replace(s.Base, old, next, entry); err != nil {
		return s, err
	}
	lost, err := LostText(s.Base, s.Theirs, s.From, s.To)
	if err != nil || len(lost) == 0 {
		return s, err
	}
	return s, fmt.Errorf("%s would drop text of yours, so nothing was changed:\n  %s\n"+
		"move it out of the ability's entries, commit, and run this again", s.Labels.Theirs, strings.Join(lost, "\n  "))
}

// Label names a version of an ability, which may be nil, in conflict markers and messages.
func Label(name string, version *ability.Lock) string {
	if version == nil {
		return "without " + name
	}
	return name + " " + version.Version
}
