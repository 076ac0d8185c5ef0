package specialist

import (
	"slices"
	"strings"

	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
)

// AbilitiesRead is the built-in scope: it offers list, status, log and review as tools.
const AbilitiesRead = "abilities:read"

// maxScopes bounds what one file requests, and the tools that a server's file names.
const maxScopes = 2000

var validScope = text.Pattern(`^\w[\w.:/-]{0,79}$`)

func (r *reader) checkScope(scope string, p position) {
	if !validScope().MatchString(scope) {
		r.fail("scope", p, "write it as resource:read or resource:write, with no space or wildcard",
			"%q is not a scope", scope)
	}
}

// Implied returns scopes together with the read that each write implies, sorted.
func Implied(scopes ...string) []string {
	all := append([]string{}, scopes...)
	for _, scope := range scopes {
		if resource, ok := strings.CutSuffix(scope, ":write"); ok {
			all = append(all, resource+":read")
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Effective returns the scopes that are both requested and granted.
func Effective(requested, granted []string) []string {
	isGranted := sets.Of(Implied(granted...))
	return slices.DeleteFunc(Implied(requested...), func(scope string) bool { return !isGranted[scope] })
}
