package check

import (
	"fmt"
	"slices"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
)

// checkRules holds the rules against the tools.
func (v *view) checkRules() {
	unlisted := v.checkUnlisted()
	tools, err := v.Tools()
	if v.failed(err) || v.Rules.Unreadable || v.RulesInline {
		return
	}
	file := v.Path(agent.RulesFile)
	ruled := ruledTools(v.Rules.Rules)
	for _, tool := range tools.Tools {
		if ruled[tool.Name] {
			continue
		}
		v.warn(place{tool.ListedIn, tool.Line, tool.Column}, IDToolWithoutRule, ruleFix(file, tool.Name),
			"the tool %s has no rule, so %s", tool.Name, outcome[v.Rules.Default])
	}

	names := slices.Concat(tools.Names(), unlisted, specialist.Names(v.Specialists.Specialists))
	known := sets.Of(names)
	if !tools.Complete {
		// A rule may be for a tool that we cannot see, unless it is close to one that lacks a rule.
		names = slices.DeleteFunc(names, func(name string) bool { return ruled[name] })
	}
	for _, rule := range v.Rules.Rules {
		if tools.IsBuiltIn(rule.Tool) {
			v.warn(place{file, rule.Line, rule.Column}, actauth.IDNeverApplies, "delete the rule",
				"%s never decides: %s is built into the runtime, and no rule gates it", subject(rule), rule.Tool)
			continue
		}
		if rule.Tool == "" || rule.Glob() || known[rule.Tool] || v.Specialists.IsInnerTool(rule.Tool) {
			continue
		}
		fix := "correct the name or delete the rule; for a tool that exists only at run time, add `# " + directive +
			" " + IDUnknownTool + "`"
		if near := text.Near(rule.Tool, names); len(near) > 0 {
			fix = "did you mean " + near[0] + "?"
		} else if !tools.Complete {
			continue
		}
		v.warn(place{file, rule.Line, rule.Column}, IDUnknownTool, fix,
			"%s is for the tool %s, which the agent does not have", subject(rule), rule.Tool)
	}
}

var outcome = map[actauth.Decision]string{
	actauth.Deny: "every call is denied", actauth.Ask: "every call asks", actauth.Allow: "every call is allowed",
}

func subject(rule actauth.Rule) string {
	if rule.Name == "" {
		return "this rule"
	}
	return rule.Label()
}

func ruleFix(file, tool string) string {
	return fmt.Sprintf(`add to %s: - { scope: "*/*", tool: %s, decision: ask }`, file, tool)
}

func ruledTools(rules []actauth.Rule) map[string]bool {
	ruled := make(map[string]bool, len(rules))
	for _, rule := range rules {
		ruled[rule.Tool] = true
	}
	return ruled
}
