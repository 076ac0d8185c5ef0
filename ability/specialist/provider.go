package specialist

import (
	"slices"
	"strings"
)

// Provider is a maker of models. All but Anthropic speak OpenAI's Chat Completions.
type Provider struct {
	Name string
	// Prefix starts the names of its variables.
	Prefix string
	// BaseURL is empty where it is left to the SDK. OpenAI's would take an empty variable for an address.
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
	{"openai", "OPENAI", "https://api.openai.com/v1/"},
	{"deepseek", "DEEPSEEK", "https://api.deepseek.com/"},
	{"kimi", "MOONSHOT", "https://api.moonshot.ai/v1/"},
	{"glm", "GLM", "https://open.bigmodel.cn/api/paas/v4/"},
	{"gemini", "GEMINI", "https://generativelanguage.googleapis.com/v1beta/openai/"},
	{"xai", "XAI", "https://api.x.ai/v1/"},
	{"meta", "META", "https://api.meta.ai/v1/"},
}

// ShortestKey is the length below which a model's key may be an everyday word, as given for a local server.
const ShortestKey = 16

// KeyVariables names every variable that may hold a model's key.
func KeyVariables() []string {
	names := []string{AnthropicToken}
	for _, p := range Providers {
		names = append(names, p.KeyVariable())
	}
	return names
}

// IsModelKey says whether a variable is one of KeyVariables, in any case, as Windows reads them.
func IsModelKey(name string) bool { return slices.Contains(KeyVariables(), strings.ToUpper(name)) }
