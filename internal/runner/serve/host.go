package serve

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"git-loopengine/internal/runner/nested"
)

// heartbeat repeats the current step, since hosts give up on a call that stays silent for a minute.
const heartbeat = 15 * time.Second

// approver asks the host's user, if the host can do that.
func approver(session *mcp.ServerSession) nested.Approver {
	params := session.InitializeParams()
	if params == nil || params.Capabilities == nil || params.Capabilities.Elicitation == nil {
		return nil
	}
	return func(ctx context.Context, tool string, arguments json.RawMessage) (bool, error) {
		answer, err := session.Elicit(ctx, &mcp.ElicitParams{
			Message:         nested.Question(tool, arguments),
			RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`),
		})
		return err == nil && answer.Action == "accept", err
	}
}

// reportProgress sends a run's steps to a host that asked for them.
func reportProgress(ctx context.Context, request *mcp.CallToolRequest) (step func(string), stop func()) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return nil, func() {}
	}
	var (
		mu     sync.Mutex
		count  float64
		repeat *time.Timer
	)
	ctx, cancel := context.WithCancel(ctx)
	step = func(message string) {
		mu.Lock()
		defer mu.Unlock()
		if repeat != nil {
			repeat.Stop()
		}
		if ctx.Err() != nil {
			return
		}
		count++
		// A host that cannot be told has hung up, which ends the run.
		_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
			ProgressToken: token, Progress: count, Message: message,
		})
		repeat = time.AfterFunc(heartbeat, func() { step(message) })
	}
	return step, cancel
}
