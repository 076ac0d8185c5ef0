package npmrange

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"git-loopengine/internal/text"
)

// Range is a set of versions. Masterminds/semver gives the versions and their order.
// Its ranges differ from npm's on prereleases and wildcards, so these are our own.
type Range struct {
	branches []branch
}

// branch is one side of a "||". All of its bounds must hold, so an empty one admits any release.
type branch []bound

type bound struct {
	operator string
	version  *semver.Version
}

const (
	number         = `(\d+|[xX*])`
	partialVersion = `[v=\s]*` + number + `(?:\.` + number + `(?:\.` + number + prerelease + `)?)?`
	// lowest is the prerelease that sorts before every other.
	lowest = "0"
)

var (
	buildPattern  = text.Pattern(`\+` + identifiers)
	hyphenPattern = text.Pattern(`^` + partialVersion + ` - ` + partialVersion + `$`)
	gapPattern    = text.Pattern(`([<>=~^]) `)
	termPattern   = text.Pattern(`^(\^|~>?|[<>]?=?)` + partialVersion + `$`)
)

// Parse reads a range. Like npm, it drops words that it does not understand, and fails only if none is left.
func Parse(s string) (Range, error) {
	var r Range
	for text := range strings.SplitSeq(s, "||") {
		if b, ok := parseBranch(strings.Join(strings.Fields(text), " ")); ok {
			r.branches = append(r.branches, b)
		}
	}
	if r.branches == nil {
		return r, fmt.Errorf("%q is not a version range", s)
	}
	if slices.ContainsFunc(r.branches, func(b branch) bool { return len(b) == 0 }) {
		r.branches = []branch{nil}
	}
	return r, nil
}

func parseBranch(text string) (b branch, ok bool) {
	text = buildPattern().ReplaceAllString(text, "")
	if match := hyphenPattern().FindStringSubmatch(text); match != nil {
		from, fromOK := newPartial(match[1:5])
		to, toOK := newPartial(match[5:9])
		return append(from.bounds(">="), to.bounds("<=")...), fromOK && toOK
	}
	ok = text == ""
	for word := range strings.FieldsSeq(gapPattern().ReplaceAllString(text, "$1")) {
		match := termPattern().FindStringSubmatch(word)
		if match == nil {
			continue
		}
		operator := match[1]
		p, valid := newPartial(match[2:])
		if valid && (!p.disordered || strings.ContainsAny(operator, "^~")) {
			b, ok = append(b, p.bounds(operator)...), true
		}
	}
	return b, ok
}

// bounds spells out an operator on a partial version as plain comparisons.
func (p partial) bounds(operator string) []bound {
	last := p.known - 1
	switch {
	case operator == "<" && p.known < 3, operator == ">" && p.known == 0:
		p.pre = lowest
		return []bound{{"<", p.floor()}}
	case p.known == 0:
		return nil
	case operator == ">=":
		if p.numbers == [3]uint64{} && p.pre == "" {
			return nil
		}
		return []bound{{">=", p.floor()}}
	case operator == "^":
		if first := slices.IndexFunc(p.numbers[:], func(n uint64) bool { return n != 0 }); first >= 0 {
			last = first
		}
	case strings.HasPrefix(operator, "~"):
		last = min(last, 1)
	case p.known == 3:
		return []bound{{operator, p.floor()}}
	case operator == ">":
		return []bound{{">=", p.bump(last, "")}}
	case operator == "<=":
		return []bound{{"<", p.bump(last, lowest)}}
	}
	return append(p.bounds(">="), bound{"<", p.bump(last, lowest)})
}

// Contains reports whether version is in the range.
func (r Range) Contains(version string) bool {
	v := parseVersion(version)
	return v != nil && r.contains(v)
}

func (r Range) contains(v *semver.Version) bool {
	return slices.ContainsFunc(r.branches, func(b branch) bool { return b.contains(v) })
}

// contains admits a prerelease only where a bound is a prerelease of the same three numbers.
func (b branch) contains(v *semver.Version) bool {
	admitted := v.Prerelease() == ""
	for _, limit := range b {
		if !limit.holds(v) {
			return false
		}
		admitted = admitted || limit.version.Prerelease() != "" && numbersOf(limit.version) == numbersOf(v)
	}
	return admitted
}

func (b bound) holds(v *semver.Version) bool {
	switch order := v.Compare(b.version); {
	case order < 0:
		return strings.HasPrefix(b.operator, "<")
	case order > 0:
		return strings.HasPrefix(b.operator, ">")
	}
	return b.operator != "<" && b.operator != ">"
}

// Min returns the lowest version in the range.
func (r Range) Min() (string, bool) {
	for _, pre := range []string{"", lowest} {
		if zero := newVersion([3]uint64{}, pre); r.contains(zero) {
			return zero.String(), true
		}
	}
	var least *semver.Version
	for _, b := range r.branches {
		if floor := b.floor(); floor != nil && b.contains(floor) && (least == nil || floor.Compare(least) < 0) {
			least = floor
		}
	}
	if least == nil {
		return "", false
	}
	return least.String(), true
}

// floor returns the lowest version that passes the branch's lower bounds, or nil if it has none.
func (b branch) floor() (floor *semver.Version) {
	for _, limit := range b {
		v := limit.version
		switch {
		case strings.HasPrefix(limit.operator, "<"):
			continue
		case limit.operator == ">" && v.Prerelease() == "":
			v = partial{numbers: numbersOf(v)}.bump(2, "")
		case limit.operator == ">":
			v = newVersion(numbersOf(v), v.Prerelease()+"."+lowest)
		}
		if floor == nil || v.Compare(floor) > 0 {
			floor = v
		}
	}
	return floor
}
