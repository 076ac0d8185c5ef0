package memory

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"git-loopengine/internal/testenv"
)

func recalled(t *testing.T, s Store, category, query, want string) {
	t.Helper()
	facts, err := s.Recall(category, query)
	if got := fmt.Sprint(facts); err != nil || got != want {
		t.Errorf("Recall(%q, %q) = %s, %v; want %s", category, query, got, err, want)
	}
}

func TestSaveRecallForget(t *testing.T) {
	s := Of(t.TempDir(), "acme")
	recalled(t, s, "", "", "[]")
	for _, fact := range [][2]string{{"", "Tax is 20%"}, {"bills", "Bill 7 is late"}, {"Bills", " Bill 7 is late "}} {
		if err := s.Save(t.Context(), fact[0], fact[1]); err != nil {
			t.Fatal(err)
		}
	}
	recalled(t, s, "", "", "[[bills] Bill 7 is late [general] Tax is 20%]")
	recalled(t, s, "general", "", "[[general] Tax is 20%]")
	recalled(t, s, "", "LATE 7", "[[bills] Bill 7 is late]")
	for _, inexact := range []string{"", "Tax"} {
		if s.Forget(t.Context(), "", inexact) == nil {
			t.Errorf("%q forgot something", inexact)
		}
	}
	if err := s.Forget(t.Context(), "", "Tax is 20%"); err != nil {
		t.Fatal(err)
	}
	recalled(t, s, "", "", "[[bills] Bill 7 is late]")
}

func TestFactsFromBeforeTenantsAreTheDefaultTenants(t *testing.T) {
	dir := t.TempDir()
	const released = `{"format": 1, "facts": [{"category": "general", "fact": "Tax is 20%", "saved": "2026-01-02T03:04:05Z"}]}`
	if err := testenv.WriteFiles(dir, map[string]string{Dir + "/facts.json": released}); err != nil {
		t.Fatal(err)
	}
	tenants := []string{"default", "acme", "ACME", "../facts"}
	for _, tenant := range tenants {
		if err := Of(dir, tenant).Save(t.Context(), "", "of "+tenant); err != nil {
			t.Fatal(err)
		}
	}
	recalled(t, Of(dir, "default"), "", "", "[[general] of default [general] Tax is 20%]")
	for _, tenant := range tenants[1:] {
		recalled(t, Of(dir, tenant), "", "", "[[general] of "+tenant+"]")
	}
	if _, err := Of(dir, "").Recall("", ""); !errors.Is(err, ErrNoTenant) ||
		!errors.Is(Of(dir, "").Save(t.Context(), "", "a"), ErrNoTenant) {
		t.Errorf("an unknown tenant has a memory: %v", err)
	}
}

func TestAFileThatCannotBeReadIsNotOverwritten(t *testing.T) {
	for content, want := range map[string]string{`{"format": 2, "facts": {}}`: "upgrade",
		`{"format": 1, "fa`: "damaged", `{}`: "no format"} {
		s := Of(t.TempDir(), "acme")
		if err := s.Save(t.Context(), "", "a"); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(s.file(), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		err := s.Save(t.Context(), "", "b")
		after, _ := os.ReadFile(s.file())
		if err == nil || !strings.Contains(err.Error(), want) || string(after) != content {
			t.Errorf("%s: error %v, file %s", content, err, after)
		}
	}
}

func TestALongRecallSaysWhatItLeftOut(t *testing.T) {
	facts := make([]Fact, 10)
	for i := range facts {
		facts[i].Text = strings.Repeat("x", maxRecall/4)
	}
	if got := list(facts); len(got) > maxRecall || !strings.Contains(got, "(7 older not shown") {
		t.Errorf("%d bytes, ending in %q", len(got), got[len(got)-60:])
	}
}
