package mcpclient

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// terminate ends the server and its children. Windows has no gentler way for a console program.
func terminate(p *os.Process, _ bool) {
	if exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.Pid)).Run() != nil {
		_ = p.Kill() // fails only when it is gone
	}
}

// killLeftovers does nothing: Windows cannot find the children of a process that has ended.
func killLeftovers(*os.Process) {}
