package model

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"git-loopengine/internal/runner/tool"
)

// defaultMaxTokens is for Anthropic's API, which needs a number.
const defaultMaxTokens = 8192

type anthropicConversation struct {
	model   *Model
	service anthropic.MessageService
	request anthropic.MessageNewParams
}

func newAnthropic(m *Model, system, task string, tools []tool.Tool) *anthropicConversation {
	// Without a timeout of ours the SDK refuses large token limits. The run's own ends it sooner.
	options := []option.RequestOption{option.WithEnvironmentProduction(), option.WithRequestTimeout(time.Hour)}
	if m.baseURL != "" {
		options = append(options, option.WithBaseURL(m.baseURL))
	}
	if m.key != "" {
		options = append(options, option.WithAPIKey(m.key))
	} else {
		options = append(options, option.WithAuthToken(m.token))
	}
	c := &anthropicConversation{model: m, service: anthropic.NewMessageService(options...),
		request: anthropic.MessageNewParams{
			Model:     m.Name,
			MaxTokens: cmp.Or(m.MaxTokens, defaultMaxTokens),
			System:    []anthropic.TextBlockParam{{Text: system}},
			Messages:  []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(task))},
		}}
	for _, t := range tools {
		c.request.Tools = append(c.request.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name: t.Name, Description: anthropic.String(t.Description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](t.Schema),
		}})
	}
	return c
}

func (c *anthropicConversation) Next(ctx context.Context, results []ToolResult) (Reply, error) {
	if len(results) > 0 {
		var blocks []anthropic.ContentBlockParamUnion
		for _, result := range results {
			blocks = append(blocks, anthropic.NewToolResultBlock(result.ID, result.Output, result.Failed))
		}
		c.request.Messages = append(c.request.Messages, anthropic.NewUserMessage(blocks...))
	}
	message, err := c.service.New(ctx, c.request)
	if refusal, ok := errors.AsType[*anthropic.Error](err); ok {
		return Reply{}, c.model.failure(refusal.StatusCode, refusal.Error())
	} else if err != nil {
		return Reply{}, c.model.failure(0, err.Error())
	} else if message == nil {
		return Reply{}, c.model.failure(0, "the body holds no message")
	}
	usage := message.Usage
	reply := Reply{
		Usage: Usage{
			usage.InputTokens + usage.CacheReadInputTokens + usage.CacheCreationInputTokens, usage.OutputTokens,
		},
	}
	// The API sends blank text blocks at times, and refuses to be sent one.
	message.Content = slices.DeleteFunc(message.Content, func(b anthropic.ContentBlockUnion) bool {
		return b.Type == "text" && strings.TrimSpace(b.Text) == ""
	})
	for _, block := range message.Content {
		switch block.Type {
		case "text":
			reply.Text += block.Text
		case "tool_use":
			reply.Calls = append(reply.Calls, Call{block.ID, block.Name, string(block.Input)})
		}
	}
	c.request.Messages = append(c.request.Messages, message.ToParam())
	switch message.StopReason {
	case anthropic.StopReasonMaxTokens, anthropic.StopReasonModelContextWindowExceeded:
		return reply, ErrTruncated
	case anthropic.StopReasonRefusal:
		return reply, ErrRefused
	}
	return reply, nil
}
