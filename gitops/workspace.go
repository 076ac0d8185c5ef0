// Package gitops keeps abilities on vendor branches: it adds, upgrades, removes and adopts them.
package gitops

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/source"
	"git-loopengine/internal/git"
)

// Options say where a command runs.
type Options struct {
	// Dir is the folder that the user is in.
	Dir     string
	Offline bool
	// Progress is the terminal, or nil if there is none.
	Progress io.Writer
	// Notify tells the user something that belongs to no result, such as a repair.
	Notify func(string)
}

// Workspace is a repository, seen from where the user stands.
type Workspace struct {
	Repo *git.Repo
	Head git.Commit

	ctx      context.Context
	options  Options
	mu       sync.Mutex
	fetchers map[string]*source.Fetcher
	loaded   map[source.Pin]loadedPackage
	// readSettings is nil, for the disk, unless SettingsFrom has set it.
	readSettings func(name string) ([]byte, error)

	// Work that was started ahead of need ends with the workspace.
	ahead     sync.WaitGroup
	stopAhead context.CancelFunc
}

// Open finds the repository, and repairs what an interrupted command left. Close it when done.
func Open(ctx context.Context, options Options) (*Workspace, error) {
	ctx, stop := context.WithCancel(ctx)
	repo, err := git.Open(ctx, options.Dir)
	if err != nil {
		stop()
		return nil, err
	}
	w := &Workspace{Repo: repo, ctx: ctx, stopAhead: stop, options: options, fetchers: map[string]*source.Fetcher{}, loaded: map[source.Pin]loadedPackage{}}
	if err := w.readHeadAfter(repo.Repair); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Lock keeps other commands from changing the work tree until Close, and reads HEAD again.
func (w *Workspace) Lock() error {
	return w.readHeadAfter(w.Repo.Lock)
}

func (w *Workspace) readHeadAfter(repair func() (string, error)) error {
	repaired, err := repair()
	if err != nil {
		return err
	}
	if repaired != "" {
		w.Notify(repaired)
	}
	w.Head, err = w.Repo.Head()
	return err
}

// Notify tells the user something that belongs to no result.
func (w *Workspace) Notify(message string) {
	if w.options.Notify != nil {
		w.options.Notify(message)
	}
}

// Close releases the repository and every package that was fetched.
func (w *Workspace) Close() {
	w.stopAhead()
	w.ahead.Wait()
	w.Repo.Close()
	for _, fetcher := range w.fetchers {
		_ = fetcher.Close()
	}
}

// startAhead runs work while the caller goes on, and returns the function that waits for its answer.
func startAhead[T any](w *Workspace, work func() (T, error)) func() (T, error) {
	answer := sync.OnceValues(work)
	w.ahead.Go(func() { _, _ = answer() })
	return answer
}

// Context returns the context that the workspace was opened with.
func (w *Workspace) Context() context.Context {
	return w.ctx
}

// Fetcher returns the fetcher of a project, whose npm configuration it uses.
func (w *Workspace) Fetcher(project string) *source.Fetcher {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.fetchers[project] == nil {
		w.fetchers[project] = source.NewFetcher(source.Options{
			Project: w.Repo.Path(project), Repository: w.Repo.Top, Cwd: w.Repo.Path(w.Repo.Prefix), ReadFile: w.readSettings,
			Offline: w.options.Offline, Git: git.Remote{}, Progress: w.options.Progress, Notify: w.Notify,
		})
	}
	return w.fetchers[project]
}

// Shown returns a path of the repository as the user would type it from where they are.
func (w *Workspace) Shown(at string) string {
	shown, err := filepath.Rel(w.Repo.Path(w.Repo.Prefix), w.Repo.Path(at))
	if err != nil {
		return at
	}
	return filepath.ToSlash(shown)
}

// Project returns the nearest project at or above the user's folder, as a path in the repository.
// The repository's root is "".
func (w *Workspace) Project() (string, error) {
	for dir := w.Repo.Prefix; ; dir = parent(dir) {
		_, noPackage := os.Stat(w.Repo.Path(path.Join(dir, ability.PackageFile)))
		agents, noAgents := os.Stat(w.Repo.Path(path.Join(dir, agent.AgentsDir)))
		// A sparse checkout may leave out the whole of agents/.
		committed, err := w.Head.Tree.Entry(path.Join(dir, agent.AgentsDir))
		switch {
		case err != nil:
			return "", err
		case noPackage == nil && (committed.IsDir() || noAgents == nil && agents.IsDir()):
			return dir, nil
		case dir == "":
			return "", agent.ErrNoProject
		}
	}
}

func parent(dir string) string {
	return dir[:max(0, strings.LastIndexByte(dir, '/'))]
}

// Projects returns the project that the user is in or, above any, every project of root below their folder.
func (w *Workspace) Projects(root git.Tree) ([]string, error) {
	project, err := w.Project()
	if !errors.Is(err, agent.ErrNoProject) {
		return []string{project}, err
	}
	here, err := root.Subtree(w.Repo.Prefix)
	if err != nil {
		return nil, err
	}
	files, err := here.Files()
	if err != nil {
		return nil, err
	}
	projects := map[string]bool{}
	for file := range files {
		if path.Base(file) != ability.PackageFile || strings.Contains("/"+file, "/node_modules/") {
			continue
		}
		if agents, err := here.Entry(path.Join(parent(file), agent.AgentsDir)); err != nil {
			return nil, err
		} else if agents.IsDir() {
			projects[path.Join(w.Repo.Prefix, parent(file))] = true
		}
	}
	if len(projects) == 0 {
		return nil, fmt.Errorf("%w; no committed project is below it either", agent.ErrNoProject)
	}
	return slices.Sorted(maps.Keys(projects)), nil
}
