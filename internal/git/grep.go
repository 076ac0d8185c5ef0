package git

import (
	"context"
	"slices"
	"strings"
)

// StagedWith returns the files of the index that hold some text and whose paths have one of the endings.
func StagedWith(ctx context.Context, dir, text string, endings ...string) ([]string, error) {
	return grep(ctx, Runner{Dir: dir}, "--cached", []string{text}, endings)
}

// FilesWith returns the work tree's files that hold one of the texts and have one of the endings.
// Untracked files count, and ignored ones do not.
func (r *Repo) FilesWith(texts, endings []string) ([]string, error) {
	found, err := grep(r.ctx, r.Runner, "--untracked", texts, endings)
	return slices.DeleteFunc(found, func(file string) bool { return strings.Contains("/"+file, "/node_modules/") }), err
}

func grep(ctx context.Context, runner Runner, where string, texts, endings []string) ([]string, error) {
	args := []string{"grep", where, "-l", "-z", "--full-name", "--no-color", "--no-recurse-submodules", "-F", "-f", "-", "--"}
	for _, ending := range endings {
		// Git matches one leading star by comparing the ends, many times faster than any other pattern.
		args = append(args, ":(top)*"+ending)
	}
	out, err := runner.WithEnv("GIT_LITERAL_PATHSPECS=0").Pipe(ctx, strings.NewReader(strings.Join(texts, "\n")), args...)
	if ExitCode(err) == 1 {
		return nil, nil
	}
	return Fields(out), err
}

// FilesNamed returns the work tree's files of one name. Untracked files count, and ignored ones do not.
func (r *Repo) FilesNamed(name string) ([]string, error) {
	out, err := r.WithEnv("GIT_LITERAL_PATHSPECS=0").Output(r.ctx,
		"ls-files", "-z", "--deduplicate", "--cached", "--others", "--exclude-standard", "--", name, "*/"+name)
	return Fields(out), err
}
