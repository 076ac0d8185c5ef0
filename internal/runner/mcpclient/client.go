// Package mcpclient starts or dials an MCP server and turns its tools into ours.
package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"git-loopengine/ability/agent"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/runner/tool"
	"git-loopengine/internal/text"
)

// protocolVersion opens with `initialize`. Later versions probe first, which older servers may never answer.
const protocolVersion = "2025-11-25"

// Options is what a server needs from its surroundings.
type Options struct {
	// Dir is where a local server starts.
	Dir string
	// Env supplies each ${VAR}.
	Env *agent.Env
	// ModelKeys are values that no variable may hand to the server.
	ModelKeys []string
	// Timeout bounds the start.
	Timeout time.Duration
	Version string
}

// Client is a connection to one server.
type Client struct {
	// Tools are those that its file lets through.
	Tools []tool.Tool
	// Notes say where the server differs from its file.
	Notes []string

	server  specialist.Server
	address string
	session *mcp.ClientSession
	process *process
	end     context.CancelCauseFunc
	once    sync.Once
	// hideValues is for our own messages. In a tool's, the model needs paths and the like as they are.
	hideValues *strings.Replacer
}

// Connect starts or dials a server and lists its tools. The server is stopped when ctx ends.
func Connect(ctx context.Context, server specialist.Server, options Options) (*Client, error) {
	c := &Client{server: server, hideValues: strings.NewReplacer()}
	ctx, c.end = context.WithCancelCause(ctx)
	timer := time.AfterFunc(options.Timeout, func() {
		c.end(fmt.Errorf("no answer within %s (--tool-timeout)", options.Timeout))
	})
	defer timer.Stop()
	if err := c.connect(ctx, options); err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		c.Close()
		return nil, fmt.Errorf("%s: %w", server.File, c.explain("did not start", err))
	}
	return c, nil
}

func (c *Client) connect(ctx context.Context, options Options) error {
	server, err := c.expand(options)
	if err != nil {
		return err
	}
	c.address = server.URL
	var transport mcp.Transport
	if c.server.Command != "" {
		if c.process, err = start(server, options.Dir); err != nil {
			return err
		}
		context.AfterFunc(ctx, c.process.stop)
		transport = &mcp.IOTransport{Reader: c.process.messages, Writer: c.process.stdin}
	} else if transport, err = dial(server); err != nil {
		return err
	}
	// No capabilities: a server can neither ask for roots nor sample the model.
	client := mcp.NewClient(&mcp.Implementation{Name: "git-loopengine", Version: options.Version},
		&mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	if c.session, err = client.Connect(ctx, transport,
		&mcp.ClientSessionOptions{ProtocolVersion: protocolVersion}); err != nil {
		return err
	}
	return c.listTools(ctx)
}

func dial(server specialist.Server) (mcp.Transport, error) {
	if err := specialist.CheckURL(server.URL); err != nil {
		return nil, err
	}
	address, _ := url.Parse(server.URL)
	client := &http.Client{Transport: withHeaders{address, server.Headers}}
	if server.SSE {
		return &mcp.SSEClientTransport{Endpoint: server.URL, HTTPClient: client}, nil
	}
	return &mcp.StreamableClientTransport{Endpoint: server.URL, HTTPClient: client, DisableStandaloneSSE: true}, nil
}

// withHeaders adds a server's headers, and keeps a redirect from taking them elsewhere.
type withHeaders struct {
	origin  *url.URL
	headers map[string]string
}

func (w withHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != w.origin.Scheme || request.URL.Host != w.origin.Host {
		return nil, fmt.Errorf("it points on to %s, which is not followed; put that address in its url",
			request.URL.Host)
	}
	request = request.Clone(request.Context())
	for name, value := range w.headers {
		request.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(request)
}

// explain adds how the server ended and what it last said, and takes out the values of its variables.
func (c *Client) explain(what string, err error) error {
	message := text.WithoutSecretsOf(c.address, err.Error())
	if c.process != nil {
		message += c.process.lastWords()
	}
	return errors.New("the server " + c.server.Name + " " + what + ": " + c.hideValues.Replace(message))
}

// Close ends the session and stops a local server with all that it started.
func (c *Client) Close() {
	c.once.Do(func() {
		if c.process != nil {
			c.process.stop()
		}
		if c.session != nil {
			closed := make(chan error, 1)
			go func() { closed <- c.session.Close() }()
			select {
			case <-closed:
			case <-time.After(gracePeriod):
			}
		}
		c.end(nil)
	})
}
