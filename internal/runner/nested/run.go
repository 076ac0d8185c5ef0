package nested

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"git-loopengine/ability/specialist"
	"git-loopengine/internal/runner/memory"
	"git-loopengine/internal/runner/model"
	"git-loopengine/internal/runner/tool"
	"git-loopengine/internal/text"
)

const (
	// MaxTask is the longest task, in bytes.
	MaxTask = 4 << 20
	// outputsPerRun bounds a run's outputs together, as a multiple of the limit on one output.
	outputsPerRun = 25

	closing = "You have been handed one task. Nobody can answer questions, " +
		"and your last message is all that the caller will see: " +
		"end with the result itself, complete and brief, not with an account of your steps."
)

// Status says how a run ended.
type Status string

// Every status but Completed is a failure.
const (
	Completed   Status = "completed"
	Failed      Status = "failed"
	Cancelled   Status = "cancelled"
	TurnLimit   Status = "turn-limit"
	TimeLimit   Status = "time-limit"
	OutputLimit Status = "output-limit"
	Truncated   Status = "truncated"
)

// ending is an error with a status of its own.
type ending struct {
	error
	status Status
}

// Call is one use of a specialist.
type Call struct {
	Specialist, Task string
	Approve          Approver
	// Progress hears of each step. It may be nil.
	Progress func(step string)
}

// Result is what a run reports, also when it fails.
type Result struct {
	Specialist string      `json:"specialist"`
	Agent      string      `json:"agent"`
	Model      string      `json:"model,omitempty"`
	Status     Status      `json:"status"`
	Result     string      `json:"result"`
	Error      string      `json:"error,omitempty"`
	Scopes     []string    `json:"scopes"`
	Turns      int         `json:"turns"`
	ToolCalls  int         `json:"toolCalls"`
	Usage      model.Usage `json:"usage"`
	// Notes tell of missing scopes, refused calls and cut outputs.
	Notes      []string   `json:"notes"`
	Transcript Transcript `json:"-"`
}

// Transcript is everything that the model was told and said.
type Transcript struct {
	System string   `json:"system"`
	Task   string   `json:"task"`
	Tools  []string `json:"tools"`
	Turns  []Turn   `json:"turns"`
}

// Turn is one reply of the model, and the results of its calls.
type Turn struct {
	Text    string             `json:"text"`
	Calls   []model.Call       `json:"calls,omitempty"`
	Results []model.ToolResult `json:"results,omitempty"`
	Usage   model.Usage        `json:"usage"`
}

// NewResult returns the result of a run that has done nothing yet.
func NewResult(agent, specialist string) *Result {
	return &Result{Specialist: specialist, Agent: agent, Scopes: []string{}, Notes: []string{}}
}

// End records how the run ended. Once ctx has ended, its cause is the reason.
func (r *Result) End(ctx context.Context, err error) {
	if r.Status = Completed; err == nil {
		return
	}
	err = cmp.Or(context.Cause(ctx), err)
	r.Status, r.Error = Failed, err.Error()
	if e, ok := errors.AsType[ending](err); ok {
		r.Status = e.status
	} else if errors.Is(err, model.ErrTruncated) {
		r.Status = Truncated
	} else if ctx.Err() != nil {
		r.Status, r.Error = Cancelled, "the run was cancelled"
	}
}

type run struct {
	*Result
	call  Call
	gate  Gate
	tools []tool.Tool
}

// Run calls a specialist. By the time it returns, every process that it started has ended.
func (a *Agent) Run(ctx context.Context, call Call) *Result {
	limit := a.request.Limits.Time
	ctx, cancel := context.WithTimeoutCause(ctx, limit, ending{
		fmt.Errorf("the run reached its time limit of %s (--timeout)", limit), TimeLimit,
	})
	defer cancel()
	r := &run{Result: NewResult(a.layout.ID, call.Specialist), call: call}
	r.End(ctx, r.start(ctx, a))
	return r.Result
}

func (r *run) progress(format string, args ...any) {
	if r.call.Progress != nil {
		r.call.Progress(fmt.Sprintf(format, args...))
	}
}

