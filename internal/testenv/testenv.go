// Package testenv gives tests a machine of their own: no user configuration, no other host.
package testenv

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Root returns the folder that holds go.mod.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// NodeModules returns the folder of Node programs that `make test` installs.
func NodeModules(tb testing.TB) string {
	tb.Helper()
	dir := filepath.Join(Root(), "testdata", "node", "node_modules")
	if _, err := os.Stat(dir); err != nil {
		tb.Fatalf("run `make node-tools` first: %v", err)
	}
	return dir
}

// Program finds a program that not every developer has. Without it the test is skipped,
// except under .ci/run, which installs them all.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	switch {
	case err == nil:
	case os.Getenv("LOOPENGINE_TEST_EVERYTHING") != "":
		tb.Fatal(err)
	default:
		tb.Skip(err)
	}
	return path
}

// Vars returns the variables that point git, npm, the cloud SDKs and this tool at home.
// npm's registry is a loopback port where nothing listens.
func Vars(home string) []string {
	return []string{
		"HOME=" + home,
		"USERPROFILE=" + home,
		"XDG_CONFIG_HOME=" + filepath.Join(home, ".config"),
		"XDG_CACHE_HOME=" + filepath.Join(home, ".cache"),
		"LOOPENGINE_CACHE=" + filepath.Join(home, ".cache", "git-loopengine"),
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_CONFIG_GLOBAL=" + filepath.Join(home, ".gitconfig"),
		"GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.test",
		"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.test",
		"npm_config_userconfig=" + filepath.Join(home, ".npmrc"),
		"npm_config_globalconfig=" + filepath.Join(home, "global-npmrc"),
		"npm_config_cache=" + filepath.Join(home, ".npm"),
		"npm_config_registry=http://127.0.0.1:1/",
		"npm_config_update_notifier=false",
		"npm_config_audit=false",
		"AWS_EC2_METADATA_DISABLED=true",
	}
}

// Environ returns a whole environment for a child process: Vars, and what programs need to start.
func Environ(home string) []string {
	env := Vars(home)
	for _, name := range []string{"PATH", "TMPDIR", "TEMP", "TMP", "SYSTEMROOT", "COMSPEC", "PATHEXT"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// Isolate gives the test's own process the variables of Vars, and returns the new home.
func Isolate(tb testing.TB) string {
	tb.Helper()
	home := tb.TempDir()
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		upper := strings.ToUpper(name)
		if strings.HasPrefix(upper, "GIT_") || strings.HasPrefix(upper, "NPM_") || strings.HasSuffix(upper, "_PROXY") {
			tb.Setenv(name, "") // so that the end of the test restores it
			_ = os.Unsetenv(name)
		}
	}
	for _, entry := range Vars(home) {
		name, value, _ := strings.Cut(entry, "=")
		tb.Setenv(name, value)
	}
	return home
}

// SeedProperties makes rapid's property tests the same in every run. It is for a test file's
// init, so that flags on the command line still win.
func SeedProperties() {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
}
