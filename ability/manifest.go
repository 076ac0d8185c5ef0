// Package ability says what an ability is: its manifest, its files, and what it installs where.
// It knows no repository.
package ability

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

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
func readJSON[T any](name string, data []byte, target *T) (jsonFile, error) {
	decoded, err := text.Decode(data)
	file := jsonFile{name: name, text: decoded}
	if err == nil {
		err = json.Unmarshal(exactKeys[T](decoded), target)
	}
	if err == nil {
		return file, nil
	}
	offset, message, fix := 0, err.Error(), "write it as plain JSON: double quotes, no comments, no comma after the last item"
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset, message = int(syntax.Offset)-1, "not valid JSON: "+message
	} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset, message = int(mistyped.Offset)-1, fmt.Sprintf("%q cannot be a JSON %s", mistyped.Field, mistyped.Value)
		fix = "make it " + cmp.Or(map[reflect.Kind]string{reflect.String: "a string", reflect.Slice: "a list of strings"}[mistyped.Type.Kind()], "an object")
	}
	return file, finding.List{file.findingAt(offset, "bad-json", message, fix)}
}

// exactKeys blots out the keys that only Go would take for fields of T, by ignoring their case.
func exactKeys[T any](object []byte) []byte {
	members, _ := jsonobject.Parse(object) // json.Unmarshal reports what is wrong with it
	exact := bytes.Clone(object)
	for field := range reflect.TypeFor[T]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		for _, member := range members {
			if member.Key != key && strings.EqualFold(member.Key, key) {
				length := bytes.IndexByte(object[member.Start+1:], '"')
				copy(exact[member.Start+1:], strings.Repeat("_", length))
			}
		}
	}
	return exact
}

// finding places an error at the first occurrence of a string value or key.
func (f jsonFile) finding(value, id, message, fix string) finding.Finding {
	return f.findingAt(bytes.Index(f.text, []byte(`"`+value+`"`)), id, message, fix)
}

func (f jsonFile) findingAt(offset int, id, message, fix string) finding.Finding {
	line, column := text.Position(f.text, offset)
	return finding.Finding{ID: id, Severity: finding.Error, File: f.name, Line: line, Column: column, Message: message, Fix: fix}
}

// present says whether a key was there with a value other than null.
func present(value json.RawMessage) bool {
	return len(value) > 0 && string(value) != "null"
}
