package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"git-loopengine/internal/runner/tool"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
)

const maxPages = 1000

func (c *Client) listTools(ctx context.Context) error {
	listed := map[string]bool{}
	params := &mcp.ListToolsParams{}
	for page := 0; page == 0 || params.Cursor != ""; page++ {
		if page == maxPages {
			return fmt.Errorf("its list of tools did not end after %d pages", maxPages)
		}
		result, err := c.session.ListTools(ctx, params)
		if err != nil {
			return err
		}
		params = &mcp.ListToolsParams{Cursor: result.NextCursor}
		for _, remote := range result.Tools {
			if remote == nil || listed[remote.Name] {
				continue
			}
			if listed[remote.Name] = true; c.server.Allows(remote.Name) {
				c.Tools = append(c.Tools, c.adapt(remote))
			}
		}
	}
	names := sets.SortedKeys(listed)
	for _, name := range slices.Concat(c.server.Tools, slices.Sorted(maps.Keys(c.server.Scopes))) {
		if !listed[name] {
			listed[name] = true
			note := fmt.Sprintf("%s: the server has no tool %q", c.server.File, name)
			if near := text.Near(name, names); len(near) > 0 {
				note += fmt.Sprintf("; did you mean %q?", near[0])
			}
			c.Notes = append(c.Notes, note)
		}
	}
	return nil
}

func (c *Client) adapt(remote *mcp.Tool) tool.Tool {
	// Both model APIs want an object with properties, which a tool without arguments may leave out.
	schema := map[string]any{"type": "object", "properties": struct{}{}}
	if given, ok := remote.InputSchema.(map[string]any); ok {
		maps.Copy(schema, given)
		schema["type"] = "object"
	}
	encoded, _ := json.Marshal(schema) // it was decoded from JSON
	return tool.Tool{
		Name: c.server.ToolName(remote.Name), Remote: remote.Name, Scope: c.server.Scopes[remote.Name],
		Description: remote.Description, Schema: encoded,
		Call: func(ctx context.Context, arguments json.RawMessage) (string, error) {
			result, err := c.session.CallTool(ctx, &mcp.CallToolParams{Name: remote.Name, Arguments: arguments})
			switch {
			case err != nil:
				return "", c.explain("failed", err)
			case result.IsError:
				return "", errors.New(asText(result))
			}
			return asText(result), nil
		},
	}
}

// asText flattens a result. What is not text is named, so that the model knows it was there.
func asText(result *mcp.CallToolResult) string {
	var parts []string
	for _, content := range result.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			parts = append(parts, content.Text)
		case *mcp.ResourceLink:
			parts = append(parts, "[resource "+content.URI+"]")
		case *mcp.EmbeddedResource:
			if resource := content.Resource; resource != nil {
				parts = append(parts, "[resource "+resource.URI+"]\n"+resource.Text)
			}
		case *mcp.ImageContent:
			parts = append(parts, "["+content.MIMEType+" image, not shown]")
		default:
			parts = append(parts, "[content that is not text, not shown]")
		}
	}
	if len(parts) == 0 && result.StructuredContent != nil {
		encoded, _ := json.Marshal(result.StructuredContent) // it was decoded from JSON
		return string(encoded)
	}
	return strings.Join(parts, "\n")
}
