package review

import (
	"cmp"
	"fmt"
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
	p.reportGate(after.Rules)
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
	p.listFreedBuiltIns()
	return nil
}

// readAccess reads what an agent can do. Rules that lead out of the repository count as unreadable.
func (s *side) readAccess() (err error) {
	s.access, err = access.Of(s.Agent)
	if s.gate.rules.Exists() && !s.gate.rules.IsFile() {
		fault := finding.Finding{Severity: finding.Error, Line: 1, Message: "it is not a file of this repository"}
		s.access.Rules = (&actauth.File{Default: actauth.Deny, Unreadable: true, Faults: finding.List{fault}}).For("")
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
	arrives, denied := sets.Of(arriving), actauth.Of(actauth.Deny)
	for _, tool := range arriving {
		for _, cell := range can.Cells(tool) {
			change := actauth.DecisionChange{
				Tool: tool, Scope: cell.Scope, Before: denied, After: cell.Decisions,
				Loosened: cell.Decisions != denied,
			}
			add(Permission{DecisionChange: change, New: true})
		}
	}
	config, _ := p.after.Config() // readGate has its error
	listed := map[string]bool{}
	keyOf := func(c actauth.DecisionChange) string { return fmt.Sprint(c.Tool, " ", c.Scope, c.Before, c.After) }
	for _, change := range changes.Rules {
		// A rule decides nothing for a tool that has gone, or that only specialists call.
		lacking := p.after.tools.Complete && p.after.abilities != nil && !config.Computed && has[change.Tool] == nil
		moot := lacking && (had[change.Tool] != nil || can.IsInner(change.Tool)) || p.after.tools.IsBuiltIn(change.Tool)
		if can.RulesInline {
			change.Before, change.After, change.Call = actauth.Unknown, actauth.Unknown, nil
		}
		if !moot && !arrives[change.Tool] && !listed[keyOf(change)] {
			listed[keyOf(change)] = true
			add(Permission{DecisionChange: change})
		}
	}
	for _, change := range changes.Inner {
		if !listed[keyOf(change)] {
			add(Permission{DecisionChange: change, Inner: true})
		}
	}
}

// listFreedBuiltIns finds a tool that stood in for one of the runtime's own and has gone,
// so that no rule gates the name.
func (p *pair) listFreedBuiltIns() {
	open := actauth.Absent(string(actauth.Allow)).For("")
	for _, name := range agent.BuiltInTools {
		if p.before.tools.IsBuiltIn(name) || !p.after.tools.IsBuiltIn(name) {
			continue
		}
		for _, change := range actauth.CompareTool(name, p.before.access.Rules, open) {
			p.Permissions = append(p.Permissions, Permission{DecisionChange: change})
		}
	}
}

// finishPermissions notes the rules behind each row, and keeps each tool's rows together.
func (p *pair) finishPermissions() {
	digests := map[string]string{}
	for i, row := range p.Permissions {
		if digests[row.Tool] == "" {
			digests[row.Tool] = p.after.access.Rules.Digest(row.Tool)
		}
		p.Permissions[i].rules = digests[row.Tool]
	}
	slices.SortStableFunc(p.Permissions, func(a, b Permission) int {
		return cmp.Or(cmp.Compare(a.Ability, b.Ability), cmp.Compare(a.Tool, b.Tool))
	})
}
