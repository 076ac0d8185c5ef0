package nested

import (
	"strings"

	"git-loopengine/ability/specialist"
)

// modelKeys returns the key of every provider that has one, since --model may pick any of them.
func (a *Agent) modelKeys() []string {
	var keys []string
	for _, name := range specialist.KeyVariables() {
		if key := strings.TrimSpace(a.variable(name)); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

// withoutModelKeys is for a tool's output: a file tool can read .env, and the model could pass a key on.
func (a *Agent) withoutModelKeys(output string) string {
	for _, key := range a.modelKeys() {
		if len(key) >= specialist.ShortestKey {
			output = strings.ReplaceAll(output, key, "***")
		}
	}
	return output
}
