package merge

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/internal/files"
	"git-loopengine/internal/git"
	"git-loopengine/internal/sets"
)

// oursOf returns the user's version of a file that upstream changes, wherever they moved it.
func (m *threeWay) oursOf(change git.Change) (git.Entry, error) {
	ours, err := m.Ours.Tree().Entry(change.Path)
	if ours.IsDir() {
		return git.Entry{}, nil // the folder's files are changes of their own
	}
	if err != nil || ours.Exists() {
		return ours, err
	}
	to, err := m.inMovedSkill(change.Path)
	if err == nil && to == "" && change.From.Exists() {
		to, err = m.follow(change.Path)
	}
	if err != nil || to == "" {
		return ours, err
	}
	m.moved[change.Path] = to
	return m.Ours.Tree().Entry(to)
}

// inMovedSkill returns a file's place if the user moved its skill, which takes new files along too.
func (m *threeWay) inMovedSkill(file string) (string, error) {
	for _, skill := range m.skills() {
		inside, ok := strings.CutPrefix(file, m.Ours.Path(skill.Dir)+"/")
		if !ok {
			continue
		}
		to, err := m.follow(m.Ours.Path(skill.Dir + "/" + ability.SkillFile))
		if err != nil || path.Base(to) != ability.SkillFile {
			return "", err
		}
		return path.Join(path.Dir(to), inside), nil
	}
	return "", nil
}

// follow asks history about each file once, and tells the user what it found.
func (m *threeWay) follow(from string) (to string, err error) {
	to, asked := m.moves[from]
	if !asked {
		if to, err = m.Ours.MovedTo(from); to != "" {
			m.notes = append(m.notes, fmt.Sprintf("followed your move of %s to %s", from, to))
		}
		m.moves[from] = to
	}
	return to, err
}

// staysAsItIs takes a file out of the merge if upstream drops it but we must not delete it.
func (m *threeWay) staysAsItIs(file git.Stages) bool {
	if !dropped(file) || !file.Ours.Exists() {
		return false
	}
	successor, renamed := m.renamed[file.Path]
	isTool := path.Dir(file.Path) == m.Ours.Path(ability.ToolsDir)
	if to, moved := m.moved[file.Path]; moved && isTool {
		// The index imports it from there, and its rules are going.
		reason := "you moved it here, and the new version drops it and its rules"
		if renamed {
			reason = "you moved it here, and the new version renames it to " + successor
		}
		file.Path = to
		m.conflicts = append(m.conflicts, Conflict{
			Path: to, Reasons: []string{reason + "; see tools/index.ts too"}, Stages: file,
		})
		return true
	}
	return false
}

// renamedSkills maps the folder of each skill that upstream renames to its new one.
func (m *threeWay) renamedSkills() map[string]string {
	folders := map[string]string{}
	for from, to := range m.renamed {
		if path.Base(from) == ability.SkillFile && path.Base(to) == ability.SkillFile {
			folders[path.Dir(from)] = path.Dir(to)
		}
	}
	return folders
}

// keepMovedNames lets a file that the user moved and upstream renames keep the user's name,
// in its skill's new folder if there is one.
func (m *threeWay) keepMovedNames() {
	folders := m.renamedSkills()
	for from, successor := range m.renamed {
		to, moved := m.moved[from]
		inMovedSkill := slices.ContainsFunc(m.skills(), func(skill ability.InstalledSkill) bool {
			return files.Within(from, m.Ours.Path(skill.Dir)) &&
				m.moves[m.Ours.Path(skill.Dir+"/"+ability.SkillFile)] != ""
		})
		if !moved || inMovedSkill || path.Dir(from) == m.Ours.Path(ability.ToolsDir) {
			continue
		}
		m.moved[successor] = to
		for old, renamed := range folders {
			if inside, ok := strings.CutPrefix(to, old+"/"); ok {
				m.moved[successor] = path.Join(renamed, inside)
			}
		}
		if taken, _ := m.Theirs.Tree().Entry(m.moved[successor]); taken.Exists() {
			delete(m.moved, successor)
		} else if m.moved[successor] == to {
			delete(m.moved, from) // so that the end of the old name does not delete it
		}
	}
}

// followSkills takes the user's own files along when upstream renames their skill's folder.
func (m *threeWay) followSkills() error {
	published := map[string]bool{}
	for _, file := range m.From.Files {
		published[m.Ours.Path(file.Installed)] = true
	}
	for from, to := range m.moved {
		published[to] = published[to] || m.renamed[from] != ""
	}
	folders := m.renamedSkills()
	for _, from := range sets.SortedKeys(folders) {
		folder, err := m.Ours.Tree().Subtree(from)
		if err != nil {
			return err
		}
		files, err := folder.Files()
		if err != nil {
			return err
		}
		for inside, entry := range files {
			old, renamed := path.Join(from, inside), path.Join(folders[from], inside)
			inTheWay, err := m.Theirs.Tree().Entry(renamed)
			if err != nil {
				return err
			}
			if !published[old] && inTheWay.Exists() {
				m.notes = append(m.notes,
					fmt.Sprintf("your %s stays in the skill's old folder, since the new version has %s", old, renamed))
			} else if !published[old] {
				m.edits[old], m.edits[renamed] = git.Entry{}, entry
			}
		}
	}
	return nil
}

// disownAssets treats an asset whose published text is unknown as the user's own file.
// It then stays if upstream drops it, and conflicts if upstream has another text.
func (m *threeWay) disownAssets(files []git.Stages) {
	if !m.From.Unproven() {
		return
	}
	isAsset, theirs := map[string]bool{}, map[string]git.ID{}
	for _, asset := range m.From.Assets() {
		isAsset[m.Ours.Path(asset.Installed)] = true
	}
	for _, file := range files {
		theirs[file.Path] = file.Theirs.ID
	}
	for i, file := range files {
		if !isAsset[file.Path] || !file.Ours.Exists() ||
			theirs[cmp.Or(m.renamed[file.Path], file.Path)] == file.Base.ID {
			continue
		}
		files[i].Base = git.Entry{}
		if delete(m.renamed, file.Path); dropped(file) {
			m.notes = append(m.notes,
				file.Path+" is not in the new version; it stays, since history cannot show that it is not your own")
		}
	}
}
