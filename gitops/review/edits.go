package review

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/git"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

// splitChanges tells upstream's changes of an ability from the local ones.
func splitChanges(ctx context.Context, sources *project.Sources, a *Ability) error {
	a.parts = map[string]project.PartKind{agent.RulesFile: project.RulePart, mcpBlock: project.MCPPart}
	wasPublished, was, errBefore := a.contents(a.before)
	published, is, errAfter := a.contents(a.after)
	if err := cmp.Or(errBefore, errAfter); err != nil || a.Change == Edited {
		// The diff is of the files themselves, since the published text may not be in this clone.
		for _, change := range changesBetween(a.was, a.is) {
			was[change.Path], is[change.Path] = change.From, change.To
		}
		a.Edits = filesOf(slices.DeleteFunc(changesBetween(was, is), a.isRestyled))
		return err
	}
	if !a.after.HasLock() || a.Before != nil && !a.before.HasLock() {
		a.note("another installer left no record of what was published, so upstream's changes may include local edits")
	}
	if a.after.State() == project.NotAdopted {
		a.note("`git loopengine adopt` tells the two apart from then on")
	}
	missing := a.restore(ctx, sources, a.before, changesBetween(wasPublished, was))
	maps.Copy(missing, a.restore(ctx, sources, a.after, changesBetween(published, is)))
	movedFrom, err := a.followRenames(wasPublished, was, published, is, missing)
	if err != nil {
		return err
	}
	var edits, kept []git.Change
	earlier := map[string]*File{}
	for _, file := range sets.SortedKeys(wasPublished, was, published, is) {
		upstreamChanged := wasPublished[file] != published[file]
		edit := git.Change{Path: file, From: published[file], To: is[file]}
		if change := (git.Change{Path: file, From: wasPublished[file], To: published[file]}); movedFrom[file] != "" {
			a.Upstream = append(a.Upstream, &File{Path: file, Change: Renamed, From: movedFrom[file], sides: change})
		} else if upstreamChanged && !missing[file] && a.parts[file] != project.IndexPart {
			a.Upstream = append(a.Upstream, fileOf(change))
		}
		switch {
		case missing[file] || !upstreamChanged && was[file] != is[file] && !a.isRestyled(edit):
			edits = append(edits, git.Change{Path: file, From: was[file], To: is[file]})
		case edit.From == edit.To && was[file] != wasPublished[file]:
			a.note("the earlier edit of %s is gone: upstream has taken it over, or it was dropped", file)
		case edit.From == edit.To:
		case !upstreamChanged:
			kept = append(kept, edit)
		default:
			edits = append(edits, edit)
			earlier[file] = fileOf(git.Change{Path: file, From: wasPublished[file], To: was[file]})
		}
	}
	a.Edits, a.KeptEdits = filesOf(edits), filesOf(kept)
	for _, edit := range a.Edits {
		edit.earlier = earlier[edit.Path]
	}
	return nil
}

// followRenames moves the earlier side of each file that upstream renamed to its new path,
// and maps that to the old one.
func (a *Ability) followRenames(
	wasPublished, was, published, is map[string]git.Entry, missing map[string]bool,
) (map[string]string, error) {
	repo, gone, come := a.after.Agent.Repo(), git.Edits{}, git.Edits{}
	for _, change := range changesBetween(wasPublished, published) {
		switch file := change.Path; {
		case missing[file] || a.parts[file] != "":
		case !change.To.Exists() && !is[file].Exists():
			gone[file] = change.From
		case !change.From.Exists() && !was[file].Exists():
			come[file] = change.To
		}
	}
	if len(gone) == 0 || len(come) == 0 {
		return nil, nil
	}
	from, errFrom := repo.Tree("").Edit(gone)
	to, errTo := repo.Tree("").Edit(come)
	if err := cmp.Or(errFrom, errTo); err != nil {
		return nil, err
	}
	renames, err := repo.Renames(from, to)
	movedFrom := map[string]string{}
	for old, file := range renames {
		if path.Ext(old) != path.Ext(file) {
			continue // text that becomes a script is new code, and is shown whole
		}
		movedFrom[file], wasPublished[file], was[file] = old, wasPublished[old], was[old]
		delete(wasPublished, old)
		delete(was, old)
	}
	return movedFrom, err
}

// restore gets the published content of one side's edited files, and returns the files for which it cannot be had.
func (a *Ability) restore(
	ctx context.Context, sources *project.Sources, side project.Ability, edits []git.Change,
) map[string]bool {
	missing, cause := map[string]bool{}, ""
	if len(edits) == 0 {
		return missing
	}
	if noBase, ok := errors.AsType[*project.NoBaseError](sources.RestoreBase(ctx, side, "")); ok {
		cause = " (" + text.FirstLine(noBase.Cause.Error()) + ")"
	}
	for _, edit := range edits {
		if !edit.From.Exists() {
			continue
		}
		if object, err := side.Agent.Repo().Read(string(edit.From.ID)); err != nil || object.Kind != git.KindBlob {
			missing[edit.Path] = true
		}
	}
	if len(missing) > 0 {
		a.note("neither this clone nor the source%s supplies %s as published in %s, "+
			"so all changes there are listed as local edits",
			cause, strings.Join(sets.SortedKeys(missing), ", "), side.Entry.Version)
	}
	return missing
}

// separateKeptEdits moves the edits that add and drop the same lines as before the upgrade.
func (a *Ability) separateKeptEdits() {
	a.Edits = slices.DeleteFunc(a.Edits, func(edit *File) bool {
		lines := changedLines(edit.Diff)
		kept := edit.earlier != nil && edit.earlier.Change == edit.Change && lines != "" &&
			lines == changedLines(edit.earlier.Diff)
		if kept {
			a.KeptEdits = append(a.KeptEdits, edit)
		}
		return kept
	})
}

func changedLines(diff string) string {
	var changed strings.Builder
	for line := range strings.Lines(diff) {
		if line[0] == '+' || line[0] == '-' {
			changed.WriteString(line)
		}
	}
	return changed.String()
}
