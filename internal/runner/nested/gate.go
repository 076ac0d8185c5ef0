package nested

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/internal/runner/model"
	"git-loopengine/internal/runner/tool"
	"git-loopengine/internal/text"
)

// Approver asks a person whether a tool may be called. It is nil where nobody can be asked.
type Approver func(ctx context.Context, tool string, arguments json.RawMessage) (bool, error)

// Question is what an Approver puts to a person. It shows the arguments whole, since all of them are approved.
func Question(tool string, arguments json.RawMessage) string {
	return "Allow " + tool + " " + text.OneLine(string(arguments)) + "?"
}

// Gate decides which tools are offered, and stands before every call.
type Gate struct {
	Agent   *Agent
	Scopes  []string
	Approve Approver
}

// Offered returns the tools that have their scope and that the rules do not deny altogether.
func (g Gate) Offered(tools []tool.Tool) []tool.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t tool.Tool) bool { return g.refusal(t) != nil })
}

func (g Gate) refusal(t tool.Tool) error {
	switch {
	case t.Scope != "" && !slices.Contains(g.Scopes, t.Scope):
		return fmt.Errorf("%s is refused: it needs the scope %s, which this run does not have", t.Name, t.Scope)
	case g.Agent.rules.deniesAll(t.Name, t.Remote):
		return fmt.Errorf("%s is refused: a rule in actauth.yml denies it", t.Name)
	}
	return nil
}

// stopped is a call that a guard or a limit ended, which the person behind the run should hear of.
type stopped struct{ error }

// Call runs a tool within the limits, if it may be run.
func (g Gate) Call(ctx context.Context, t tool.Tool, arguments string) (string, error) {
	if err := g.refusal(t); err != nil {
		return "", stopped{err}
	}
	if !model.IsObject(arguments) {
		return "", fmt.Errorf("%s was not called: its arguments must be one valid JSON object, and were %s",
			t.Name, tool.Cut(arguments, 200))
	}
	parsed, _ := actauth.ParseArguments([]byte(arguments)) // with a key twice, every rule may apply
	if decision := g.Agent.rules.decide(parsed, t.Name, t.Remote); decision == actauth.Deny {
		return "", stopped{fmt.Errorf("%s is refused: a rule in actauth.yml denies it with these arguments", t.Name)}
	} else if decision == actauth.Ask {
		if err := g.ask(ctx, t.Name, json.RawMessage(arguments)); err != nil {
			return "", stopped{
				fmt.Errorf("%s is refused: a rule in actauth.yml asks for a person's approval, and %w", t.Name, err),
			}
		}
	}
	limits := g.Agent.request.Limits
	ctx, cancel := context.WithTimeoutCause(ctx, limits.ToolTime, stopped{
		fmt.Errorf("%s gave no answer within %s (--tool-timeout); it may or may not have taken effect",
			t.Name, limits.ToolTime),
	})
	defer cancel()
	output, err := Await(ctx, func() (string, error) { return t.Call(ctx, json.RawMessage(arguments)) })
	if err != nil {
		output = err.Error()
	}
	output = g.Agent.secretHider().Replace(output)
	if cut := tool.Cut(output, limits.ToolOutput); len(cut) < len(output) {
		return cut, stopped{
			fmt.Errorf("the output of %s passed the limit of %d characters (--max-output) and was cut",
				t.Name, limits.ToolOutput),
		}
	}
	if _, ok := errors.AsType[stopped](err); ok {
		return "", err
	} else if err != nil {
		return "", errors.New(output)
	}
	return output, nil
}

func (g Gate) ask(ctx context.Context, name string, arguments json.RawMessage) error {
	if g.Approve == nil {
		return errors.New("nobody can be asked here")
	}
	approved, err := g.Approve(ctx, name, arguments)
	switch {
	case err != nil:
		return fmt.Errorf("asking failed: %w", err)
	case !approved:
		return errors.New("they said no")
	}
	return nil
}

// Await returns what call does, or why ctx ended if that is first. A write to a full pipe, or a
// read from a terminal, does not heed a context.
func Await[T any](ctx context.Context, call func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		value, err := call()
		done <- outcome{value, err}
	}()
	var o outcome
	select {
	case o = <-done:
		if o.err == nil {
			return o.value, nil
		}
	case <-ctx.Done():
	}
	return o.value, cmp.Or(context.Cause(ctx), o.err)
}

// Told is what a model is told of a call: the output, or the failure with any output that was kept.
func Told(output string, err error) string {
	switch {
	case err != nil && output != "":
		return err.Error() + ":\n" + output
	case err != nil:
		output = err.Error()
	}
	if strings.TrimSpace(output) == "" { // Anthropic's API refuses blank text
		return "(no output)"
	}
	return output
}
