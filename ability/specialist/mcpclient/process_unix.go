//go:build unix

package mcpclient

import (
	"os"
	"syscall"
)

// ownGroup lets one signal reach the server and its children, such as the one behind npx.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func terminate(p *os.Process, force bool) {
	signal := syscall.SIGTERM
	if force {
		signal = syscall.SIGKILL
	}
	_ = syscall.Kill(-p.Pid, signal) // fails only when the group is gone
}

func killLeftovers(p *os.Process) { terminate(p, true) }
