package review

import (
	"path"
	"slices"
	"strings"

	"git-loopengine/internal/dotenv"
	"git-loopengine/internal/files"
	"git-loopengine/internal/git"
	"git-loopengine/internal/npm/npmrc"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
)

// changedSettings finds the changes in where the projects' packages come from.
func (r *reviewer) changedSettings() (found []Reach) {
	for _, file := range sets.SortedKeys(r.changed) {
		dir := path.Dir(file)
		if !npmrc.IsSettingsFile(file) || !r.head.IsProject(dir) &&
			!slices.ContainsFunc(r.projects, func(project string) bool { return files.Within(project, dir) }) {
			continue
		}
		before, errBefore := r.base.Tree.Content(file)
		after, errAfter := r.head.Tree.Content(file)
		described := npmrc.Changes(file, before, after)
		if errBefore != nil || errAfter != nil {
			described = []string{"it is or was a link, which was not read"}
		}
		for _, what := range described {
			found = append(found, Reach{Kind: ReachRegistry, What: what, File: file})
		}
	}
	return found
}

// holdsValues says whether a file is one whose values a report must not repeat.
func holdsValues(file string) bool {
	name := strings.ToLower(path.Base(file))
	return strings.HasPrefix(name, dotenv.Name) || strings.HasSuffix(name, dotenv.Name) || npmrc.IsSettingsFile(name)
}

// namesOnly stands in for the diff of a file that holdsValues.
func namesOnly(repo *git.Repo, change git.Change) (string, error) {
	var sides [2]map[string]string
	for i, entry := range []git.Entry{change.From, change.To} {
		if sides[i] = map[string]string{}; !entry.IsFile() {
			continue
		}
		data, err := repo.Blob(entry.ID)
		if err != nil {
			return "", err
		}
		decoded, _ := text.Decode(data) // as much as can be read
		for _, set := range dotenv.Parse(decoded) {
			// Anything else may be a line of a value.
			if dotenv.ValidName(set.Name) && !strings.HasPrefix(set.Value, "=") {
				sides[i][set.Name] = "=" + set.Value
			}
		}
	}
	diff := "Its values are not shown\n"
	for _, name := range sets.SortedKeys(sides[0], sides[1]) {
		for i, sign := range []string{"-", "+"} {
			if sides[i][name] != "" && sides[0][name] != sides[1][name] {
				diff += sign + name + "=...\n"
			}
		}
	}
	return diff, nil
}
