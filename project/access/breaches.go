package access

import (
	"fmt"
	"slices"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/policy"
	"git-loopengine/ability/source"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

// Breach is a way in which an agent goes beyond a policy.
type Breach struct {
	finding.Finding
	// Key stays the same while the breach does.
	Key string
	// Rule is set if a rule of actauth.yml passes the Limit.
	Rule  actauth.Rule
	Limit actauth.Limit
}

// Breaches holds an agent, which has some tools, against a policy.
func (a Access) Breaches(tools project.Toolset, p policy.Policy) (found []Breach) {
	add := func(file string, line int, key, message, fix string) *Breach {
		found = append(found, Breach{Key: key, Finding: finding.Finding{
			ID: policy.IDBreach, Severity: finding.Error, File: file, Line: max(line, 1), Column: 1,
			Message: text.OneLine(message), Fix: text.OneLine(fix + ", or change " + policy.File),
		}})
		return &found[len(found)-1]
	}
	if p.Sources != nil {
		abilities, _ := a.Abilities() // their faults are findings of their own
		recorded, _ := a.Record()
		for _, installed := range abilities {
			if from := refusedSource(installed, p); from != "" {
				add(a.Path(agent.RecordFile), recorded.Line(installed.Name), installed.Name+" "+from,
					installed.Name+" is from "+from+", which the policy does not allow", "remove it")
			}
		}
	}
	if len(p.Limits) == 0 {
		return found
	}
	for _, b := range a.passedLimits(tools, p.Limits) {
		key := fmt.Sprintln(b.Call.Tool, b.Rule.Decision, b.Rule.Scope, b.Rule.When(), b.Limit)
		fix := fmt.Sprintf("add a rule that says %s for it in %s", b.Limit.AtMost, b.Limit.Scope)
		switch {
		case a.RulesInline && b.Unproven:
			add(a.ConfigFile(), 1, key, "the config sets the rules, so "+b.String(),
				"move the rules to "+agent.RulesFile)
		case b.Rule.Line == 0:
			add(a.Path(agent.RulesFile), a.Rules.DefaultLine, key, "for want of a rule, "+b.String(), fix)
		default:
			breach := add(a.Path(agent.RulesFile), b.Rule.Line, key, b.String(), "write "+string(b.Limit.AtMost))
			breach.Rule, breach.Limit = b.Rule, b.Limit
		}
	}
	return found
}

func refusedSource(installed project.Ability, p policy.Policy) string {
	if installed.Entry == nil {
		return ""
	} else if installed.HasLock() {
		return p.Refuses(installed.Pin())
	}
	return p.Refuses(source.Pin{Spec: installed.Entry.Spec})
}

func (a Access) passedLimits(tools project.Toolset, limits []actauth.Limit) (found []actauth.Breach) {
	open, names := actauth.Absent(string(actauth.Allow)).For(""), tools.Names()
	for _, rule := range a.Rules.Rules {
		if !tools.Complete && !tools.IsBuiltIn(rule.Tool) {
			names = append(names, rule.Tool)
		}
	}
	for _, limit := range limits {
		// A tool whose name cannot be read may have any.
		if !tools.Complete {
			names = append(names, limit.Tool)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if !a.RulesInline {
			found = append(found, a.Rules.Breaches(limits, name, name)...)
			continue
		}
		for _, b := range open.Breaches(limits, name, name) {
			b.Unproven = true
			found = append(found, b)
		}
	}
	seen := map[string]bool{}
	for _, grantee := range a.Specialists.ExplainAll() {
		for _, inner := range grantee.Tools {
			if seen[inner.Name] || !inner.Offered {
				continue
			}
			// Inside a run the stricter of its names decides, and a tool that no rule names is allowed.
			passed := open.Breaches(limits, inner.Name, inner.Name, inner.Remote)
			for _, name := range []string{inner.Name, inner.Remote} {
				if a.Rules.Names(name) && len(passed) > 0 {
					passed = a.Rules.Breaches(limits, name, inner.Name, inner.Remote)
				}
			}
			seen[inner.Name], found = true, append(found, passed...)
		}
	}
	return found
}
