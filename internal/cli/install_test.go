package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"git-loopengine/internal/testenv"
)

// TestInstall clones the work tree, tagged v9.8.7, and runs `make install` to $INSTALLED and `make dist`
// to $DIST there. The scripts of testdata/install then use each kind of installation, with no other on PATH.
func TestInstall(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the scripts need man and Unix shells")
	}
	dir, platform := t.TempDir(), runtime.GOOS+"-"+runtime.GOARCH
	origin, clone, prefix := filepath.Join(dir, "origin"), filepath.Join(dir, "clone"), filepath.Join(dir, "my prefix")
	git := func(args ...string) { mustRun(t, testenv.Environ(dir), "git", args...) }
	git("init", "-q", origin)
	git("-C", origin, "--work-tree", testenv.Root(), "add", "-A")
	git("-C", origin, "commit", "-q", "-m", "Release")
	git("-C", origin, "tag", "v9.8.7")
	git("clone", "-q", "file://"+origin, clone)

	// Go keeps its real home, for its caches. An outer make's variables stay out.
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"MAKEFLAGS", "VERSION", "DESTDIR"}, name) || strings.HasPrefix(name, "GIT_")
	})
	env = append(env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	printed := mustRun(t, env, testenv.Program(t, "make"), "-C", clone, "install", "dist", "PREFIX="+prefix,
		"PLATFORMS="+platform)
	if !strings.Contains(printed, `export PATH="`+prefix+`/bin:$PATH"`) {
		t.Errorf("make install does not say how to put its folder on PATH:\n%s", printed)
	}

	path := pathWithoutProgram(t)
	testscript.Run(t, testscript.Params{
		Dir:  filepath.Join(testenv.Root(), "testdata", "install"),
		Cmds: scriptCommands,
		Condition: func(program string) (bool, error) {
			_, err := exec.LookPath(program)
			if program == "bash-completion" {
				_, err = os.Stat("/usr/share/bash-completion/bash_completion")
			}
			return err == nil || os.Getenv("LOOPENGINE_TEST_EVERYTHING") != "", nil
		},
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, ".home")
			env.Vars = append(env.Vars, testenv.Vars(home)...)
			env.Vars = append(env.Vars, "PATH="+path, "ROOT="+testenv.Root(), "CLONE="+clone,
				"DIST="+filepath.Join(clone, "dist"),
				"INSTALLED="+prefix, "PLATFORM="+platform, "MANPAGER=cat")
			return os.MkdirAll(home, 0o777)
		},
	})
}

func mustRun(t *testing.T, env []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Env = env
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

// pathWithoutProgram hides a copy that the developer has installed, but not the programs beside it.
func pathWithoutProgram(t *testing.T) string {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for i, dir := range dirs {
		if _, err := os.Stat(filepath.Join(dir, "git-loopengine")); err != nil {
			continue
		}
		dirs[i] = t.TempDir()
		others, _ := filepath.Glob(filepath.Join(dir, "*"))
		for _, other := range others {
			if name := filepath.Base(other); name != "git-loopengine" {
				if err := os.Symlink(other, filepath.Join(dirs[i], name)); err != nil {
					t.Fatal(err)
				}
			}
		}
	}
	return strings.Join(dirs, string(os.PathListSeparator))
}
