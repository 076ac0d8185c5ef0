package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"git-loopengine/internal/git"
	"git-loopengine/internal/npm/npmspec"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

// Range reviews <base>..<head> as a pull request shows it: from the commit at which head left base.
// The base defaults to the default branch, and the head to HEAD. One name alone is the base.
func Range(
	ctx context.Context, l *project.Locator, sources *project.Sources, revisions string, options Options,
) (*Report, error) {
	baseName, headName, _ := strings.Cut(strings.Replace(revisions, "...", "..", 1), "..")
	headName = cmp.Or(headName, "HEAD")
	head, err := commitNamed(l.Repo, headName)
	if err != nil {
		return nil, err
	}
	if baseName == "" {
		if baseName, err = defaultBranch(l.Repo); err != nil {
			return nil, err
		}
	}
	base, err := commitNamed(l.Repo, baseName)
	if err != nil {
		return nil, err
	}
	fork, err := l.Repo.MergeBase(base, head)
	switch {
	case err != nil:
		return nil, err
	case fork == "" && l.Repo.IsShallow():
		return nil, fmt.Errorf("this shallow clone does not reach back to where %s left %s\n%s",
			headName, baseName, unshallow)
	case fork != "": // unrelated histories are compared as they are
		if base, err = l.Repo.Commit(string(fork)); err != nil {
			return nil, err
		}
	}
	checkedOut, err := l.Repo.HeadTree()
	if err != nil {
		return nil, err
	}
	sources.SettingsFrom(base.Tree, head.Tree, checkedOut)
	report, err := Trees(ctx, l, sources, base.Tree, head.Tree, options)
	if err == nil {
		report.Base, report.Head = base.ID, head.ID
	}
	return report, err
}

const unshallow = "get the history with `git fetch --unshallow`; in actions/checkout, set `fetch-depth: 0`"

func commitNamed(repo *git.Repo, name string) (git.Commit, error) {
	commit, err := repo.Commit(name)
	if !errors.Is(err, git.ErrMissing) {
		return commit, err
	}
	if _, err := repo.Head(); name == "HEAD" {
		return commit, err
	}
	next := "see `git branch --all`"
	if branch := strings.TrimPrefix(name, "origin/"); npmspec.IsCommit(name) {
		next = "get it with `git fetch origin " + name + "`"
	} else if !strings.ContainsAny(name, "~^:@") {
		next = "if it is a branch of origin, run `" + fetchCommand(repo, branch) + "` and call it " +
			text.ShellWord("origin/"+branch)
	} else if repo.IsShallow() {
		next = unshallow
	}
	return commit, fmt.Errorf("%s is not a commit in this clone\n%s", text.OneLine(name), next)
}

// fetchCommand names the ref to write, because a clone of one branch would write none.
func fetchCommand(repo *git.Repo, branch string) string {
	command := "git fetch "
	if repo.IsShallow() {
		command += "--unshallow "
	}
	return command + "origin " + text.ShellWord(branch+":refs/remotes/origin/"+branch)
}

func defaultBranch(repo *git.Repo) (string, error) {
	refs := []string{
		"refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/heads/main", "refs/remotes/origin/master",
		"refs/heads/master",
	}
	found, err := repo.Headers(refs...)
	if err != nil {
		return "", err
	}
	for i, header := range found {
		if header.ID != "" {
			return refs[i], nil
		}
	}
	return "", fmt.Errorf("cannot tell the default branch: this clone has no origin/HEAD, main or master\n"+
		"name the base, as in `git loopengine review <base>..HEAD`, or fetch it, as in `%s`",
		fetchCommand(repo, "main"))
}
