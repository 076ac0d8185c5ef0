package launch

import (
	"os"
	"os/exec"
	"os/signal"
)

// become waits for the program and exits as it did. The console sends Ctrl-C to both.
func become(program, argument string) error {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	cmd := exec.Command(program, argument)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := cmd.Run()
	if cmd.ProcessState != nil {
		os.Exit(cmd.ProcessState.ExitCode())
	}
	return err
}
