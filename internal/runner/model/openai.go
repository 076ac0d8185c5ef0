package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"

	"git-loopengine/internal/runner/tool"
)

type openAIConversation struct {
	model   *Model
	service openai.ChatCompletionService
	request openai.ChatCompletionNewParams
}

func newOpenAI(m *Model, system, task string, tools []tool.Tool) *openAIConversation {
	var options []option.RequestOption
	if m.Provider == "openai" { // the others must not be sent OpenAI's organization and headers
		options = openai.DefaultClientOptions()
	}
	options = append(options, option.WithAPIKey(m.key))
	if m.baseURL != "" {
		options = append(options, option.WithBaseURL(m.baseURL))
	}
	c := &openAIConversation{model: m, service: openai.NewChatCompletionService(options...),
		request: openai.ChatCompletionNewParams{
			Model:    m.Name,
			Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(system), openai.UserMessage(task)},
		}}
	switch {
	case m.MaxTokens == 0:
	case m.Provider == "deepseek":
		c.request.MaxTokens = openai.Int(m.MaxTokens)
	default:
		c.request.MaxCompletionTokens = openai.Int(m.MaxTokens)
	}
	for _, t := range tools {
		function := openai.FunctionDefinitionParam{Name: t.Name, Description: openai.String(t.Description)}
		function.SetExtraFields(map[string]any{"parameters": t.Schema})
		c.request.Tools = append(c.request.Tools, openai.ChatCompletionFunctionTool(function))
	}
	return c
}

func (c *openAIConversation) Next(ctx context.Context, results []ToolResult) (Reply, error) {
	for _, result := range results {
		if result.Failed { // this API has no flag for it
			result.Output = "Error: " + result.Output
		}
		c.request.Messages = append(c.request.Messages, openai.ToolMessage(result.Output, result.ID))
	}
	completion, err := c.service.New(ctx, c.request)
	if refusal, ok := errors.AsType[*openai.Error](err); ok {
		return Reply{}, c.model.failure(refusal.StatusCode, cmp.Or(refusal.Message, refusal.RawJSON(), "no message"))
	} else if err != nil {
		return Reply{}, c.model.failure(0, err.Error())
	} else if completion == nil || len(completion.Choices) == 0 {
		return Reply{}, c.model.failure(0, "the body holds no choices")
	}
	choice := completion.Choices[0]
	reply := Reply{
		Text: choice.Message.Content, Usage: Usage{completion.Usage.PromptTokens, completion.Usage.CompletionTokens},
	}
	for _, call := range choice.Message.ToolCalls {
		reply.Calls = append(reply.Calls, Call{call.ID, call.Function.Name, cmp.Or(call.Function.Arguments, "{}")})
	}
	c.request.Messages = append(c.request.Messages, asHistory(choice.Message))
	switch {
	case choice.FinishReason == "length":
		return reply, ErrTruncated
	case choice.FinishReason == "content_filter" || choice.Message.Refusal != "":
		return reply, fmt.Errorf("%w: %s",
			ErrRefused, cmp.Or(choice.Message.Refusal, "its content filter stopped the reply"))
	}
	return reply, nil
}

// asHistory returns a message as it came, since providers put reasoning in fields of their own and
// want it back. Only broken arguments are replaced: a server may refuse a history that holds them.
func asHistory(message openai.ChatCompletionMessage) openai.ChatCompletionMessageParamUnion {
	history, mended := message.ToAssistantMessageParam(), false
	for _, call := range history.ToolCalls {
		if call.OfFunction != nil && !IsObject(call.OfFunction.Function.Arguments) {
			call.OfFunction.Function.Arguments, mended = "{}", true
		}
	}
	if !mended {
		history = param.Override[openai.ChatCompletionAssistantMessageParam](json.RawMessage(message.RawJSON()))
	}
	return openai.ChatCompletionMessageParamUnion{OfAssistant: &history}
}
