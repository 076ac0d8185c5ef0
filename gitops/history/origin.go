package history

import (
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/gitops"
	"git-loopengine/internal/sets"
)

// Origin is the ability that a file belongs to.
type Origin struct {
	Subject
	Version string `json:"version"`
	Spec    string `json:"spec"`
	// Installed is where the file was put, which is another path if the user has moved it.
	Installed string `json:"installed"`
	// Published is its path in the package, where the trailer file gives one.
	Published string `json:"published,omitempty"`
	// Generated is set for a specialist's tool file, and Own for a file that the user added to a skill.
	Generated bool `json:"generated,omitempty"`
	Own       bool `json:"own,omitempty"`
}

// origin returns the ability of HEAD that a path of the repository belongs to, or nil.
func (r *Reader) origin(w *gitops.Workspace, at string) (*Origin, error) {
	for _, project := range r.projects {
		below, ok := strings.CutPrefix(at, path.Join(project, agent.AgentsDir)+"/")
		if !ok {
			continue
		}
		id, inside := splitAgent(below)
		subject := Subject{Project: project, Agent: id}
		tree, err := w.Head.Tree.Subtree(subject.Path(""))
		if err != nil {
			return nil, err
		}
		held, _, err := folder{r, tree}.holdings()
		if err != nil {
			return nil, err
		}
		for _, name := range sets.SortedKeys(held) {
			if held[name].owns(inside) {
				return held[name].originOf(subject, inside)
			}
		}
		a := gitops.NewAgent(w.Repo, w.Head.Tree, project, agent.Location{ID: id, Dir: path.Join(agent.AgentsDir, id)})
		for _, name := range sets.SortedKeys(held) {
			if from, err := held[name].movedFrom(w, a, at); err != nil {
				return nil, err
			} else if from != "" {
				return held[name].originOf(subject, from)
			}
		}
	}
	return nil, nil
}

// movedFrom returns the installed path of the ability's file that the user has moved to a path, or "".
func (h *holding) movedFrom(w *gitops.Workspace, a *gitops.Agent, at string) (string, error) {
	if !h.managed() {
		return "", nil
	}
	for _, file := range h.Lock.Files {
		if entry, err := h.tree.Entry(file.Installed); err != nil {
			return "", err
		} else if entry.Exists() {
			continue
		}
		if to, err := w.MovedTo(a, a.Path(file.Installed)); err != nil || to == at {
			return file.Installed, err
		}
	}
	return "", nil
}

func (h *holding) originOf(subject Subject, installed string) (*Origin, error) {
	subject.Ability = h.Name
	origin := &Origin{Subject: subject, Version: h.Pin().Version, Spec: h.Pin().Spec, Installed: subject.Path(installed)}
	if !h.managed() {
		return origin, nil
	}
	i := slices.IndexFunc(h.Lock.Files, func(file ability.File) bool { return file.Installed == installed })
	if i < 0 {
		entry, err := h.tree.Entry(installed)
		origin.Own = !entry.IsDir()
		return origin, err
	}
	if file := h.Lock.Files[i]; file.Generated() {
		origin.Generated = true
	} else {
		origin.Published = file.Published
	}
	return origin, nil
}
