package bisect

import "slices"

// Verdict is what came of trying a state.
type Verdict string

// A state is skipped if the command exits with 125, or if it cannot be made.
const (
	Good Verdict = "good"
	Bad  Verdict = "bad"
	Skip Verdict = "skip"
)

// narrow searches the positions between 0, which is good, and last, which is bad. It returns the
// two that enclose the fault; all between them were skipped. Likely positions are tried first.
func narrow(last int, likely map[int]bool, try func(position int) (Verdict, error)) (good, bad int, err error) {
	skipped := map[int]bool{}
	for good, bad = 0, last; ; {
		var open []int
		for position := good + 1; position < bad; position++ {
			if !skipped[position] {
				open = append(open, position)
			}
		}
		first := slices.DeleteFunc(slices.Clone(open), func(position int) bool { return !likely[position] })
		if len(first) > 0 {
			open = first
		}
		if len(open) == 0 {
			return good, bad, nil
		}
		middle := open[len(open)/2]
		switch verdict, err := try(middle); {
		case err != nil:
			return good, bad, err
		case verdict == Good:
			good = middle
		case verdict == Bad:
			bad = middle
		default:
			skipped[middle] = true
		}
	}
}
