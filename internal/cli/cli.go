// Package cli holds the commands: flags in, text or JSON out.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"git-loopengine/project"
)

// The exit statuses.
const (
	exitDone        = 0
	exitRefused     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// errReported ends a command with status 1 when its output has said why.
var errReported = errors.New("reported")

// Run carries out a command line, and returns the exit status.
func Run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	a := newApp(ctx)
	stdout := &checkedWriter{Writer: a.stdout}
	a.stdout = stdout
	root := newRoot(a)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	a.close()
	if err == nil && stdout.err != nil {
		a.started, err = true, fmt.Errorf("the output was lost: %w", stdout.err)
	}
	return exitStatus(a, cmd, err)
}

func exitStatus(a *app, cmd *cobra.Command, err error) int {
	_, misused := errors.AsType[usageError](err)
	_, ambiguous := errors.AsType[*project.AmbiguousError](err)
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errReported):
		return exitRefused
	case a.ctx.Err() != nil:
		a.fail(errors.New("interrupted"))
		return exitInterrupted
	case misused || !a.started:
		a.fail(err)
		a.hint("see `%s -h`", cmd.CommandPath())
		return exitUsage
	case ambiguous:
		a.fail(err)
		return exitUsage
	default:
		a.fail(err)
		return exitRefused
	}
}
