package record

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"git-loopengine/internal/finding"
	"git-loopengine/internal/testenv"
)

func TestRecordIsWrittenAsNodeWouldWriteIt(t *testing.T) {
	record, _ := Parse(nil)
	testenv.ExpectText(t, string(record.Bytes()), "{}\n")
	record.Set("@acme/wiki", Entry{
		Version: "1.0.0", Spec: "git+https://example.test/a?b&c<é>",
		MCP: &MCP{
			json.RawMessage(`{"url": "https://example.test", "headers": { }}`), []MCPTool{{"wiki_get", "get"}},
		},
		Env:           json.RawMessage("[\r\n\t{\"secret\":true, \"name\":\"KEY\"}]"),
		ContentHashes: Hashes{{"tools/z.ts", "1"}, {"skills/a/SKILL.md", "2"}},
	})
	record.Set("bare", Entry{Version: "2.0.0"})
	const want = `{"@acme/wiki":{"version":"1.0.0","spec":"git+https://example.test/a?b&c<é>","tools":[],
"mcp":{"server":{"url":"https://example.test","headers":{}},"tools":[{"name":"wiki_get","remote":"get"}]},
"skills":[],"actauthRules":[],"env":[{"secret":true,"name":"KEY"}],"dependencies":[],"contentHashes":{"tools/z.ts":"1","skills/a/SKILL.md":"2"}},
"bare":{"version":"2.0.0","tools":[],"skills":[],"actauthRules":[],"env":[],"dependencies":[],"contentHashes":{}}}`
	testenv.ExpectText(t, string(record.Bytes()),
		testenv.Node(t, want, "-p", "JSON.stringify(JSON.parse(fs.readFileSync(0, 'utf8')), null, 2)"))

	again, err := Parse(record.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	entry, _ := again.Get("@acme/wiki")
	again.Set("@acme/wiki", entry)
	testenv.ExpectText(t, string(again.Bytes()), string(record.Bytes()))
}

func TestRecordLeavesAloneWhatItDoesNotOwn(t *testing.T) {
	const before = "\ufeff{\r\n\t\"a\": {\"note\": 1, \"version\": \"1\"},\r\n" +
		"\t\"b\": { \"version\": \"1\", \"tools\": [\"x\"] }\r\n}\r\n"
	record, err := Parse([]byte(before))
	if err != nil {
		t.Fatal(err)
	}
	record.Set("c", Entry{})
	record.Delete("c")
	testenv.ExpectText(t, string(record.Bytes()), before)
	record.Set("a", Entry{Version: "2"})
	after := string(record.Bytes())
	if !strings.HasPrefix(after, "\ufeff{\r\n\t\"a\": {\r\n\t\t\"note\": 1,\r\n\t\t\"version\": \"2\",") ||
		!strings.HasSuffix(after, before[strings.Index(before, "},"):]) {
		t.Errorf("%q", after)
	}
}

func TestBrokenRecordIsPlaced(t *testing.T) {
	for source, line := range map[string]int{
		"":                                 1,
		"[]":                               1,
		"{\n\"a\": {},\n}":                 2,
		"{\n\"a\": {},\n\"a\": {}}":        3,
		"{\n\"a\": null}":                  2,
		"{\"a\": {\n\n\"tools\": \"x\"}}":  3,
		"{\n\"a\":{\"contentHashes\":[]}}": 2,
		"{\n<<<<<<< ours\n":                2,
	} {
		_, err := Parse([]byte(source))
		if found := (finding.List{}); !errors.As(err, &found) || found[0].Line != line {
			t.Errorf("%q: %v, want line %d", source, err, line)
		}
	}
}
