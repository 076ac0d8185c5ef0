package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"git-loopengine/ability/sibling"
)

func init() {
	// without-program leaves a PATH like that of a teammate who has not installed this tool.
	scriptCommands["without-program"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		dirs := slices.DeleteFunc(filepath.SplitList(ts.Getenv("PATH")), func(dir string) bool {
			_, err := exec.LookPath(filepath.Join(dir, sibling.Main))
			return err == nil
		})
		ts.Setenv("PATH", strings.Join(dirs, string(os.PathListSeparator)))
	}
}
