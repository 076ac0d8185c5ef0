package testenv

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Git runs git in a folder, and returns its output less the last line end.
func Git(tb testing.TB, dir string, args ...string) string {
	tb.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(tb.Context(), "git", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		tb.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// Repository isolates the test, and returns the folder of a new repository whose one commit has the files.
func Repository(tb testing.TB, files map[string]string, initOptions ...string) string {
	tb.Helper()
	Isolate(tb)
	dir := Must(filepath.EvalSymlinks(tb.TempDir()))(tb)
	Git(tb, dir, append([]string{"init", "--template=", "--initial-branch=main"}, initOptions...)...)
	Commit(tb, dir, files)
	return dir
}

// Commit writes files, and commits them with whatever else has changed.
func Commit(tb testing.TB, dir string, files map[string]string) {
	tb.Helper()
	Check(tb, WriteFiles(dir, files))
	Git(tb, dir, "add", "--all")
	Git(tb, dir, "commit", "--allow-empty", "--message=Change")
}

// Check ends the test at an error.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Must is Check for a call that returns a value too, as in Must(os.ReadFile(name))(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		Check(tb, err)
		return value
	}
}
