package main

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"git-loopengine/internal/sibling"
	"git-loopengine/internal/testenv"
)

// bench is the machine that the cases run on: a home of its own, and the fixtures.
type bench struct {
	ctx                  context.Context
	temp, home, fixtures string
	env                  []string
	projects             map[string]*project
	// cleanups undo what the current case has set up.
	cleanups []func()
}

func newBench(ctx context.Context, bin, keep string) *bench {
	bin = must(filepath.Abs(bin))
	if _, err := exec.LookPath(filepath.Join(bin, sibling.Main)); err != nil {
		failf("%w\nrun `make build`, or name the programs' folder with -bin", err)
	}
	b := &bench{
		ctx: ctx, temp: must(filepath.EvalSymlinks(must(os.MkdirTemp("", "loopengine-bench-")))),
		projects: map[string]*project{},
	}
	b.home, b.fixtures = filepath.Join(b.temp, "home"),
		must(filepath.Abs(cmp.Or(keep, filepath.Join(b.temp, "fixtures"))))
	b.env = append(testenv.Environ(b.home), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	// A gc in the background would slow whichever command came next.
	check(testenv.WriteFiles(b.home, map[string]string{".gitconfig": "[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"}))
	return b
}

func (b *bench) close() { check(os.RemoveAll(b.temp)) }

func (b *bench) afterCase(cleanup func()) { b.cleanups = append(b.cleanups, cleanup) }

func (b *bench) endCase() {
	cleanups := b.cleanups
	b.cleanups = nil
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
}

// setenv holds for every command of the current case.
func (b *bench) setenv(name, value string) {
	before := b.env
	b.env = append(slices.Clip(before), name+"="+value)
	b.afterCase(func() { b.env = before })
}

// serve returns the URL of a loopback server that lasts as long as the current case.
func (b *bench) serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	b.afterCase(server.Close)
	return server.URL
}

// emptyCaches deletes our download cache and npm's.
func (b *bench) emptyCaches() {
	check(os.RemoveAll(filepath.Join(b.home, ".cache")))
	check(os.RemoveAll(filepath.Join(b.home, ".npm")))
}

// fixture returns a folder that generate has filled, in this run or an earlier one.
func (b *bench) fixture(name string, generate func(dir string)) string {
	dir := filepath.Join(b.fixtures, "loopengine-"+name)
	done := filepath.Join(dir, "complete")
	if _, err := os.Stat(done); err != nil {
		progress("generating %s", name)
		generate(emptied(dir))
		check(os.WriteFile(done, nil, 0o666))
	}
	return dir
}

func emptied(dir string) string {
	check(os.RemoveAll(dir))
	check(os.MkdirAll(dir, 0o777))
	return dir
}

// folder is a place to run commands in.
type folder struct {
	*bench
	dir string
}

func (b *bench) in(dir string) folder { return folder{b, dir} }

// scratch returns an empty folder.
func (b *bench) scratch(name string) folder { return b.in(emptied(filepath.Join(b.temp, name))) }

func (f folder) path(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

func (f folder) read(name string) string { return string(must(os.ReadFile(f.path(name)))) }

func (f folder) write(name, content string) {
	check(testenv.WriteFiles(f.dir, map[string]string{name: content}))
}

func (f folder) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(f.ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env = f.dir, f.env
	return cmd
}

// output runs a command that must succeed, and returns its standard output.
func output(cmd *exec.Cmd) string {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		failf("%s: %w\n%.2000s%.2000s", strings.Join(cmd.Args, " "), err, &stdout, &stderr)
	}
	return stdout.String()
}

func (f folder) run(args ...string) string { return strings.TrimSpace(output(f.command(args...))) }

func (f folder) git(args ...string) string { return f.run(append([]string{"git"}, args...)...) }

func (f folder) loopengine(args ...string) string { return f.run(loopengine(args...)...) }

func loopengine(args ...string) []string { return append([]string{"git", "loopengine"}, args...) }

func (f folder) head() string { return f.git("rev-parse", "HEAD") }

func (f folder) commit(message string) {
	f.git("add", "--all")
	f.git("commit", "--quiet", "--message", message)
}

// replace changes the first occurrence of a text that the file must have.
func (f folder) replace(name, old, text string) {
	f.holds(name, old)
	f.write(name, strings.Replace(f.read(name), old, text, 1))
}

func (f folder) holds(name string, texts ...string) { contains(name, f.read(name), texts...) }

func (f folder) lacks(name string) {
	if _, err := os.Stat(f.path(name)); err == nil {
		failf("%s is still there", name)
	}
}

func contains(what, content string, texts ...string) {
	for _, text := range texts {
		if !strings.Contains(content, text) {
			failf("%s lacks %q:\n%.1000s", what, text, content)
		}
	}
}
