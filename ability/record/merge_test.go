package record

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"

	"git-loopengine/internal/merging"
	"git-loopengine/internal/testenv"
)

func init() { testenv.SeedProperties() }

func recordOf(versions map[string]string) []byte {
	record, _ := Parse(nil)
	for _, name := range []string{"a", "b", "c", "d"} {
		if versions[name] != "" {
			record.Set(name, Entry{Version: versions[name]})
		}
	}
	return record.Bytes()
}

func TestMergeRecordIsThreeWayByAbility(t *testing.T) {
	versions := rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "c", "d"}), rapid.SampledFrom([]string{"1", "2"}))
	rapid.Check(t, func(t *rapid.T) {
		base, ours, theirs := versions.Draw(t, "base"), versions.Draw(t, "ours"), versions.Draw(t, "theirs")
		for range 2 {
			ours, theirs = theirs, ours
			result, err := Merge(merging.Sides{Base: recordOf(base), Ours: recordOf(ours), Theirs: recordOf(theirs)},
				merging.Options{Labels: merging.Labels{Base: "base", Ours: "ours", Theirs: "theirs"}})
			if err != nil {
				t.Fatal(err)
			}
			record, err := Parse(merging.Split(result.Text, "").Ours)
			if err != nil {
				t.Fatalf("%v\n%s", err, result.Text)
			}
			conflicts := 0
			for _, name := range []string{"a", "b", "c", "d"} {
				want := ours[name]
				if want == base[name] {
					want = theirs[name]
				} else if theirs[name] != base[name] && theirs[name] != want {
					conflicts++
				}
				if entry, _ := record.Get(name); entry.Version != want {
					t.Fatalf("%s is at %q, want %q", name, entry.Version, want)
				}
			}
			if len(result.Conflicts) != conflicts || bytes.Contains(result.Text, []byte("<<<<<<<")) != (conflicts > 0) {
				t.Fatalf("want %d conflicts, got %v\n%s", conflicts, result.Conflicts, result.Text)
			}
		}
	})
}

func TestMergeRecordKeepsAnUnknownFieldAcrossAnUpgrade(t *testing.T) {
	result, err := Merge(merging.Sides{
		Base: []byte(`{"a":{"version":"1"}}`), Ours: []byte(`{"a":{"version":"1","note":"mine"}}`),
		Theirs: []byte(`{"a":{"version":"2"}}`),
	}, merging.Options{})
	if err != nil || result.Conflicts != nil || !bytes.Contains(result.Text, []byte(`"note": "mine"`)) ||
		!bytes.Contains(result.Text, []byte(`"version": "2"`)) {
		t.Errorf("%v %v\n%s", err, result.Conflicts, result.Text)
	}
}
