package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// TempCheckout is a temporary checkout, which goes when the repository is closed. It is a repository
// of its own that borrows our objects. Unlike one of git-worktree(1), it is registered nowhere,
// shows trees that were never written, and a git command run in it cannot move the user's refs.
type TempCheckout struct {
	Dir string
	// Env is the user's environment, less what would point git at their repository.
	Env  []string
	repo *Repo
}

// NewTempCheckout returns an empty one.
func NewTempCheckout(r *Repo) (*TempCheckout, error) {
	scratch, err := r.ScratchDir()
	if err != nil {
		return nil, err
	}
	local, err := r.git.line(r.ctx, "rev-parse", "--local-env-vars")
	if err != nil {
		return nil, err
	}
	names := strings.Fields(local)
	t := &TempCheckout{Dir: filepath.Join(scratch, "worktree", filepath.Base(r.Top)), repo: r}
	t.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
	format := "sha1"
	if r.idBytes == 32 {
		format = "sha256"
	}
	create, err := withoutHooks(r, runner{Dir: scratch, Env: t.Env}.withEnv("GIT_DEFAULT_REF_FORMAT=files"))
	if err != nil {
		return nil, err
	}
	if _, err := create.output(r.ctx, "init", "--quiet", "--template=", "--object-format="+format, t.Dir); err != nil {
		return nil, err
	}
	if shallow, err := os.ReadFile(filepath.Join(r.CommonDir, "shallow")); err == nil {
		if err := t.write("shallow", string(shallow)); err != nil {
			return nil, err
		}
	}
	return t, t.write("objects/info/alternates",
		filepath.ToSlash(r.objectsDir)+"\n"+filepath.ToSlash(r.scratch.objectsDir())+"\n")
}

func (t *TempCheckout) gitFile(name string) string {
	return filepath.Join(t.Dir, ".git", filepath.FromSlash(name))
}

func (t *TempCheckout) write(name, content string) error {
	return os.WriteFile(t.gitFile(name), []byte(content), 0o600)
}

// withoutHooks also covers the hooks that new gits take from the configuration.
func withoutHooks(r *Repo, git runner) (runner, error) {
	config, err := r.Config()
	git = git.withConfig("core.hooksPath="+os.DevNull, "core.fsmonitor=false")
	for key := range config {
		if hook, ok := strings.CutSuffix(key, ".event"); ok && strings.HasPrefix(key, "hook.") {
			git = git.withConfig(hook + ".enabled=false")
		}
	}
	return git, err
}

// Show makes the folder hold exactly a tree, which may be pending. HEAD there is the commit, or a
// child of it if the tree is another.
func (t *TempCheckout) Show(commit Commit, tree Tree) error {
	r, head := t.repo, commit.ID
	if tree.ID != commit.Tree.ID {
		ident := fmt.Sprintf("git loopengine <> %d +0000", commit.Author.When.Unix())
		head = r.putCommit(tree, []ID{commit.ID}, ident, ident, "Try a state that was never committed\n")
	}
	git, err := r.trial(head)
	if err != nil {
		return err
	}
	// The user's repository does the work, so that its line-end settings and filters apply.
	git, err = withoutHooks(r,
		git.withEnv("GIT_DIR="+r.GitDir, "GIT_WORK_TREE="+t.Dir, "GIT_INDEX_FILE="+t.gitFile("index")))
	if err != nil {
		return err
	}
	git = git.withConfig("core.sparseCheckout=false", "index.sparse=false", "core.splitIndex=false",
		"core.ignoreStat=false")
	git.Dir = t.Dir
	if _, err := git.output(r.ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", string(head)); err != nil {
		return err
	}
	_, err = git.output(r.ctx, "clean", "-ffdxq")
	return errors.Join(err, t.write("HEAD", string(head)+"\n"))
}
