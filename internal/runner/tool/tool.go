// Package tool is what a model can call: a name, a schema and a function.
package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"unicode/utf8"
)

// Tool is one tool, built in or from an MCP server.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
	// Remote is an MCP server's own name for the tool.
	Remote string
	// Scope is what a run needs in order to have the tool.
	Scope string
	// Call gets a JSON object. Its error is meant for the model.
	Call func(ctx context.Context, arguments json.RawMessage) (string, error)
}

// Typed adapts a function that takes its arguments as a struct.
func Typed[Arguments any](
	call func(context.Context, Arguments) (string, error),
) func(context.Context, json.RawMessage) (string, error) {
	return func(ctx context.Context, raw json.RawMessage) (string, error) {
		var arguments Arguments
		if err := json.Unmarshal(raw, &arguments); err != nil {
			return "", fmt.Errorf("the arguments do not fit the tool's schema: %w", err)
		}
		return call(ctx, arguments)
	}
}

// Cut returns the first limit characters of s.
func Cut(s string, limit int) string {
	end := 0
	for ; limit > 0 && end < len(s); limit-- {
		_, size := utf8.DecodeRuneInString(s[end:])
		end += size
	}
	return s[:end]
}
