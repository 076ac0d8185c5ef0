// Package ability says what an ability is: its manifest, its files, and what it installs where.
// It knows no repository.
package ability

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"reflect"

	"git-loopengine/internal/finding"
	"git-loopengine/internal/jsonobject"
	"git-loopengine/internal/text"
)

// The files that make a folder an ability.
const (
	ManifestFile = "loopengine.ability.json"
	PackageFile  = "package.json"
)

// Manifest is loopengine.ability.json. Unknown keys are allowed.
type Manifest struct {
	LoopengineVersion string          `json:"loopengineVersion"`
	Tools             []string        `json:"tools,omitempty"`
	Skills            []string        `json:"skills,omitempty"`
	Actauth           string          `json:"actauth,omitempty"`
	Env               json.RawMessage `json:"env,omitempty"`
	MCP               json.RawMessage `json:"mcp,omitempty"`
	GeneratedFrom     json.RawMessage `json:"generatedFrom,omitempty"`
	Specialists       []string        `json:"specialists,omitempty"`
	Domains           []string        `json:"domains,omitempty"`
	MCPServers        []string        `json:"mcpServers,omitempty"`
}

// jsonFile is a JSON file's text, kept to say where a value is.
type jsonFile struct {
	name string
	text []byte
}

// readJSON decodes a file into target. Its error is a finding.List.
func readJSON[T any](name string, data []byte, target *T, options ...jsonobject.Option) (jsonFile, error) {
	decoded, err := text.Decode(data)
	file := jsonFile{name: name, text: decoded}
	if err == nil {
		err = jsonobject.Decode(decoded, target, options...)
	}
	if err == nil {
		return file, nil
	}
	fault, _ := errors.AsType[*jsonobject.Fault](err)
	fault = cmp.Or(fault, &jsonobject.Fault{})
	fixes := map[reflect.Kind]string{
		reflect.Invalid: "write it as plain JSON: double quotes, no comments, no comma after the last item, " +
			"and each key once",
		reflect.String: "make it a string",
		reflect.Slice:  "make it a list of strings",
	}
	return file, finding.List{
		file.findingAt(fault.Offset, "bad-json", err.Error(), cmp.Or(fixes[fault.Wanted], "make it an object")),
	}
}

// finding places an error at the first occurrence of a string value or key.
func (f jsonFile) finding(value, id, message, fix string) finding.Finding {
	return f.findingAt(bytes.Index(f.text, []byte(`"`+value+`"`)), id, message, fix)
}

func (f jsonFile) findingAt(offset int, id, message, fix string) finding.Finding {
	line, column := text.Position(f.text, offset)
	return finding.Finding{
		ID: id, Severity: finding.Error, File: f.name, Line: line, Column: column, Message: message, Fix: fix,
	}
}

// present says whether a key was there with a value other than null.
func present(value json.RawMessage) bool {
	return len(value) > 0 && string(value) != "null"
}
