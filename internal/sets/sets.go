// Package sets uses maps as sets of names.
package sets

import (
	"maps"
	"slices"
)

// Of returns the set of names.
func Of[T comparable](names []T) map[T]bool {
	set := make(map[T]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// SortedKeys returns each key that any of the maps has, once.
func SortedKeys[T any](all ...map[string]T) []string {
	var keys []string
	for _, one := range all {
		keys = slices.AppendSeq(keys, maps.Keys(one))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Without returns the items that are not among some, in their order.
func Without[T comparable](all, some []T) []T {
	unwanted := Of(some)
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return unwanted[item] })
}
