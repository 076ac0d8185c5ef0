// Package access says what an agent can do, how that changes, and by which rule.
package access

import (
	"cmp"
	"errors"
	"slices"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

// Access is what an agent can do, as far as its files show.
type Access struct {
	*project.Agent
	// Name is the agent's name at run time, which scopes end in.
	Name string
	// Rules are those of actauth.yml. Without that file they hold only the config's default.
	Rules *actauth.RuleSet
	// HasRules says that there is an actauth.yml.
	// RulesInline says that the config sets rules, so that the runtime ignores it.
	HasRules, RulesInline bool
	// ConfigDefault is where the config sets the default that applies for want of an actauth.yml.
	// Its Value is empty if it is computed.
	ConfigDefault *agent.Setting
	Specialists   *specialist.Set
	// SpecialistFaults have paths that are relative to the agent's folder.
	SpecialistFaults finding.List
}

// Of reads an agent. Faults in its files are no error: see Rules.Faults and SpecialistFaults.
func Of(a *project.Agent) (Access, error) {
	config, errConfig := a.Config()
	rules, err := a.Rules()
	_, err = finding.Split(err)
	can := Access{Agent: a, Name: cmp.Or(config.Name, a.Name), RulesInline: config.Sets("rules")}
	can.Specialists, can.SpecialistFaults = a.Specialists()
	if can.HasRules = a.Snapshot.IsFile(a.Path(agent.RulesFile)); !can.HasRules && a.Entry != "" {
		for _, setting := range a.Settings() {
			if setting.Key == "defaultDecision" {
				rules, can.ConfigDefault = actauth.Absent(setting.Value), &setting
			}
		}
	}
	can.Rules = rules.For(can.Name)
	return can, errors.Join(errConfig, err)
}

// RuleFindings returns all that is wrong with actauth.yml.
func (a Access) RuleFindings() finding.List {
	data, _ := a.Read(agent.RulesFile) // Of has read it
	return slices.Concat(a.Rules.Faults, a.Rules.Lint(), text.Hidden(data)).In(a.Path(agent.RulesFile))
}

// Changes are the differences in what an agent can do.
type Changes struct {
	// Rules are the decisions that change. Inner are those that change only inside a specialist's run.
	Rules, Inner []actauth.DecisionChange
	Specialists  []specialist.Change
}

// Compare says how an agent's access changes. It may have been renamed in between.
func Compare(before, after Access) Changes {
	was, is := before.Rules, after.Rules
	changes := Changes{
		Rules:       actauth.Compare(was, is),
		Specialists: specialist.Compare(before.Specialists, after.Specialists),
	}
	if len(after.Specialists.Grantees()) > 0 {
		// Inside a run, a tool whose last rule goes is allowed.
		changes.Inner = slices.DeleteFunc(actauth.Compare(was.AsInside(is), is.AsInside(was)),
			func(change actauth.DecisionChange) bool { return !after.IsInner(change.Tool) })
	}
	return changes
}

// Between is Compare for a caller that cannot go on with rules that do not parse.
func Between(before, after *project.Agent) (Changes, error) {
	_, errOld := before.Rules()
	_, errNew := after.Rules()
	was, errBefore := Of(before)
	now, errAfter := Of(after)
	if err := cmp.Or(errOld, errNew, errBefore, errAfter); err != nil {
		return Changes{}, err
	}
	return Compare(was, now), nil
}

// IsInner says whether a rule for this name can govern a tool inside a specialist's run.
func (a Access) IsInner(tool string) bool {
	return tool != actauth.OtherTools && a.Specialists.IsInnerTool(tool)
}

// Cells returns the decisions for one of the agent's own tools.
func (a Access) Cells(tool string) []actauth.Cell {
	if a.RulesInline {
		return []actauth.Cell{{Scope: actauth.AnyScope, Decisions: actauth.Unknown}}
	}
	return a.Rules.Table(tool)
}
