package ability

import (
	"bytes"
	"strings"
	"testing"
)

func FuzzTrailers(f *testing.F) {
	id := strings.Repeat("a1", 20)
	whole := "Title\n\nAbility: @acme/kit\nAbility-Version: 1.0.0\nAbility-Spec: \"../a\\nb\"\nAbility-Format: 1\n" +
		"Ability-Namespace: true\n" +
		"Ability-File: " + id + " 100644 tools/ping.ts tools/ping.ts\n" +
		"Ability-File: " + id + " 100755 \"skills/a/b\\x20c\" skills/a/é\n" +
		`Ability-Rule: {"name":"ok","scope":"*/*","tool":"ping","decision":"allow"} ok` + "\n"
	for _, seed := range []string{whole, "\ufeff" + strings.ReplaceAll(whole, "\n", "\r\n"),
		"Ability: kit\nAbility-Version: 1.0.0\nAbility-Format: 1"} {
		if _, err := ParseLock([]byte(seed)); err != nil {
			f.Fatal(err)
		}
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := ParseLock(data)
		if err != nil {
			return
		}
		written := first.Bytes()
		second, err := ParseLock(written)
		if err != nil {
			t.Fatalf("cannot read what we wrote: %v\n%s", err, written)
		}
		if again := second.Bytes(); first.Pin != second.Pin || !bytes.Equal(written, again) {
			t.Fatalf("%q\nbecame\n%q", written, again)
		}
	})
}
