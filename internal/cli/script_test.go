package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"git-loopengine/internal/sibling"
	"git-loopengine/internal/testenv"
)

func TestMain(m *testing.M) {
	if err := testenv.Build(sibling.Main); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// scriptCommands are the commands of testdata/script. A test file may add its own in an init function.
var scriptCommands = map[string]func(ts *testscript.TestScript, neg bool, args []string){}

// searchPath finds the built program, and the real Node programs.
func searchPath(tb testing.TB) string {
	return strings.Join([]string{testenv.BinDir(), filepath.Join(testenv.NodeModules(tb), ".bin"), os.Getenv("PATH")},
		string(os.PathListSeparator))
}

// TestScripts runs the real binary with real git. $ROOT is this repository, and $WORK_URL is $WORK as a git+file URL.
func TestScripts(t *testing.T) {
	path := searchPath(t)
	testscript.Run(t, testscript.Params{
		Dir:  filepath.Join(testenv.Root(), "testdata", "script"),
		Cmds: scriptCommands,
		Condition: func(name string) (bool, error) {
			if name != "reftable" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			probe := exec.Command("git", "init", "--ref-format=reftable", t.TempDir())
			probe.Env = testenv.Environ(t.TempDir())
			return probe.Run() == nil, nil
		},
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, ".home")
			env.Vars = append(env.Vars, testenv.Vars(home)...)
			env.Setenv("PATH", path)
			env.Setenv("ROOT", filepath.Clean(testenv.Root()))
			env.Setenv("WORK_URL", "git+file:///"+strings.TrimPrefix(filepath.ToSlash(env.WorkDir), "/"))
			env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(env.WorkDir))
			env.Setenv("GIT_EDITOR", "true")
			return testenv.WriteFiles(home, map[string]string{
				".gitconfig": "[init]\n\tdefaultBranch = main\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n",
			})
		},
	})
}
