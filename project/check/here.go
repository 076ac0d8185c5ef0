package check

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/files"
	"git-loopengine/internal/git"
)

// Here is a snapshot seen from the user's folder. It needs no commit, nor even a repository.
type Here struct {
	*Snapshot
	// Repo is nil outside a repository.
	Repo *git.Repo
	// Top is the snapshot's place on disk, and Dir the user's folder in it.
	Top, Dir string
}

// Open returns the work tree around dir. Close it when done.
func Open(ctx context.Context, dir string) (*Here, error) {
	repo, err := git.Open(ctx, dir)
	if err == nil {
		return inRepo(repo), nil
	} else if !errors.Is(err, git.ErrNoRepository) {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	top := dir
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		if onDisk(above, nil).isProject(".") {
			top = above
			break
		}
	}
	inside, err := filepath.Rel(top, dir)
	return &Here{Snapshot: onDisk(top, nil), Top: top, Dir: filepath.ToSlash(inside)}, err
}

func inRepo(repo *git.Repo) *Here {
	return &Here{Snapshot: onDisk(repo.Top, repo), Repo: repo, Top: repo.Top, Dir: path.Clean(repo.Prefix)}
}

// Close releases the repository.
func (h *Here) Close() {
	if h.Repo != nil {
		h.Repo.Close()
	}
}

// Select returns the agents with an ID, or all if it is "", of the project here or of those below.
func (h *Here) Select(id string) ([]Target, error) {
	projects, err := h.Projects(h.Dir)
	if err != nil {
		return nil, err
	}
	if len(projects) == 0 {
		return nil, h.noProject()
	}
	targets, err := h.Agents(projects...)
	if id = agent.TypedID(id); err != nil || id == "" {
		return targets, err
	}
	ids := idsOf(targets)
	if targets = slices.DeleteFunc(targets, func(t Target) bool { return t.ID != id }); len(targets) > 0 {
		return targets, nil
	}
	return nil, agent.Unknown(id, ids)
}

func (h *Here) noProject() error {
	if found, _ := onDisk(h.Top, nil).Projects(h.Dir); h.disk == nil && len(found) > 0 {
		return errors.New("there is no project here in the index or commit that was asked for, only in the work tree\n`git add` its package.json and agents/, or run `git loopengine check` alone")
	}
	return fmt.Errorf("%w, or name an ability's folder", agent.ErrNoProject)
}

func idsOf(targets []Target) []string {
	ids := make([]string, len(targets))
	for i, t := range targets {
		ids[i] = t.ID
	}
	return ids
}

// agentAround returns the innermost agent whose folder the user is in, or nil.
func (h *Here) agentAround(targets []Target) []Target {
	for _, t := range slices.Backward(targets) {
		if files.Within(h.Dir, t.dir()) {
			return []Target{t}
		}
	}
	return nil
}

// Meant is Select, but inside an agent's folder no ID means that agent.
func (h *Here) Meant(id string) ([]Target, error) {
	targets, err := h.Select(id)
	if inside := h.agentAround(targets); id == "" && inside != nil {
		return inside, err
	}
	return targets, err
}
