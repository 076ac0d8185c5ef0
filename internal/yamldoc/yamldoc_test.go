package yamldoc

import (
	"fmt"
	"strings"
	"testing"

	"git-loopengine/internal/text"
)

func TestReadTakesFilesAsPeopleSaveThem(t *testing.T) {
	for _, input := range []string{"a: 1", "\ufeffa: 1\r\n", "%YAML 1.2\n---\na: 1\n", "# note\na: 1\n---\n"} {
		if doc, faults := Read([]byte(input)); faults != nil || doc.Root().Content[1].Value != "1" {
			t.Errorf("%q: %v", input, faults)
		}
	}
}

func TestReadPlacesItsFaults(t *testing.T) {
	for input, want := range map[string]string{
		"a:\n  b: 1\n  c: 2\n d: 3\n":                       IDSyntax + " 4",
		"a: 1\n---\nb: 2\n":                                 IDSyntax + " 3",
		"a: 1\n<<<<<<< HEAD\nb: 2\n":                        text.IDConflictMarker + " 2",
		strings.Repeat("[", 120) + strings.Repeat("]", 120): IDTooLarge + " 1",
	} {
		if _, faults := Read([]byte(input)); len(faults) != 1 || fmt.Sprint(faults[0].ID, " ", faults[0].Line) != want {
			t.Errorf("%q gives %v, want %s", input, faults, want)
		}
	}
}
