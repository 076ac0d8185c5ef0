package agent

import (
	"strings"

	"git-loopengine/internal/typescript"
)

// IsPromptKey says whether a key of the config holds words for a model.
func IsPromptKey(key string) bool {
	return key == "systemPrompt" || key == "toolDescription" || key == "description"
}

// IsHarmlessKey says whether a key of the config cannot change what the agent may do: a prompt or a limit.
func IsHarmlessKey(key string) bool {
	return IsPromptKey(key) || strings.HasPrefix(key, "max") || strings.HasSuffix(key, "BudgetTokens")
}

// SteeringCode returns an agent's entry file without its prompts, limits and choice of model.
// It also lacks what is read otherwise: a constant name and defaultDecision, and the import of the agent's index.
func SteeringCode(source []byte, isIndex func(specifier string) bool) []byte {
	c := &typescript.Constants{Module: typescript.ParseModule(source)}
	exported, _ := c.Exported("config")
	value := c.Resolve(exported.Value)
	if arguments := c.Items(value.From + 1); c.At(value.From+1).Text == "(" && len(arguments) == 1 {
		value = arguments[0]
	}
	var omit typescript.Omission
	var omitFrom func(open, depth int)
	omitFrom = func(open, depth int) {
		for _, item := range c.Items(open) {
			key, value := c.Property(item)
			_, constant := c.Text(value)
			switch spread, isObject := c.Literal(typescript.Span{From: item.From + 1, To: item.To}, "{"); {
			case c.At(item.From).Text == "..." && isObject && depth < 2:
				omitFrom(spread, depth+1)
			case key == "model":
				omit.Items = append(omit.Items, choiceOfModel(c, item, value)...)
			case IsHarmlessKey(key) && c.IsInert(value), (key == "name" || key == "defaultDecision") && constant:
				omit.Items = append(omit.Items, item)
			case IsPromptKey(key):
				omit.Prose = append(omit.Prose, value)
			case key == "tools":
				if v := c.ValueOf(value); v.Kind == typescript.Imported && v.Export == "tools" && isIndex(v.Path) {
					omit.Items = append(omit.Items, item)
				}
			}
		}
	}
	if open, ok := c.Literal(value, "{"); ok {
		omitFrom(open, 0)
	}
	return c.Rest(omit)
}

// choiceOfModel returns the parts of the config's model that do not say where its calls and its key go.
func choiceOfModel(c *typescript.Constants, model, value typescript.Span) (parts []typescript.Span) {
	open, ok := c.Literal(value, "{")
	if !ok {
		return nil
	}
	all := c.Items(open)
	for _, item := range all {
		if key, value := c.Property(item); key != "" && key != "baseURL" && key != "apiKey" && c.IsInert(value) {
			parts = append(parts, item)
		}
	}
	if len(parts) == len(all) {
		return []typescript.Span{model}
	}
	return parts
}
