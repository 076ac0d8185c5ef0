package npmrc

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// ReleaseAge hides a package's newest versions.
type ReleaseAge struct {
	// Before is zero if nothing is hidden.
	Before time.Time
	// Setting says what hides them, for messages.
	Setting string
	// Exempt are versions that are offered all the same.
	Exempt []string
}

// ReleaseAge returns the strictest wait that the managers set for a package.
func (c *Config) ReleaseAge(name string) (age ReleaseAge, err error) {
	for _, f := range managers {
		own := Config{layers: slices.DeleteFunc(slices.Clone(c.layers), func(l layer) bool {
			return l.manager != f.manager
		})}
		if age, err = own.stricterAge(age, name); err != nil {
			break
		}
	}
	return age, err
}

func (c *Config) stricterAge(age ReleaseAge, name string) (ReleaseAge, error) {
	keys := [][2]string{{"min-release-age", "min-release-age-exclude"}, {keyReleaseAge, keyReleaseAgeExclude}}
	if c.Get("before") != "" {
		keys[0][0] = "before"
	}
	for _, pair := range keys {
		before, err := c.cutoff(pair[0])
		if err != nil {
			return age, err
		}
		whole, versions := exempt(c.list(pair[1]), name)
		_, origin := c.written(pair[0])
		if !before.IsZero() && !whole && (age.Before.IsZero() || before.Before(age.Before)) {
			age = ReleaseAge{Before: before, Setting: "the release age set in " + origin, Exempt: versions}
		}
	}
	return age, nil
}

func (c *Config) cutoff(key string) (time.Time, error) {
	value := c.Get(key)
	if value == "" || value == "0" {
		return time.Time{}, nil
	}
	if key == "before" {
		for _, layout := range []string{time.RFC3339, time.DateOnly} {
			if before, err := time.Parse(layout, value); err == nil {
				return before, nil
			}
		}
		return time.Time{}, c.invalid(key, "is not a date such as 2026-01-31")
	}
	unit, units := 24*time.Hour, "days"
	if key == keyReleaseAge {
		unit, units = time.Minute, "minutes"
	}
	count, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return time.Time{}, c.invalid(key, "is not a number of "+units)
	}
	return time.Now().Add(-time.Duration(count * float64(unit))), nil
}

// exempt reads patterns of names, and pnpm's name@1.0.0 || 1.0.1.
func exempt(patterns []string, name string) (whole bool, versions []string) {
	for _, pattern := range patterns {
		pattern = strings.TrimSpace(pattern)
		if listed, ok := strings.CutPrefix(pattern, name+"@"); ok {
			versions = append(versions, strings.Fields(strings.ReplaceAll(listed, "||", " "))...)
		}
		whole = whole || doublestar.MatchUnvalidated(pattern, name)
	}
	return whole, versions
}
