package git

import (
	"os/exec"
	"syscall"
)

// stopWithParent ends git when we are cancelled or killed, by a signal that lets it drop its locks.
func stopWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
}
