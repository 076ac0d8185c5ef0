package memo

import (
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

func TestEachKeyIsComputedOnce(t *testing.T) {
	var table Table[int, int]
	var calls atomic.Int32
	var group sync.WaitGroup
	for i := range 100 {
		group.Go(func() {
			if got, _ := table.Get(i%2, func() (int, error) { calls.Add(1); return i % 2, nil }); got != i%2 {
				t.Errorf("the key %d has the value %d", i%2, got)
			}
		})
	}
	group.Wait()
	table.Forget(0)
	_, err := table.Get(0, func() (int, error) { return 0, io.EOF })
	if kept := table.Clear(); calls.Load() != 2 || !errors.Is(err, io.EOF) || !slices.Equal(kept, []int{1}) {
		t.Errorf("%d calls, the error %v and the values %v", calls.Load(), err, kept)
	}
}
