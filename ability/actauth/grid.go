package actauth

import (
	"encoding/binary"
	"iter"
	"slices"
	"strings"

	"git-loopengine/internal/glob"
)

// grid has a few tenants and environments, which stand for all that some lists of rules can tell apart.
type grid struct {
	*budget
	reading
	// axes are the tenants and the environments.
	axes     [2]axis
	byArea   map[[2]int][][]*candidate
	lists    int
	deciding map[string][]*candidate
}

type axis struct {
	places  map[string]int
	globs   []glob.Glob
	samples []glob.Sample
	// matched has the samples that each glob matches.
	matched [][]int
}

func (a *axis) place(g glob.Glob) int {
	key := g.String()
	if _, known := a.places[key]; !known {
		a.places[key], a.globs = len(a.globs), append(a.globs, g)
	}
	return a.places[key]
}

// cell is a tenant and an environment of a grid.
type cell [2]int

// preferredNames make the calls that are shown look familiar.
var preferredNames = [2][]string{{"default", "other"}, {"production", "development"}}

// grids returns a grid for each reading that some lists of rules can tell from the other.
func grids(b *budget, lists ...[]*candidate) []*grid {
	all := []*grid{newGrid(b, library, lists)}
	if slices.ContainsFunc(slices.Concat(lists...), func(c *candidate) bool {
		return c.when != nil || strings.Contains(c.scope.text, "[")
	}) {
		all = append(all, newGrid(b, port, lists))
	}
	return all
}

func newGrid(b *budget, r reading, lists [][]*candidate) *grid {
	g := &grid{budget: b, reading: r, byArea: map[[2]int][][]*candidate{}, lists: len(lists)}
	g.deciding = map[string][]*candidate{}
	g.axes[0].places, g.axes[1].places = map[string]int{}, map[string]int{}
	for i, list := range lists {
		for _, c := range list {
			for _, area := range c.scope.areas[r] {
				at := g.placeOf(area)
				if g.byArea[at] == nil {
					g.byArea[at] = make([][]*candidate, len(lists))
				}
				if rules := g.byArea[at][i]; len(rules) == 0 || rules[len(rules)-1].when != nil {
					g.byArea[at][i] = append(rules, c)
				}
			}
		}
	}
	for i := range g.axes {
		a, ok := &g.axes[i], !b.spent()
		if ok {
			a.samples, ok = glob.Samples(a.globs, '/', preferredNames[i]...)
		}
		if a.matched = make([][]int, len(a.globs)); !ok {
			b.steps = MaxSteps + 1
		}
		for j, sample := range a.samples {
			b.spend(len(sample.Matches))
			for _, place := range sample.Matches {
				a.matched[place] = append(a.matched[place], j)
			}
		}
	}
	return g
}

func (g *grid) placeOf(area [2]glob.Glob) [2]int {
	return [2]int{g.axes[0].place(area[0]), g.axes[1].place(area[1])}
}

// cellsOf returns the cells in a rule's scope, each with the contenders of each list: the rules that match there,
// in the order in which they are tried, up to the first that always applies. The lists hold only until the next cell.
func (g *grid) cellsOf(c *candidate) iter.Seq2[cell, [][]*candidate] {
	return func(yield func(cell, [][]*candidate) bool) {
		contenders := make([][]*candidate, g.lists)
		for _, globs := range c.scope.areas[g.reading] {
			at := g.placeOf(globs)
			// Where an earlier rule has the same area, one cell shows as much as all of them.
			hidden := !slices.ContainsFunc(g.byArea[at], func(rules []*candidate) bool {
				return slices.Contains(rules, c)
			})
		area:
			for _, tenant := range g.axes[0].matched[at[0]] {
				for _, environment := range g.axes[1].matched[at[1]] {
					here := cell{tenant, environment}
					if g.fill(contenders, here); g.spent() || !yield(here, contenders) {
						return
					} else if hidden {
						break area
					}
				}
			}
		}
	}
}

func (g *grid) fill(contenders [][]*candidate, here cell) {
	for i := range contenders {
		contenders[i] = contenders[i][:0]
	}
	for _, tenant := range g.axes[0].samples[here[0]].Matches {
		for _, environment := range g.axes[1].samples[here[1]].Matches {
			g.steps++
			for i, rules := range g.byArea[[2]int{tenant, environment}] {
				contenders[i], g.steps = append(contenders[i], rules...), g.steps+len(rules)/2
			}
		}
	}
	for i, list := range contenders {
		slices.SortFunc(list, func(a, b *candidate) int { return a.turn - b.turn })
		contenders[i] = untilCertain(slices.Compact(list))
	}
}

func (g *grid) scopeOf(here cell) string {
	return g.axes[0].samples[here[0]].Name + "/" + g.axes[1].samples[here[1]].Name
}

// turnsOf names some lists of contenders.
func turnsOf(lists ...[]*candidate) string {
	var key []byte
	for _, list := range lists {
		for _, c := range list {
			key = binary.AppendUvarint(key, uint64(c.turn+1))
		}
		key = append(key, 0)
	}
	return string(key)
}

// mayDecide is the function of that name, asked once for each list.
func (g *grid) mayDecide(list []*candidate) []*candidate {
	if len(list) == 1 {
		return list
	}
	key := turnsOf(list)
	if g.deciding[key] == nil {
		g.deciding[key] = slices.Clone(mayDecide(g.budget, g.reading, list))
	}
	return g.deciding[key]
}
