package glob

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"git-loopengine/internal/testenv"
)

func init() { testenv.SeedProperties() }

func TestMatch(t *testing.T) {
	for c, want := range map[string][2]bool{
		"* a/b": {true, true}, "a*c abcbc": {true, true}, "a*c abcb": {}, "? é": {true, true}, "a** a": {true, true},
		"[ab] b": {true, false}, "[ab] [ab]": {false, true}, "[!a-c] d": {true, false}, "[!a-c] b": {},
		"[]] ]": {true, false}, "[a [a": {true, true}, "[c-a] b": {}, "[a-] -": {true, false}, "A a": {},
	} {
		pattern, name, _ := strings.Cut(c, " ")
		if got := [2]bool{ParseWithClasses(pattern).Match(name), Parse(pattern).Match(name)}; got != want {
			t.Errorf("%s: %v", c, got)
		}
	}
}

var patterns = rapid.Map(rapid.SliceOfN(rapid.SampledFrom(strings.Fields("a b * * ? / [ab] [!a] [.-0]")), 1, 5),
	func(items []string) Glob { return ParseWithClasses(strings.Join(items, "")) })

var names = rapid.StringOfN(rapid.SampledFrom([]rune("aabc0")), 1, 5, -1)

func TestSplitAndSamplesAgreeWithMatch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		globs := rapid.SliceOfN(patterns, 1, 4).Draw(t, "globs")
		matches := func(name string) (places []int) {
			for i, g := range globs {
				if g.Match(name) {
					places = append(places, i)
				}
			}
			return places
		}
		samples, _ := Samples(globs, '/')
		for _, s := range samples {
			if !slices.Equal(s.Matches, matches(s.Name)) || s.Name == "" || strings.Contains(s.Name, "/") {
				t.Fatalf("wrong sample %v", s)
			}
		}
		for range 30 {
			left, right := names.Draw(t, "left"), names.Draw(t, "right")
			if !slices.ContainsFunc(samples, func(s Sample) bool { return slices.Equal(s.Matches, matches(left)) }) {
				t.Fatalf("no sample stands for %s: %v", left, samples)
			}
			if globs[0].Match(left+"/"+right) != slices.ContainsFunc(globs[0].Split('/'), func(pair [2]Glob) bool {
				return pair[0].Match(left) && pair[1].Match(right)
			}) {
				t.Fatalf("%s/%s: %v", left, right, globs[0].Split('/'))
			}
		}
	})
}

func TestSamplesGiveUp(t *testing.T) {
	var globs []Glob
	for i := range 30 {
		globs = append(globs, Parse(fmt.Sprintf("*%c*", 'A'+i)))
	}
	if _, ok := Samples(globs, '/'); ok {
		t.Error("a billion samples were listed")
	}
}
