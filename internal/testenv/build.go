package testenv

import (
	"fmt"
	"os/exec"
	"path/filepath"
)

// BinDir returns the folder into which Build puts programs.
func BinDir() string {
	return filepath.Join(Root(), "bin")
}

// Build compiles programs of this module into BinDir. Go skips those that are up to date.
// Call it before Isolate, which hides Go's caches.
func Build(programs ...string) error {
	args := []string{"build", "-o", BinDir() + string(filepath.Separator)}
	for _, program := range programs {
		args = append(args, "./cmd/"+program)
	}
	build := exec.Command("go", args...)
	build.Dir = Root()
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	return nil
}
