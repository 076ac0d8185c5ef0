package nested

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"git-loopengine/ability/specialist"
	"git-loopengine/internal/runner/launch"
	"git-loopengine/internal/runner/tool"
	"git-loopengine/internal/sibling"
)

// abilityTools are the tools of the built-in scope: the main program's reports, as JSON.
func (a *Agent) abilityTools() []tool.Tool {
	const (
		noArguments = `{"type":"object","properties":{}}`
		anAbility   = `{"type":"object","properties":{"ability":` +
			`{"type":"string","description":"One ability's name. Leave it out for all."}}}`
		aRange = `{"type":"object","properties":{"range":` +
			`{"type":"string","description":"A range of git commits, such as HEAD~3..HEAD."}},"required":["range"]}`
	)
	about := map[string]struct{ description, schema string }{
		"list":   {"Lists the abilities that this agent has installed.", noArguments},
		"status": {"Shows where this agent's abilities differ from what was published.", noArguments},
		"log":    {"Shows the history of this agent's abilities.", anAbility},
		"review": {"Shows what a range of commits changes in what the agent may do.", aRange},
	}
	var tools []tool.Tool
	for _, command := range specialist.AbilityCommands {
		tools = append(tools, tool.Tool{
			Name: specialist.AbilityTool(command), Scope: specialist.AbilitiesRead,
			Description: about[command].description, Schema: json.RawMessage(about[command].schema),
			Call: tool.Typed(func(ctx context.Context, arguments struct{ Ability, Range string }) (string, error) {
				return a.report(ctx, command,
					map[string]string{"log": arguments.Ability, "review": arguments.Range}[command])
			}),
		})
	}
	return tools
}

func (a *Agent) report(ctx context.Context, command, operand string) (string, error) {
	program, err := sibling.Find(sibling.Main)
	if err != nil {
		return "", err
	}
	args := []string{command, "--json", "--agent=" + a.layout.ID}
	if strings.HasPrefix(operand, "-") {
		return "", fmt.Errorf("%q is not a name or a range", operand)
	} else if operand != "" {
		args = append(args, "--", operand)
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = a.request.ProjectDir,
		append(os.Environ(), launch.NestedVariable+"=1"), time.Second
	out, err := cmd.Output()
	if json.Valid(out) { // exit status 1 also stands for findings
		var compact bytes.Buffer
		err = json.Compact(&compact, out)
		return compact.String(), err
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	return string(out), err
}
