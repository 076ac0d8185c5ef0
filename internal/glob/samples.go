package glob

import (
	"encoding/binary"
	"slices"
	"strings"
)

// Sample is a name, and the places of the patterns that match it.
type Sample struct {
	Name    string
	Matches []int
}

// maxSteps bounds the search for samples, which patterns with several stars can make exponential.
const maxSteps = 5_000_000

// position is a place in one of several patterns. A list of them is a state of the automaton that runs them all.
type position struct{ glob, at int }

// Samples returns one name for each set of patterns that can match a name together, so that what holds for the
// samples holds for all names. No name is empty or has the character never. The preferred ones come first.
// It fails if the patterns are too entangled.
func Samples(globs []Glob, never rune, preferred ...string) (samples []Sample, ok bool) {
	places := map[string]int{}
	record := func(name string, state []position) {
		var matches []int
		var key []byte
		for _, p := range state {
			if p.at == len(globs[p.glob]) {
				matches, key = append(matches, p.glob), binary.AppendUvarint(key, uint64(p.glob))
			}
		}
		if i, known := places[string(key)]; !known {
			places[string(key)], samples = len(samples), append(samples, Sample{name, matches})
		} else if strings.HasSuffix(samples[i].Name, "-") {
			samples[i].Name = name // trial-x reads better than trial-
		}
	}
	var start []position
	for i := range globs {
		start = enter(globs, start, position{i, 0})
	}
	for _, name := range preferred {
		state := start
		for _, r := range name {
			state = step(globs, state, r)
		}
		record(name, state)
	}
	names, states, seen, steps := []string{""}, [][]position{start}, map[string]bool{}, 0
	for i := 0; i < len(states); i++ {
		for _, r := range alphabet(globs, states[i], never) {
			if steps += 1 + len(states[i]); steps > maxSteps {
				return nil, false
			}
			next := step(globs, states[i], r)
			var key []byte
			for _, p := range next {
				key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(p.glob)), uint64(p.at))
			}
			if name := names[i] + string(r); !seen[string(key)] {
				record(name, next)
				seen[string(key)], names, states = true, append(names, name), append(states, next)
			} else if strings.HasSuffix(name, "-x") {
				record(name, next)
			}
		}
	}
	return samples, true
}

// enter adds a position to a sorted state, with the one after it if a star can be skipped.
func enter(globs []Glob, state []position, p position) []position {
	if last := len(state) - 1; last < 0 || state[last].glob < p.glob || state[last].at < p.at {
		state = append(state, p)
	}
	if g := globs[p.glob]; p.at < len(g) && g[p.at].star {
		return enter(globs, state, position{p.glob, p.at + 1})
	}
	return state
}

func step(globs []Glob, state []position, r rune) (next []position) {
	for _, p := range state {
		if g := globs[p.glob]; p.at < len(g) && g[p.at].accepts(r) {
			if !g[p.at].star {
				p.at++
			}
			next = enter(globs, next, p)
		}
	}
	return next
}

// alphabet returns a character from each run of those that a state cannot tell apart.
func alphabet(globs []Glob, state []position, never rune) []rune {
	var starts []rune
	for _, p := range state {
		if g := globs[p.glob]; p.at < len(g) {
			for i, r := range g[p.at].ranges {
				if r += rune(i % 2); r == never {
					r++
				}
				starts = append(starts, r)
			}
		}
	}
	slices.Sort(starts)
	return append([]rune{'x'}, slices.Compact(starts)...)
}
