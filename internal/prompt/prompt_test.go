package prompt

import (
	"io"
	"strings"
	"testing"
)

func TestOnlyAYesAgrees(t *testing.T) {
	for typed, want := range map[string]bool{"y\n": true, " Yes\r\n": true, "\n": false, "no\n": false, "": false} {
		if got, _ := Confirm(t.Context(), strings.NewReader(typed), io.Discard, "Go on?"); got != want {
			t.Errorf("%q: %v", typed, got)
		}
	}
}
