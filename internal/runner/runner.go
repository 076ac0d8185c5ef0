// Package runner carries out `run` and `serve`, in a program of its own.
package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"git-loopengine/internal/runner/launch"
	"git-loopengine/internal/runner/nested"
	"git-loopengine/internal/runner/serve"
	"git-loopengine/internal/text"
)

// Main takes its request from the command line.
func Main() {
	var request launch.Request
	if len(os.Args) != 2 || json.Unmarshal([]byte(os.Args[1]), &request) != nil ||
		(request.Run == nil) == (request.Serve == nil) {
		fmt.Fprintln(os.Stderr, "this program is started by `git loopengine run` and `git loopengine serve`")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// When the reader of our output goes, the servers must still be stopped.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	var err error
	if request.Run != nil {
		err = run(ctx, request)
	} else {
		err = serve.Serve(ctx, &mcp.StdioTransport{}, serve.Options{
			Load: func(ctx context.Context) (*nested.Agent, error) {
				return nested.Load(ctx, request, nested.Caller{}, committed)
			},
			Domain: request.Serve.Domain, Version: request.Version, Log: note,
		})
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", text.Printable(err.Error()))
		os.Exit(1)
	}
}

func note(message string) { fmt.Fprintln(os.Stderr, "note:", text.Printable(message)) }
