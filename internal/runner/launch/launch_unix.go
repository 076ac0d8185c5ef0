//go:build unix

package launch

import (
	"os"
	"syscall"
)

// become keeps the process id, so that a signal meant for the command reaches the run.
func become(program, argument string) error {
	return syscall.Exec(program, []string{program, argument}, os.Environ())
}
