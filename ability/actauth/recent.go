package actauth

import (
	"sync"

	"gopkg.in/yaml.v3"
)

// maxRemembered keeps the nodes of a huge file from staying in memory.
const maxRemembered = 128 << 10

// recent remembers the last few texts that were parsed. One upgrade reads each version of an
// agent's file many times over, and nothing changes a node.
type recent struct {
	mu      sync.Mutex
	entries [8]recentEntry
	next    int
}

type recentEntry struct {
	source string
	decode func() (*yaml.Node, error)
}

var recentlyDecoded recent

func (r *recent) decode(source string) (*yaml.Node, error) {
	if len(source) > maxRemembered {
		return decode(source)
	}
	return r.entry(source).decode()
}

func (r *recent) entry(source string) recentEntry {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, entry := range r.entries {
		if entry.decode != nil && entry.source == source {
			return entry
		}
	}
	entry := recentEntry{source, sync.OnceValues(func() (*yaml.Node, error) { return decode(source) })}
	r.entries[r.next], r.next = entry, (r.next+1)%len(r.entries)
	return entry
}
