package mcpclient

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"git-loopengine/ability/specialist"
	"git-loopengine/ability/text"
)

// expand fills in the server's variables, and remembers their values so as to keep them out of messages.
func (c *Client) expand(options Options) (specialist.Server, error) {
	values := map[string]string{}
	var missing, long []string
	for _, name := range c.server.Variables() {
		value, _, ok := options.Env.Lookup(name)
		switch values[name] = value; {
		case !ok:
			if why := options.Env.WhyUnset(name); why != "" {
				name += " (" + why + ")"
			}
			missing = append(missing, name)
		case holdsKey(value, options.ModelKeys):
			return c.server, fmt.Errorf("${%s} holds a model's key, which no server gets; give the server a key of its own", name)
		case len(value) >= specialist.ShortestSecret:
			long = append(long, name)
		}
	}
	if len(missing) > 0 {
		return c.server, fmt.Errorf("it needs %s; export each, or use `git loopengine env set NAME`", text.OneLine(strings.Join(missing, ", ")))
	}
	c.hideValues = hider(long, values)
	c.hideSecrets = hider(slices.DeleteFunc(long, func(name string) bool { return !specialist.NamesSecret(name) }), values)
	return c.server.Expand(func(name string) string { return values[name] }), nil
}

func holdsKey(value string, keys []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool {
		return strings.TrimSpace(value) == key || len(key) >= specialist.ShortestKey && strings.Contains(value, key)
	})
}

// hider puts ${NAME} back in place of each value. The longest goes first, since one may start with another.
func hider(names []string, values map[string]string) *strings.Replacer {
	var pairs []string
	for _, name := range slices.SortedFunc(slices.Values(names), func(a, b string) int { return cmp.Compare(len(values[b]), len(values[a])) }) {
		pairs = append(pairs, values[name], "${"+name+"}")
	}
	return strings.NewReplacer(pairs...)
}
