package nested

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
)

// rules are an agent's actauth.yml on disk and as committed. The stricter counts: a new deny
// takes effect at once, and a file tool cannot lift one.
type rules struct {
	files []*actauth.File
	// tenant is empty when it is not known, and then every tenant's rules count.
	agent, tenant, environment string
}

func (r *rules) read(shownAs string, dirs ...fs.FS) error {
	for _, dir := range dirs {
		if dir == nil {
			continue
		}
		data, err := readOptional(dir, agent.RulesFile)
		if err != nil {
			return err
		}
		file := actauth.Parse(data)
		if err := file.Faults.In(shownAs).Err(); err != nil {
			return fmt.Errorf("the rules, on disk or as committed, cannot be read, so nothing is run:\n%w", err)
		}
		r.files = append(r.files, file)
	}
	return nil
}

// decide returns the strictest decision that the rules may give a tool inside a run.
func (r *rules) decide(names ...string) actauth.Decision {
	possible := []actauth.Decision{actauth.Allow}
	for _, file := range r.files {
		for _, scope := range r.scopes(file, names) {
			possible = append(possible, file.Strictest(r.agent, scope, names...))
		}
	}
	return actauth.Of(possible...).List()[0]
}

// scopes returns those that the call may be in.
func (r *rules) scopes(file *actauth.File, names []string) []string {
	if r.tenant != "" && !strings.Contains(r.tenant, "/") {
		return []string{r.tenant + "/" + r.environment}
	}
	scopes := []string{"*/" + r.environment} // * stands for a tenant that no rule names
	for _, rule := range file.Rules {
		if tenant, _, _ := strings.Cut(rule.Scope, "/"); slices.Contains(names, rule.Tool) {
			scopes = append(scopes, tenant+"/"+r.environment)
		}
	}
	return scopes
}

// Denies reports whether the rules may deny a specialist. The runtime has judged a tool file's call already,
// knowing its arguments, so that one is refused only if the rules leave no other outcome.
func (a *Agent) Denies(specialist string) bool {
	if !a.fromTool() {
		return a.rules.decide(specialist) == actauth.Deny
	}
	return slices.ContainsFunc(a.rules.files, func(file *actauth.File) bool {
		return !slices.ContainsFunc(a.rules.scopes(file, []string{specialist}), func(scope string) bool {
			return file.Strictest(a.rules.agent, scope, specialist) != actauth.Deny ||
				file.Decide(a.rules.agent, scope, specialist).Decisions.Loosest() != actauth.Deny
		})
	})
}
