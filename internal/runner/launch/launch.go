// Package launch is how the main program hands `run` and `serve` to the runtime program.
package launch

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"git-loopengine/internal/sibling"
)

// NestedVariable is set for every process that a run starts.
const NestedVariable = "LOOPENGINE_NESTED_RUN"

// RefuseNested fails when this process was started from inside a run.
func RefuseNested(command string) error {
	if _, nested := os.LookupEnv(NestedVariable); nested {
		return fmt.Errorf("%s is refused inside a specialist's run; a person has to run it", command)
	}
	return nil
}

// Limits bound one run.
type Limits struct {
	// Turns is zero to leave it to the agent's config.
	Turns int
	// Time is for the whole run; ToolTime for starting a server and for each call.
	Time, ToolTime time.Duration
	// ToolOutput is in characters, for each call.
	ToolOutput int
}

// DefaultLimits has loopengine's own numbers for turns and tool output.
var DefaultLimits = Limits{Turns: 25, Time: 10 * time.Minute, ToolTime: time.Minute, ToolOutput: 20_000}

// Request is what the user asked for. It holds no scopes: the runtime reads those for each call,
// so that a revoke reaches a server that is already running.
type Request struct {
	// ProjectDir is absolute. Agent is the folder under its agents/, with slashes.
	ProjectDir, Agent string
	SoulFile, Model   string
	BaseURL           string
	MaxTokens         int64
	Tenant            string
	Limits            Limits
	Version           string

	// One of the two is set.
	Run   *Run
	Serve *Serve
}

// Run asks for one call.
type Run struct {
	Specialist string
	// Task is nil when it comes on standard input.
	Task *string
	// FromTool says that standard input has a generated tool file at its other end.
	FromTool   bool
	JSON       bool
	Transcript string
}

// Serve asks for an MCP server on standard input and output.
type Serve struct{ Domain string }

// Exec turns this process into the runtime. It returns only if that cannot be started.
func Exec(request Request) error {
	program, err := sibling.Find(sibling.Runtime)
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(request)
	if err != nil {
		return err
	}
	return fmt.Errorf("starting %s: %w", program, become(program, string(encoded)))
}
