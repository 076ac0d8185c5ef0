package git

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// ErrNoRepository is returned by Open outside a repository.
var ErrNoRepository = errors.New("this folder is not in a git repository\nrun `git init`, then commit the project")

// ErrNoCommit is returned by Head before the first commit.
var ErrNoCommit = errors.New("the repository has no commit yet\ncommit the project first: git add -A && git commit")

// Repo is a repository's refs and history, on top of its objects. Its calls run at the top of the
// work tree, and the paths that it takes and returns are slash-separated and relative to there.
type Repo struct {
	*Objects
	repoFiles
	Worktree *Worktree
	// Top is the work tree's folder, and Prefix the path from there to the folder that was opened.
	Top, Prefix string
	// GitDir belongs to this work tree; CommonDir is shared with the linked ones.
	GitDir, CommonDir string
	HooksDir          string
	objectsDir        string

	scratch scratch
	durable bool
}

// Worktree is a repository's index and files, and the journal that makes a change of them all or nothing.
type Worktree struct {
	repo       *Repo
	indexFile  string
	attributes attributeReader
	unlock     func()
}

// Open finds the repository around dir. Close it when done.
func Open(ctx context.Context, dir string) (*Repo, error) {
	inDir := runner{Dir: dir, Env: environ()}
	repo := &Repo{Objects: newObjects(ctx, inDir)}
	repo.Worktree = &Worktree{repo: repo}
	repo.Config = sync.OnceValues(func() (Config, error) { return readConfig(ctx, inDir) })
	go repo.Config() //nolint:errcheck // nearly every command needs it, and gets the error then
	var warm sync.WaitGroup
	defer warm.Wait()
	warm.Go(func() { _, _ = repo.Head() }) // its error comes again when a caller asks

	out, err := inDir.line(ctx, "rev-parse", "--show-object-format", "--show-prefix", "--path-format=absolute",
		"--show-toplevel", "--git-dir", "--git-common-dir", "--git-path", "index", "--git-path", "hooks",
		"--git-path", "objects")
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
	for i, field := range []*string{&repo.Top, &repo.GitDir, &repo.CommonDir, &repo.Worktree.indexFile, &repo.HooksDir,
		&repo.objectsDir} {
		*field = filepath.FromSlash(lines[2+i])
	}
	repo.git = runner{Dir: repo.Top, Env: inDir.Env}
	if os.Getenv("GIT_DIR") != "" || os.Getenv("GIT_WORK_TREE") != "" {
		// They may be relative to a folder that our calls do not run in.
		repo.git = repo.git.withEnv("GIT_DIR="+repo.GitDir, "GIT_WORK_TREE="+repo.Top)
	}
	return repo, nil
}

func openFailure(err error) error {
	switch {
	case err == nil:
		return errors.New("cannot read where the repository is: git is older than 2.38, " +
			"or a folder's name holds a line break")
	case strings.Contains(err.Error(), "not a git repository"):
		return ErrNoRepository
	default:
		return err
	}
}

// Close ends the repository's processes, deletes its temporary files and releases its lock.
func (r *Repo) Close() {
	var closing sync.WaitGroup
	closing.Go(r.Objects.Close)
	closing.Go(r.Worktree.attributes.close)
	r.scratch.remove()
	closing.Wait()
	if r.Worktree.unlock != nil {
		r.Worktree.unlock()
		r.Worktree.unlock = nil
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

// HeadTree returns HEAD's tree, which is empty before the first commit.
func (r *Repo) HeadTree() (Tree, error) {
	head, err := r.Head()
	if errors.Is(err, ErrNoCommit) {
		return r.Tree(""), nil
	}
	return head.Tree, err
}

// SetConfig gives a setting of this repository a value, or with "" removes it.
func (r *Repo) SetConfig(key, value string) error {
	args := []string{"config", "--local", key, value}
	if value == "" {
		args = []string{"config", "--local", "--unset-all", key}
	}
	_, err := r.git.output(r.ctx, args...)
	return err
}

// StateFile returns the path of a file in which this tool keeps something for this work tree.
func (r *Repo) StateFile(name string) string {
	return filepath.Join(r.GitDir, "loopengine", name)
}

// WriteState replaces a StateFile in one step, so that commands side by side never read half of one.
func (r *Repo) WriteState(name string, data []byte) error {
	return r.writeThenName(r.StateFile(name)+".tmp", 0o666, false, func(to io.Writer) (string, error) {
		_, err := to.Write(data)
		return r.StateFile(name), err
	})
}

// EnableFsync makes objects and the journal reach the disk before a checkout touches a file.
// By default git does not wait for that, and neither do we. Call it before a checkout that rewrites
// uncommitted work: the objects are then its only copy.
func (r *Repo) EnableFsync() {
	config, _ := r.Config() // its error comes again when the commit is made
	r.durable = true
	r.git = r.git.withConfig("core.fsync=loose-object,index,reference," + config["core.fsync"])
}
