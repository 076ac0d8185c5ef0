package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// ErrNoRepository is returned by Open outside a repository.
var ErrNoRepository = errors.New("this folder is not in a git repository\nrun `git init`, then commit the project")

// ErrNoCommit is returned by Head before the first commit.
var ErrNoCommit = errors.New("the repository has no commit yet\ncommit the project first: git add -A && git commit")

// Repo is a repository with a work tree. Its calls run at the top of the work tree, and the
// paths that it takes and returns are slash-separated and relative to there.
type Repo struct {
	Runner
	*Objects
	// Top is the work tree's folder, and Prefix the path from there to the folder that was opened.
	Top, Prefix string
	// GitDir belongs to this work tree; CommonDir is shared with the linked ones.
	GitDir, CommonDir string
	IndexFile         string
	HooksDir          string
	objectsDir        string

	// Config reads the settings once.
	Config func() (Config, error)

	variables  func() (variables, error)
	ctx        context.Context
	scratch    scratch
	attributes attributeReader
	preparing  sync.WaitGroup
	unlock     func()
	durable    bool
}

// Open finds the repository around dir. Close it when done.
func Open(ctx context.Context, dir string) (*Repo, error) {
	inDir := Runner{Dir: dir, Env: Environ()}
	repo := &Repo{ctx: ctx, Objects: NewObjects(ctx, inDir)}
	repo.Config = sync.OnceValues(func() (Config, error) { return readConfig(ctx, inDir) })
	repo.variables = sync.OnceValues(func() (variables, error) { return readVariables(ctx, inDir) })
	var warm sync.WaitGroup
	defer warm.Wait()
	warm.Go(func() { _, _ = repo.Head() }) // its error comes again when a caller asks

	out, err := inDir.Line(ctx, "rev-parse", "--show-object-format", "--show-prefix", "--path-format=absolute",
		"--show-toplevel", "--git-dir", "--git-common-dir", "--git-path", "index", "--git-path", "hooks", "--git-path", "objects")
	warm.Wait()
	lines := strings.Split(out, "\n")
	if err != nil || len(lines) != 8 {
		repo.Objects.Close()
		return nil, openFailure(err)
	}
	repo.idBytes = 20
	if lines[0] == "sha256" {
		repo.idBytes = 32
	}
	repo.Prefix = strings.TrimSuffix(lines[1], "/")
	for i, field := range []*string{&repo.Top, &repo.GitDir, &repo.CommonDir, &repo.IndexFile, &repo.HooksDir, &repo.objectsDir} {
		*field = filepath.FromSlash(lines[2+i])
	}
	repo.Runner = Runner{Dir: repo.Top, Env: inDir.Env}
	if os.Getenv("GIT_DIR") != "" || os.Getenv("GIT_WORK_TREE") != "" {
		// They may be relative to a folder that our calls do not run in.
		repo.Runner = repo.WithEnv("GIT_DIR="+repo.GitDir, "GIT_WORK_TREE="+repo.Top)
	}
	repo.runner = repo.Runner
	return repo, nil
}

func openFailure(err error) error {
	switch {
	case err == nil:
		return errors.New("cannot read where the repository is: git is older than 2.38, or a folder's name holds a line break")
	case strings.Contains(err.Error(), "not a git repository"):
		return ErrNoRepository
	default:
		return err
	}
}

// Close ends the repository's processes, deletes its temporary files and releases its lock.
func (r *Repo) Close() {
	r.preparing.Wait()
	var closing sync.WaitGroup
	closing.Go(r.Objects.Close)
	closing.Go(r.attributes.close)
	r.scratch.remove()
	closing.Wait()
	if r.unlock != nil {
		r.unlock()
		r.unlock = nil
	}
}

// Path returns the place on disk of a path in the work tree.
func (r *Repo) Path(relative string) string {
	return filepath.Join(r.Top, filepath.FromSlash(relative))
}

// Head returns the commit that is checked out.
func (r *Repo) Head() (Commit, error) {
	commit, err := r.Commit("HEAD")
	if errors.Is(err, ErrMissing) {
		return Commit{}, ErrNoCommit
	}
	return commit, err
}

// Operation is a git command that has stopped halfway, by the name that continues or aborts it.
type Operation string

// CherryPick is the operation that a conflicting upgrade leaves under way.
const CherryPick Operation = "cherry-pick"

// CherryPickHead is the ref that names the commit which a stopped cherry-pick is bringing in.
const CherryPickHead = "CHERRY_PICK_HEAD"

// UnderWay returns the operation that waits to be finished, or "".
func (r *Repo) UnderWay() (Operation, error) {
	for _, marker := range []struct {
		file      string
		operation Operation
	}{{"rebase-merge", "rebase"}, {"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"}} {
		if _, err := os.Stat(filepath.Join(r.GitDir, marker.file)); err == nil {
			return marker.operation, nil
		}
	}
	// These two are refs, which need not be files.
	heads, err := r.Headers("REVERT_HEAD", CherryPickHead)
	switch {
	case err != nil:
		return "", fmt.Errorf("reading the repository's state: %w", err)
	case heads[0].ID != "":
		return "revert", nil
	case heads[1].ID != "":
		return CherryPick, nil
	default:
		return "", nil
	}
}
