// Package record reads, edits and merges .loopengine-abilities.json, the runtime's list of an agent's abilities.
package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"git-loopengine/internal/jsonobject"
	"git-loopengine/internal/text"
)

// Entry is what the runtime knows of one installed ability. Names are the installed ones.
type Entry struct {
	Version      string   `json:"version"`
	Spec         string   `json:"spec"`
	Tools        []string `json:"tools"`
	MCP          *MCP     `json:"mcp"`
	Skills       []string `json:"skills"`
	ActauthRules []string `json:"actauthRules"`
	// Env is the manifest's list, verbatim. ParseEnvVars reads it.
	Env           json.RawMessage `json:"env"`
	Dependencies  []string        `json:"dependencies"`
	ContentHashes Hashes          `json:"contentHashes"`
}

// MCP is the MCP server of an ability and the tools that it provides.
type MCP struct {
	Server json.RawMessage `json:"server"`
	Tools  []MCPTool       `json:"tools"`
}

// MCPTool pairs a tool's installed name with the server's name for it.
type MCPTool struct {
	Name   string `json:"name"`
	Remote string `json:"remote"`
}

// Hash is the SHA-256, in hex, of a file as published. Path is relative to the agent's folder.
type Hash struct {
	Path, SHA256 string
}

// Hashes is an object in JSON, whose order is kept.
type Hashes []Hash

// UnmarshalJSON reads an object of strings.
func (h *Hashes) UnmarshalJSON(data []byte) error {
	members, err := jsonobject.Parse(data)
	if err != nil {
		return fmt.Errorf("contentHashes is %w", err)
	}
	*h = make(Hashes, len(members))
	for i, m := range members {
		(*h)[i].Path = m.Key
		if json.Unmarshal(m.Value, &(*h)[i].SHA256) != nil {
			return fmt.Errorf("the hash of %q is not a string", m.Key)
		}
	}
	return nil
}

// MarshalJSON writes an object of strings.
func (h Hashes) MarshalJSON() ([]byte, error) {
	members := make([]jsonobject.Member, len(h))
	for i, hash := range h {
		members[i] = jsonobject.Member{Key: hash.Path, Value: jsonobject.Stringify(hash.SHA256)}
	}
	return jsonobject.Compact(members), nil
}

// Record is an agent's list of installed abilities. Entries that are not set keep their bytes.
type Record struct {
	items   []recordItem
	newline string
	// head, indent and tail are the text before the object, before each key and after the object.
	head, indent, tail string
}

type recordItem struct {
	name  string
	entry Entry
	value json.RawMessage
	// text is the key and the value as the file has them.
	text string
	line int
}

const recordFix = "restore the file with `git checkout`, or correct it by hand"

// Parse reads a record. Nil is an empty one. An error is a finding.List.
func Parse(data []byte) (*Record, error) {
	r := &Record{newline: text.Newline(string(data)), indent: "  ", tail: "\n"}
	if data == nil {
		return r, nil
	}
	body, marked := bytes.CutPrefix(data, []byte(text.BOM))
	if marked {
		r.head = text.BOM
	}
	fail := func(offset int, format string, values ...any) (*Record, error) {
		return nil, text.ProblemAt(body, offset, "record-syntax", fmt.Sprintf(format, values...), recordFix)
	}
	var entries map[string]Entry
	if marker := text.AnyConflictMarker(body); marker != nil {
		return nil, marker
	} else if fault, ok := errors.AsType[*jsonobject.Fault](jsonobject.Decode(body, &entries)); ok {
		return fail(fault.Offset, "the record cannot be read: %v", fault)
	}
	members, err := jsonobject.Parse(body)
	if err != nil {
		return fail(0, "the record is %v", err)
	}
	r.tail = string(body[bytes.LastIndexByte(body, '}')+1:])
	line, counted := 1, 0
	for i, m := range members {
		if lineStart := bytes.LastIndexByte(body[counted:m.Start], '\n') + 1; i == 0 && lineStart > 0 {
			r.indent = string(body[lineStart:m.Start])
		}
		line, counted = line+bytes.Count(body[counted:m.Start], []byte("\n")), m.Start
		if m.Value[0] != '{' {
			return fail(m.Start, "the entry of %q is not an object", m.Key)
		}
		r.items = append(r.items, recordItem{m.Key, entries[m.Key], m.Value, string(body[m.Start:m.End]), line})
	}
	return r, nil
}

