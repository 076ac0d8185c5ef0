package nested

import (
	"maps"
	"slices"
	"strings"

	"git-loopengine/ability/specialist"
)

// modelKeys returns the key of every provider that has one, since --model may pick any of them.
func (a *Agent) modelKeys() []string {
	var keys []string
	if key := a.configured().APIKey; key != "" {
		keys = append(keys, key)
	}
	for _, name := range specialist.KeyVariables() {
		if key := strings.TrimSpace(a.variable(name)); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

// secretHider is for what tools say:
// a file tool can read .env, a server can repeat its token, and the model could pass either on.
func (a *Agent) secretHider() *strings.Replacer {
	standIns := map[string]string{}
	for _, server := range slices.Concat(a.View.Committed.Servers, a.View.Work.Servers) {
		maps.Copy(standIns, server.Secrets(a.variable))
	}
	for _, variable := range a.declared {
		if variable.Secret {
			standIns[a.variable(variable.Name)] = "${" + variable.Name + "}"
		}
	}
	for _, key := range a.modelKeys() {
		if len(key) >= specialist.ShortestKey {
			standIns[key] = "***"
		}
	}
	return specialist.Hider(standIns)
}
