package agent

import "strconv"

// Config is what an agent's entry file says outright. What only running it would tell is left zero.
type Config struct {
	Name         string
	SystemPrompt string
	// SystemPromptKnown is false when the prompt is absent or computed at run time.
	SystemPromptKnown   bool
	Provider, Model     string
	MaxTokens, MaxTurns int
	// Overrides are the keys that make the runtime ignore a default location.
	Overrides []Override
}

// Override is where a config sets tools, rules or skillsDirs.
type Override struct {
	Key          string
	Line, Column int
}

// ReadConfig reads the `config` that an agent's entry file exports.
func ReadConfig(source []byte) Config {
	c := &constants{module: parseModule(source)}
	exported, _ := c.exported("config")
	properties := c.object(exported.value)
	model := c.object(properties["model"].value)
	whole := func(p property) int {
		digits, ok := c.number(p.value)
		if !ok {
			return 0
		}
		n, _ := strconv.Atoi(digits)
		return n
	}

	config := Config{MaxTokens: whole(model["maxTokens"]), MaxTurns: whole(properties["maxTurns"])}
	config.Name, _ = c.text(properties["name"].value)
	config.Provider, _ = c.text(model["provider"].value)
	config.Model, _ = c.text(model["model"].value)
	config.SystemPrompt, config.SystemPromptKnown = c.text(properties["systemPrompt"].value)
	for _, key := range []string{"tools", "rules", "skillsDirs"} {
		if p, set := properties[key]; set {
			config.Overrides = append(config.Overrides, Override{key, p.key.line, p.key.column})
		}
	}
	return config
}
