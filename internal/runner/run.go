package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"git-loopengine/internal/jsonobject"
	"git-loopengine/internal/prompt"
	"git-loopengine/internal/runner/launch"
	"git-loopengine/internal/runner/nested"
	"git-loopengine/internal/text"
)

// input is what a generated tool file sends. From a person, only the task comes.
type input struct {
	Task string `json:"task"`
	nested.Caller
}

func run(ctx context.Context, request launch.Request) error {
	options := request.Run
	var transcript *os.File
	if options.Transcript != "" {
		// Opened first, so that a bad path costs no tokens.
		var err error
		if transcript, err = os.OpenFile(options.Transcript, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err != nil {
			return fmt.Errorf("the transcript cannot be saved: %w", err)
		}
		defer transcript.Close()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	result, err := call(ctx, request, cancel)
	if err != nil {
		result = nested.NewResult(request.Agent, options.Specialist)
		result.End(ctx, err)
	}
	for _, message := range result.Notes {
		note(message)
	}
	var failures []error
	switch {
	case options.JSON:
		failures = append(failures, jsonobject.WriteIndented(os.Stdout, result))
	case result.Status == nested.Completed:
		if term.IsTerminal(int(os.Stdout.Fd())) {
			result.Result = text.Printable(result.Result)
		}
		_, err := fmt.Println(result.Result)
		failures = append(failures, err)
	}
	if transcript != nil {
		failures = append(failures, jsonobject.WriteIndented(transcript, struct {
			*nested.Result
			Transcript nested.Transcript `json:"transcript"`
		}{result, result.Transcript}))
	}
	if result.Status != nested.Completed {
		failures = append(failures, errors.New(result.Error))
	}
	return errors.Join(failures...)
}

func call(ctx context.Context, request launch.Request, cancel func()) (*nested.Result, error) {
	in, err := nested.Await(ctx, func() (input, error) { return readInput(request.Run, cancel) })
	if err != nil {
		return nil, err
	}
	agent, err := nested.Load(ctx, request, in.Caller, committed)
	if err != nil {
		return nil, err
	}
	c := nested.Call{Specialist: request.Run.Specialist, Task: in.Task}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		c.Progress = func(step string) { fmt.Fprintln(os.Stderr, text.OneLine(step)) }
		if term.IsTerminal(int(os.Stdin.Fd())) {
			c.Approve = askAtTerminal
		}
	}
	return agent.Run(ctx, c), nil
}

func readInput(options *launch.Run, cancel func()) (in input, err error) {
	switch {
	case options.FromTool:
		if err := json.NewDecoder(os.Stdin).Decode(&in); err != nil {
			return in, fmt.Errorf("the tool's input must be {task: string}, and the agent's systemPrompt a string: %w",
				err)
		}
		go func() { // the pipe closes when the agent's process ends, however that happens
			_, _ = io.Copy(io.Discard, os.Stdin)
			cancel()
		}()
	case options.Task != nil:
		in.Task = *options.Task
	default:
		var data []byte
		data, err = io.ReadAll(io.LimitReader(os.Stdin, nested.MaxTask+1))
		if err == nil && len(data) <= nested.MaxTask {
			if data, err = text.Decode(data); err == nil {
				data = bytes.TrimRight(data, "\r\n")
			}
		}
		in.Task = string(data)
	}
	return in, err
}

func askAtTerminal(ctx context.Context, tool string, arguments json.RawMessage) (bool, error) {
	return prompt.Confirm(ctx, os.Stdin, os.Stderr, nested.Question(tool, arguments))
}
