//go:build !linux

package git

import (
	"os"
	"os/exec"
)

// stopWithParent ends git when we are cancelled. Windows has no signal that would let it drop its locks.
func stopWithParent(cmd *exec.Cmd) {
	cmd.Cancel = func() error {
		if cmd.Process.Signal(os.Interrupt) != nil {
			return cmd.Process.Kill()
		}
		return nil
	}
}
