package merging

import (
	"strings"
	"testing"
)

func TestGuard(t *testing.T) {
	words := func(data []byte) Words { return Words{Code: strings.Fields(string(data))} }
	for name, c := range map[string]struct {
		base, ours, theirs, merged string
		upgrade                    bool
		lost                       string
	}{
		"nothing is lost":           {"a b", "a mine b", "a", "a mine", false, ""},
		"ours is lost":              {"a b", "a b mine", "a", "a", true, "`mine`"},
		"theirs is lost":            {"a b", "a", "a b yours", "a", false, "`yours`"},
		"upstream's is turned down": {"a b", "a", "a b new", "a", true, ""},
		"one more of a word":        {"a", "a a", "a b", "a b", false, "`a`"},
		"they took one of those":    {"a", "a a", "b", "a b", false, ""},
		"both added the same":       {"a", "a b", "a b", "a b", false, ""},
	} {
		// This merge by line keeps both sides whole, and so never agrees with one that lost a word.
		options := Options{Upgrade: c.upgrade, Lines: func(sides Sides, _ Labels) (Merged, error) {
			return Merged{Text: append(append(sides.Ours, ' '), sides.Theirs...)}, nil
		}}
		got, err := Guard(Sides{[]byte(c.base), []byte(c.ours), []byte(c.theirs)}, Merged{Text: []byte(c.merged)},
			options, words)
		sides := Split(got.Text, "")
		switch {
		case err != nil:
			t.Fatal(err)
		case c.lost == "" && (got.Conflicts != nil || string(got.Text) != c.merged):
			t.Errorf("%s: %s %q", name, got.Conflicts, got.Text)
		case c.lost != "" && (!strings.HasSuffix(strings.Join(got.Conflicts, ""), c.lost) ||
			string(sides.Ours) != c.ours+"\n" || string(sides.Theirs) != c.theirs+"\n"):
			t.Errorf("%s: %s %q", name, got.Conflicts, got.Text)
		}
	}
}
