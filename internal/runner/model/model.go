// Package model holds a conversation with a model, over Anthropic's API or OpenAI's.
package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"git-loopengine/ability/specialist"
	"git-loopengine/internal/runner/tool"
	"git-loopengine/internal/text"
)

const (
	anthropicProvider     = "anthropic"
	defaultAnthropicModel = "claude-sonnet-5" // as in loopengine
)

// Spec names a model, as an agent's config does.
type Spec struct {
	Provider  string `json:"provider"`
	Name      string `json:"model"`
	MaxTokens int64  `json:"maxTokens"`
	// BaseURL and APIKey come before the provider's variables.
	BaseURL string `json:"baseURL"`
	APIKey  string `json:"apiKey"`
}

// TakesBaseURL is false for the two providers whose baseURL loopengine ignores.
func (s Spec) TakesBaseURL() bool { return s.Provider != anthropicProvider && s.Provider != "openai" }

// ParseSpec reads provider/name. The name may hold slashes of its own.
func ParseSpec(s string) Spec {
	provider, name, _ := strings.Cut(s, "/")
	return Spec{Provider: provider, Name: name}
}

func (s Spec) String() string { return s.Provider + "/" + s.Name }

// Model is a model that can be reached.
type Model struct {
	Spec
	baseURL, key, token string
	// keyFrom and urlFrom say where those are set, for messages.
	keyFrom, urlFrom string
}

// Open finds the model's key and address among variables. It sends nothing.
func Open(spec Spec, variable func(name string) string) (*Model, error) {
	i := slices.IndexFunc(specialist.Providers, func(p specialist.Provider) bool { return p.Name == spec.Provider })
	if i < 0 {
		var names []string
		for _, p := range specialist.Providers {
			names = append(names, p.Name)
		}
		return nil, fmt.Errorf("unknown provider %q; write the model as provider/name, "+
			"with one of %s (for a local server: openai/<name>, and set OPENAI_BASE_URL)",
			spec.Provider, strings.Join(names, ", "))
	}
	p := specialist.Providers[i]
	setting := func(name string) string { return strings.TrimSpace(variable(name)) }
	m := &Model{
		Spec: spec, key: cmp.Or(spec.APIKey, setting(p.KeyVariable())),
		baseURL: cmp.Or(setting(p.URLVariable()), p.BaseURL),
	}
	m.keyFrom, m.urlFrom = p.KeyVariable(), p.URLVariable()
	if spec.APIKey != "" {
		m.keyFrom = "the config's apiKey"
	}
	if spec.BaseURL != "" {
		m.baseURL, m.urlFrom = spec.BaseURL, "the config's baseURL or --base-url"
	}
	if p.Name == anthropicProvider {
		m.Name, m.token = cmp.Or(m.Name, defaultAnthropicModel), setting(specialist.AnthropicToken)
	}
	address, err := url.Parse(m.baseURL)
	switch {
	case m.Name == "":
		return nil, fmt.Errorf("the provider %s has no default model; name one, as in --model %[1]s/<name>", p.Name)
	case m.baseURL != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https"):
		return nil, fmt.Errorf("%s is not an http:// or https:// address", m.urlFrom)
	case m.secret() == "":
		return nil, fmt.Errorf("%s is not set; export it, or put it in the agent's or the project's .env (for a "+
			"local server that needs no key, any value does)", p.KeyVariable())
	}
	return m, nil
}

func (m *Model) secret() string { return cmp.Or(m.key, m.token) }

// Conversation is one exchange with a model, from a task to an answer.
type Conversation interface {
	// Next sends the results of the last reply's calls, none at first, and returns the next reply.
	Next(ctx context.Context, results []ToolResult) (Reply, error)
}

// Start begins a conversation that holds nothing but a system prompt and a task.
func (m *Model) Start(system, task string, tools []tool.Tool) Conversation {
	if m.Provider == anthropicProvider {
		return newAnthropic(m, system, task, tools)
	}
	return newOpenAI(m, system, task, tools)
}

// Reply is one turn of the model. With no calls, it is the answer.
type Reply struct {
	Text  string
	Calls []Call
	Usage Usage
}

// Call asks for a tool. Arguments is as the model wrote it, so it may not be JSON.
type Call struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// ToolResult answers a Call.
type ToolResult struct {
	ID     string `json:"id"`
	Output string `json:"output"`
	Failed bool   `json:"failed"`
}

// Usage counts tokens. Input includes those that came from a cache.
type Usage struct {
	Input  int64 `json:"inputTokens"`
	Output int64 `json:"outputTokens"`
}

// Next returns these together with the reply, whose calls must not be run.
var (
	ErrTruncated = errors.New("the model's reply was cut off at its token limit; " +
		"raise maxTokens in the agent's config or --max-tokens, or narrow the task")
	ErrRefused = errors.New("the model declined the task")
)

// IsObject reports whether arguments is a JSON object.
func IsObject(arguments string) bool {
	return strings.HasPrefix(strings.TrimSpace(arguments), "{") && json.Valid([]byte(arguments))
}

// failure explains a request that the SDK gave up on. A status of 0 means that no usable answer came.
func (m *Model) failure(status int, detail string) error {
	if key := m.secret(); len(key) >= specialist.ShortestSecret {
		detail = strings.ReplaceAll(detail, key, "***")
	}
	detail = text.WithoutSecretsOf(m.baseURL, detail)
	var hint string
	switch status {
	case 0:
		return fmt.Errorf("no usable reply from %s: %s; check the network and %s",
			m.Spec, tool.Cut(detail, 500), m.urlFrom)
	case http.StatusUnauthorized, http.StatusForbidden:
		hint = "; check " + m.keyFrom
	case http.StatusNotFound:
		hint = "; check the model's name and " + m.urlFrom
	case http.StatusTooManyRequests:
		hint = "; still rate limited after retries, so try again later"
	}
	return fmt.Errorf("%s answered %s: %s%s",
		m.Spec, strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status))), tool.Cut(detail, 500), hint)
}
