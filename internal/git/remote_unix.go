//go:build unix

package git

import (
	"os/exec"
	"syscall"
)

// detachFromTerminal keeps ssh from asking for a password, and lets a cancel reach the helpers that git starts.
func detachFromTerminal(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid = true
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
