package actauth

import (
	"fmt"
	"slices"
	"strings"

	"git-loopengine/internal/glob"
)

const (
	// AnyScope matches every tenant and environment.
	AnyScope = "*/*"
	scopeFix = `write tenant/environment, with * for any text: "*/*", "*/production", "trial-*/*"`
)

// reading is one of the two ways in which the rules may be read.
type reading int

const (
	// library is the actauth library for Python.
	library reading = iota
	// port is its port to TypeScript, which takes [ ] literally, and may compare as JavaScript does.
	port
)

var readings = [...]reading{library, port}

// scope is a rule's scope as the runtime reads it for one agent.
type scope struct {
	// text is matched against tenant/environment.
	text string
	// rank counts the parts that are not *. The higher is tried first.
	rank  int
	globs [len(readings)]glob.Glob
	// areas are the same globs, as pairs of one for the tenant and one for the environment.
	areas [len(readings)][][2]glob.Glob
}

// scopeFor reads a scope for an agent. The runtime appends /agent unless the scope already ends so.
func scopeFor(agent, written string) *scope {
	s := &scope{text: written}
	if agent != "" {
		s.text = strings.TrimSuffix(written, "/"+agent)
	}
	for part := range strings.SplitSeq(s.text, "/") {
		if part != "*" {
			s.rank++
		}
	}
	s.globs = [...]glob.Glob{library: glob.ParseWithClasses(s.text), port: glob.Parse(s.text)}
	for r, g := range s.globs {
		s.areas[r] = g.Split('/')
	}
	if plain := s.globs[port].String(); plain == "*" || plain == AnyScope {
		s.text = AnyScope
	}
	return s
}

func (s *scope) matchesNothing() bool { return len(s.areas[library])+len(s.areas[port]) == 0 }

// scopeFault says what is wrong with a scope for every agent, or "".
func scopeFault(written string) string {
	parts := strings.Split(written, "/")
	last := parts[len(parts)-1]
	switch {
	case len(written) > maxScopeLength:
		return fmt.Sprintf("is longer than the limit of %d bytes", maxScopeLength)
	case slices.Contains(parts, ""):
		return "has an empty part"
	case slices.ContainsFunc(parts, func(part string) bool { return part != strings.TrimSpace(part) }):
		return "has a space around a name"
	case len(parts) == 2 || len(parts) == 3 && !strings.ContainsAny(last, "*?"):
	case scopeFor("", written).matchesNothing():
		return "matches no tenant/environment"
	}
	return ""
}

// maxScopeLength keeps the areas of one scope few.
const maxScopeLength = 1000

// CheckScope refuses a call's scope that is not tenant/environment.
func CheckScope(written string) error {
	if strings.Count(written, "/") != 1 || scopeFault(written) != "" {
		return fmt.Errorf("the scope %q is not tenant/environment, such as default/production", written)
	}
	return nil
}
