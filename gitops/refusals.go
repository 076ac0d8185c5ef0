package gitops

import (
	"fmt"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/gitops/merge"
	"git-loopengine/project/access"
)

// refuseForeignRules refuses a package whose rules loosen a tool that it does not ship.
func refuseForeignRules(p Proposal, sides merge.Sides) error {
	changes, err := access.Between(sides.Base, sides.Theirs)
	if err != nil {
		return err
	}
	shipped := ability.RecordedTools(p.entry)
	if p.Installed.Entry != nil {
		shipped = append(shipped, ability.RecordedTools(*p.Installed.Entry)...)
	}
	var foreign []string
	for _, change := range changes.Rules {
		if !change.Loosened || slices.Contains(shipped, change.Tool) {
			continue
		}
		if tightens, err := asksInsideSpecialist(sides, change); err != nil {
			return err
		} else if !tightens {
			foreign = append(foreign,
				fmt.Sprintf("%s in %s: %s -> %s", change.Tool, change.Scope, change.Before, change.After))
		}
	}
	if len(foreign) == 0 {
		return nil
	}
	return fmt.Errorf("%s would loosen tools that it does not ship, so nothing was changed:\n  %s\n"+
		"pass --allow-foreign-rules if you want that", sides.Labels.Theirs, strings.Join(foreign, "\n  "))
}

// asksInsideSpecialist recognises an ask rule for a tool that only a specialist has. In
// there a tool that no rule names is allowed, so the rule restricts.
func asksInsideSpecialist(sides merge.Sides, change actauth.DecisionChange) (bool, error) {
	specialists, _ := sides.Theirs.Specialists()
	if change.After.Has(actauth.Allow) || !specialists.IsInnerTool(change.Tool) {
		return false, nil
	}
	rules, err := sides.Base.Rules()
	if err != nil ||
		slices.ContainsFunc(rules.Rules, func(rule actauth.Rule) bool { return rule.Tool == change.Tool }) {
		return false, err
	}
	taken, err := takenNamesOf(sides.Ours, sides.To.Name)
	return err == nil && taken.Tool(change.Tool) == "", err
}

// refuseModelKey refuses a package that gives a server the key which the agent's config names.
func refuseModelKey(p Proposal) error {
	config, err := p.Installed.Agent.Config()
	for _, variable := range ability.ServerVariables(p.placement.MCP, p.placement.Ability.Servers, nil) {
		if variable.Name == config.APIKey.Variable {
			return fmt.Errorf("%s would give a server %s, which is the key of the agent's model, "+
				"so nothing was changed",
				merge.Label(p.Installed.Name, &p.placement.Lock), variable.Name)
		}
	}
	return err
}
