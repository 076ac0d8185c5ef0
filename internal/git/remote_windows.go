package git

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// detachFromTerminal keeps ssh from asking for a password.
func detachFromTerminal(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}
