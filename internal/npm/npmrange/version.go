// Package npmrange reads versions and ranges as npm does in its loose mode.
package npmrange

import (
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"git-loopengine/internal/text"
)

// npm's own limits on a version.
const (
	maxLength = 256
	maxNumber = 1<<53 - 1
)

const (
	identifiers = `[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*`
	prerelease  = `(?:-?(` + identifiers + `))?`
)

var versionPattern = text.Pattern(`^[v=\s]*(\d+)\.(\d+)\.(\d+)` + prerelease + `(?:\+` + identifiers + `)?$`)

// Valid reports whether s is one exact version.
func Valid(s string) bool {
	return parseVersion(s) != nil
}

// Clean returns a version as registries list it: "v1.2.3beta+7" is "1.2.3-beta". It is empty if s is no version.
func Clean(s string) string {
	if v := parseVersion(s); v != nil {
		return v.String()
	}
	return ""
}

// Compare orders two versions. What is not a version comes before all that are.
func Compare(a, b string) int {
	left, right := parseVersion(a), parseVersion(b)
	switch {
	case left != nil && right != nil:
		return left.Compare(right)
	case left != nil:
		return 1
	case right != nil:
		return -1
	}
	return strings.Compare(a, b)
}

func newVersion(numbers [3]uint64, pre string) *semver.Version {
	return semver.New(numbers[0], numbers[1], numbers[2], pre, "")
}

func numbersOf(v *semver.Version) [3]uint64 { return [3]uint64{v.Major(), v.Minor(), v.Patch()} }

// parseVersion is looser than the library's parser, as npm's is.
func parseVersion(s string) *semver.Version {
	if len(s) > maxLength {
		return nil
	}
	match := versionPattern().FindStringSubmatch(strings.TrimSpace(s))
	if match == nil {
		return nil
	}
	p, ok := newPartial(match[1:])
	if !ok {
		return nil
	}
	return p.floor()
}

// partial is a version whose trailing numbers may be wildcards, such as 1.2.x.
type partial struct {
	numbers [3]uint64
	// known counts the numbers before the first wildcard.
	known int
	// disordered marks a number after a wildcard, as in 1.x.3.
	disordered bool
	pre        string
}

// newPartial takes the texts of major, minor, patch and prerelease.
func newPartial(texts []string) (p partial, ok bool) {
	for i, text := range texts[:3] {
		switch {
		case strings.Contains("xX*", text):
		case p.known < i:
			p.disordered = true
		default:
			n, err := strconv.ParseUint(text, 10, 64)
			if err != nil || n > maxNumber {
				return p, false
			}
			p.numbers[i] = n
			p.known++
		}
	}
	if p.known == 3 {
		parts := strings.Split(texts[3], ".")
		for i, part := range parts {
			if n, err := strconv.ParseUint(part, 10, 53); err == nil {
				parts[i] = strconv.FormatUint(n, 10)
			}
		}
		p.pre = strings.Join(parts, ".")
	}
	return p, true
}

// floor is the lowest version that p stands for.
func (p partial) floor() *semver.Version {
	return newVersion(p.numbers, p.pre)
}

// bump adds one to the number at index and zeroes those after it.
func (p partial) bump(index int, pre string) *semver.Version {
	var next [3]uint64
	copy(next[:], p.numbers[:index+1])
	next[index]++
	return newVersion(next, pre)
}
