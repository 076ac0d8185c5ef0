package actauth

import "maps"

// Inside returns what may happen to a call inside a specialist's run, where a tool may have other names too.
// The strictest rule for any of them decides. A tool that no rule names at all is allowed.
func (s *RuleSet) Inside(call Call, otherNames ...string) Decisions {
	// ruled are the decisions that rules may give. unruled says that none may apply.
	ruled, unruled, otherwise := Of(), true, Allow
	for _, name := range append(otherNames, call.Tool) {
		if call.Tool = name; !s.Names(name) {
			continue
		}
		earlier, wasUnruled := ruled, unruled
		ruled, unruled, otherwise = Of(), false, s.Default
		for _, c := range s.winners(call) {
			if c.index < 0 {
				ruled, unruled = ruled|earlier, wasUnruled
				continue
			} else if wasUnruled {
				ruled |= Of(c.Decision)
			}
			for _, other := range earlier.List() {
				ruled |= Of(Of(other, c.Decision).Strictest())
			}
		}
	}
	if unruled {
		ruled |= Of(otherwise)
	}
	return ruled
}

// Tenants returns some that stand for all, as far as the rules for some tools go. It fails past MaxSteps.
func (s *RuleSet) Tenants(tools ...string) (tenants []string, ok bool) {
	var lists [][]*candidate
	for _, tool := range tools {
		lists = append(lists, s.of(tool))
	}
	b := &budget{}
	for _, g := range grids(b, lists...) {
		for _, sample := range g.axes[0].samples {
			tenants = append(tenants, sample.Name)
		}
	}
	return tenants, !b.spent()
}

// AsInside returns the rules as they apply inside a specialist's run. There a tool that no rule names is allowed,
// so it adds an allow for each tool that only the other set names.
func (s *RuleSet) AsInside(other *RuleSet) *RuleSet {
	inside := *s
	inside.byTool = maps.Clone(s.byTool)
	for tool := range other.byTool {
		if !s.Names(tool) {
			inside.byTool[tool] = []*candidate{fallback(Allow)}
		}
	}
	return &inside
}
