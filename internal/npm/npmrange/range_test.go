package npmrange

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"git-loopengine/internal/testenv"
)

var versions = []string{
	"0.0.0-0", "0.0.0", "0.0.1", "0.0.2", "0.1.0", "0.1.2", "0.2.0-rc.1", "0.2.3", "1.0.0-alpha", "1.0.0-alpha.1",
	"1.0.0-beta.2",
	"1.0.0-beta.11", "1.0.0", "1.0.1", "1.1.1-beta.2", "1.1.1", "1.2.0", "1.2.3-0", "1.2.3-beta.2", "1.2.3",
	"1.2.4-beta.1",
	"2.0.0-rc.1", "2.0.0", "2.1.2", "2.2.2", "3.0.0-rc.1", "3.0.0", "10.0.0",
	"v1.2.3", "=1.2.3", " 1.2.3 ", "1.2.3beta", "1.2.3-01", "1.2.3+build.5", "01.2.3", "1.2", "latest", "",
}

func ranges() []string {
	all := []string{
		"", " ", "||", "1.2.3 ||", "* || 1.2.3-beta.2", "==1.2.3", "1.2.3beta", "1.2.3-01", ">=1.2.3 foo",
		">=1.2.3, <2.0.0",
		">=1.2.3,<2", "!=1.2.3", "1.2-beta", "1.2.x-beta", "latest", "next", "workspace:*", "workspace:^1.0.0",
		"catalog:", "file:../x",
		"v1", "=v1.2.3", "1.2.3+build", "1.2.3 - *", "  >=  1.0.0   <  2 ", ">=0.1.62 <1.0.0", "^99999999999999999999",
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	partial := func() string {
		numbers := make([]string, 1+random.IntN(3))
		for i := range numbers {
			numbers[i] = pick("0", "0", "1", "1", "2", "3")
		}
		switch text := strings.Join(numbers, "."); {
		case random.IntN(20) == 0:
			return pick("*", "x", "X", "x.x")
		case len(numbers) < 3:
			return text + pick("", ".x", ".*")
		default:
			return text + pick("", "", "-0", "-beta.2", "-rc.1")
		}
	}
	term := func() string {
		return pick("", "=", "^", "^", "~", "~>", ">", ">=", "<", "<=") + pick("", "", "", " ", "v") + partial()
	}
	branch := func() string { return pick(term(), term(), term()+" "+term(), partial()+" - "+partial()) }
	for range 3000 {
		all = append(all, pick(branch(), branch(), branch()+" || "+branch()))
	}
	return all
}

func TestRangesAgreeWithNpm(t *testing.T) {
	type answer struct {
		Valid    bool
		Min      string
		Contains []string
	}
	list, _ := json.Marshal(versions)
	texts := ranges()
	answers := testenv.AskNpm[answer](t, `text => {
		const semver = require('semver')
		if (semver.validRange(text, true) === null) return {}
		const range = new semver.Range(text, true)
		return { valid: true, min: semver.minVersion(text, true)?.version, contains: `+string(list)+`.filter(v => range.test(v)) }
	}`, texts)
	for i, text := range texts {
		want := answers[i]
		r, err := Parse(text)
		got := slices.DeleteFunc(slices.Clone(versions), func(v string) bool { return !r.Contains(v) })
		if (err == nil) != want.Valid || !slices.Equal(got, want.Contains) {
			t.Errorf("%q: error %v, contains %q; npm says %+v", text, err, got, want)
		}
		// npm finds no minimum when its lowest branch is empty, whatever the others hold.
		if least, ok := r.Min(); want.Min != "" && least != want.Min || ok && !r.Contains(least) {
			t.Errorf("%q: minimum %q; npm says %q", text, least, want.Min)
		}
	}
}

func TestVersionsAgreeWithNpm(t *testing.T) {
	type answer struct {
		Clean [2]string
		Order int
	}
	var pairs [][2]string
	for _, a := range versions {
		for _, b := range versions {
			pairs = append(pairs, [2]string{a, b})
		}
	}
	answers := testenv.AskNpm[answer](t, `pair => {
		const semver = require('semver'), clean = pair.map(v => semver.valid(v, true))
		return { clean, order: clean.includes(null) ? 0 : semver.compare(...pair, true) }
	}`, pairs)
	for i, pair := range pairs {
		got := answer{Clean: [2]string{Clean(pair[0]), Clean(pair[1])}}
		if Valid(pair[0]) && Valid(pair[1]) {
			got.Order = Compare(pair[0], pair[1])
		}
		if got != answers[i] {
			t.Errorf("%q: %+v; npm says %+v", pair, got, answers[i])
		}
	}
}
