package actauth

import (
	"encoding/json"
	"fmt"
	"slices"

	"git-loopengine/internal/text"
)

// The keys of a rule and of an agent's file.
const (
	keyName     = "name"
	keyScope    = "scope"
	keyTool     = "tool"
	keyDecision = "decision"
	keyWhen     = "when"
	keyDefault  = "default_decision"
	keyRules    = "rules"
)

// Rule decides the calls of one tool in one scope. It is a plain value: copy it and set its fields.
type Rule struct {
	Name     string   `json:"name,omitempty"`
	Scope    string   `json:"scope"`
	Tool     string   `json:"tool"`
	Decision Decision `json:"decision"`
	Line     int      `json:"line,omitempty"`
	Column   int      `json:"column,omitempty"`
	// LastLine is where the rule's last value starts.
	LastLine int `json:"-"`
	// Remarks are the comments, anchors and aliases in its text, in an agent's file. They change nothing that it says.
	Remarks string `json:"-"`

	// extra holds `when` and the keys that we do not know, in their order.
	extra []field
}

// fields returns the whole rule in the order in which we write it.
func (r Rule) fields() []field {
	fields := make([]field, 0, 4+len(r.extra))
	for _, known := range [][2]string{{keyName, r.Name}, {keyScope, r.Scope}, {keyTool, r.Tool},
		{keyDecision, string(r.Decision)}} {
		if known[1] != "" {
			fields = append(fields, field{str(known[0]), str(known[1])})
		}
	}
	return append(fields, r.extra...)
}

// ruleOf is the inverse of fields. A known key that holds a list or a map is kept as extra data.
func ruleOf(fields []field) Rule {
	var r Rule
	known := map[string]*string{
		keyName: &r.Name, keyScope: &r.Scope, keyTool: &r.Tool, keyDecision: (*string)(&r.Decision),
	}
	for _, f := range fields {
		target, ok := known[f.key.text]
		switch {
		case !ok || f.value.kind == listValue || f.value.kind == mapValue:
			r.extra = append(r.extra, f)
		case f.value.kind == stringValue || f.value.text != "null":
			*target = f.value.text
		}
	}
	return r
}

func (r Rule) value() value { return value{kind: mapValue, fields: r.fields()} }

func (r Rule) meaning() string { return r.value().meaning() }

// Equal reports whether two rules say the same, whatever their place, style and order of keys.
func (r Rule) Equal(other Rule) bool {
	return r.Name == other.Name && r.Scope == other.Scope && r.Tool == other.Tool && r.Decision == other.Decision &&
		(len(r.extra)+len(other.extra) == 0 || r.meaning() == other.meaning())
}

func (r Rule) named(name string) Rule {
	r.Name = name
	return r
}

func (r Rule) when(n notation) string {
	i := slices.IndexFunc(r.extra, func(f field) bool { return f.key.text == keyWhen })
	if i < 0 {
		return ""
	}
	return n.write(r.extra[i].value)
}

// condition is equal for two rules exactly when their `when` is. It is empty without one.
func (r Rule) condition() string { return r.when(notation{sorted: true}) }

// When returns the rule's `when` as one line of YAML, or "" when it has none.
func (r Rule) When() string { return r.when(notation{readable: true}) }

// Conditional reports whether the rule has a `when`, and so applies only to some calls.
func (r Rule) Conditional() bool { return r.When() != "" }

// Label names the rule in a message.
func (r Rule) Label() string {
	switch {
	case r.Name != "":
		return "rule " + text.OneLine(r.Name)
	case r.Tool == "":
		return "the rule"
	case r.Scope == "":
		return "the rule for " + text.OneLine(r.Tool)
	}
	return text.OneLine(fmt.Sprintf("the rule for %s in %s", r.Tool, r.Scope))
}

// Compact writes the whole rule on one line: JSON, or flow YAML where JSON cannot hold the data.
func (r Rule) Compact() string { return notation{}.write(r.value()) }

// ParseCompact reads what Compact wrote.
func ParseCompact(line string) (Rule, error) {
	// Nearly every rule has only the four plain fields, and a project has thousands.
	var plain Rule
	if json.Unmarshal([]byte(line), &plain) == nil && plain.Line+plain.Column == 0 && plain.Compact() == line {
		return plain, nil
	}
	doc, problems := readDocument([]byte(line))
	if len(problems) > 0 {
		return Rule{}, fmt.Errorf("not a rule: %s", problems[0].Message)
	}
	if doc.root != nil {
		if v := valueOf(doc.root); v.kind == mapValue {
			return ruleOf(v.fields), nil
		}
	}
	return Rule{}, fmt.Errorf("not a rule: %s", text.OneLine(line))
}
