// Command git-loopengine--runtime carries out `git loopengine run` and `serve`. It holds the MCP
// and model SDKs, which would slow the start of every other command.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"git-loopengine/ability/specialist/launch"
	"git-loopengine/ability/specialist/nested"
	"git-loopengine/ability/specialist/serve"
	"git-loopengine/ability/text"
)

func main() {
	var request launch.Request
	if len(os.Args) != 2 || json.Unmarshal([]byte(os.Args[1]), &request) != nil || (request.Run == nil) == (request.Serve == nil) {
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
