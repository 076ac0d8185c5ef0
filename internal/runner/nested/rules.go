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
	sets []*actauth.RuleSet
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
		r.sets = append(r.sets, file.For(r.agent))
	}
	return nil
}

// possible returns what the rules may give a call inside a run, for each file and each tenant that it may be for.
func (r *rules) possible(arguments actauth.Arguments, name string, otherNames ...string) (all []actauth.Decisions) {
	for _, set := range r.sets {
		tenants, known := []string{r.tenant}, true
		if r.tenant == "" || strings.Contains(r.tenant, "/") {
			tenants, known = set.Tenants(append(otherNames, name)...)
		}
		if !known {
			return []actauth.Decisions{actauth.Of(actauth.Deny)}
		}
		for _, tenant := range tenants {
			call := actauth.Call{Tool: name, Scope: tenant + "/" + r.environment, Arguments: arguments}
			all = append(all, set.Inside(call, otherNames...))
		}
	}
	return all
}

// decide returns the strictest decision that the rules may give a call.
func (r *rules) decide(arguments actauth.Arguments, name string, otherNames ...string) actauth.Decision {
	possible := actauth.Of(actauth.Allow)
	for _, some := range r.possible(arguments, name, otherNames...) {
		possible |= some
	}
	return possible.Strictest()
}

// deniesAll says whether no arguments would get a call through.
func (r *rules) deniesAll(name string, otherNames ...string) bool {
	return slices.Contains(r.possible(nil, name, otherNames...), actauth.Of(actauth.Deny))
}

// Denies says whether the rules deny a specialist every task.
func (a *Agent) Denies(specialist string) bool { return a.rules.deniesAll(specialist) }

// deniesTask says whether the rules may deny a specialist one task. The runtime has judged a tool file's
// call already, so that one is refused only if the rules leave no other outcome.
func (a *Agent) deniesTask(specialist, task string) bool {
	arguments := actauth.Arguments{"task": task}
	if !a.fromTool() {
		return a.rules.decide(arguments, specialist) == actauth.Deny
	}
	return slices.ContainsFunc(a.rules.sets, func(set *actauth.RuleSet) bool {
		alone := a.rules
		alone.sets = []*actauth.RuleSet{set}
		return !slices.ContainsFunc(alone.possible(nil, specialist), func(some actauth.Decisions) bool {
			return some != actauth.Of(actauth.Deny)
		})
	})
}
