package specialist

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"git-loopengine/internal/testenv"
)

func init() { testenv.SeedProperties() }

func TestGrantsFileIsOneSortedLineEach(t *testing.T) {
	data, _ := AddScopes([]byte(granted("b:read", "a:write")), KindDomain, "billing", []string{"a:read"})
	equal(t, string(data), noGrants+`  - {domain: billing, scope: "a:read"}
  - {specialist: audit_bill, scope: "a:write"}
  - {specialist: audit_bill, scope: "b:read"}
`)
	data, _ = RemoveGrants(data, func(g Grant) bool { return g.Kind == KindSpecialist })
	equal(t, strings.Count(string(data), "- {"), 1)
	data, _ = RemoveGrants(data, func(Grant) bool { return true })
	equal(t, data, nil)
}

func TestGrantsThatLapseLeaveTheirComments(t *testing.T) {
	data, err := RemoveGrants([]byte(noGrants+"  - {specialist: a, scope: a:read} # agreed with finance\n"),
		func(Grant) bool { return true })
	equal(t, err, nil)
	equal(t, string(data), noGrants+"# agreed with finance\n")
}

func TestEditingGrantsKeepsCommentsAndLineEnds(t *testing.T) {
	const before = "# one\r\n# two\r\nformat: 1\r\ngrants:\r\n  # why\r\n  - specialist: a # who\r\n" +
		"    scope: a:read\r\n"
	data, err := AddScopes([]byte(before), KindSpecialist, "b", []string{"b:read"})
	equal(t, err, nil)
	equal(t, string(data), before+"  - {specialist: b, scope: \"b:read\"}\r\n")
}

func TestGrantsFileDependsOnlyOnWhatIsGranted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var data []byte
		model := map[string]Grant{}
		for range rapid.IntRange(1, 12).Draw(t, "steps") {
			g := Grant{
				Kind:  rapid.SampledFrom([]Kind{KindSpecialist, KindDomain}).Draw(t, "kind"),
				Name:  rapid.SampledFrom([]string{"a", "no", "null", "1"}).Draw(t, "name"),
				Scope: rapid.SampledFrom([]string{"x:read", "x:write", "true"}).Draw(t, "scope"),
			}
			edit := AddScopes
			if model[g.key()] = g; rapid.Bool().Draw(t, "revoke") {
				delete(model, g.key())
				edit = RemoveScopes
			}
			var err error
			if data, err = edit(data, g.Kind, g.Name, []string{g.Scope}); err != nil {
				t.Fatal(err)
			}
		}
		var want []byte
		for _, key := range slices.Sorted(maps.Keys(model)) {
			want, _ = AddScopes(want, model[key].Kind, model[key].Name, []string{model[key].Scope})
		}
		if grants, _ := ParseGrants(data); string(data) != string(want) || len(grants) != len(model) {
			t.Fatalf("got\n%s\nwant\n%s", data, want)
		}
	})
}
