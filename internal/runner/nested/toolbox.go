package nested

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability/specialist"
	"git-loopengine/internal/runner/mcpclient"
	"git-loopengine/internal/runner/tool"
)

// Toolbox holds the tools of some servers and the built-in ones, whether or not they may be used.
type Toolbox struct {
	Tools []tool.Tool
	// Closed are those of the servers that were not started. The gate has a reason to refuse each.
	Closed []tool.Tool
	Notes  []string

	clients []*mcpclient.Client
}

// Needed returns the servers that have a tool to offer, as far as their files show.
func (a *Agent) Needed(access specialist.Access) []specialist.Server {
	gate := Gate{Agent: a, Scopes: access.Scopes}
	return slices.DeleteFunc(slices.Clone(access.Servers), func(server specialist.Server) bool {
		tools, known := namedTools(server)
		return known && len(gate.Offered(tools)) == 0
	})
}

// namedTools returns the tools that a server's file names, with nothing to call.
func namedTools(server specialist.Server) (tools []tool.Tool, all bool) {
	names, all := server.Named()
	for _, remote := range names {
		tools = append(tools, tool.Tool{Name: server.ToolName(remote), Remote: remote, Scope: server.Scopes[remote]})
	}
	return tools, all
}

// Open starts the Needed servers, all at once. They stop when ctx ends or the toolbox is closed.
func (a *Agent) Open(ctx context.Context, access specialist.Access, builtIn ...tool.Tool) (*Toolbox, error) {
	servers := a.Needed(access)
	options := mcpclient.Options{
		Dir: a.request.ProjectDir, Env: a.env, ModelKeys: a.modelKeys(), Timeout: a.request.Limits.ToolTime,
		Version: a.request.Version,
	}
	box := &Toolbox{Tools: slices.Concat(builtIn, a.abilityTools()), clients: make([]*mcpclient.Client, len(servers))}
	for _, server := range access.Servers {
		if _, started := specialist.Find(servers, server.Name); started {
			continue
		}
		box.Notes = append(box.Notes,
			fmt.Sprintf("the server %s was not started, since scopes or rules leave it no tool to offer", server.Name))
		tools, _ := namedTools(server)
		box.Closed = append(box.Closed, tools...)
	}
	var group errgroup.Group
	for i, server := range servers {
		group.Go(func() (err error) {
			box.clients[i], err = mcpclient.Connect(ctx, server, options)
			return err
		})
	}
	err := group.Wait()
	if err == nil {
		err = box.collect(servers)
	}
	if err != nil {
		box.Close()
		return nil, err
	}
	hider := a.secretHider()
	for i, t := range box.Tools {
		box.Tools[i].Description = hider.Replace(t.Description)
	}
	return box, nil
}

func (b *Toolbox) collect(servers []specialist.Server) error {
	taken := map[string]bool{}
	for _, t := range b.Tools {
		taken[t.Name] = true
	}
	for i, client := range b.clients {
		b.Notes = append(b.Notes, client.Notes...)
		for _, t := range client.Tools {
			if taken[t.Name] {
				return fmt.Errorf("%s: its tool %q would be a second %s; rename the server, "+
					"or leave the tool out with a `tools` list", servers[i].File, t.Remote, t.Name)
			}
			taken[t.Name], b.Tools = true, append(b.Tools, t)
		}
	}
	return nil
}

// Close stops the servers and waits for them.
func (b *Toolbox) Close() {
	var group sync.WaitGroup
	for _, client := range b.clients {
		if client != nil {
			group.Go(client.Close)
		}
	}
	group.Wait()
}
