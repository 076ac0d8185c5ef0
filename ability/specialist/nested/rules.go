package nested

import (
	"fmt"
	"io/fs"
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
		file, findings := actauth.Parse(data)
		if err := findings.In(shownAs).Err(); err != nil {
			return fmt.Errorf("the rules, on disk or as committed, cannot be read, so nothing is run:\n%w", err)
		}
		r.files = append(r.files, file)
	}
	return nil
}

// decide returns the strictest decision that a rule for one of a tool's names may give.
// The file's default does not count: inside a run, a tool that no rule names is allowed.
func (r *rules) decide(names ...string) actauth.Decision {
	possible := []actauth.Decision{actauth.Allow}
	for _, file := range r.files {
		for _, name := range names {
			for _, tenant := range r.tenants(file, name) {
				possible = append(possible, file.Strictest(r.agent, tenant+"/"+r.environment, name))
			}
		}
	}
	return actauth.Of(possible...).List()[0]
}

func (r *rules) tenants(file *actauth.File, tool string) []string {
	if r.tenant != "" {
		return []string{r.tenant}
	}
	var tenants []string
	for _, rule := range file.Rules {
		if rule.Tool == tool {
			tenant, _, _ := strings.Cut(rule.Scope, "/") // * stands for a tenant that no rule names
			tenants = append(tenants, tenant)
		}
	}
	return tenants
}

// Denies reports whether a rule denies the tool of this name.
func (a *Agent) Denies(tool string) bool { return a.rules.decide(tool) == actauth.Deny }
