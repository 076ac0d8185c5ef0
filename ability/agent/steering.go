package agent

import (
	"slices"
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
// A prompt that is computed keeps its code, less the wording.
// The second result lacks that code too, and may not compile.
func SteeringCode(source []byte, isIndex func(specifier string) bool) (code, withoutPrompts []byte) {
	c := &typescript.Constants{Module: typescript.ParseModule(source)}
	exported, _ := c.Exported("config")
	value := c.Resolve(exported.Value)
	if arguments := c.Items(value.From + 1); c.At(value.From+1).Text == "(" && len(arguments) == 1 {
		value = arguments[0]
	}
	omit := typescript.Omission{Exports: true, Keep: []string{exported.Name, "createModelCall"}}
	var prompts []typescript.Span
	var omitFrom func(open, depth int)
	omitFrom = func(open, depth int) {
		for _, item := range c.Items(open) {
			key, value := c.Property(item)
			_, constant := c.Text(value)
			if IsPromptKey(key) {
				prompts = append(prompts, item)
			}
			switch spread, isObject := c.Literal(typescript.Span{From: item.From + 1, To: item.To}, "{"); {
			case c.At(item.From).Text == "..." && isObject && depth < 2:
				omitFrom(spread, depth+1)
			case key == "model":
				omit.Items = append(omit.Items, choiceOfModel(c, item, value)...)
			case IsHarmlessKey(key) && c.IsInert(value), (key == "name" || key == "defaultDecision") && constant:
				omit.Items = append(omit.Items, item)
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
	omit.Prose = append(prompts, c.NeededOnlyBy(prompts...)...)
	code = c.Rest(omit)
	omit.Items = append(omit.Items, omit.Prose...)
	return code, c.Rest(omit)
}

// WithoutChoiceOfModel returns a script that a config loads without the names and limits of its models.
func WithoutChoiceOfModel(source []byte) []byte {
	c := &typescript.Constants{Module: typescript.ParseModule(source)}
	var omit typescript.Omission
	for open, t := range c.List {
		if t.Text != "{" || !c.At(open+1).IsOneOf("provider", "model") {
			continue
		}
		for _, item := range c.Items(open) {
			key, value := c.Property(item)
			if slices.Contains([]string{"provider", "model", "maxTokens", "reasoningEffort"}, key) &&
				item.To == item.From+3 &&
				!c.At(value.From).IsWord() {
				omit.Items = append(omit.Items, item)
			}
		}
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