// Names returns the abilities in the file's order.
func (r *Record) Names() []string {
	names := make([]string, len(r.items))
	for i, item := range r.items {
		names[i] = item.name
	}
	return names
}

func (r *Record) find(name string) int {
	return slices.IndexFunc(r.items, func(item recordItem) bool { return item.name == name })
}

// Get returns an ability's entry.
func (r *Record) Get(name string) (Entry, bool) {
	if i := r.find(name); i >= 0 {
		return r.items[i].entry, true
	}
	return Entry{}, false
}

// Line returns the line on which an ability's entry was read, or 0.
func (r *Record) Line(name string) int {
	if i := r.find(name); i >= 0 {
		return r.items[i].line
	}
	return 0
}

// Set writes an ability's entry. One that is there keeps its place and its unknown fields.
// Env and MCP.Server must be valid JSON.
func (r *Record) Set(name string, entry Entry) {
	i := r.find(name)
	if i < 0 {
		i = len(r.items)
		r.items = append(r.items, recordItem{name: name, value: json.RawMessage("{}")})
	}
	item := &r.items[i]
	members, _ := jsonobject.Parse(item.value)
	after := ""
	for _, field := range entry.members() {
		if members = jsonobject.Set(members, field.Key, field.Value, after); field.Value != nil {
			after = field.Key
		}
	}
	item.entry = entry
	if value := jsonobject.Compact(members); !sameJSON(value, item.value) {
		item.value = value
		item.text = r.spell(*item)
	}
}

// JSON returns the block on one line, or nil for none.
func (m *MCP) JSON() json.RawMessage {
	if m == nil {
		return nil
	}
	return jsonobject.Stringify(MCP{m.Server, append([]MCPTool{}, m.Tools...)})
}

// Remotes returns the server's names for the tools of a block, which may be nil.
func (m *MCP) Remotes() []string {
	var names []string
	for i := 0; m != nil && i < len(m.Tools); i++ {
		names = append(names, m.Tools[i].Remote)
	}
	return names
}

// Equal reports whether two blocks, either of which may be nil, say the same.
func (m *MCP) Equal(other *MCP) bool {
	return (m == nil) == (other == nil) && (m == nil || sameJSON(m.JSON(), other.JSON()))
}

func (e Entry) members() []jsonobject.Member {
	list := func(names []string) json.RawMessage { return jsonobject.Stringify(append([]string{}, names...)) }
	var spec json.RawMessage
	if e.Spec != "" {
		spec = jsonobject.Stringify(e.Spec)
	}
	env := e.Env
	if len(env) == 0 || string(env) == "null" {
		env = list(nil)
	}
	hashes, _ := e.ContentHashes.MarshalJSON()
	return []jsonobject.Member{
		{Key: "version", Value: jsonobject.Stringify(e.Version)},
		{Key: "spec", Value: spec},
		{Key: "tools", Value: list(e.Tools)},
		{Key: "mcp", Value: e.MCP.JSON()},
		{Key: "skills", Value: list(e.Skills)},
		{Key: "actauthRules", Value: list(e.ActauthRules)},
		{Key: "env", Value: env},
		{Key: "dependencies", Value: list(e.Dependencies)},
		{Key: "contentHashes", Value: hashes},
	}
}

// spell lays an item out as JSON.stringify does, with this file's indentation and line ends.
func (r *Record) spell(item recordItem) string {
	var value bytes.Buffer
	_ = json.Indent(&value, bytes.TrimSpace(item.value), r.indent, r.indent)
	return string(jsonobject.Stringify(item.name)) + ": " + strings.ReplaceAll(value.String(), "\n", r.newline)
}

func sameJSON(a, b json.RawMessage) bool {
	var compactA, compactB bytes.Buffer
	_, _ = json.Compact(&compactA, a), json.Compact(&compactB, b)
	return bytes.Equal(compactA.Bytes(), compactB.Bytes())
}

// Delete removes an ability's entry, if it has one.
func (r *Record) Delete(name string) {
	r.items = slices.DeleteFunc(r.items, func(item recordItem) bool { return item.name == name })
}

// Bytes returns the file.
func (r *Record) Bytes() []byte {
	if len(r.items) == 0 {
		return []byte(r.head + "{}" + r.tail)
	}
	var out bytes.Buffer
	out.WriteString(r.head + "{")
	for i, item := range r.items {
		if i > 0 {
			out.WriteByte(',')
		}
		out.WriteString(r.newline + r.indent + item.text)
	}
	out.WriteString(r.newline + "}" + r.tail)
	return out.Bytes()
}
