package nested

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability/specialist"
	"git-loopengine/ability/specialist/mcpclient"
	"git-loopengine/ability/specialist/tool"
)

// Toolbox holds the tools of some servers and the built-in ones, whether or not they may be used.
type Toolbox struct {
	Tools []tool.Tool
	Notes []string

	clients []*mcpclient.Client
}

// Open starts servers, all at once. They stop when ctx ends or the toolbox is closed.
func (a *Agent) Open(ctx context.Context, servers []specialist.Server, builtIn ...tool.Tool) (*Toolbox, error) {
	options := mcpclient.Options{Dir: a.request.ProjectDir, Env: a.env, ModelKeys: a.modelKeys(), Timeout: a.request.Limits.ToolTime, Version: a.request.Version}
	box := &Toolbox{Tools: slices.Concat(builtIn, a.abilityTools()), clients: make([]*mcpclient.Client, len(servers))}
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
				return fmt.Errorf("%s: its tool %q would be a second %s; rename the server, or leave the tool out with a `tools` list", servers[i].File, t.Remote, t.Name)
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
