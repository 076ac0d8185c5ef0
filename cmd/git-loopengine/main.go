// Command git-loopengine manages the abilities of loopengine agents on git vendor branches.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"git-loopengine/gitops"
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

func main() {
	postponeFirstCollection()
	os.Exit(run(os.Args[1:]))
}

// postponeFirstCollection lets the heap reach 24 MiB, which most commands never do, and then
// collects as usual. Collecting from 4 MiB on took a fifth of an add's time.
func postponeFirstCollection() {
	usual := debug.SetGCPercent(600)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

func run(args []string) int {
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
	return a.exitStatus(cmd, err)
}

func (a *app) exitStatus(cmd *cobra.Command, err error) int {
	_, misused := errors.AsType[usageError](err)
	_, ambiguous := errors.AsType[*gitops.AmbiguousError](err)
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
