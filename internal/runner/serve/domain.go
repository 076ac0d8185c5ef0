package serve

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"git-loopengine/ability/specialist"
	"git-loopengine/internal/runner/nested"
	"git-loopengine/internal/runner/tool"
)

// domain is the one that is on. The zero value is none.
type domain struct {
	name, guidance string
	servers        []specialist.Server
	box            *nested.Toolbox
}

func (d *domain) close() {
	if d.box != nil {
		d.box.Close()
	}
}

// tools returns the domain's current scopes and its tools. If a server's definition has changed since it started,
// the domain has no tools until the user picks it again.
func (d *domain) tools(agent *nested.Agent) (scopes []string, tools []tool.Tool) {
	if d.box == nil {
		return nil, nil
	}
	grantee, err := agent.View.Grantee(specialist.KindDomain, d.name)
	if err != nil {
		return nil, nil
	}
	access, err := agent.View.Access(grantee)
	if err != nil || !specialist.SameServers(d.servers, access.Servers) {
		return nil, nil
	}
	return access.Scopes, d.box.Tools
}

// load reads the agent afresh, and starts the domain anew if a grant or a rule
// has opened a server that was not started.
func (s *server) load(ctx context.Context) (*nested.Agent, error) {
	agent, err := s.Load(ctx)
	if err != nil {
		return nil, err
	}
	d := s.current()
	scopes, tools := d.tools(agent)
	if tools != nil && len(nested.Gate{Agent: agent, Scopes: scopes}.Offered(d.box.Closed)) > 0 {
		err = s.turnOn(agent, d.name)
	}
	return agent, err
}

// turnOn starts a domain's servers, and ends the domain that was on.
func (s *server) turnOn(agent *nested.Agent, name string) error {
	grantee, err := agent.View.Grantee(specialist.KindDomain, name)
	if err != nil {
		return err
	}
	access, err := agent.View.Access(grantee)
	if err != nil {
		return err
	}
	box, err := agent.Open(s.ctx, access)
	if err != nil {
		return err
	}
	for _, note := range slices.Concat(access.Notes, box.Notes) {
		s.Log(note)
	}
	definition, _ := specialist.Find(agent.View.Work.Domains, grantee.Name)
	s.mu.Lock()
	previous := s.domain
	s.domain = &domain{grantee.Name, strings.TrimSpace(definition.Prompt), access.Servers, box}
	s.mu.Unlock()
	previous.close()
	return nil
}

// pick answers a user who chose a domain's prompt. Hosts give their model no way to do that.
func (s *server) pick(ctx context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	agent, err := s.Load(ctx)
	if err == nil {
		err = s.turnOn(agent, request.Params.Name)
	}
	if err != nil {
		return nil, err
	}
	s.refresh(agent)
	guidance := cmp.Or(s.current().guidance, "The domain "+request.Params.Name+" is on.")
	return &mcp.GetPromptResult{
		Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: guidance}}},
	}, nil
}
