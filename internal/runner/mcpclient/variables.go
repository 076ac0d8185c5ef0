package mcpclient

import (
	"fmt"
	"slices"
	"strings"

	"git-loopengine/ability/specialist"
	"git-loopengine/internal/text"
)

// expand fills in the server's variables, and remembers their values so as to keep them out of messages.
func (c *Client) expand(options Options) (specialist.Server, error) {
	values, standIns := map[string]string{}, map[string]string{}
	var missing []string
	for _, name := range c.server.Variables() {
		value, _, ok := options.Env.Lookup(name)
		switch values[name] = value; {
		case !ok:
			if why := options.Env.WhyUnset(name); why != "" {
				name += " (" + why + ")"
			}
			missing = append(missing, name)
		case holdsKey(value, options.ModelKeys):
			return c.server,
				fmt.Errorf("${%s} holds a model's key, which no server gets; give the server a key of its own", name)
		default:
			standIns[value] = "${" + name + "}"
		}
	}
	if len(missing) > 0 {
		return c.server, fmt.Errorf("it needs %s; export each, or use `git loopengine env set NAME`",
			text.OneLine(strings.Join(missing, ", ")))
	}
	c.hideValues = specialist.Hider(standIns)
	return c.server.Expand(func(name string) string { return values[name] }), nil
}

func holdsKey(value string, keys []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool {
		return strings.TrimSpace(value) == key || len(key) >= specialist.ShortestKey && strings.Contains(value, key)
	})
}
