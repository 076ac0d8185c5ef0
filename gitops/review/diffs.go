package review

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"git-loopengine/ability"
	"git-loopengine/internal/git"
	"git-loopengine/internal/memo"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/typescript"
)

// Beyond these sizes, of one file and of all together, a change is named without its diff.
const (
	maxDiffedFile  = 1 << 20
	maxDiffedTotal = 8 << 20
)

func changesBetween(before, after map[string]git.Entry) []git.Change {
	var changes []git.Change
	for _, file := range sets.SortedKeys(before, after) {
		if before[file] != after[file] {
			changes = append(changes, git.Change{Path: file, From: before[file], To: after[file]})
		}
	}
	return changes
}

func fileOf(change git.Change) *File {
	file := &File{Path: change.Path, Change: Changed, sides: change}
	if !change.From.Exists() {
		file.Change = Added
	} else if !change.To.Exists() {
		file.Change = Removed
	}
	return file
}

// filesOf describes changes, with a file that moved unchanged as one.
func filesOf(changes []git.Change) []*File {
	var files []*File
	gone := map[scanKey]*File{}
	for _, change := range changes {
		if file := fileOf(change); change.From != change.To {
			if files = append(files, file); file.Change == Removed {
				gone[scanKey{change.From, path.Ext(file.Path)}] = file
			}
		}
	}
	moved := map[*File]bool{}
	for _, file := range files {
		if old := gone[scanKey{file.sides.To, path.Ext(file.Path)}]; file.Change == Added && old != nil && !moved[old] {
			file.Change, file.From, file.sides.From, moved[old] = Renamed, old.Path, old.sides.From, true
		}
	}
	return slices.DeleteFunc(files, func(file *File) bool { return moved[file] })
}

// fillDiffs makes every diff of the report.
func fillDiffs(repo *git.Repo, agents []*Agent) error {
	files := filesIn(agents)
	for _, file := range files {
		if file.earlier != nil {
			files = append(files, file.earlier)
		}
	}
	files, err := withinLimits(repo, files)
	var ids []git.ID
	for _, file := range files {
		ids = append(ids, file.sides.From.ID, file.sides.To.ID)
	}
	if err = cmp.Or(err, repo.Preload(sets.Without(ids, []git.ID{""}))); err != nil {
		return err
	}
	// Agents that take the same upgrade have the same diffs.
	var hunks memo.Table[git.Change, string]
	for _, file := range files {
		from, to := file.sides.From.Mode, file.sides.To.Mode
		if file.sides.To.Exists() && to != cmp.Or(from, git.ModeFile) {
			file.Diff = fmt.Sprintf("new mode %o\n", to)
		}
		lines, err := hunks.Get(file.sides, func() (string, error) { return repo.Hunks(file.sides) })
		if holdsValues(file.Path) || holdsValues(file.From) {
			lines, err = namesOnly(repo, file.sides)
		}
		if file.Diff += lines; err != nil {
			return err
		}
	}
	return nil
}

// withinLimits returns the files to diff. Code and skills come before assets.
func withinLimits(repo *git.Repo, files []*File) ([]*File, error) {
	var ids []string
	for _, file := range files {
		ids = append(ids, string(file.sides.From.ID), string(file.sides.To.ID))
	}
	slices.Sort(ids)
	ids = slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == "" })
	headers, err := repo.Headers(ids...)
	sizes := map[git.ID]int64{}
	for _, header := range headers {
		sizes[header.ID] = header.Size
	}
	isAsset := func(file *File) int {
		if typescript.IsScript(file.Path) || path.Base(file.Path) == ability.SkillFile ||
			path.Ext(file.Path) == ".yml" {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(files, func(a, b *File) int { return isAsset(a) - isAsset(b) })
	var total int64
	return slices.DeleteFunc(files, func(file *File) bool {
		from, to := sizes[file.sides.From.ID], sizes[file.sides.To.ID]
		if max(from, to) > maxDiffedFile || total+from+to > maxDiffedTotal {
			file.Diff = "Too large to show here; see `git diff`\n"
			return true
		}
		total += from + to
		return false
	}), err
}

// DropDiffs leaves only the names of the files that changed.
func (report *Report) DropDiffs() {
	for _, file := range filesIn(report.Agents) {
		file.Diff = ""
	}
}

func filesIn(agents []*Agent) (files []*File) {
	for _, a := range agents {
		files = append(files, a.Files...)
		for _, ability := range a.Abilities {
			files = append(files, slices.Concat(ability.Edits, ability.Upstream, ability.KeptEdits)...)
		}
	}
	return files
}
