// Package actauth reads, evaluates, compares, edits and merges the rules that gate an agent's tools.
//
// The runtime's TypeScript port may differ from the actauth library in two details (see reading).
// Both readings are evaluated, and every decision that either gives is possible.
package actauth

import (
	"encoding/json"
	"strings"
)

// Decision is what happens when an agent calls a tool.
type Decision string

// The decisions, from the strictest to the loosest.
const (
	Deny  Decision = "deny"
	Ask   Decision = "ask"
	Allow Decision = "allow"
)

var strictestFirst = [...]Decision{Deny, Ask, Allow}

// looseness is the index in strictestFirst, or -1 for a word that is no decision.
func (d Decision) looseness() int {
	for i, known := range strictestFirst {
		if d == known {
			return i
		}
	}
	return -1
}

// LooserThan says whether a decision lets more happen than another.
func (d Decision) LooserThan(other Decision) bool { return d.looseness() > other.looseness() }

func (d Decision) valid() bool { return d.looseness() >= 0 }

// Decisions is a set of decisions that are all possible.
type Decisions uint8

// Unknown stands for the decisions of rules that cannot be read.
const Unknown Decisions = 1 << len(strictestFirst)

// Of returns the set of the given decisions.
func Of(decisions ...Decision) Decisions {
	var set Decisions
	for _, d := range decisions {
		if d.valid() {
			set |= 1 << d.looseness()
		}
	}
	return set
}

// Has reports whether d is possible.
func (s Decisions) Has(d Decision) bool { return s&(Of(d)|Unknown) != 0 }

// List returns the decisions, the strictest first.
func (s Decisions) List() []Decision {
	list := []Decision{}
	for _, d := range strictestFirst {
		if s.Has(d) {
			list = append(list, d)
		}
	}
	return list
}

// Strictest returns the least that may happen.
func (s Decisions) Strictest() Decision { return append(s.List(), Deny)[0] }

// Loosest returns the most that may happen.
func (s Decisions) Loosest() Decision {
	loosest := Deny
	for _, d := range s.List() {
		loosest = d
	}
	return loosest
}

// String gives "allow", or "ask or allow".
func (s Decisions) String() string {
	if s == Unknown {
		return "unknown"
	}
	var words []string
	for _, d := range s.List() {
		words = append(words, string(d))
	}
	return strings.Join(words, " or ")
}

// MarshalJSON writes the set as a list.
func (s Decisions) MarshalJSON() ([]byte, error) {
	if s == Unknown {
		return json.Marshal([]string{s.String()})
	}
	return json.Marshal(s.List())
}
