package runner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
)

// step is one scripted reply.
type step struct {
	text string
	// calls alternate between a tool's name and its arguments.
	calls     []string
	truncated bool
	// status, with body, replaces the reply.
	status int
	body   string
	silent bool
}

func say(text string) step     { return step{text: text} }
func use(calls ...string) step { return step{text: "Working on it.", calls: calls} }
func refuse(status int) step {
	return step{status: status, body: `{"error": {"message": "not with ` + modelKey + `"}}`}
}
func quoted(text string) []byte { data, _ := json.Marshal(text); return data }

// seen is a request to either API, in one shape.
type seen struct {
	raw, model, system string
	header             http.Header
	tools              []string
	// messages leave out the system prompt and the model's own. A tool's failure starts with "Error: ".
	messages []string
}

func (s seen) last() string { return s.messages[len(s.messages)-1] }

type scriptedModel struct {
	p        *project
	url      string
	mu       sync.Mutex
	steps    []step
	requests []seen
}

// script starts a model on loopback that speaks both APIs, and points the project at it.
func (p *project) script(steps ...step) *scriptedModel {
	m := &scriptedModel{p: p, steps: steps}
	server := httptest.NewServer(m)
	p.Cleanup(server.Close)
	m.url = server.URL
	p.pointModelsAt(m.url)
	return m
}

// received returns the requests, which must be as many as the script has steps.
func (m *scriptedModel) received() []seen {
	m.p.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.requests) != len(m.steps) {
		m.p.Fatalf("the model got %d requests, not %d", len(m.requests), len(m.steps))
	}
	return m.requests
}

func (m *scriptedModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	parse, reply := parseOpenAI, step.forOpenAI
	if r.URL.Path == "/v1/messages" {
		parse, reply = parseAnthropic, step.forAnthropic
	} else if r.URL.Path != "/chat/completions" {
		m.p.Errorf("request to %s", r.URL)
	}
	request, err := parse(body)
	if request.raw, request.header = string(body), r.Header; err != nil {
		m.p.Errorf("%v in %s", err, body)
	}
	m.mu.Lock()
	next := refuse(http.StatusBadRequest) // and received fails the test
	if len(m.steps) > 0 {
		next = m.steps[min(len(m.requests), len(m.steps)-1)]
	}
	m.requests = append(m.requests, request)
	m.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch {
	case next.silent:
		<-r.Context().Done()
	case next.status != 0:
		w.Header().Set("Retry-After-Ms", "1")
		w.WriteHeader(next.status)
		fmt.Fprint(w, next.body)
	default:
		fmt.Fprint(w, reply(next))
	}
}

func (s step) forAnthropic() string {
	blocks, stop := []string{fmt.Sprintf(`{"type": "text", "text": %s}`, quoted(s.text))}, "end_turn"
	for i := 0; i < len(s.calls); i += 2 {
		input := s.calls[i+1]
		if !json.Valid([]byte(input)) {
			input = string(quoted(input))
		}
		blocks, stop = append(blocks, fmt.Sprintf(`{"type": "tool_use", "id": "call_%d", "name": %q, "input": %s}`, i,
			s.calls[i], input)), "tool_use"
	}
	if s.truncated {
		stop = "max_tokens"
	}
	return fmt.Sprintf(`{"type": "message", "role": "assistant", "content": [%s], "stop_reason": %q,
		"usage": {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 10}}`, strings.Join(blocks, ","), stop)
}

func (s step) forOpenAI() string {
	var calls []string
	for i := 0; i < len(s.calls); i += 2 {
		calls = append(calls,
			fmt.Sprintf(`{"type": "function", "id": "call_%d", "function": {"name": %q, "arguments": %s}}`, i,
				s.calls[i], quoted(s.calls[i+1])))
	}
	stop, more := "stop", ""
	if len(calls) > 0 {
		stop, more = "tool_calls", `, "reasoning_content": "thought", "tool_calls": [`+strings.Join(calls, ",")+"]"
	}
	if s.truncated {
		stop = "length"
	}
	return fmt.Sprintf(`{"choices": [{"finish_reason": %q, "message": {"role": "assistant", "content": %s%s}}],
		"usage": {"prompt_tokens": 100, "completion_tokens": 10}}`, stop, quoted(s.text), more)
}

type schema struct {
	Type       string
	Properties json.RawMessage
}

func (s schema) check(tool string) error {
	if s.Type != "object" || s.Properties == nil {
		return fmt.Errorf("%s has no object schema", tool)
	}
	return nil
}

func parseAnthropic(body []byte) (seen, error) {
	type text struct{ Text string }
	var request struct {
		Model  string
		System []text
		Tools  []struct {
			Name   string
			Schema schema `json:"input_schema"`
		}
		Messages []struct {
			Role    string
			Content []struct {
				Text    string
				Content []text
				IsError bool `json:"is_error"`
			}
		}
	}
	err := json.Unmarshal(body, &request)
	s := seen{model: request.Model}
	for _, block := range request.System {
		s.system += block.Text
	}
	for _, tool := range request.Tools {
		s.tools, err = append(s.tools, tool.Name), cmp.Or(err, tool.Schema.check(tool.Name))
	}
	for _, message := range request.Messages {
		for _, block := range message.Content {
			if block.IsError {
				block.Text = "Error: "
			}
			for _, part := range block.Content {
				block.Text += part.Text
			}
			if message.Role == "user" {
				s.messages = append(s.messages, block.Text)
			}
		}
	}
	return s, err
}

func parseOpenAI(body []byte) (seen, error) {
	var request struct {
		Model string
		Tools []struct {
			Function struct {
				Name       string
				Parameters schema
			}
		}
		Messages []struct{ Role, Content string }
	}
	err := json.Unmarshal(body, &request)
	s := seen{model: request.Model}
	for _, tool := range request.Tools {
		s.tools, err = append(s.tools, tool.Function.Name),
			cmp.Or(err, tool.Function.Parameters.check(tool.Function.Name))
	}
	for _, message := range request.Messages {
		switch message.Role {
		case "system":
			s.system += message.Content
		case "user", "tool":
			s.messages = append(s.messages, message.Content)
		}
	}
	return s, err
}
