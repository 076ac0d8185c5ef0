package git

import "strings"

// Exposure says whether `git add -A` would take a path's content.
type Exposure int

// A path is Ignored only if it is not tracked as well.
const (
	Ignored Exposure = iota
	NotIgnored
	Tracked
)

// Exposure looks at a path, which need not exist.
func (r *Repo) Exposure(path string) (Exposure, error) {
	if out, err := r.Output(r.ctx, "ls-files", "--", path); err != nil || len(out) > 0 {
		return Tracked, err
	}
	// check-ignore takes its paths literally, and refuses to be told so.
	_, err := r.WithEnv("GIT_LITERAL_PATHSPECS=0").Output(r.ctx, "check-ignore", "--quiet", "--no-index", "--", "./"+path)
	if ExitCode(err) == 1 {
		return NotIgnored, nil
	}
	return Ignored, err
}

// IgnoredIn lists the untracked paths below a folder that git ignores. A folder stands for all below it.
func (r *Repo) IgnoredIn(dir string) ([]string, error) {
	out, err := r.Output(r.ctx, "status", "--porcelain", "-z", "--ignored=matching", "--untracked-files=all", "--no-renames", "--", dir)
	var ignored []string
	for _, line := range Fields(out) {
		if at, ok := strings.CutPrefix(line, "!! "); ok {
			ignored = append(ignored, strings.TrimSuffix(at, "/"))
		}
	}
	return ignored, err
}
