package actauth

import "slices"

// Cell is a row of a tool's table. A call takes the last row that matches it.
type Cell struct {
	Scope     string    `json:"scope"`
	Decisions Decisions `json:"decisions"`
}

// Table returns the decisions for a tool, by the scopes of its rules.
func (s *RuleSet) Table(tool string) (cells []Cell) {
	list := s.of(tool)
	if first := list[0]; first.when == nil && first.scope.text == AnyScope {
		return []Cell{{AnyScope, Of(first.Decision)}}
	}
	b := &budget{}
	decisions := make([]Decisions, len(list))
	for _, g := range grids(b, list) {
		for i, c := range list {
			for _, here := range g.cellsOf(c) {
				if here[0][0] != c {
					continue
				} else if decisions[i] |= decisionsOf(g.mayDecide(here[0])); c.when == nil {
					break
				}
			}
		}
	}
	if b.spent() {
		return []Cell{{AnyScope, decisionsOf(list)}}
	}
	for i, c := range slices.Backward(list) {
		if decisions[i] != 0 && (len(cells) != 1 || cells[0] != Cell{AnyScope, decisions[i]}) {
			cells = append(cells, Cell{c.scope.text, decisions[i]})
		}
	}
	return cells
}

// Denies says whether every call of a tool is denied.
func (s *RuleSet) Denies(tool string) bool {
	return !slices.ContainsFunc(s.Table(tool), func(c Cell) bool { return c.Decisions != Of(Deny) })
}
