package actauth

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
)

// MaxSteps bounds the work of one comparison. Past it, the answer is that anything may happen.
const MaxSteps = 10_000_000

// budget counts the steps that were taken.
type budget struct{ steps int }

func (b *budget) spend(steps int) bool {
	b.steps += steps
	return !b.spent()
}

func (b *budget) spent() bool { return b.steps > MaxSteps }

// diagram says which rule decides for which arguments. It is an ordered decision diagram: each node
// branches on a variable, and equal nodes are shared, so that rules on many arguments stay small.
type diagram struct {
	*budget
	variables []variable
	// places leads from a field to its variable, and from a test's key to its own, if it has one.
	places map[string]int
	nodes  []node
	unique map[string]ref
	chosen map[[3]ref]ref
	// exact says that the variables leave out no outcome.
	exact bool
}

// variable is an argument with its domain, or else a test that is taken to be free to hold or not.
type variable struct {
	field string
	*domain
	test *condition
}

type node struct {
	variable int
	next     []ref
}

// ref is the place of a node. Below 0 it is a leaf.
type ref int

const never, always ref = -1, -2

func leaf(place int) ref { return ref(-1 - place) }

func (r ref) place() int { return int(-1 - r) }

// newDiagram has a variable for each argument that some lists of rules look at. If loose, the comparisons of an
// argument whose domain is not exact are free, so that the diagram has every outcome, and maybe more.
func newDiagram(b *budget, loose bool, lists ...[]*candidate) *diagram {
	d := &diagram{budget: b, places: map[string]int{}, unique: map[string]ref{}, chosen: map[[3]ref]ref{}, exact: true}
	var tests []*condition
	byField := map[string][]*condition{}
	for _, c := range slices.Concat(lists...) {
		c.when.eachTest(func(test *condition) {
			tests, byField[test.field] = append(tests, test), append(byField[test.field], test)
		})
	}
	add := func(key string, v variable) {
		if _, known := d.places[key]; !known {
			d.places[key], d.variables = len(d.variables), append(d.variables, v)
		}
	}
	domains := map[string]*domain{}
	for _, test := range tests {
		if test.kind == comparison && domains[test.field] == nil {
			domains[test.field] = domainOf(byField[test.field])
			d.exact = d.exact && domains[test.field].exact
			d.spend(len(domains[test.field].values))
		}
		free := test.kind == faulty || loose && !domains[test.field].exact
		if !free {
			add("."+test.field, variable{field: test.field, domain: domains[test.field]})
		}
		if free || test.op == opContains {
			add("?"+test.key, variable{field: test.field, test: test})
		}
	}
	return d
}

func (d *diagram) node(variable int, next []ref) ref {
	if !slices.ContainsFunc(next, func(r ref) bool { return r != next[0] }) {
		return next[0]
	}
	key := binary.AppendUvarint(nil, uint64(variable))
	for _, r := range next {
		key = binary.AppendVarint(key, int64(r))
	}
	r, known := d.unique[string(key)]
	if !known {
		r, d.nodes = ref(len(d.nodes)), append(d.nodes, node{variable, next})
		d.unique[string(key)] = r
	}
	return r
}

// top returns the first variable that any of some nodes branches on, and its number of branches: 0 for leaves.
func (d *diagram) top(refs ...ref) (variable, branches int) {
	for _, r := range refs {
		if r >= 0 && (branches == 0 || d.nodes[r].variable < variable) {
			variable, branches = d.nodes[r].variable, len(d.nodes[r].next)
		}
	}
	return variable, branches
}

func (d *diagram) branch(r ref, variable, i int) ref {
	if r >= 0 && d.nodes[r].variable == variable {
		return d.nodes[r].next[i]
	}
	return r
}

// choose is then where test holds, and otherwise elsewhere.
func (d *diagram) choose(test, then, otherwise ref) ref {
	if test == always || then == otherwise {
		return then
	} else if test == never {
		return otherwise
	}
	key := [3]ref{test, then, otherwise}
	if r, known := d.chosen[key]; known {
		return r
	}
	v, branches := d.top(key[:]...)
	if !d.spend(10 + branches) {
		return otherwise
	}
	next := make([]ref, branches)
	for i := range next {
		next[i] = d.choose(d.branch(test, v, i), d.branch(then, v, i), d.branch(otherwise, v, i))
	}
	d.chosen[key] = d.node(v, next)
	return d.chosen[key]
}