func (r *run) start(ctx context.Context, a *Agent) error {
	grantee, err := a.View.Grantee(specialist.KindSpecialist, r.call.Specialist)
	if err != nil {
		return err
	}
	r.Specialist = grantee.Name
	switch {
	case a.deniesTask(grantee.Name, r.call.Task):
		return fmt.Errorf("%s is refused: the rules in actauth.yml deny it; see `git loopengine explain %[1]s`",
			grantee.Name)
	case strings.TrimSpace(r.call.Task) == "":
		return errors.New("the task is empty")
	case len(r.call.Task) > MaxTask:
		return errors.New("the task is longer than the limit of 4 MiB")
	}
	access, err := a.View.Access(grantee)
	if err != nil {
		return err
	}
	r.Scopes, r.Notes = append(r.Scopes, access.Scopes...), append(r.Notes, access.Notes...)
	soul, err := a.soul()
	if err != nil {
		return err
	}
	m, err := a.model()
	if err != nil {
		return err
	}
	r.Model = m.String()

	if a.tenant == "" {
		r.Notes = append(r.Notes, memory.ErrNoTenant.Error())
	}
	if needed := a.Needed(access); len(needed) > 0 {
		r.progress("starting %s", strings.Join(specialist.Names(needed), ", "))
	}
	box, err := a.Open(ctx, access, a.MemoryTools()...)
	if err != nil {
		return err
	}
	defer box.Close()
	r.Notes, r.tools, r.gate = append(r.Notes, box.Notes...), slices.Concat(box.Tools, box.Closed),
		Gate{a, access.Scopes, r.call.Approve}

	definition, _ := specialist.Find(a.View.Work.Specialists, grantee.Name)
	parts := slices.DeleteFunc([]string{strings.TrimSpace(soul), strings.TrimSpace(definition.Prompt), closing},
		func(part string) bool { return part == "" })
	r.Transcript = Transcript{System: strings.Join(parts, "\n\n"), Task: r.call.Task}
	offered := r.gate.Offered(box.Tools)
	for _, t := range offered {
		r.Transcript.Tools = append(r.Transcript.Tools, t.Name)
	}
	return r.converse(ctx, m.Start(r.Transcript.System, r.call.Task, offered))
}

func (r *run) converse(ctx context.Context, conversation model.Conversation) error {
	limits := r.gate.Agent.request.Limits
	var results []model.ToolResult
	output := 0
	for {
		r.progress("turn %d", r.Turns+1)
		reply, err := conversation.Next(ctx, results)
		if err != nil && !errors.Is(err, model.ErrTruncated) && !errors.Is(err, model.ErrRefused) {
			return err
		}
		r.Turns++
		r.Usage = model.Usage{Input: r.Usage.Input + reply.Usage.Input, Output: r.Usage.Output + reply.Usage.Output}
		r.Transcript.Turns = append(r.Transcript.Turns, Turn{Text: reply.Text, Calls: reply.Calls, Usage: reply.Usage})
		switch {
		case err != nil:
			return err
		case len(reply.Calls) == 0:
			if r.Result.Result = strings.TrimSpace(reply.Text); r.Result.Result == "" {
				return errors.New("the model ended without a result")
			}
			return nil
		case r.Turns >= limits.Turns: // its calls are not run, since it would never see their results
			return ending{
				fmt.Errorf("the run reached its limit of %s (--max-turns, or the config's maxTurns) without a result",
					text.Count(limits.Turns, "turn")), TurnLimit,
			}
		}
		results = nil
		for _, call := range reply.Calls {
			result := r.use(ctx, call)
			results = append(results, result)
			r.Transcript.Turns[r.Turns-1].Results = results
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if output += utf8.RuneCountInString(result.Output); output/outputsPerRun > limits.ToolOutput {
				return ending{
					fmt.Errorf("the tools' outputs together passed the limit of %d times --max-output, "+
						"which is %d characters", outputsPerRun, limits.ToolOutput), OutputLimit,
				}
			}
		}
	}
}

// use runs one call. Whatever goes wrong is for the model to deal with.
func (r *run) use(ctx context.Context, call model.Call) model.ToolResult {
	r.ToolCalls++
	r.progress("calling %s", tool.Cut(call.Name, 64))
	output, err := "", fmt.Errorf("there is no tool %q", tool.Cut(call.Name, 64))
	if i := slices.IndexFunc(r.tools, func(t tool.Tool) bool { return t.Name == call.Name }); i >= 0 {
		output, err = r.gate.Call(ctx, r.tools[i], call.Arguments)
	}
	if _, ok := errors.AsType[stopped](err); ok && !slices.Contains(r.Notes, err.Error()) {
		r.Notes = append(r.Notes, err.Error())
	}
	return model.ToolResult{ID: call.ID, Output: Told(output, err), Failed: err != nil}
}
