package launch

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"git-loopengine/ability/agent"
	"git-loopengine/ability/specialist"
)

// Locate finds the project around the working folder, and the agents there that a command may
// mean: the one named, else the one whose folder this is, else those that define a specialist or
// domain called holder, else all. It reads the disk, since a deployment has no repository.
func Locate(id, holder string) (projectDir string, agents []agent.Location, err error) {
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", nil, err
	}
	for projectDir = dir; !isProject(projectDir); projectDir = filepath.Dir(projectDir) {
		if filepath.Dir(projectDir) == projectDir {
			return "", nil, errors.New("no folder at or above this one has package.json and agents/\nchange to the project's folder, or have the MCP host start this there")
		}
	}
	project := os.DirFS(projectDir)
	id = agent.TypedID(id)
	if found, ok := agent.Find(project, id); ok {
		return projectDir, []agent.Location{found}, nil
	}
	inside, isInside := strings.CutPrefix(dir, filepath.Join(projectDir, agent.AgentsDir)+string(filepath.Separator))
	for inside = filepath.ToSlash(inside); id == "" && isInside && inside != "."; inside = path.Dir(inside) {
		if found, ok := agent.Find(project, inside); ok {
			return projectDir, []agent.Location{found}, nil
		}
	}
	agents, err = agent.Discover(project)
	switch {
	case err != nil:
		return "", nil, err
	case len(agents) == 0:
		return "", nil, errors.New("the project has no agent\ncreate one with `npx loopengine add-agent <name>`")
	case id != "":
		return "", nil, agent.Unknown(id, IDs(agents))
	case len(agents) > 1 && holder != "":
		if having := slices.DeleteFunc(slices.Clone(agents), func(a agent.Location) bool { return !defines(project, a, holder) }); len(having) > 0 {
			agents = having
		}
	}
	return projectDir, agents, nil
}

// IDs returns what --agent takes for each agent.
func IDs(agents []agent.Location) []string {
	ids := make([]string, len(agents))
	for i, a := range agents {
		ids[i] = a.ID
	}
	return ids
}

func isProject(dir string) bool {
	_, noPackage := os.Stat(filepath.Join(dir, "package.json"))
	agents, noAgents := os.Stat(filepath.Join(dir, agent.AgentsDir))
	return noPackage == nil && noAgents == nil && agents.IsDir()
}

func defines(project fs.FS, a agent.Location, holder string) bool {
	dir, err := fs.Sub(project, a.Dir)
	if err != nil {
		return false
	}
	set, _ := specialist.Load(dir)
	_, ok := specialist.Find(set.Grantees(), holder)
	return ok
}
