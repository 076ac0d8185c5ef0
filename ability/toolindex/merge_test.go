package toolindex

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"git-loopengine/internal/merging"
	"git-loopengine/internal/testenv"
	"git-loopengine/internal/typescript"
)

func init() { testenv.SeedProperties() }

var labels = merging.Labels{Base: "base", Ours: "ours", Theirs: "theirs"}

// gitLines merges with real git and counts how often it had to.
func gitLines(t *testing.T, calls *int) merging.Options {
	return merging.Options{Labels: labels, Lines: func(sides merging.Sides, _ merging.Labels) (merging.Merged, error) {
		*calls++
		dir := t.TempDir()
		for name, data := range map[string][]byte{"base": sides.Base, "ours": sides.Ours, "theirs": sides.Theirs} {
			if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
				return merging.Merged{}, err
			}
		}
		merge := exec.Command("git", "merge-file", "-p", "--diff3", "ours", "base", "theirs")
		merge.Dir, merge.Env = dir, testenv.Environ(dir)
		out, err := merge.Output()
		if exit := (*exec.ExitError)(nil); errors.As(err, &exit) {
			return merging.Merged{Text: out, Conflicts: []string{"lines"}}, nil
		}
		return merging.Merged{Text: out}, err
	}}
}

// Take resolves every conflict for one side: "$1" is ours and "$2" theirs.
func take(side string, text []byte) string {
	return regexp.MustCompile(
		`(?s)<<<<<<< ours\n(.*?)\|{7} base\n.*?=======\n(.*?)>>>>>>> theirs\n`).ReplaceAllString(string(text), side)
}

func mergeIndex(sides merging.Sides, options merging.Options) (merging.Merged, error) {
	return Merge(sides, options, nil)
}

func sidesOf(base, ours, theirs string) merging.Sides {
	return merging.Sides{Base: []byte(base), Ours: []byte(ours), Theirs: []byte(theirs)}
}

func TestMergeIndex(t *testing.T) {
	base := index("a b", "[a, b]")
	pretty := "import { a } from \"./a.js\";\nimport { b } from \"./b.js\";\n%sexport const tools = [\n  a,\n" +
		"  b,\n%s];\n"
	for name, c := range map[string]struct {
		ours, theirs, want string
		lineMerges         int
	}{
		"both add": {
			index("a b c", "[a, b, c]"), index("a b d", "[a, b, d]"), index("a b c d", "[a, b, c, d]"), 0,
		},
		"both add the same": {
			index("a b c", "[a, b, c]"), index("c a b", "[c, a, b]"), index("a b c", "[a, b, c]"), 0,
		},
		"add in the middle": {
			index("a b c", "[a, b, c]"), index("a d b", "[a, d, b]"), index("a d b c", "[a, d, b, c]"), 0,
		},
		"both remove":        {index("a", "[a]"), index("b", "[b]"), index("", "[]"), 0},
		"unwired stays so":   {index("a b", "[b]"), index("a c b", "[a, c, b]"), index("a c b", "[c, b]"), 0},
		"unwired is dropped": {index("a b", "[b]"), index("b", "[b]"), index("b", "[b]"), 0},
		"wrapped stays so": {
			index("a b w", "[w(a), b]"), index("a b c", "[a, b, c]"), index("a b w c", "[w(a), b, c]"), 0,
		},
		"theirs wraps": {
			index("a b c", "[a, b, c]"), index("a b w", "[w(a), b]"), index("a b c w", "[w(a), b, c]"), 0,
		},
		"theirs reorders": {index("a b c", "[a, b, c]"), index("a b", "[b, a]"), index("a b c", "[b, a, c]"), 0},
		"theirs reformats": {
			index("a b c", "[a, b, c]"), fmt.Sprintf(pretty, "", ""),
			fmt.Sprintf(pretty, "import { c } from \"./c.js\";\n", "  c,\n"), 0,
		},
		"both write text": {
			"// top\n" + index("a b c", "[a, b, c]"), index("a b d", "[a, b, d]") + "// end\n",
			"// top\n" + index("a b c d", "[a, b, c, d]") + "// end\n", 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			calls := 0
			result, err := mergeIndex(sidesOf(base, c.ours, c.theirs), gitLines(t, &calls))
			if err != nil || result.Conflicts != nil || calls != c.lineMerges {
				t.Errorf("err %v, conflicts %v, %d line merges", err, result.Conflicts, calls)
			}
			testenv.ExpectText(t, string(result.Text), c.want)
		})
	}
}

func TestMergeIndexCarriesCommentsAndCreatedFiles(t *testing.T) {
	result, _ := mergeIndex(sidesOf(index("a", "[\n  a,\n]"), index("a b", "[\n  a,\n  b, // ours\n]"),
		index("a c", "[\n  a,\n  c, // theirs\n]")), merging.Options{})
	testenv.ExpectText(t, string(result.Text), index("a b c", "[\n  a,\n  b, // ours\n  c, // theirs\n]"))

	ours, _ := Replace(nil, nil, []Tool{refund})
	theirs, _ := Replace(nil, nil, []Tool{acmeGetX})
	result, _ = mergeIndex(merging.Sides{Ours: ours, Theirs: theirs}, merging.Options{})
	if x, err := Parse(result.Text); err != nil || !x.Wired(refund) || !x.Wired(acmeGetX) {
		t.Errorf("%v\n%s", err, result.Text)
	}
	// One side reverts the add that created the file, and the other added to it.
	both := replace(t, string(ours), nil, []Tool{getOrder})
	result, _ = mergeIndex(merging.Sides{Base: ours, Ours: []byte(both)}, merging.Options{})
	testenv.ExpectText(t, string(result.Text), replace(t, emptyIndex, nil, []Tool{getOrder}))
}

