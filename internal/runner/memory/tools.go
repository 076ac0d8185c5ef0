package memory

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"git-loopengine/ability/specialist"
	"git-loopengine/internal/runner/tool"
)

// maxRecall keeps a recall within the default bound on a tool's output.
const maxRecall = 16_000

type arguments struct{ Fact, Category, Query string }

// Tools returns the save, recall and forget tools of the store.
func (s Store) Tools() []tool.Tool {
	const factSchema = `{"type":"object","properties":{"fact":{"type":"string"},"category":{"type":"string"}},` +
		`"required":["fact"]}`
	return []tool.Tool{{
		Name: specialist.SaveMemory,
		Description: "Saves one fact, under an optional category, " +
			"to the memory that this agent and its specialists share across conversations.",
		Schema: json.RawMessage(factSchema),
		Call: tool.Typed(func(ctx context.Context, a arguments) (string, error) {
			return "Saved.", s.Save(ctx, a.Category, a.Fact)
		}),
	}, {
		Name: specialist.RecallMemory,
		Description: "Lists saved facts, newest first: all of them, or those of a category, " +
			"or those that hold every word of a query.",
		Schema: json.RawMessage(
			`{"type":"object","properties":{"category":{"type":"string"},"query":{"type":"string"}}}`),
		Call: tool.Typed(func(_ context.Context, a arguments) (string, error) {
			facts, err := s.Recall(a.Category, a.Query)
			return list(facts), err
		}),
	}, {
		Name:        specialist.ForgetMemory,
		Description: "Removes the saved fact that has exactly this text.",
		Schema:      json.RawMessage(factSchema),
		Call: tool.Typed(func(ctx context.Context, a arguments) (string, error) {
			return "Forgotten.", s.Forget(ctx, a.Category, a.Fact)
		}),
	}}
}

func list(facts []Fact) string {
	if len(facts) == 0 {
		return "No facts found."
	}
	var lines []string
	size := 0
	for i, fact := range facts {
		if size += len(fact.String()) + 1; size > maxRecall && i > 0 {
			lines = append(lines, fmt.Sprintf("(%d older not shown; narrow by category or query)", len(facts)-i))
			break
		}
		lines = append(lines, fact.String())
	}
	return strings.Join(lines, "\n")
}
