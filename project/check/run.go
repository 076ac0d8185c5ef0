package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"git-loopengine/ability"
	"git-loopengine/ability/source"
	"git-loopengine/internal/files"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
)

// Options say what to check. Without Staged or Revision it is the work tree.
type Options struct {
	// Dir is the user's folder, and Folder the one that they named from there, if any.
	Dir, Folder string
	// Agent limits the check to the agents with this ID.
	Agent    string
	Staged   bool
	Revision string
	// New limits a check of the index to what the commit brings in, in any agent.
	New bool
}

// Result is what a check found.
type Result struct {
	// Top is the folder that the paths are relative to: the repository's, if there is one.
	Top      string
	Findings finding.List
	// Agents counts the agents that were checked.
	Agents int
	// IsPackage reports whether it was an ability's folder, of which npm would leave out LeftOut.
	IsPackage bool
	LeftOut   []source.Skipped
}

// Run checks the project around a folder, or all of those below it, or the ability that it holds.
func Run(ctx context.Context, options Options) (Result, error) {
	dir := options.Dir
	if filepath.IsAbs(options.Folder) {
		dir = options.Folder
	} else if options.Folder != "" {
		dir = filepath.Join(dir, options.Folder)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return Result{}, fmt.Errorf("%s is not a folder\nname a project's or an ability's folder", text.OneLine(options.Folder))
	}
	switch {
	case options.New:
		return runNew(ctx, dir)
	case options.Staged:
		return runStaged(ctx, dir, options)
	}
	here, err := Open(ctx, dir)
	if err != nil {
		return Result{}, err
	}
	defer here.Close()
	switch {
	case options.Revision != "":
		return here.atRevision(options)
	case here.isPackage(options.Folder != ""):
		return here.checkPackage()
	}
	result, _, err := here.check(options)
	return result, err
}

func (h *Here) check(options Options) (Result, []Target, error) {
	targets, err := h.Select(options.Agent)
	if err != nil {
		return Result{}, nil, err
	}
	if inside := h.agentAround(targets); options.Folder != "" && inside != nil {
		targets = inside
	}
	found, err := h.Check(targets)
	return Result{Top: h.Top, Findings: found, Agents: len(targets)}, targets, err
}

func (h *Here) atRevision(options Options) (Result, error) {
	if h.Repo == nil {
		return Result{}, git.ErrNoRepository
	}
	commit, err := h.Repo.Commit(options.Revision)
	if errors.Is(err, git.ErrMissing) {
		return Result{}, fmt.Errorf("%q is not a commit of this repository\nname a branch, a tag or a commit id", options.Revision)
	} else if err != nil {
		return Result{}, err
	}
	h.Snapshot = inTree(h.Repo, commit.Tree)
	result, _, err := h.check(options)
	return result, err
}

// openStaged opens the repository with the index as its snapshot.
func openStaged(ctx context.Context, dir string, read func() (git.Staged, error)) (*Here, git.Staged, error) {
	repo, err := git.Open(ctx, dir)
	staged, readErr := read()
	if err != nil {
		return nil, staged, err
	}
	here := inRepo(repo)
	if err = readErr; err == nil {
		here.Snapshot, err = stagedSnapshot(repo, staged)
	}
	if err != nil {
		here.Close()
	}
	return here, staged, err
}

func runStaged(ctx context.Context, dir string, options Options) (Result, error) {
	read := sync.OnceValues(func() (git.Staged, error) { return git.ReadStaged(ctx, dir) })
	go func() { _, _ = read() }() // beside git.Open; openStaged takes the answer
	here, staged, err := openStaged(ctx, dir, read)
	if err != nil {
		return Result{}, err
	}
	defer here.Close()
	result, targets, err := here.check(options)
	result.Findings = withUnmerged(result.Findings, staged, targets)
	return result, err
}

// runNew covers every project that the commit touches, wherever the user is.
func runNew(ctx context.Context, dir string) (Result, error) {
	staged, readErr := git.ReadStaged(ctx, dir)
	var touched []string
	// An error waits for openStaged, which says it better when there is no repository.
	search := sync.OnceValues(func() (_ git.Staged, err error) {
		if readErr != nil {
			return staged, readErr
		}
		touched, err = touchedBy(ctx, dir, staged)
		return staged, err
	})
	if slices.ContainsFunc(slices.Collect(maps.Keys(staged.Edits)), mayConcernAgent) {
		go func() { _, _ = search() }() // the repository is needed in any case, so it is opened meanwhile
		go typescript.PrepareParser()
	} else if _, err := search(); err == nil && len(touched) == 0 {
		return Result{Top: dir}, nil
	}
	here, _, err := openStaged(ctx, dir, search)
	if err != nil {
		return Result{}, err
	}
	defer here.Close()
	targets, err := here.affected(touched)
	if err != nil {
		return Result{}, err
	}
	found, err := here.Check(targets)
	if err == nil {
		found, err = here.onlyNew(found, touched)
	}
	return Result{Top: here.Top, Findings: withUnmerged(found, staged, targets), Agents: len(targets)}, err
}

// isPackage also takes a named folder for an ability when it lacks only the manifest.
func (h *Here) isPackage(named bool) bool {
	if h.isProject(h.Dir) {
		return false
	}
	if h.has(path.Join(h.Dir, ability.ManifestFile)) {
		return true
	}
	if !named || !h.has(path.Join(h.Dir, ability.PackageFile)) {
		return false
	}
	projects, _ := h.Projects(h.Dir) // on disk it does not fail
	return !slices.ContainsFunc(projects, func(project string) bool { return files.Within(project, h.Dir) })
}

func (h *Here) checkPackage() (Result, error) {
	found, leftOut, err := checkPackage(filepath.Join(h.Top, h.Dir))
	for i := range found {
		found[i].File = path.Join(h.Dir, found[i].File)
	}
	return Result{Top: h.Top, Findings: found, IsPackage: true, LeftOut: leftOut}, err
}
