package agent

import (
	"slices"
	"strconv"

	"git-loopengine/internal/typescript"
)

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
	// Computed says that code may give the config keys which it does not spell out.
	Computed bool
	// MayHaveTenants is false only if the config is seen to lack tenantFor.
	MayHaveTenants bool
	// Overrides are the keys that make the runtime ignore a default location.
	Overrides []Override
}

// Sets says whether the config has one of the keys of Overrides.
func (c Config) Sets(key string) bool {
	return slices.ContainsFunc(c.Overrides, func(override Override) bool { return override.Key == key })
}

// Value is a text of the config: a constant, or a variable of the process with a constant to fall back on.
type Value struct {
	Variable, Text string
	// Computed says that only running the config would tell.
	Computed bool
}

func valueOf(c *typescript.Constants, of map[string]typescript.Property, key string) Value {
	p, set := of[key]
	if _, more := of[typescript.UnknownSpread]; !set {
		return Value{Computed: more}
	}
	if constant, known := c.Text(p.Value); known {
		return Value{Text: constant}
	}
	s := c.Resolve(p.Value)
	if s.To == s.From || !c.Follows(s.From, "process", ".", "env") {
		return Value{Computed: true}
	}
	reads, end := c.EnvReads(s.From+2), s.From+5 // past process.env.NAME
	if c.At(s.From+3).Text == "[" {
		end = c.Next(s.From + 3)
	}
	if c.At(end).Text == "!" {
		end++
	}
	fallback, known := "", end == s.To
	if end < s.To && c.At(end).IsOneOf("??", "||") {
		fallback, known = c.Text(typescript.Span{From: end + 1, To: s.To})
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
	c := &typescript.Constants{Module: typescript.ParseModule(source)}
	exported, _ := c.Exported("config")
	properties := c.Object(exported.Value)
	model := c.Object(properties["model"].Value)
	whole := func(p typescript.Property) int {
		digits, ok := c.Number(p.Value)
		if !ok {
			return 0
		}
		n, _ := strconv.Atoi(digits)
		return n
	}

	config := Config{MaxTokens: whole(model["maxTokens"]), MaxTurns: whole(properties["maxTurns"])}
	config.Name, _ = c.Text(properties["name"].Value)
	config.Provider, _ = c.Text(model["provider"].Value)
	config.Model, _ = c.Text(model["model"].Value)
	config.BaseURL, config.APIKey = valueOf(c, model, "baseURL"), valueOf(c, model, "apiKey")
	if model == nil && (properties == nil || valueOf(c, properties, "model") != Value{}) {
		config.BaseURL.Computed, config.APIKey.Computed = true, true
	}
	config.Computed = len(computedConfig(c, exported, properties != nil)) > 0
	config.MayHaveTenants = config.Computed || valueOf(c, properties, "tenantFor") != Value{}
	config.SystemPrompt, config.SystemPromptKnown = c.Text(properties["systemPrompt"].Value)
	for _, key := range []string{"tools", "rules", "skillsDirs"} {
		if p, set := properties[key]; set {
			config.Overrides = append(config.Overrides, Override{key, p.Key.Line, p.Key.Column})
		}
	}
	return config
}
