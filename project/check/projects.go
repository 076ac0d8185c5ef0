package check

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
)

// Target is an agent in a project.
type Target struct {
	// Project is the project's folder, "." at the top.
	Project string
	agent.Location
}

func (t Target) dir() string { return path.Join(t.Project, t.Dir) }

// File returns the path of a file in the agent's folder.
func (t Target) File(name string) string { return path.Join(t.Project, t.Dir, name) }

// Config returns the path of the file that exports the agent's config, or "" if it has none.
func (t Target) Config() string {
	if t.Entry == "" {
		return ""
	}
	return path.Join(t.Project, t.Entry)
}

func (s *Snapshot) isProject(dir string) bool {
	agents, err := fs.Stat(s.FS(), path.Join(dir, agent.AgentsDir))
	return err == nil && agents.IsDir() && s.has(path.Join(dir, ability.PackageFile))
}

func (s *Snapshot) has(name string) bool {
	_, err := fs.Stat(s.FS(), name)
	return err == nil
}

// Projects returns the project around dir, or else those below it.
func (s *Snapshot) Projects(dir string) ([]string, error) {
	dir = path.Clean(dir)
	for _, above := range upward(dir) {
		if s.isProject(above) {
			return []string{above}, nil
		}
	}
	var projects []string
	for level := []string{dir}; len(level) > 0 && s.has(dir); {
		if err := s.preloadFolders(level...); err != nil {
			return nil, err
		}
		var next []string
		for _, folder := range level {
			entries, err := fs.ReadDir(s.FS(), folder)
			if err != nil {
				continue // a submodule, or a folder that is not ours to read
			}
			if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == agent.AgentsDir }) && s.isProject(folder) {
				projects = append(projects, folder)
				continue
			}
			for _, entry := range entries {
				if entry.IsDir() && !isForeign(entry.Name()) && !strings.HasPrefix(entry.Name(), ".") {
					next = append(next, path.Join(folder, entry.Name()))
				}
			}
		}
		level = next
	}
	slices.Sort(projects)
	return projects, nil
}

// upward returns dir and the folders above it, up to ".".
func upward(dir string) []string {
	dirs := []string{dir}
	for dir != "." {
		dir = path.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// isForeign reports whether a folder of this name holds what a tool put there.
func isForeign(name string) bool {
	return name == "node_modules" || name == ".git" || name == ".venv" || name == "__pycache__"
}

// Agents returns the agents of projects. A folder with rules or tools counts even while it has no config.
func (s *Snapshot) Agents(projects ...string) ([]Target, error) {
	var targets []Target
	for _, project := range projects {
		files := below{s.FS(), project}
		entries, err := files.ReadDir(agent.AgentsDir)
		if err != nil {
			return nil, err
		}
		var folders []string
		for _, entry := range entries {
			folders = append(folders, path.Join(project, agent.AgentsDir, entry.Name()))
		}
		if err := s.preloadFolders(folders...); err != nil {
			return nil, err
		}
		agents, err := agent.Discover(files)
		if err != nil {
			return nil, err
		}
		configured := map[string]bool{}
		for _, a := range agents {
			targets, configured[a.ID] = append(targets, Target{project, a}), true
		}
		for _, entry := range entries {
			name := entry.Name()
			t := Target{project, agent.Location{ID: name, Name: name, Dir: path.Join(agent.AgentsDir, name)}}
			if !configured[name] && (s.has(t.File(agent.RulesFile)) || s.has(t.File(agent.RecordFile))) {
				targets = append(targets, t)
			}
		}
	}
	return targets, nil
}
