package history

import (
	"cmp"
	"slices"

	"git-loopengine/project"
)

// handEdits returns what people changed in an ability from one tree to the next.
func handEdits(
	was, now project.Ability, kinds []project.PartKind, newVersion bool, ignore project.Ignore,
) ([]project.Difference, error) {
	before, errBefore := was.Actual(kinds...)
	after, errAfter := now.Actual(kinds...)
	changed, err := project.Compare(before, after, ignore)
	if err = cmp.Or(errBefore, errAfter, err); err != nil || len(changed) == 0 && !newVersion {
		return nil, err
	}
	wasPublished, errBefore := was.Published(kinds...)
	published, errAfter := now.Published(kinds...)
	oldEdits, errOld := project.Compare(wasPublished, before, ignore)
	edits, err := project.Compare(published, after, ignore)
	wasEdited, isEdited := partsOf(oldEdits), partsOf(edits)
	isThere := func(part project.Part, published, actual project.Content) bool {
		return published[part] != project.Value{} || actual[part] != project.Value{}
	}
	upstreamChanged := func(part project.Part) bool { return newVersion && !wasPublished[part].Equal(published[part]) }
	// An edited part that upstream has dropped may be back under a new name.
	mayHaveMoved := newVersion && slices.ContainsFunc(oldEdits, func(edit project.Difference) bool {
		return !isThere(edit.Part, published, after)
	})
	changed = slices.DeleteFunc(changed, func(change project.Difference) bool {
		// Both may be the published text in different styles, as after a change of formatter.
		bothPristine := now.HasLock() && was.HasLock() && !wasEdited[change.Part] && !isEdited[change.Part]
		return upstreamChanged(change.Part) || bothPristine || newVersion && !isThere(change.Part, published, after)
	})
	// The part changed because upstream changed it. An edit that was there before is not a new edit.
	edits = slices.DeleteFunc(edits, func(edit project.Difference) bool {
		return !upstreamChanged(edit.Part) || wasEdited[edit.Part]
	})
	return slices.DeleteFunc(append(changed, edits...), func(edit project.Difference) bool {
		return mayHaveMoved && !isThere(edit.Part, wasPublished, before)
	}), cmp.Or(errBefore, errAfter, errOld, err)
}

func partsOf(differences []project.Difference) map[project.Part]bool {
	parts := map[project.Part]bool{}
	for _, difference := range differences {
		parts[difference.Part] = true
	}
	return parts
}
