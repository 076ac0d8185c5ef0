package git

import (
	"context"
	"slices"
	"strings"
)

// StagedWith returns the files of the index that hold some text and whose paths have one of the endings.
func StagedWith(ctx context.Context, dir, text string, endings ...string) ([]string, error) {
	return grep(ctx, runner{Dir: dir}, "--cached", []string{text}, endings)
}

// FilesWith returns the work tree's files that hold one of the texts and have one of the endings.
// Untracked files count, and ignored ones do not.
func (w *Worktree) FilesWith(texts, endings []string) ([]string, error) {
	found, err := grep(w.repo.ctx, w.repo.git, "--untracked", texts, endings)
	return slices.DeleteFunc(found, func(file string) bool { return strings.Contains("/"+file, "/node_modules/") }), err
}

func grep(ctx context.Context, git runner, where string, texts, endings []string) ([]string, error) {
	args := []string{
		"grep", where, "-l", "-z", "--full-name", "--no-color", "--no-recurse-submodules", "-F", "-f", "-", "--",
	}
	for _, ending := range endings {
		// Git matches one leading star by comparing the ends, many times faster than any other pattern.
		args = append(args, ":(top)*"+ending)
	}
	out, err := git.withEnv("GIT_LITERAL_PATHSPECS=0").pipe(ctx, strings.NewReader(strings.Join(texts, "\n")), args...)
	if ExitCode(err) == 1 {
		return nil, nil
	}
	return splitNUL(out), err
}

// FilesNamed returns the work tree's files of one name. Untracked files count, and ignored ones do not.
func (w *Worktree) FilesNamed(name string) ([]string, error) {
	out, err := w.repo.git.withEnv("GIT_LITERAL_PATHSPECS=0").output(w.repo.ctx,
		"ls-files", "-z", "--deduplicate", "--cached", "--others", "--exclude-standard", "--", name, "*/"+name)
	return splitNUL(out), err
}

// Exposure says whether `git add -A` would take a path's content.
type Exposure int

// A path is Ignored only if it is not tracked as well.
const (
	Ignored Exposure = iota
	NotIgnored
	Tracked
)

// Exposure looks at a path, which need not exist.
func (w *Worktree) Exposure(path string) (Exposure, error) {
	if out, err := w.repo.git.output(w.repo.ctx, "ls-files", "--", path); err != nil || len(out) > 0 {
		return Tracked, err
	}
	// check-ignore takes its paths literally, and refuses to be told so.
	_, err := w.repo.git.withEnv("GIT_LITERAL_PATHSPECS=0").output(w.repo.ctx, "check-ignore", "--quiet", "--no-index",
		"--", "./"+path)
	if ExitCode(err) == 1 {
		return NotIgnored, nil
	}
	return Ignored, err
}

// IgnoredIn lists the untracked paths below a folder that git ignores. A folder stands for all below it.
func (w *Worktree) IgnoredIn(dir string) ([]string, error) {
	out, err := w.repo.git.output(w.repo.ctx, "status", "--porcelain", "-z", "--ignored=matching",
		"--untracked-files=all", "--no-renames", "--", dir)
	var ignored []string
	for _, line := range splitNUL(out) {
		if at, ok := strings.CutPrefix(line, "!! "); ok {
			ignored = append(ignored, strings.TrimSuffix(at, "/"))
		}
	}
	return ignored, err
}
