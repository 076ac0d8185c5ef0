package review

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/git"
	"git-loopengine/internal/sets"
)

// splitChanges tells upstream's changes of an ability from the local ones.
func (r *reviewer) splitChanges(a *Ability) error {
	wasPublished, was := r.contents(a.before)
	published, is := r.contents(a.after)
	if a.Change == Edited {
		a.Edits = filesOf(changesBetween(was, is))
		return nil
	}
	if !a.after.managed() || a.Before != nil && !a.before.managed() {
		a.note("another installer left no record of what was published, so upstream's changes may include local edits")
	}
	if a.after.NeedsAdoption() {
		a.note("`git loopengine adopt` tells the two apart from then on")
	}
	missing, err := r.restore(a, wasPublished, was, published, is)
	if err != nil {
		return err
	}
	movedFrom, err := r.followRenames(wasPublished, was, published, is, missing)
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
		} else if upstreamChanged && !missing[file] {
			a.Upstream = append(a.Upstream, fileOf(change))
		}
		switch {
		case missing[file] || !upstreamChanged && was[file] != is[file]:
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

// followRenames moves the earlier side of each file that upstream renamed to its new path, and maps that to the old one.
func (r *reviewer) followRenames(wasPublished, was, published, is map[string]git.Entry, missing map[string]bool) (map[string]string, error) {
	gone, come := git.Edits{}, git.Edits{}
	for _, change := range changesBetween(wasPublished, published) {
		switch file := change.Path; {
		case missing[file] || file == agent.RulesFile || file == mcpBlock:
		case !change.To.Exists() && !is[file].Exists():
			gone[file] = change.From
		case !change.From.Exists() && !was[file].Exists():
			come[file] = change.To
		}
	}
	if len(gone) == 0 || len(come) == 0 {
		return nil, nil
	}
	from, errFrom := r.w.Repo.Tree("").Edit(gone)
	to, errTo := r.w.Repo.Tree("").Edit(come)
	if err := cmp.Or(errFrom, errTo); err != nil {
		return nil, err
	}
	renames, err := r.w.Repo.Renames(from, to)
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

// restore gets the published content of edited files, and returns the files for which it cannot be had.
func (r *reviewer) restore(a *Ability, wasPublished, was, published, is map[string]git.Entry) (map[string]bool, error) {
	missing := map[string]bool{}
	for _, side := range []struct {
		holding
		published, actual map[string]git.Entry
	}{{a.before, wasPublished, was}, {a.after, published, is}} {
		edited := changesBetween(side.published, side.actual)
		if len(edited) == 0 {
			continue
		}
		failure := r.w.RestoreBase(side.Installed, "")
		var lacking []string
		for _, change := range edited {
			if !change.From.Exists() {
				continue
			}
			if object, err := r.w.Repo.Read(string(change.From.ID)); err != nil || object.Kind != git.KindBlob {
				missing[change.Path], lacking = true, append(lacking, change.Path)
			}
		}
		if len(lacking) > 0 {
			a.note("neither this clone nor the source%s supplies %s as published in %s, so all changes there are listed as local edits",
				causeOf(failure), strings.Join(lacking, ", "), side.Entry.Version)
		}
	}
	return missing, r.w.Context().Err()
}

// causeOf picks the source's own reason from RestoreBase's advice for an upgrade.
func causeOf(failure error) string {
	if failure != nil {
		if _, cause, found := strings.Cut(failure.Error(), "its source cannot supply it: "); found {
			return " (" + strings.Split(cause, "\n")[0] + ")"
		}
	}
	return ""
}

// separateKeptEdits moves the edits that add and drop the same lines as before the upgrade.
func (a *Ability) separateKeptEdits() {
	a.Edits = slices.DeleteFunc(a.Edits, func(edit *File) bool {
		lines := changedLines(edit.Diff)
		kept := edit.earlier != nil && edit.earlier.Change == edit.Change && lines != "" && lines == changedLines(edit.earlier.Diff)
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
