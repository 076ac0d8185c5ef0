//go:build unix

package procgroup

import (
	"os"
	"syscall"
)

// Own lets one signal reach a program and its children, such as the one behind npx.
func Own() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// Terminate ends a program that was started with Own, and its children.
func Terminate(p *os.Process, force bool) {
	signal := syscall.SIGTERM
	if force {
		signal = syscall.SIGKILL
	}
	_ = syscall.Kill(-p.Pid, signal) // fails only when the group is gone
}

// KillLeftovers ends the children of a program that has ended.
func KillLeftovers(p *os.Process) { Terminate(p, true) }
