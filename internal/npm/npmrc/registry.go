package npmrc

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Registry is where packages are asked for.
type Registry struct {
	// Label is the address with a final slash and no secret, for people and commits. Some registries take
	// a token in the path, so it is the host alone unless the project's own files spell the address out.
	Label string
	URL   *url.URL
}

// ErrNoRegistry says that no setting names a registry, so npm's built-in one applies.
var ErrNoRegistry = errors.New("no registry is configured")

// claim is the address that a manager has for a scope, or as its default, before variables are put in.
type claim struct {
	key, address, origin, manager string
	private                       bool
}

func (c *Config) claimOf(manager, key string) claim {
	for _, l := range c.layers {
		if values, set := l.settings[key]; set && l.manager == manager {
			// A scope whose variable is empty is an error later on, and no reason to ask the default registry.
			if values[0] == "null" || expand(values[0]) == "" && key == "registry" {
				break
			}
			return claim{key, values[0], l.origin, manager, l.private}
		}
	}
	return claim{}
}

// claims returns what each manager says of a key.
func (c *Config) claims(key string) []claim {
	var claims []claim
	for _, f := range managers {
		if found := c.claimOf(f.manager, key); found.address != "" {
			claims = append(claims, found)
		}
	}
	return claims
}

// Registry returns the registry configured for a package. Two managers that name different ones are an error.
func (c *Config) Registry(name string) (Registry, error) {
	scope, _, _ := strings.Cut(name, "/")
	for _, key := range []string{scope + ":registry", scoped(c.Get("scope")) + "registry", "registry"} {
		claims := c.claims(key)
		if len(claims) == 0 {
			continue
		}
		switch {
		case key == "registry" && slices.ContainsFunc(claims, func(one claim) bool { return !one.private }):
			// The user's default for another manager counts only where the project names no registry.
			// Their default for npm always counts.
			claims = slices.DeleteFunc(claims, func(one claim) bool { return one.private && one.manager != npm })
		case claims[0].origin == environmentVar:
			claims = claims[:1]
		}
		return agreed(name, claims)
	}
	return Registry{}, ErrNoRegistry
}

func agreed(name string, claims []claim) (first Registry, err error) {
	for i, one := range claims {
		address := expand(one.address)
		registry, ok := ParseRegistry(address)
		if !ok || unsetVariable(address) != "" {
			return Registry{}, invalid(one.key, one.origin, address, "is not an http or https URL")
		}
		if one.private || address != one.address {
			registry = registry.Private()
		}
		if i == 0 {
			first = registry
		} else if registry.Address() != first.Address() {
			return Registry{}, fmt.Errorf("%s and %s name different registries for it, %s and %s, "+
				"so neither was asked\nmake them agree, or write the spec as registry+URL#%s",
				claims[0].origin, one.origin, first.Label, registry.Label, name)
		}
	}
	return first, nil
}

// ParseRegistry reads a registry's address.
func ParseRegistry(address string) (registry Registry, ok bool) {
	u, err := url.Parse(strings.TrimRight(address, "/") + "/")
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.RawQuery != "" || u.Fragment != "" {
		return Registry{}, false
	}
	registry.URL = u
	registry.Label = registry.Address()
	return registry, true
}

// Address is the whole address less its user and password. It may still hold a secret.
func (r Registry) Address() string {
	return r.URL.Scheme + "://" + r.URL.Host + r.URL.EscapedPath()
}

// Private returns the registry with only its host for a label.
func (r Registry) Private() Registry {
	r.Label = r.URL.Scheme + "://" + r.URL.Host + "/"
	return r
}

// Is says whether a recorded label stands for this registry. A teammate with other settings may have recorded it.
func (r Registry) Is(label string) bool {
	host := r.Private().Label
	return label == host || label == r.Address() || strings.HasPrefix(label, host) && strings.Contains(label, "${")
}
