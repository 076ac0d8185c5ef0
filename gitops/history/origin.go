package history

import (
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/internal/sets"
	"git-loopengine/project"
)

// Origin is the ability that a file belongs to.
type Origin struct {
	Subject
	Version string `json:"version"`
	Spec    string `json:"spec"`
	// Installed is where the file was put, which is another path if the user has moved it.
	Installed string `json:"installed"`
	// Published is its path in the package, where the lock gives one.
	Published string `json:"published,omitempty"`
	// Generated is set for a specialist's tool file, and Own for a file that the user added to a skill.
	Generated bool `json:"generated,omitempty"`
	Own       bool `json:"own,omitempty"`
}

// origin returns the ability of HEAD that a path of the repository belongs to, or nil.
func (d *Differ) origin(at string) (*Origin, error) {
	for _, dir := range d.projects {
		below, ok := strings.CutPrefix(at, path.Join(dir, agent.AgentsDir)+"/")
		if !ok {
			continue
		}
		id, inside := agent.Split(below)
		there, err := sideOf(d.Head, dir, id)
		if err != nil {
			return nil, err
		}
		names := sets.SortedKeys(there.abilities)
		if i := slices.IndexFunc(names, func(name string) bool { return there.abilities[name].Owns(inside) }); i >= 0 {
			return originOf(there.abilities[names[i]], inside), nil
		}
		for _, name := range names {
			if from, err := movedFrom(there.abilities[name], at); err != nil || from != "" {
				return originOf(there.abilities[name], from), err
			}
		}
	}
	return nil, nil
}

// movedFrom returns the installed path of the ability's file that the user has moved to a path, or "".
func movedFrom(a project.Ability, at string) (string, error) {
	for i := 0; a.HasLock() && i < len(a.Lock.Files); i++ {
		if file := a.Lock.Files[i].Installed; !a.Agent.Snapshot.Has(a.Agent.Path(file)) {
			if to, err := a.Agent.MovedTo(a.Agent.Path(file)); err != nil || to == at {
				return file, err
			}
		}
	}
	return "", nil
}

func originOf(a project.Ability, installed string) *Origin {
	origin := &Origin{
		Subject: SubjectOf(a), Version: a.Pin().Version, Spec: a.Pin().Spec, Installed: a.Agent.Path(installed),
	}
	if !a.HasLock() {
		return origin
	}
	switch i := slices.IndexFunc(a.Lock.Files, func(file ability.File) bool { return file.Installed == installed }); {
	case i < 0:
		origin.Own = !a.Agent.Snapshot.IsDir(origin.Installed)
	case a.Lock.Files[i].Generated():
		origin.Generated = true
	default:
		origin.Published = a.Lock.Files[i].Published
	}
	return origin
}
