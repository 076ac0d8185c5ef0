package specialist

import (
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
	"git-loopengine/internal/yamldoc"
)

type position struct{ line, column int }

var fileStart = position{1, 1}

func at(node *yaml.Node) position { return position{node.Line, node.Column} }

// reader collects the findings about one file. Their ids start with its kind.
type reader struct {
	kind     Kind
	file     string
	findings finding.List
}

func (r *reader) report(severity finding.Severity, id string, p position, fix, message string) {
	r.findings = append(r.findings, finding.Finding{
		ID: string(r.kind) + "-" + id, Severity: severity, File: r.file, Line: p.line, Column: p.column,
		Message: text.OneLine(message), Fix: text.OneLine(fix),
	})
}

func (r *reader) fail(id string, p position, fix, format string, args ...any) {
	r.report(finding.Error, id, p, fix, fmt.Sprintf(format, args...))
}

func (r *reader) warn(id string, p position, fix, format string, args ...any) {
	r.report(finding.Warning, id, p, fix, fmt.Sprintf(format, args...))
}

// document returns the one YAML document in data, or nil after reporting why there is none.
func (r *reader) document(data []byte) *yaml.Node {
	doc, faults := yamldoc.Read(data)
	switch {
	case faults != nil:
		id := "syntax"
		if faults[0].ID == yamldoc.IDTooLarge {
			id = "too-large"
		}
		r.report(finding.Error, id, position{faults[0].Line, faults[0].Column}, faults[0].Fix, faults[0].Message)
		return nil
	case doc.Node == nil:
		r.fail("syntax", fileStart, "fill it in or delete it", "the file is empty")
	}
	return doc.Node
}

var validName = text.Pattern(`^[A-Za-z0-9][\w.-]{0,63}$`)

// definition returns the body of a file, out of Nenjo's wrapper if it has one, or nil.
func (r *reader) definition(data []byte, nenjoKind string) (*object, Identity) {
	document := r.document(data)
	if document == nil {
		return nil, Identity{}
	}
	var id Identity
	body := r.objectAt(document.Content[0], "the file")
	if wrapper := body; wrapper.has("manifest") || wrapper.has("schema") {
		if schema, want := wrapper.text("schema"), "nenjo."+nenjoKind+".v1"; schema != want {
			r.fail("schema", wrapper.place("schema"),
				"write `schema: "+want+"`, or move the file to where its kind belongs",
				"the schema %q is not that of a %s", schema, r.kind)
		}
		id.slug = wrapper.text("slug")
		body = wrapper.object("manifest")
		wrapper.unsupported("imports")
		wrapper.done("selector", "root_uri")
	}
	if r.findings.Err() != nil {
		return nil, Identity{}
	}
	id.Name, id.nameAt = body.text("name"), body.place("name")
	switch {
	case validName().MatchString(id.Name):
	case id.Name == "":
		r.fail("name", id.nameAt, "add a line such as `name: billing`", "the %s has no name", r.kind)
	case validName().MatchString(id.slug): // Nenjo allows a title here
		id.Name = id.slug
	default:
		r.fail("name", id.nameAt, "use up to 64 letters, digits, _ and -", "%q cannot be the name of a %s",
			id.Name, r.kind)
		id.Name = ""
	}
	return body, id
}

// object is a YAML mapping that remembers which keys were asked for.
type object struct {
	*reader
	start  position
	keys   []*yaml.Node
	values map[string]*yaml.Node
	known  []string
}

func (r *reader) objectAt(node *yaml.Node, what string) *object {
	o := &object{reader: r, start: fileStart, values: map[string]*yaml.Node{}}
	if yamldoc.IsNull(node) {
		return o
	}
	o.start = at(node)
	if node.Kind != yaml.MappingNode {
		r.fail("type", o.start, "write it as `key: value` lines", "%s must be a mapping", what)
		return o
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		switch {
		case key.Kind != yaml.ScalarNode || key.Tag == "!!merge":
			r.fail("syntax", at(key), "write the keys out", "merged or nested keys are not read")
		case o.has(key.Value):
			r.fail("syntax", at(key), "keep one of the two", "the key %q is there twice", key.Value)
		default:
			o.keys = append(o.keys, key)
			o.values[key.Value] = yamldoc.Resolve(pair[1])
		}
	}
	return o
}

func (o *object) has(key string) bool { return o.values[key] != nil }

func (o *object) get(key string) *yaml.Node {
	o.known = append(o.known, key)
	return o.values[key]
}

// place returns where the value of the first of keys is, or else the mapping.
func (o *object) place(keys ...string) position {
	for _, key := range keys {
		if o.has(key) {
			return at(o.values[key])
		}
	}
	return o.start
}

func (o *object) object(key string) *object { return o.objectAt(o.get(key), key) }

func (o *object) text(key string) string { return o.scalar(o.get(key), key) }

func (r *reader) scalar(node *yaml.Node, what string) string {
	if yamldoc.IsNull(node) {
		return ""
	}
	if node.Kind != yaml.ScalarNode {
		r.fail("type", at(node), "put it in quotes if it holds \": \" or starts with { or [", "%s must be text", what)
	}
	return node.Value
}

func (o *object) items(key string) []*yaml.Node {
	node := o.get(key)
	if yamldoc.IsNull(node) {
		return nil
	}
	if node.Kind != yaml.SequenceNode {
		o.fail("type", at(node), "write it as `"+key+": [a, b]`", "%s must be a list", key)
		return nil
	}
	items := make([]*yaml.Node, len(node.Content))
	for i, item := range node.Content {
		items[i] = yamldoc.Resolve(item)
	}
	return items
}

func (o *object) list(key string) []string {
	var list []string
	for _, item := range o.items(key) {
		list = append(list, o.scalar(item, "an entry of "+key))
	}
	return list
}

func (o *object) table(key string) map[string]string {
	entries, table := o.object(key), map[string]string{}
	for _, name := range entries.keys {
		table[name.Value] = entries.text(name.Value)
	}
	return table
}

// unsupported warns of a key that means something to Nenjo and nothing here.
func (o *object) unsupported(key string) {
	if node := o.get(key); node != nil && len(node.Content) > 0 {
		o.warn("unsupported", at(node), "remove it", "%s is not supported and has no effect", key)
	}
}

var guardWord = text.Pattern(`(?i)tool|scope|allow|deny`)

// done reports the keys that nothing asked for. A slip for a real key is an error, since
// `scope:` for `scopes:` would otherwise leave tools unguarded.
func (o *object) done(ignored ...string) {
	for _, key := range o.keys {
		if slices.Contains(o.known, key.Value) || slices.Contains(ignored, key.Value) {
			continue
		}
		if near := text.Near(key.Value, o.known); len(near) > 0 && !o.has(near[0]) {
			o.fail("unknown-key", at(key), "write "+near[0], "unknown key %q", key.Value)
		} else if o.kind == KindServer && guardWord().MatchString(key.Value) {
			o.fail("unknown-key", at(key), "limit a server with `tools` and `scopes`",
				"unknown key %q would limit nothing", key.Value)
		} else {
			o.warn("unknown-key", at(key), "remove it; the keys here are "+strings.Join(o.known, ", "),
				"unknown key %q has no effect", key.Value)
		}
	}
}
