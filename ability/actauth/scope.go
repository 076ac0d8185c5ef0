package actauth

import (
	"fmt"
	"strings"
	"unicode"
)

const (
	// AnyScope matches every tenant and environment.
	AnyScope = "*/*"
	wildcard = "*"
	scopeFix = `write tenant/environment, with * for any: "*/*", "*/production", "acme/*"`
)

// scope is a tenant and an environment. In a rule, * matches any. In a call, * stands for those that no rule names.
type scope struct{ tenant, environment string }

var anyScope = scope{wildcard, wildcard}

func (s scope) String() string { return s.tenant + "/" + s.environment }

// specificity counts the segments that are not wildcards.
func (s scope) specificity() int {
	n := 0
	for _, segment := range [...]string{s.tenant, s.environment} {
		if segment != wildcard {
			n++
		}
	}
	return n
}

// patterns returns the scopes of rules that match a call in s, the most specific first.
func (s scope) patterns() []scope {
	switch s.specificity() {
	case 0:
		return []scope{s}
	case 1:
		return []scope{s, anyScope}
	}
	return []scope{s, {s.tenant, wildcard}, {wildcard, s.environment}, anyScope}
}

// scopeFault says what is wrong with a scope for every agent, or "".
func scopeFault(written string) string {
	segments := strings.Split(written, "/")
	if len(segments) < 2 || len(segments) > 3 || len(segments) == 3 && segments[2] == wildcard {
		return "is not tenant/environment"
	}
	for _, segment := range segments {
		switch {
		case segment == "":
			return "has an empty part"
		case strings.ContainsFunc(segment, unicode.IsSpace):
			return "has a space in it"
		case segment != wildcard && strings.Contains(segment, wildcard):
			return "has * inside a name, but * stands only for a whole tenant or environment"
		}
	}
	return ""
}

// scopeFor reads a rule's scope as the runtime does: it appends /agent unless the scope already
// ends so, and only three segments can match. The fault is "" when the scope can match.
func scopeFor(agent, written string) (_ scope, fault string) {
	if fault := scopeFault(written); fault != "" {
		return scope{}, fault
	}
	segments := strings.Split(written, "/")
	switch last := segments[len(segments)-1]; {
	case len(segments) == 2 && last == agent:
		return scope{}, "ends in the agent's name, so the runtime takes it to be complete and it matches nothing"
	case len(segments) == 3 && last != agent:
		return scope{}, fmt.Sprintf("ends in %s, but this agent is %s", last, agent)
	}
	return scope{segments[0], segments[1]}, ""
}

// CheckScope refuses a call's scope that is not tenant/environment.
func CheckScope(written string) error {
	if strings.Count(written, "/") != 1 || scopeFault(written) != "" {
		return fmt.Errorf("the scope %q is not tenant/environment, such as default/production", written)
	}
	return nil
}
