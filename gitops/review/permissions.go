package review

import (
	"cmp"
	"slices"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/sets"
	"git-loopengine/project/access"
)

func (p *pair) comparePermissions() error {
	if err := cmp.Or(p.before.readAccess(), p.after.readAccess()); err != nil {
		return err
	}
	before, after := p.before.access, p.after.access
	changes, arriving := access.Compare(before, after), sets.Without(p.after.tools.Names(), p.before.tools.Names())
	p.reportConfigChanges(after.Rules, len(arriving) > 0)
	p.Specialists = changes.Specialists
	for _, fault := range newFaults(before.SpecialistFaults.Errors(), after.SpecialistFaults.Errors()) {
		p.unknown("%s:%d: %s; what it allows cannot be read", fault.File, fault.Line, fault.Message)
	}
	faults := after.Rules.Faults.Errors()
	if after.Rules.Unreadable {
		p.unknown("%s:%d cannot be read, so any decision may have changed: %s",
			agent.RulesFile, faults[0].Line, faults[0].Message)
		return nil
	}
	for _, fault := range newFaults(before.Rules.Faults.Errors(), faults) {
		p.unknown("%s:%d: %s; what the runtime makes of that is not known", agent.RulesFile, fault.Line, fault.Message)
	}
	if before.Rules.Unreadable {
		p.note("the earlier %s cannot be read, and is taken to deny everything", agent.RulesFile)
	}
	p.listPermissions(changes, arriving)
	p.reportUnnamedTools(after.Rules)
	p.sortPermissions()
	return nil
}

// readAccess reads what an agent can do. Rules that lead out of the repository count as unreadable.
func (s *side) readAccess() (err error) {
	s.access, err = access.Of(s.Agent)
	if s.gate.rules.Exists() && !s.gate.rules.IsFile() {
		fault := finding.Finding{Severity: finding.Error, Line: 1, Message: "it is not a file of this repository"}
		s.access.Rules = &actauth.File{Default: actauth.Deny, Unreadable: true, Faults: finding.List{fault}}
	}
	return err
}

func newFaults(before, after finding.List) finding.List {
	known := map[[2]string]int{}
	for _, fault := range before {
		known[[2]string{fault.File, fault.Message}]++
	}
	return slices.DeleteFunc(slices.Clone(after), func(fault finding.Finding) bool {
		key := [2]string{fault.File, fault.Message}
		known[key]--
		return known[key] >= 0
	})
}

func (p *pair) listPermissions(changes access.Changes, arriving []string) {
	can, had, has := p.after.access, p.before.providers(), p.after.providers()
	add := func(permission Permission) {
		permission.Ability = cmp.Or(winner(has[permission.Tool]).ability, winner(had[permission.Tool]).ability)
		p.Permissions = append(p.Permissions, permission)
	}
	tables, denied := can.Rules.Tables(can.Name, arriving), actauth.Of(actauth.Deny)
	for _, tool := range arriving {
		for _, cell := range tables[tool] {
			change := actauth.DecisionChange{
				Tool: tool, Scope: cell.Scope, Before: denied, After: cell.Decisions,
				Loosened: cell.Decisions != denied,
			}
			add(Permission{DecisionChange: change, New: true})
		}
	}
	_, computed := p.after.gate.settings["config"]
	listed := map[actauth.DecisionChange]bool{}
	for _, change := range changes.Rules {
		// A rule decides nothing for a tool that has gone, or that only specialists call.
		lacking := p.after.tools.Complete && p.after.abilities != nil && !computed && has[change.Tool] == nil
		moot := lacking && (had[change.Tool] != nil || can.IsInner(change.Tool))
		if !moot && tables[change.Tool] == nil {
			listed[change] = true
			add(Permission{DecisionChange: change})
		}
	}
	for _, change := range changes.Inner {
		if !listed[change] {
			add(Permission{DecisionChange: change, Inner: true})
		}
	}
}

// reportUnnamedTools asks whether a tool of any new name would be denied.
func (p *pair) reportUnnamedTools(rules *actauth.File) {
	known := sets.Of(p.after.tools.Names())
	denied := rules.Default == actauth.Deny && !slices.ContainsFunc(rules.Rules, func(rule actauth.Rule) bool {
		return rule.Decision != actauth.Deny && !known[rule.Tool]
	})
	for _, unnamed := range p.after.tools.Unnamed {
		if slices.Contains(p.before.tools.Unnamed, unnamed) {
			continue
		}
		if denied {
			p.note("%s; the rules deny every other name", unnamed)
		} else {
			p.unknown("%s, and the rules do not deny every other name", unnamed)
		}
	}
}

// sortPermissions puts the tools that are loosened first, and keeps each tool's rows together.
func (p *pair) sortPermissions() {
	rank := map[string]int{}
	for _, permission := range p.Permissions {
		if permission.Loosened && permission.New {
			rank[permission.Tool] = 1
		} else if permission.Loosened {
			rank[permission.Tool] = 2
		}
	}
	slices.SortStableFunc(p.Permissions, func(a, b Permission) int {
		return cmp.Or(rank[b.Tool]-rank[a.Tool], cmp.Compare(a.Ability, b.Ability), cmp.Compare(a.Tool, b.Tool))
	})
}
