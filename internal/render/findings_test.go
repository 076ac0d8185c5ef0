package render

import (
	"encoding/json"
	"testing"

	"git-loopengine/internal/finding"
)

// The documents hold every property that SARIF 2.1.0 requires, and results even when there are none.
func TestSARIF(t *testing.T) {
	const start = `{"$schema":"https://json.schemastore.org/sarif-2.1.0.json","version":"2.1.0","runs":[{"tool":{"driver":{"name":"git-loopengine","version":"1.2.3",`
	odd := finding.Finding{
		ID: "an-id", Severity: finding.Warning, File: "a:b/c d#.yml", Line: 2, Column: 3, Message: "{0}", Fix: "f",
	}
	for want, found := range map[string]finding.List{
		`"rules":[]}},"columnKind":"unicodeCodePoints","results":[]}]}`: nil,
		`"rules":[{"id":"an-id"}]}},"columnKind":"unicodeCodePoints","results":[{"ruleId":"an-id","ruleIndex":0,"level":"warning",` +
			`"message":{"text":"{{0}}\nFix: f"},"locations":[{"physicalLocation":{"artifactLocation":{"uri":"./a:b/c%20d%23.yml"},` +
			`"region":{"startLine":2,"startColumn":3}}}]}]}]}`: {odd},
	} {
		if got, err := json.Marshal(SARIF(found, "1.2.3")); err != nil || string(got) != start+want {
			t.Errorf("%v\n got %s\nwant %s", err, got, start+want)
		}
	}
}
