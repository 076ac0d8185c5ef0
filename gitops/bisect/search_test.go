package bisect

import (
	"math/bits"
	"testing"
)

// Every place of the fault among nine positions, with every set of positions that cannot be tried.
func TestNarrowEnclosesTheFaultAsTightlyAsSkipsAllow(t *testing.T) {
	const last = 9
	for fault := 1; fault <= last; fault++ {
		for skips := 0; skips < 1<<last; skips += 2 {
			skipped := func(position int) bool { return skips>>position&1 == 1 }
			for _, likely := range []map[int]bool{nil, {2: true, 3: true, 8: true}} {
				tried := map[int]bool{}
				good, bad, err := narrow(last, likely, func(position int) (Verdict, error) {
					if tried[position] || position <= 0 || position >= last {
						t.Fatalf("position %d needs no trying", position)
					}
					tried[position] = true
					switch {
					case skipped(position):
						return Skip, nil
					case position >= fault:
						return Bad, nil
					}
					return Good, nil
				})
				wantGood, wantBad := fault-1, fault
				for skipped(wantGood) {
					wantGood--
				}
				for skipped(wantBad) {
					wantBad++
				}
				if err != nil || good != wantGood || bad != wantBad {
					t.Fatalf("fault %d, skips %b: got %d..%d, %v; want %d..%d",
						fault, skips, good, bad, err, wantGood, wantBad)
				}
				if skips == 0 && likely == nil && len(tried) > bits.Len(last-1) {
					t.Fatalf("fault %d took %d tries", fault, len(tried))
				}
			}
		}
	}
}
