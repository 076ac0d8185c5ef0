package agent

import (
	"bytes"
	"slices"

	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
)

// EnvRoute is the way by which a tool takes a variable.
type EnvRoute int

// The routes, each of which reaches fewer places than the one before.
const (
	// RouteUnknown is that of a tool which shows no read of it.
	RouteUnknown EnvRoute = iota
	// RouteContext is ctx.env, which sees the agent's .env and all that the process has.
	RouteContext
	// RoutePrefixed is process.env, under the agent's prefix and then without.
	RoutePrefixed
	// RouteProcess is process.env under the plain name alone.
	RouteProcess
)

// RouteOf reads from a tool's source, and the script that Scan makes of it, how it takes a variable in an agent.
func RouteOf(source []byte, script *typescript.Script, agentName string, variable EnvVar) EnvRoute {
	if !bytes.Contains(source, []byte(variable.Name)) {
		return RouteUnknown
	}
	route, prefixed := RouteUnknown, false
	for _, read := range script.EnvReads {
		switch {
		case read.OfProcess && read.Name == PrefixedName(agentName, variable.Name):
			route, prefixed = RouteProcess, true
		case read.Name != variable.Name:
		case read.OfProcess:
			route = RouteProcess
		default:
			route = max(route, RouteContext)
		}
	}
	joinsNames := variable.EffectiveScope() != ScopeShared &&
		(bytes.Contains(source, []byte("_"+variable.Name)) || joinedName().Match(source))
	readsAny := func(power typescript.Power) bool { return power.Does == typescript.ReadsAnyVariable }
	computed := (route == RouteUnknown || joinsNames) && slices.ContainsFunc(typescript.Powers(source), readsAny)
	if computed && route == RouteUnknown {
		route = RouteProcess
	}
	if route == RouteProcess && (prefixed || computed && joinsNames) {
		return RoutePrefixed
	}
	return route
}

// joinedName matches two computed words with an underscore between them.
var joinedName = text.Pattern(`\}_\$\{|\+\s*['"]_['"]\s*\+`)
