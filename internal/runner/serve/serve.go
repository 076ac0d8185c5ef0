// Package serve offers an agent's specialists, memory and domains to an MCP host.
package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"git-loopengine/ability/specialist"
	"git-loopengine/internal/runner/nested"
	"git-loopengine/internal/runner/tool"
)

// protocolVersions are those with sessions: a domain stays on for one, and approval needs a request back to the host.
var protocolVersions = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// Options configure a server.
type Options struct {
	// Load reads the agent afresh. Every call does, so that a revoke or a new rule needs no restart.
	Load func(context.Context) (*nested.Agent, error)
	// Domain is on from the start.
	Domain  string
	Version string
	// Log tells the person who runs the server.
	Log func(message string)
}

type server struct {
	Options
	ctx context.Context
	mcp *mcp.Server

	// mu is held while the domain or the list of tools changes.
	mu     sync.Mutex
	domain *domain
	listed map[string]string
	logged map[string]bool
}

// Serve answers a host until it hangs up or ctx ends.
func Serve(ctx context.Context, transport mcp.Transport, options Options) error {
	s := &server{Options: options, ctx: ctx, domain: &domain{}, listed: map[string]string{}, logged: map[string]bool{}}
	agent, err := s.Load(ctx)
	if err != nil {
		return err
	}
	for _, problem := range agent.View.Problems() {
		s.Log(problem.String())
	}
	defer func() { s.current().close() }()
	if options.Domain != "" {
		if err := s.turnOn(agent, options.Domain); err != nil {
			return err
		}
	}
	s.mcp = mcp.NewServer(&mcp.Implementation{Name: "git-loopengine", Version: options.Version}, &mcp.ServerOptions{
		Instructions:              s.domain.guidance,
		SupportedProtocolVersions: protocolVersions,
		Capabilities: &mcp.ServerCapabilities{
			Tools: &mcp.ToolCapabilities{ListChanged: true}, Prompts: &mcp.PromptCapabilities{},
		},
	})
	for _, d := range agent.View.Work.Domains {
		s.mcp.AddPrompt(&mcp.Prompt{Name: d.Name, Description: d.Description}, s.pick)
	}
	s.refresh(agent)
	s.mcp.AddReceivingMiddleware(s.refreshBeforeListing)
	if err := s.mcp.Run(ctx, transport); ctx.Err() == nil {
		return err
	}
	return nil
}

func (s *server) refreshBeforeListing(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if method == "tools/list" {
			agent, err := s.load(ctx)
			if err != nil {
				return nil, err
			}
			s.refresh(agent)
		}
		return next(ctx, method, request)
	}
}

func (s *server) current() *domain {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.domain
}

// offer is what the host may call just now.
type offer struct {
	specialists []specialist.Specialist
	tools       []tool.Tool
	gate        nested.Gate
}

// refresh works out the offer and, where it has changed, tells the host.
func (s *server) refresh(agent *nested.Agent) offer {
	s.mu.Lock()
	defer s.mu.Unlock()
	specialists, held := agent.View.Offered(s.domain.name)
	for _, file := range held {
		s.logOnce(file + " is not offered until it is committed")
	}
	scopes, tools := s.domain.tools(agent)
	o := offer{gate: nested.Gate{Agent: agent, Scopes: scopes}}
	o.specialists = slices.DeleteFunc(specialists, func(sp specialist.Specialist) bool { return agent.Denies(sp.Name) })
	o.tools = o.gate.Offered(slices.Concat(agent.MemoryTools(), tools))

	wanted := map[string]*mcp.Tool{}
	for _, t := range o.tools {
		wanted[t.Name] = &mcp.Tool{Name: t.Name, Description: t.Description, InputSchema: t.Schema}
	}
	for _, sp := range o.specialists {
		if wanted[sp.Name] != nil {
			s.logOnce(fmt.Sprintf("the specialist %s hides the domain's tool of that name", sp.Name))
		}
		wanted[sp.Name] = &mcp.Tool{Name: sp.Name, Description: sp.ToolDescription(), InputSchema: taskSchema}
	}
	for name := range s.listed {
		if wanted[name] == nil {
			delete(s.listed, name)
			s.mcp.RemoveTools(name)
		}
	}
	for name, t := range wanted {
		if shown := fmt.Sprintf("%s%s", t.Description, t.InputSchema); s.listed[name] != shown {
			s.listed[name] = shown
			s.add(t)
		}
	}
	return o
}

// add lists a tool. The SDK panics at a schema that it cannot use, and a domain's come from other servers.
func (s *server) add(t *mcp.Tool) {
	defer func() {
		if reason := recover(); reason != nil {
			s.logOnce(fmt.Sprintf("%s is not offered: %v", t.Name, reason))
		}
	}()
	s.mcp.AddTool(t, s.call)
}

func (s *server) logOnce(message string) {
	if !s.logged[message] {
		s.logged[message] = true
		s.Log(message)
	}
}

var taskSchema = json.RawMessage(`{"type":"object","properties":{"task":{"type":"string","description":"` +
	specialist.TaskDescription + `"}},"required":["task"]}`)

func (s *server) call(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	output, err := s.dispatch(ctx, request)
	return &mcp.CallToolResult{
		IsError: err != nil, Content: []mcp.Content{&mcp.TextContent{Text: nested.Told(output, err)}},
	}, nil
}

func (s *server) dispatch(ctx context.Context, request *mcp.CallToolRequest) (string, error) {
	agent, err := s.load(ctx)
	if err != nil {
		return "", err
	}
	o, name := s.refresh(agent), request.Params.Name
	arguments := cmp.Or(strings.TrimPrefix(string(request.Params.Arguments), "null"), "{}")
	o.gate.Approve = approver(request.Session)
	if slices.Contains(specialist.Names(o.specialists), name) {
		return tool.Typed(func(ctx context.Context, input struct{ Task string }) (string, error) {
			step, stop := reportProgress(ctx, request)
			defer stop()
			result := agent.Run(ctx, nested.Call{
				Specialist: name, Task: input.Task, Approve: o.gate.Approve, Progress: step,
			})
			for _, note := range result.Notes {
				s.Log(note)
			}
			if result.Status != nested.Completed {
				return "", errors.New(result.Error)
			}
			return result.Result, nil
		})(ctx, json.RawMessage(arguments))
	}
	if i := slices.IndexFunc(o.tools, func(t tool.Tool) bool { return t.Name == name }); i >= 0 {
		return o.gate.Call(ctx, o.tools[i], arguments)
	}
	return "", fmt.Errorf("%s is refused: it is no longer offered, after a change to the agent's grants, "+
		"rules or files", name)
}
