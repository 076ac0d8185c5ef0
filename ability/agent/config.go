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
	// BaseURL and APIKey are the model's.
	BaseURL, APIKey Value
	// MayHaveTenants is false only if the config is seen to lack tenantFor.
	MayHaveTenants bool
	// Overrides are the keys that make the runtime ignore a default location.
	Overrides []Override
}

// Value is a text of the config: a constant, or a variable of the process with a constant to fall back on.
type Value struct {
	Variable, Text string
	// Computed says that only running the config would tell.
	Computed bool
}

func (c *constants) value(of map[string]property, key string) Value {
	p, set := of[key]
	if _, more := of[unknownSpread]; !set {
		return Value{Computed: more}
	}
	if constant, known := c.text(p.value); known {
		return Value{Text: constant}
	}
	s := c.resolve(p.value)
	if s.to == s.from || !c.follows(s.from, "process", ".", "env") {
		return Value{Computed: true}
	}
	reads, end := c.envReads(s.from+2), s.from+5 // past process.env.NAME
	if c.at(s.from+3).text == "[" {
		end = c.next(s.from + 3)
	}
	if c.at(end).text == "!" {
		end++
	}
	fallback, known := "", end == s.to
	if end < s.to && c.at(end).isOneOf("??", "||") {
		fallback, known = c.text(span{end + 1, s.to})
	}
	if len(reads) == 0 || !known {
		return Value{Computed: true}
	}
	return Value{Variable: reads[0].Name, Text: fallback}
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
	config.BaseURL, config.APIKey = c.value(model, "baseURL"), c.value(model, "apiKey")
	if model == nil && (properties == nil || c.value(properties, "model") != Value{}) {
		config.BaseURL.Computed, config.APIKey.Computed = true, true
	}
	config.MayHaveTenants = len(c.computedConfig(exported, properties != nil)) > 0 || c.value(properties, "tenantFor") != Value{}
	config.SystemPrompt, config.SystemPromptKnown = c.text(properties["systemPrompt"].value)
	for _, key := range []string{"tools", "rules", "skillsDirs"} {
		if p, set := properties[key]; set {
			config.Overrides = append(config.Overrides, Override{key, p.key.line, p.key.column})
		}
	}
	return config
}
