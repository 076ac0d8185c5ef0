package agent

import (
	"encoding/json"
	"errors"
	"os/exec"
	"strings"
	"testing"

	"git-loopengine/ability/finding"
	"git-loopengine/ability/testenv"
)

func node(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	run := exec.Command("node", args...)
	run.Stdin, run.Env = strings.NewReader(stdin), testenv.Environ(t.TempDir())
	out, err := run.CombinedOutput()
	if err != nil {
		t.Fatalf("node: %v\n%s", err, out)
	}
	return string(out)
}

func TestRecordIsWrittenAsNodeWouldWriteIt(t *testing.T) {
	record, _ := ParseRecord(nil)
	expectText(t, string(record.Bytes()), "{}\n")
	record.Set("@acme/wiki", RecordEntry{
		Version: "1.0.0", Spec: "git+https://example.test/a?b&c<é>",
		MCP:           &RecordMCP{json.RawMessage(`{"url": "https://example.test", "headers": { }}`), []RecordMCPTool{{"wiki_get", "get"}}},
		Env:           json.RawMessage("[\r\n\t{\"secret\":true, \"name\":\"KEY\"}]"),
		ContentHashes: Hashes{{"tools/z.ts", "1"}, {"skills/a/SKILL.md", "2"}},
	})
	record.Set("bare", RecordEntry{Version: "2.0.0"})
	const want = `{"@acme/wiki":{"version":"1.0.0","spec":"git+https://example.test/a?b&c<é>","tools":[],
"mcp":{"server":{"url":"https://example.test","headers":{}},"tools":[{"name":"wiki_get","remote":"get"}]},
"skills":[],"actauthRules":[],"env":[{"secret":true,"name":"KEY"}],"dependencies":[],"contentHashes":{"tools/z.ts":"1","skills/a/SKILL.md":"2"}},
"bare":{"version":"2.0.0","tools":[],"skills":[],"actauthRules":[],"env":[],"dependencies":[],"contentHashes":{}}}`
	expectText(t, string(record.Bytes()), node(t, want, "-p", "JSON.stringify(JSON.parse(fs.readFileSync(0, 'utf8')), null, 2)"))

	again, err := ParseRecord(record.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	entry, _ := again.Get("@acme/wiki")
	again.Set("@acme/wiki", entry)
	expectText(t, string(again.Bytes()), string(record.Bytes()))
}

func TestRecordLeavesAloneWhatItDoesNotOwn(t *testing.T) {
	const before = "\ufeff{\r\n\t\"a\": {\"note\": 1, \"version\": \"1\"},\r\n\t\"b\": { \"version\": \"1\", \"tools\": [\"x\"] }\r\n}\r\n"
	record, err := ParseRecord([]byte(before))
	if err != nil {
		t.Fatal(err)
	}
	record.Set("c", RecordEntry{})
	record.Delete("c")
	expectText(t, string(record.Bytes()), before)
	record.Set("a", RecordEntry{Version: "2"})
	after := string(record.Bytes())
	if !strings.HasPrefix(after, "\ufeff{\r\n\t\"a\": {\r\n\t\t\"note\": 1,\r\n\t\t\"version\": \"2\",") || !strings.HasSuffix(after, before[strings.Index(before, "},"):]) {
		t.Errorf("%q", after)
	}
}

func TestBrokenRecordIsPlaced(t *testing.T) {
	for source, line := range map[string]int{
		"":                                 1,
		"[]":                               1,
		"{\n\"a\": {},\n}":                 3,
		"{\n\"a\": {},\n\"a\": {}}":        3,
		"{\n\"a\": null}":                  2,
		"{\"a\": {\n\n\"tools\": \"x\"}}":  3,
		"{\n\"a\":{\"contentHashes\":[]}}": 2,
		"{\n<<<<<<< ours\n":                2,
	} {
		_, err := ParseRecord([]byte(source))
		if found := (finding.List{}); !errors.As(err, &found) || found[0].Line != line {
			t.Errorf("%q: %v, want line %d", source, err, line)
		}
	}
}
