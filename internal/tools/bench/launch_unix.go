//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

// peakBytes is the resident set of the largest process among a command and the children it waited for.
func peakBytes(state *os.ProcessState) int64 {
	unit := int64(1024)
	if runtime.GOOS == "darwin" {
		unit = 1
	}
	return state.SysUsage().(*syscall.Rusage).Maxrss * unit
}
