package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"git-loopengine/internal/dotenv"
	"git-loopengine/internal/jsonobject"
)

// The scopes of a variable, from the widest to the narrowest.
const (
	ScopeShared      = "shared"
	ScopeOverridable = "overridable"
	ScopeAgent       = "agent"
)

// EnvVar is an environment variable that an ability declares.
type EnvVar struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Secret      bool     `json:"secret,omitempty"`
	Options     []string `json:"options,omitempty"`
	Multiline   bool     `json:"multiline,omitempty"`
	Scope       string   `json:"scope,omitempty"`
	PerAgent    bool     `json:"perAgent,omitempty"`
}

func scopes() []string { return []string{ScopeShared, ScopeOverridable, ScopeAgent} }

// EffectiveScope is Scope, or what its absence means.
func (v EnvVar) EffectiveScope() string {
	switch {
	case v.Scope != "":
		return v.Scope
	case v.PerAgent:
		return ScopeOverridable
	}
	return ScopeShared
}

// WiderThan says whether more agents may share a variable's value than another's.
func (v EnvVar) WiderThan(other EnvVar) bool {
	return slices.Index(scopes(), v.EffectiveScope()) < slices.Index(scopes(), other.EffectiveScope())
}

// Allows reports whether a value is among the variable's options, if it has any.
func (v EnvVar) Allows(value string) bool {
	return len(v.Options) == 0 || slices.Contains(v.Options, value)
}

// PrefixedName returns the variable that sets name for one agent alone: DESK_TOKEN for TOKEN.
func PrefixedName(agentName, name string) string { return dotenv.ToName(agentName) + "_" + name }

// ParseEnvVars reads the env list of a manifest or a record entry. Nil is an empty list.
func ParseEnvVars(list json.RawMessage) ([]EnvVar, error) {
	if len(list) == 0 {
		return nil, nil
	}
	var vars []EnvVar
	if err := jsonobject.Decode(list, &vars); err != nil {
		return nil, fmt.Errorf(`env must be a list of objects, such as [{"name": "API_KEY"}]: %w`, err)
	}
	for _, v := range vars {
		if err := dotenv.CheckName(v.Name); err != nil {
			return nil, fmt.Errorf("env: %w", err)
		}
		if !slices.Contains(scopes(), v.EffectiveScope()) {
			return nil, fmt.Errorf("env: the scope of %s is %q, and must be shared, overridable or agent",
				v.Name, v.Scope)
		}
	}
	return vars, nil
}

// CombineEnvVars gives one declaration for each name, as the runtime does: a secret for one
// ability is a secret for all, and the narrowest scope wins.
func CombineEnvVars(declared []EnvVar) []EnvVar {
	var combined []EnvVar
	place := map[string]int{}
	for _, v := range declared {
		v.Scope = v.EffectiveScope()
		i, seen := place[v.Name]
		if !seen {
			place[v.Name], combined = len(combined), append(combined, v)
			continue
		}
		first := &combined[i]
		first.Secret, first.Multiline = first.Secret || v.Secret, first.Multiline || v.Multiline
		if slices.Index(scopes(), v.Scope) > slices.Index(scopes(), first.Scope) {
			first.Scope = v.Scope
		}
	}
	return combined
}

// Env looks variables up as the runtime does for one agent.
type Env struct {
	agent        Location
	own, project dotenv.File
	agentOnly    map[string]bool
}

// NewEnv reads the project's and the agent's .env, either of which may be missing.
// declared is what all of the agent's abilities declare.
func NewEnv(projectDir string, a Location, declared []EnvVar) (*Env, error) {
	env := &Env{agent: a, agentOnly: map[string]bool{}}
	for _, v := range declared {
		env.agentOnly[v.Name] = env.agentOnly[v.Name] || v.Scope == ScopeAgent
	}
	for dir, parsed := range map[string]*dotenv.File{".": &env.project, a.Dir: &env.own} {
		data, err := os.ReadFile(filepath.Join(projectDir, dir, dotenv.Name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		*parsed = dotenv.Parse(data)
	}
	return env, nil
}

// Lookup returns a variable's value and says where it is set: "agents/a/.env", ".env" or
// "environment", followed by " as A_NAME" when it has the agent's prefix. Empty counts as set.
func (e *Env) Lookup(name string) (value, where string, ok bool) {
	return e.LookupBy(RouteContext, name)
}

// LookupBy is Lookup for a tool that takes the variable by some route.
func (e *Env) LookupBy(route EnvRoute, name string) (value, where string, ok bool) {
	if value, ok := e.own.Lookup(name); ok && route <= RouteContext {
		return value, path.Join(e.agent.Dir, dotenv.Name), true
	}
	prefixed := PrefixedName(e.agent.Name, name)
	if value, where, ok := e.process(prefixed); ok && route <= RoutePrefixed {
		return value, where + " as " + prefixed, true
	}
	if e.agentOnly[name] && route <= RouteContext {
		return "", "", false
	}
	return e.process(name)
}

// WhyUnset names the cause when a variable that Lookup does not find looks set.
func (e *Env) WhyUnset(name string) string {
	if _, where, ok := e.process(name); ok {
		return "each agent needs its own, so the value in " + where + " does not count"
	}
	if _, where, ok := e.Lookup(name); ok {
		return "its tools read process.env, so the value in " + where + " does not reach them"
	}
	for i, parsed := range []dotenv.File{e.own, e.project} {
		file := path.Join([]string{e.agent.Dir, "."}[i], dotenv.Name)
		if slices.ContainsFunc(parsed, func(a dotenv.Assignment) bool { return a.Name == name && a.BehindBOM }) {
			return file + " starts with a byte order mark, which hides its first line from Node"
		}
		if slices.ContainsFunc(parsed, func(a dotenv.Assignment) bool { return strings.Contains(a.Name, "\x00") }) {
			return file + " is UTF-16, and Node reads only UTF-8"
		}
	}
	return ""
}

// process is the runtime's process.env: Node lets the environment win over --env-file.
func (e *Env) process(name string) (value, where string, ok bool) {
	if value, ok := os.LookupEnv(name); ok {
		return value, "environment", true
	}
	if value, ok := e.project.Lookup(name); ok {
		return value, dotenv.Name, true
	}
	return "", "", false
}

// NeedsDeclaring reports whether an ability that reads a variable should declare it: it is
// not one that the system, Node or the runtime provides.
func NeedsDeclaring(name string) bool {
	ambient := strings.Fields("APPDATA CI HOME LANG PATH PWD TEMP TMP TMPDIR TZ USER USERPROFILE")
	family, _, _ := strings.Cut(name, "_")
	return dotenv.ValidName(name) && !slices.Contains(ambient, name) &&
		!slices.Contains([]string{"LOOPENGINE", "NODE", "XDG"}, family)
}
