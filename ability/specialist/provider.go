package specialist

import "slices"

// Provider is a maker of models. All but Anthropic speak OpenAI's Chat Completions.
type Provider struct {
	Name string
	// Prefix starts the names of its variables.
	Prefix string
	// BaseURL is empty where the SDK knows it.
	BaseURL string
}

// KeyVariable names the variable that holds the provider's key.
func (p Provider) KeyVariable() string { return p.Prefix + "_API_KEY" }

// URLVariable names the variable that replaces BaseURL.
func (p Provider) URLVariable() string { return p.Prefix + "_BASE_URL" }

// AnthropicToken is the variable that Anthropic's SDK accepts in place of a key.
const AnthropicToken = "ANTHROPIC_AUTH_TOKEN"

// Providers are those that loopengine knows.
var Providers = []Provider{
	{"anthropic", "ANTHROPIC", ""},
	{"openai", "OPENAI", ""},
	{"deepseek", "DEEPSEEK", "https://api.deepseek.com/"},
	{"kimi", "MOONSHOT", "https://api.moonshot.ai/v1/"},
	{"glm", "GLM", "https://open.bigmodel.cn/api/paas/v4/"},
	{"gemini", "GEMINI", "https://generativelanguage.googleapis.com/v1beta/openai/"},
	{"xai", "XAI", "https://api.x.ai/v1/"},
	{"meta", "META", "https://api.meta.ai/v1/"},
}

func isModelKey(variable string) bool {
	return variable == AnthropicToken || slices.ContainsFunc(Providers, func(p Provider) bool { return p.KeyVariable() == variable })
}
