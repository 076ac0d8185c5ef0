package actauth

import (
	"cmp"
	"math"
	"slices"

	"git-loopengine/internal/jsonobject"
	"git-loopengine/internal/sets"
)

// domain is a few values of one argument, which stand for all that its comparisons can tell apart.
type domain struct {
	// values come plainest first. A missing argument is nil.
	values []any
	// bag is the place of a value that contains whatever is wanted of it, or -1.
	bag int
	// pieces group the values for a person.
	pieces []piece
	// exact is false if the argument is compared in several ways at once, such as by size and by content.
	// Some outcome may then lack a value.
	exact bool
	// numeric says that its pieces cover all numbers.
	numeric bool
}

// piece is a named group of values, or else a stretch of an ordered line.
type piece struct {
	name string
	// alike names further constants that have the same outcome.
	alike    []string
	from, to bound
	members  []int
}

// bound is one end of a stretch. Without a value it has no end.
type bound struct {
	value  string
	closed bool
}

// otherText is a value that no rule is likely to name.
const otherText = "other"

// maxSubstringSource is the longest text whose substrings are all tried.
const maxSubstringSource = 100

func (d *domain) add(values ...any) (places []int) {
	for _, v := range values {
		places, d.values = append(places, len(d.values)), append(d.values, v)
	}
	return places
}

// comparisons sorts out what one argument is compared with.
type comparisons struct {
	// constants are those that it may equal, and numbers and texts all that it may be ordered against.
	constants []any
	numbers   []float64
	texts     []string
	// The ways in which it is compared, besides for equality.
	byNumber, byText, byList, bySubstring, byContent bool
}

func comparisonsOf(tests []*condition) (c comparisons) {
	var all []any
	for _, test := range tests {
		list, isList := test.value.([]any)
		text, isText := test.value.(string)
		table, isMap := test.value.(map[string]any)
		switch {
		case test.op == opContains:
			c.byContent = true
		case test.op == opIn && isText:
			c.bySubstring, c.byList = true, c.byList || len(text) > maxSubstringSource
			c.constants = append(c.constants, substrings(text)...)
		case test.op == opIn:
			c.constants = append(c.constants, list...)
			for _, key := range sets.SortedKeys(table) {
				c.constants = append(c.constants, key)
			}
		case !slices.Contains(orderings, test.op):
			c.constants = append(c.constants, test.value)
		default:
			c.byText, c.byList = c.byText || isText, c.byList || isList || isMap
			c.byNumber, all = c.byNumber || !isText, append(all, test.value)
		}
	}
	for _, v := range append(all, c.constants...) {
		if n := port.number(v); !math.IsNaN(n) && !math.IsInf(n, 0) {
			c.numbers = append(c.numbers, n)
		}
		if text, ok := v.(string); ok {
			c.texts = append(c.texts, text)
		}
	}
	slices.Sort(c.numbers)
	slices.Sort(c.texts)
	c.numbers, c.texts = slices.Compact(c.numbers), slices.Compact(c.texts)
	return c
}

func substrings(text string) []any {
	found := []any{text}
	for from := range text[:min(len(text), maxSubstringSource)] {
		for length := range text[from:min(len(text), maxSubstringSource)] + " " {
			found = append(found, text[from:from+length])
		}
	}
	return found
}

func domainOf(tests []*condition) *domain {
	c := comparisonsOf(tests)
	ways := slices.DeleteFunc([]bool{c.byNumber, c.byText, c.bySubstring, c.byContent}, func(is bool) bool {
		return !is
	})
	d := &domain{bag: -1, numeric: c.byNumber, exact: len(ways) <= 1 && !c.byList}
	numbers := numberLine(c.numbers)
	if c.byNumber {
		addLine(d, c.numbers, numbers)
	}
	if c.byText {
		addLine(d, c.texts, textLine(c.texts))
	}
	listed := map[string]bool{}
	for _, v := range c.constants {
		if len(jsonobject.Stringify(v)) == 0 {
			continue // no call has it, as with .inf
		}
		_, isNumber := v.(float64)
		_, isText := v.(string)
		if name := show(v); v != nil && !listed[name] && (!isNumber || !c.byNumber) && (!isText || !c.byText) {
			listed[name], d.pieces = true, append(d.pieces, piece{name: name, members: d.add(v)})
		}
	}
	other := otherText
	for slices.Contains(c.texts, other) {
		other += "s"
	}
	var rest []int
	if c.byContent {
		rest = d.add([]any{other, other})
		d.bag = rest[0]
	}
	d.pieces = append(d.pieces, piece{name: missing, members: d.add(nil)})
	unusual := []any{map[string]any{other: other}, true, false}
	if !c.byText {
		unusual = append([]any{other}, unusual...)
	}
	for _, n := range append(numbers, c.numbers...) {
		// JavaScript reads a number out of a text or a list, and Python takes 1 for true.
		unusual = append(unusual, n)
		if c.byNumber || c.byText {
			unusual = append(unusual, show(n), []any{n})
		}
	}
	for _, text := range c.texts {
		if c.byText {
			unusual = append(unusual, []any{text}, text+"\x00", []any{text + "\x00"})
		}
	}
	for _, v := range unusual {
		_, isNumber := v.(float64)
		_, isText := v.(string)
		place := d.add(v)
		if !c.byContent && !listed[show(v)] && (!isNumber || !c.byNumber) && (!isText || !c.byText) {
			rest = append(rest, place...)
		}
	}
	d.pieces = append(d.pieces, piece{name: anythingElse, members: rest})
	return d
}

// numberLine returns a number below each of some sorted ones and above the one before, and one above them all.
func numberLine(points []float64) []float64 {
	if len(points) == 0 {
		return []float64{0}
	}
	step := func(n float64) float64 { return max(1, math.Abs(n)/(1<<50)) }
	between := []float64{points[0] - step(points[0])}
	for i, n := range points {
		next := n + step(n)
		if i+1 < len(points) && next >= points[i+1] {
			next = n/2 + points[i+1]/2
		}
		between = append(between, next)
	}
	return between
}

// textLine is numberLine for texts.
func textLine(points []string) []string {
	between := []string{""}
	for i, text := range points {
		if i+1 == len(points) || text+"x" < points[i+1] {
			between = append(between, text+"x")
		} else {
			between = append(between, text+"\x00")
		}
	}
	return between
}

// addLine adds some sorted points, and the stretches around them, for which between has one value each.
func addLine[T cmp.Ordered](d *domain, points, between []T) {
	first := len(d.values)
	for _, point := range points {
		d.add(point)
	}
	var from bound
	for i, point := range points {
		at := bound{show(point), true}
		d.pieces = append(d.pieces, piece{from: from, to: bound{value: at.value}, members: d.add(between[i])},
			piece{from: at, to: at, members: []int{first + i}})
		from = bound{value: at.value}
	}
	d.pieces = append(d.pieces, piece{from: from, members: d.add(between[len(points)])})
}