func TestMergeIndexConflictsLeaveTwoWorkingChoices(t *testing.T) {
	base := index("a w", "[a]")
	for name, c := range map[string]struct{ ours, theirs, keepOurs, keepTheirs string }{
		"wrapped and dropped": {
			index("a w", "[w(a)]"), index("w c", "[c]"), index("a w c", "[c, w(a)]"), index("w c", "[c]"),
		},
		"wrapped twice": {
			index("a w", "[w(a)]"), index("a w", "[w(a, 2)]"), index("a w", "[w(a)]"), index("a w", "[w(a, 2)]"),
		},
		"used and dropped": {
			index("a w", "w(a)\n[a]"), index("w", "[]"), index("a w", "w(a)\n[a]"), index("w", "w(a)\n[]"),
		},
		"one identifier": {
			index("a w", "import { c } from './x.js'\n[a, c]"), index("a w c", "[a, c]"),
			index("a w", "import { c } from './x.js'\n[a, c]"), index("a w c", "[a, c]"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := mergeIndex(sidesOf(base, c.ours, c.theirs), gitLines(t, new(int)))
			if err != nil || len(result.Conflicts) != 1 {
				t.Errorf("err %v, conflicts %v", err, result.Conflicts)
			}
			testenv.ExpectText(t, take("$1", result.Text), c.keepOurs)
			testenv.ExpectText(t, take("$2", result.Text), c.keepTheirs)
		})
	}
}

func TestUnwiredToolStaysUnwiredUnderItsNewName(t *testing.T) {
	for ours, want := range map[string]string{
		index("a z", "[z]"):         index("z b", "[z]"),
		index("z", "[z]"):           index("z", "[z]"),
		index("a z y", "[a, z, y]"): index("b z y", "[b, z, y]"),
	} {
		result, err := Merge(sidesOf(index("a z", "[a, z]"), ours, index("z b", "[z, b]")), merging.Options{},
			map[string]string{"a": "b"})
		if err != nil || result.Conflicts != nil ||
			!slices.Equal(slices.Sorted(strings.FieldsFuncSeq(string(result.Text), notWord)),
				slices.Sorted(strings.FieldsFuncSeq(want, notWord))) {
			t.Errorf("%v %v\n%s\nwant\n%s", err, result.Conflicts, result.Text, want)
		}
	}
}

func notWord(r rune) bool { return !unicode.IsLower(r) && !unicode.IsDigit(r) }

// merged is the three-way rule for one bit.
func merged(base, ours, theirs bool) bool { return ours && theirs || !base && (ours || theirs) }

func TestMergeIndexLosesAndDoublesNothing(t *testing.T) {
	var tools []Tool
	for _, name := range strings.Fields("t_a t_b t_c t_d") {
		tools = append(tools, Tool{name, name}, Tool{"ns__" + name, name})
	}
	var starts []string
	for _, layout := range layouts {
		without, _ := versionsOf(layout)
		starts = append(starts, without)
	}
	slices.Sort(starts)
	rapid.Check(t, func(t *rapid.T) {
		some := rapid.SliceOfDistinct(rapid.SampledFrom(tools), rapid.ID)
		start := rapid.SampledFrom(starts).Draw(t, "layout")
		inBase, inOurs, inTheirs := some.Draw(t, "base"), some.Draw(t, "ours"), some.Draw(t, "theirs")
		base := replace(t, start, nil, inBase)
		ours, theirs := replace(t, base, inBase, inOurs), replace(t, base, inBase, inTheirs)
		for _, sides := range []merging.Sides{sidesOf(base, ours, theirs), sidesOf(base, theirs, ours)} {
			// Otherwise a tool in place of another may be a rename.
			result, err := mergeIndex(sides, merging.Options{Upgrade: true})
			if err != nil || result.Conflicts != nil {
				t.Fatalf("%v %v\n%s", err, result.Conflicts, result.Text)
			}
			if problems := typescript.CheckSyntax("index.ts", result.Text); problems != nil {
				t.Fatalf("%v\n%s", problems, result.Text)
			}
			x, _ := Parse(result.Text)
			for _, tool := range tools {
				want := merged(slices.Contains(inBase, tool), slices.Contains(inOurs, tool),
					slices.Contains(inTheirs, tool))
				listed := slices.DeleteFunc(x.Tools(), func(entry Element) bool { return entry.Name != tool.Installed })
				if x.Wired(tool) != want || len(listed) > 1 {
					t.Fatalf("%v: want wired once: %v\n%s", tool, want, result.Text)
				}
			}
			if rest := replace(t, string(result.Text), tools, nil); rest != start {
				t.Fatalf("other text changed:\n%s", rest)
			}
		}
	})
}

func FuzzMergeIndex(f *testing.F) {
	for _, layout := range layouts {
		without, with := versionsOf(layout)
		f.Add(without, with, replace(f, without, nil, []Tool{acmeGetX}))
	}
	f.Add(index("a w", "[a]"), index("a w", "[w(a)]"), index("w c", "[c]"))
	f.Fuzz(func(t *testing.T, base, ours, theirs string) {
		for _, side := range []string{base, ours, theirs} {
			if _, err := Parse([]byte(side)); err != nil || strings.Contains(side, "<<<<<<<") {
				return
			}
		}
		result, err := mergeIndex(sidesOf(base, ours, theirs), merging.Options{Labels: labels})
		marked := regexp.MustCompile(`(?m)^<<<<<<< `).Match(result.Text)
		if err != nil || marked != (len(result.Conflicts) > 0) {
			t.Fatalf("%v %v\n%s", err, result.Conflicts, result.Text)
		}
	})
}
