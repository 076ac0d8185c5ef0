// Package memo remembers the results of work that is asked for many times.
package memo

import "sync"

// limit keeps memory from growing with the length of a history.
const limit = 8192

// Table computes each value once, however many goroutines ask for it. It starts afresh when it is full.
// The zero Table is ready to use, and a nil one remembers nothing.
type Table[K comparable, V any] struct {
	mu    sync.Mutex
	calls map[K]func() (V, error)
}

// Get returns the value for a key, or the error that computing it gave.
func (t *Table[K, V]) Get(key K, compute func() (V, error)) (V, error) {
	if t == nil {
		return compute()
	}
	t.mu.Lock()
	call := t.calls[key]
	if call == nil {
		if t.calls == nil || len(t.calls) == limit {
			t.calls = map[K]func() (V, error){}
		}
		call = sync.OnceValues(compute)
		t.calls[key] = call
	}
	t.mu.Unlock()
	return call()
}

// Has says whether a key's value has been asked for.
func (t *Table[K, V]) Has(key K) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.calls[key] != nil
}

// Forget has the next Get compute a key's value again.
func (t *Table[K, V]) Forget(key K) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.calls, key)
}

// Clear forgets all values, and returns those that were computed without an error.
func (t *Table[K, V]) Clear() []V {
	t.mu.Lock()
	calls := t.calls
	t.calls = nil
	t.mu.Unlock()
	var values []V
	for _, call := range calls {
		if value, err := call(); err == nil {
			values = append(values, value)
		}
	}
	return values
}
