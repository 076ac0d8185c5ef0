package actauth

import (
	"fmt"
	"strings"
	"testing"
	"unicode"
)

func FuzzParse(f *testing.F) {
	for _, file := range styles {
		f.Add(file)
	}
	f.Add("rules: [{when: {? [a]: !t b, 1e3: !!binary AA==, <<: {c: 2001-01-01}}}]")
	f.Fuzz(func(t *testing.T, data string) {
		file := Parse([]byte(data))
		found := file.Faults
		for _, each := range append(found, file.For("desk").Lint()...) {
			if each.Line < 1 || each.Column < 1 || each.Fix == "" {
				t.Fatalf("incomplete: %v", each)
			}
			if each.ID == IDDuplicateKey {
				return
			}
		}
		for _, r := range file.Rules {
			line := r.Compact()
			back, err := ParseCompact(line)
			if err != nil || !back.Equal(r) || back.Compact() != line || strings.ContainsFunc(line, unicode.IsControl) {
				t.Fatalf("%s came back as %s, %v", line, back.Compact(), err)
			}
		}
	})
}

func FuzzReplace(f *testing.F) {
	for _, file := range styles {
		f.Add(file, "a: b")
	}
	f.Fuzz(func(t *testing.T, data, text string) {
		added := rules("fuzzed */* x allow {field: n, op: eq, value: 1}")
		added[0].Tool = strings.ToValidUTF8(text, "")
		before := Parse([]byte(data))
		found := before.Faults
		if found.Err() != nil || strings.Contains(data, "fuzzed") {
			_, _ = Parse([]byte(data)).Replace(before.Rules, added) // must not panic
			return
		}
		with, err := Parse([]byte(data)).Replace(nil, added)
		if err != nil {
			return
		}
		after := Parse(with)
		if compact(after.Rules) != compact(append(before.Rules, added...)) || after.Default != before.Default {
			t.Fatalf("added:\n%s", with)
		}
		if back, err := Parse(with).Replace(added, nil); len(before.Rules) > 0 && (err != nil || string(back) != data) {
			t.Fatalf("removed: %v\n%q", err, back)
		}
	})
}

func FuzzMerge(f *testing.F) {
	for _, file := range styles {
		f.Add(file, strings.Replace(file, "allow", "deny", 1), strings.Replace(styles["block"], "ask", "allow", 1))
	}
	f.Fuzz(func(t *testing.T, was, our, their string) {
		result, err := Merge(Parse([]byte(was)), Parse([]byte(our)), Parse([]byte(their)), driver)
		if _, unread := readLayout(Parse([]byte(our))); err != nil || unread != nil || len(result.Conflicts) > 0 {
			return
		}
		if doc, found := readAgentDocument(result.Text); doc == nil {
			t.Fatalf("%v\n%s", found, result.Text)
		}
	})
}

func BenchmarkEngine(b *testing.B) {
	for _, size := range []int{100, 1000, 10000} {
		var many []Rule
		for i := range size {
			many = append(many, rule(fmt.Sprintf("r%d t%d/e tool%d ask", i, i%3, i/3)))
		}
		was := mustReplace(b, newFile, nil, many)
		our, their := mustReplace(b, was, nil, rules("a */* x ask")), mustReplace(b, was, nil, rules("b */* y ask"))
		before, after := mustParse(b, was), mustParse(b, our)
		for name, work := range map[string]func(){
			"Parse":   func() { mustParse(b, was) },
			"Compare": func() { Compare(before.For("desk"), after.For("desk")) },
			"Replace": func() { mustReplace(b, was, many[:size/2], nil) },
			"Merge":   func() { mustMerge(b, was, our, their, driver) },
		} {
			b.Run(fmt.Sprint(name, size), func(b *testing.B) {
				for b.Loop() {
					work()
				}
			})
		}
	}
}
