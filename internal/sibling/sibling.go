// Package sibling finds the programs that are installed beside this one. The heavy SDKs live
// in programs of their own, so that the everyday commands start in a few milliseconds.
package sibling

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// The programs of one installation.
const (
	Main    = "git-loopengine"
	Fetch   = "git-loopengine--fetch"
	Runtime = "git-loopengine--runtime"
)

// Find returns the path of a program in the folder of the running one.
func Find(program string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if self, err = filepath.EvalSymlinks(self); err != nil {
		return "", err
	}
	path, err := exec.LookPath(filepath.Join(filepath.Dir(self), program))
	if err != nil {
		return "", fmt.Errorf("%s is not beside %s; install git loopengine again, with all of its programs",
			program, self)
	}
	return path, nil
}
