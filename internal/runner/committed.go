package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"git-loopengine/internal/git"
)

// committed is a nested.Committed. Where a repository is there but cannot be read, it fails:
// falling back to the files on disk would be a way to widen scopes.
func committed(ctx context.Context, projectDir, dir string, use func(fs.FS) error) error {
	if !underGit(projectDir) {
		return use(nil)
	}
	repo, err := git.Open(ctx, projectDir)
	if err != nil {
		return fmt.Errorf("grants are read from the last commit, and the repository cannot be read: %w", err)
	}
	defer repo.Close()
	head, err := repo.Head()
	if errors.Is(err, git.ErrNoCommit) {
		return use(repo.Tree(""))
	} else if err != nil {
		return err
	}
	tree, err := head.Tree.Subtree(path.Join(repo.Prefix, dir))
	if err != nil {
		return err
	}
	return use(tree)
}

// underGit looks for a repository without git, which a deployment need not have.
func underGit(dir string) bool {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); !errors.Is(err, fs.ErrNotExist) || os.Getenv("GIT_DIR") != "" {
		return true
	}
	return filepath.Dir(dir) != dir && underGit(filepath.Dir(dir))
}
