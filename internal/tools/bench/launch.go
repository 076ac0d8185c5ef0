package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"time"
)

const launchRole = "launch"

// usage is what one run of a command cost.
type usage struct {
	Elapsed time.Duration
	// PeakBytes is 0 where the system does not tell.
	PeakBytes int64
}

// launch runs a command and writes its usage to a file. It is a process of its own because Linux
// starts a child's peak memory at its parent's, and the benchmark holds whole tarballs.
func launch(file string, args []string) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	started := time.Now()
	if err := cmd.Run(); err != nil {
		return err
	}
	encoded, err := json.Marshal(usage{time.Since(started), peakBytes(cmd.ProcessState)})
	if err != nil {
		return err
	}
	return os.WriteFile(file, encoded, 0o666)
}
