package procgroup

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// Own starts a program in a process group of its own.
func Own() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// Terminate ends a program and its children. Windows has no gentler way for a console program.
func Terminate(p *os.Process, _ bool) {
	if exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.Pid)).Run() != nil {
		_ = p.Kill() // fails only when it is gone
	}
}

// KillLeftovers does nothing: Windows cannot find the children of a process that has ended.
func KillLeftovers(*os.Process) {}
