package git

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// NewCommit makes a commit as the user, signed if commit.gpgSign says so. It may stay pending.
func (r *Repo) NewCommit(tree Tree, message string, parents ...ID) (ID, error) {
	config, err := r.Config()
	if err != nil {
		return "", err
	}
	sign, author, committer := config.Bool("commit.gpgsign"), config.identity("author"), config.identity("committer")
	if !sign && author != "" && committer != "" {
		return r.putCommit(tree, parents, author, committer, message), nil
	}
	// Only git can sign, or judge an identity that it would have to guess.
	if err := r.Flush(append([]ID{tree.ID}, parents...)...); err != nil {
		return "", err
	}
	args := []string{"commit-tree", string(tree.ID)}
	for _, parent := range parents {
		args = append(args, "-p", string(parent))
	}
	if sign {
		args = append(args, "-S")
	}
	out, err := r.git.withConfig("i18n.commitEncoding=UTF-8").pipe(r.ctx, strings.NewReader(message), args...)
	if err != nil &&
		(strings.Contains(err.Error(), "identity unknown") || strings.Contains(err.Error(), "empty ident")) {
		return "", errors.New("git does not know who you are, so it cannot commit\n" +
			"run `git config --global user.name \"Your Name\"` and `git config --global user.email you@example.test`")
	}
	return ID(bytes.TrimSpace(out)), err
}

// CheckMessage shows a message to the user's commit-msg hook, and returns it as the hook leaves it.
func (r *Repo) CheckMessage(message string) (string, error) {
	if hooked, err := r.hasHook("commit-msg"); err != nil || !hooked {
		return message, err
	}
	file, err := r.scratchFile("COMMIT_EDITMSG", []byte(message))
	if err != nil {
		return "", err
	}
	if _, err := r.asUser().output(r.ctx, "hook", "run", "--ignore-missing", "commit-msg", "--", file); err != nil {
		if failed, ok := errors.AsType[*Error](err); ok {
			return "", fmt.Errorf("your commit-msg hook refused the commit, so nothing was changed:\n%s\n"+
				"pass --no-verify to skip the hook", failed.Stderr)
		}
		return "", err
	}
	checked, err := os.ReadFile(file)
	return string(checked), err
}

// hasHook saves a process in the usual case. New gits also take hooks from the configuration.
func (r *Repo) hasHook(event string) (bool, error) {
	config, err := r.Config()
	for key, value := range config {
		if strings.HasPrefix(key, "hook.") && strings.HasSuffix(key, ".event") && value != "" {
			return true, nil
		}
	}
	file := filepath.Join(r.HooksDir, event)
	_, noScript := os.Stat(file)
	_, noProgram := exec.LookPath(file)
	return noScript == nil || noProgram == nil, err
}

// asUser returns the runner for calls that start the user's own programs, which get the user's environment.
func (r *Repo) asUser() runner {
	return runner{Dir: r.Top, Env: append(os.Environ(), "GIT_EDITOR=:")}
}
