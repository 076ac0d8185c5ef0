package review

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/finding"
)

func (p *pair) comparePermissions() error {
	before, oldFaults, errBefore := p.before.gate.decisions()
	after, faults, errAfter := p.after.gate.decisions()
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return err
	}
	arriving := slices.DeleteFunc(slices.Sorted(maps.Keys(p.after.tools.byName)), p.before.tools.has)
	p.reportConfigChanges(after, len(arriving) > 0)
	p.compareSpecialists()
	if after.Unreadable {
		p.unknown("%s:%d cannot be read, so any decision may have changed: %s", agent.RulesFile, faults[0].Line, faults[0].Message)
		return nil
	}
	for _, fault := range newFaults(oldFaults, faults) {
		p.unknown("%s:%d: %s; what the runtime makes of that is not known", agent.RulesFile, fault.Line, fault.Message)
	}
	if before.Unreadable {
		p.note("the earlier %s cannot be read, and is taken to deny everything", agent.RulesFile)
	}
	before = asNamed(before, p.before.Name, p.after.Name)
	p.compareRules(before, after, arriving)
	p.compareInnerRules(before, after)
	p.reportUnnamedTools(after)
	for i, permission := range p.Permissions {
		p.Permissions[i].Ability = cmp.Or(p.after.tools.winner(permission.Tool).ability, p.before.tools.winner(permission.Tool).ability)
	}
	p.sortPermissions()
	return nil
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

// asNamed returns the rules of a renamed agent as they would read under its new name.
func asNamed(file *actauth.File, old, name string) *actauth.File {
	renamed := *file
	renamed.Rules = slices.Clone(file.Rules)
	swapped := map[string]string{old: name, name: old}
	for i, rule := range renamed.Rules {
		if parts := strings.Split(rule.Scope, "/"); len(parts) == 3 && swapped[parts[2]] != "" {
			renamed.Rules[i].Scope = parts[0] + "/" + parts[1] + "/" + swapped[parts[2]]
		}
	}
	return &renamed
}

func (p *pair) compareRules(before, after *actauth.File, arriving []string) {
	tables, denied := after.Tables(p.after.Name, arriving), actauth.Of(actauth.Deny)
	for _, tool := range arriving {
		for _, cell := range tables[tool] {
			change := actauth.Change{Tool: tool, Scope: cell.Scope, Before: denied, After: cell.Decisions, Loosened: cell.Decisions != denied}
			p.Permissions = append(p.Permissions, Permission{Change: change, New: true})
		}
	}
	for _, change := range actauth.Compare(p.after.Name, before, after) {
		// A rule decides nothing for a tool that has gone, or that only specialists call.
		lacking := p.after.tools.complete && !p.after.tools.has(change.Tool)
		if moot := lacking && (p.before.tools.has(change.Tool) || p.isInner(change.Tool)); !moot && tables[change.Tool] == nil {
			p.Permissions = append(p.Permissions, Permission{Change: change})
		}
	}
}

func (p *pair) isInner(tool string) bool {
	return tool != actauth.OtherTools && p.after.specialists.IsInnerTool(tool)
}

// compareInnerRules catches what the default hides: inside a run, a tool whose last rule goes is allowed.
func (p *pair) compareInnerRules(before, after *actauth.File) {
	if len(p.after.specialists.Grantees()) == 0 {
		return
	}
	for _, change := range actauth.Compare(p.after.Name, before.Inside(after), after.Inside(before)) {
		if p.isInner(change.Tool) && !slices.Contains(p.Permissions, Permission{Change: change}) {
			p.Permissions = append(p.Permissions, Permission{Change: change, Inner: true})
		}
	}
}

// reportUnnamedTools asks whether a tool of any new name would be denied.
func (p *pair) reportUnnamedTools(rules *actauth.File) {
	denied := rules.Default == actauth.Deny && !slices.ContainsFunc(rules.Rules, func(rule actauth.Rule) bool {
		return rule.Decision != actauth.Deny && !p.after.tools.has(rule.Tool)
	})
	for _, unnamed := range p.after.tools.unnamed {
		if slices.Contains(p.before.tools.unnamed, unnamed) {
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

func (p *pair) compareSpecialists() {
	var oldFaults, faults finding.List
	p.before.specialists, oldFaults = specialist.Load(p.before.folder)
	p.after.specialists, faults = specialist.Load(p.after.folder)
	p.Specialists = specialist.Compare(p.before.specialists, p.after.specialists)
	for _, fault := range newFaults(oldFaults.Errors(), faults.Errors()) {
		p.unknown("%s:%d: %s; what it allows cannot be read", fault.File, fault.Line, fault.Message)
	}
}
