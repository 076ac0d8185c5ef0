package npmrc

import (
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Registry is where packages are asked for.
type Registry struct {
	// Label is the address with a final slash and no secret, for people and commits.
	Label string
	URL   *url.URL
}

// ErrNoRegistry says that no setting names a registry, so npm's built-in one applies.
var ErrNoRegistry = errors.New("no registry is configured")

// Registry returns the registry configured for a package.
func (c *Config) Registry(name string) (Registry, error) {
	scope, _, _ := strings.Cut(name, "/")
	for _, key := range []string{scope + ":registry", "@" + strings.TrimPrefix(c.Get("scope"), "@") + ":registry", "registry"} {
		address := c.Get(key)
		if address == "" {
			continue
		}
		registry, ok := ParseRegistry(address)
		if !ok || unsetVariable(address) != "" {
			return Registry{}, c.invalid(key, "is not an http or https URL")
		}
		// Some registries take the token as part of the path, so a variable there stays a variable.
		written, _ := c.written(key)
		if parts := strings.SplitN(written[0], "/", 4); len(parts) == 4 && strings.Contains(parts[3], "${") {
			registry.Label = registry.URL.Scheme + "://" + registry.URL.Host + "/" + strings.TrimRight(strings.ReplaceAll(parts[3], "?}", "}"), "/") + "/"
		}
		return registry, nil
	}
	return Registry{}, ErrNoRegistry
}

// ParseRegistry reads a registry's address.
func ParseRegistry(address string) (registry Registry, ok bool) {
	u, err := url.Parse(strings.TrimRight(address, "/") + "/")
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.RawQuery != "" || u.Fragment != "" {
		return Registry{}, false
	}
	return Registry{Label: u.Scheme + "://" + u.Host + u.EscapedPath(), URL: u}, true
}

// Before returns the time after which versions are hidden, by "before" or "min-release-age". It is zero if neither is set.
func (c *Config) Before() (time.Time, error) {
	if value := c.Get("before"); value != "" {
		for _, layout := range []string{time.RFC3339, time.DateOnly} {
			if before, err := time.Parse(layout, value); err == nil {
				return before, nil
			}
		}
		return time.Time{}, c.invalid("before", "is not a date such as 2026-01-31")
	}
	if value := c.Get("min-release-age"); value != "" && value != "0" {
		days, err := strconv.ParseFloat(value, 64)
		if err != nil {
			return time.Time{}, c.invalid("min-release-age", "is not a number of days")
		}
		return time.Now().Add(-time.Duration(days * float64(24*time.Hour))), nil
	}
	return time.Time{}, nil
}
