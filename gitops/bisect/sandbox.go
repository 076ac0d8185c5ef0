package bisect

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/internal/dotenv"
	"git-loopengine/internal/git"
	"git-loopengine/project"
)

const modulesDir = "node_modules"

// sandbox is the temporary worktree. It also has the untracked files that a project needs to run.
type sandbox struct {
	*git.TempCheckout
	repo *git.Repo
	// packages are the folders that may have a node_modules, and envDirs those whose .env is wanted.
	packages, envDirs []string
}

func newSandbox(l *project.Locator, head *project.Snapshot, withEnv bool) (*sandbox, error) {
	worktree, err := git.NewTempCheckout(l.Repo)
	if err != nil {
		return nil, err
	}
	files, err := head.Tree.Files()
	if err != nil {
		return nil, err
	}
	box := &sandbox{TempCheckout: worktree, repo: l.Repo, packages: []string{"."}}
	for file := range files {
		if strings.HasSuffix(file, "/"+ability.PackageFile) {
			box.packages = append(box.packages, path.Dir(file))
		}
	}
	if !withEnv {
		return box, nil
	}
	agents, err := l.Agents(head, "")
	for _, a := range agents {
		for dir := a.Path(""); dir != "."; dir = path.Dir(dir) {
			box.envDirs = append(box.envDirs, dir)
		}
	}
	box.envDirs = append(box.envDirs, ".")
	return box, err
}

// show leaves nothing of the run before, and returns the folder that stands for the user's.
func (box *sandbox) show(candidate state) (dir string, err error) {
	if err := box.Show(candidate.commit, candidate.tree); err != nil {
		return "", err
	}
	// os.Root keeps a link in the commit from leading these writes out of the worktree.
	root, err := os.OpenRoot(box.Dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	for _, dir := range box.packages {
		if err := box.linkModules(root, path.Join(dir, modulesDir)); err != nil {
			return "", fmt.Errorf("cannot make %s available in the worktree: %w\non Windows, links need Developer Mode",
				modulesDir, err)
		}
	}
	for _, dir := range box.envDirs {
		if err := box.copyEnv(root, dir); err != nil {
			return "", err
		}
	}
	here := path.Join(".", box.repo.Prefix)
	return filepath.Join(box.Dir, here), root.MkdirAll(here, 0o777)
}

// linkModules links each package by itself, in a real folder. With one link to the whole folder,
// `npm ci` would empty the user's node_modules, and tools would fill its caches.
func (box *sandbox) linkModules(root *os.Root, dir string) error {
	entries, _ := os.ReadDir(box.repo.Path(dir)) // most folders have none
	if len(entries) == 0 {
		return nil
	}
	if err := root.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, entry := range entries {
		var err error
		switch name, at := entry.Name(), path.Join(dir, entry.Name()); {
		case name == ".bin", name[0] == '@':
			err = box.linkModules(root, at)
		case name[0] != '.':
			err = root.Symlink(box.repo.Path(at), at)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// copyEnv copies .env, .env.local and their like, unless the commit has its own.
func (box *sandbox) copyEnv(root *os.Root, dir string) error {
	entries, _ := os.ReadDir(box.repo.Path(dir)) // a sparse checkout may lack the folder
	for _, entry := range entries {
		at := path.Join(dir, entry.Name())
		if !strings.HasPrefix(entry.Name()+".", dotenv.Name+".") || entry.IsDir() {
			continue
		}
		_, noFolder := root.Stat(dir)
		if _, noFile := root.Lstat(at); noFolder != nil || noFile == nil {
			continue
		}
		data, err := os.ReadFile(box.repo.Path(at))
		if err != nil {
			return err
		}
		if err := root.WriteFile(at, data, 0o600); err != nil {
			return err
		}
	}
	return nil
}