func (d *diagram) test(r reading, test *condition) ref {
	free := never
	if v, ok := d.places["?"+test.key]; ok {
		free = d.node(v, []ref{never, always})
	}
	v, ok := d.places["."+test.field]
	if !ok || test.kind == faulty || !d.spend(len(d.variables[v].values)*(1+len(test.others)/10)) {
		return free
	}
	next := make([]ref, len(d.variables[v].values))
	for i, argument := range d.variables[v].values {
		if next[i] = never; test.op == opContains && i == d.variables[v].bag {
			next[i] = free
		} else if test.compare(r, argument) {
			next[i] = always
		}
	}
	return d.node(v, next)
}

func (d *diagram) when(r reading, c *condition, then, otherwise ref) ref {
	switch {
	case c == nil:
		return then
	case c.kind == allOf:
		for _, part := range slices.Backward(c.parts) {
			then = d.when(r, part, then, otherwise)
		}
		return then
	case c.kind == anyOf:
		for _, part := range slices.Backward(c.parts) {
			otherwise = d.when(r, part, then, otherwise)
		}
		return otherwise
	}
	return d.choose(d.test(r, c), then, otherwise)
}

// first returns the diagram whose leaves are the label of the first rule that applies. The last one always does.
func (d *diagram) first(r reading, list []*candidate, label func(place int) int) (root ref) {
	for i, c := range slices.Backward(list) {
		root = d.when(r, c.when, leaf(label(i)), root)
	}
	return root
}

// choice is the branch that a path takes at one variable.
type choice struct{ variable, branch int }

// eachPair visits each pair of leaves that some path leads to from two nodes, with the plainest such path.
func (d *diagram) eachPair(a, b ref, visit func(a, b int, path []choice)) {
	seen := map[[2]ref]bool{}
	var walk func(a, b ref, path []choice)
	walk = func(a, b ref, path []choice) {
		if seen[[2]ref{a, b}] {
			return
		}
		seen[[2]ref{a, b}] = true
		v, branches := d.top(a, b)
		if !d.spend(10 + branches) {
			return
		} else if branches == 0 {
			visit(a.place(), b.place(), path)
		}
		for i := range branches {
			walk(d.branch(a, v, i), d.branch(b, v, i), append(path, choice{v, i}))
		}
	}
	walk(a, b, nil)
}

// callsAlong returns calls whose arguments may take a path. Whether they do is for the rules to say.
func (d *diagram) callsAlong(path []choice) (calls [3]Call) {
	contents := map[string][]any{}
	for _, c := range path {
		if v := d.variables[c.variable]; v.test != nil && c.branch == 1 && v.test.op == opContains {
			contents[v.field] = append(contents[v.field], v.test.value)
		}
	}
	for i := range calls {
		calls[i].Arguments = Arguments{}
		for _, c := range path {
			v := d.variables[c.variable]
			if v.test != nil {
				continue
			}
			argument := v.values[c.branch]
			if c.branch == v.bag {
				argument = containing(contents[v.field], i)
			}
			if calls[i].fields = append(calls[i].fields, v.field); argument != nil {
				calls[i].Arguments.set(v.field, argument)
			}
		}
	}
	return calls
}

// containing returns a value that contains some items: in form 0 a text, which a call usually has,
// then a list, and then a list that equals no rule's.
func containing(items []any, form int) any {
	if form > 0 {
		return append(append([]any{}, items...), slices.Repeat([]any{otherText}, form-1)...)
	}
	var words []string
	for _, item := range items {
		words = append(words, fmt.Sprint(item))
	}
	return cmp.Or(strings.Join(words, " "), otherText)
}

// outcome is a pair of rules that decide the same call, each in its list.
type outcome struct {
	was, is *candidate
	// call shows that they do. It is nil if no such call was found, although one may exist.
	call *Call
}

// outcomes returns all that two lists of contenders have. The list is not whole if the budget is spent.
func outcomes(b *budget, r reading, before, after []*candidate) (found []outcome) {
	listed := map[[2]int]bool{}
	for _, loose := range []bool{false, true} {
		d, place := newDiagram(b, loose, before, after), func(i int) int { return i }
		d.eachPair(d.first(r, before, place), d.first(r, after, place), func(was, is int, path []choice) {
			if listed[[2]int{was, is}] || !d.spend(was+is) {
				return
			}
			o := outcome{was: before[was], is: after[is]}
			for _, call := range d.callsAlong(path) {
				if o.call == nil && slices.Equal(deciders(r, before, call.Arguments), before[was:was+1]) &&
					slices.Equal(deciders(r, after, call.Arguments), after[is:is+1]) {
					o.call = &call
				}
			}
			listed[[2]int{was, is}], found = true, append(found, o)
		})
		if d.exact {
			break
		}
	}
	return found
}
