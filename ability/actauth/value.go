package actauth

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"git-loopengine/internal/text"
	"git-loopengine/internal/yamldoc"
)

type valueKind uint8

const (
	stringValue valueKind = iota
	// bareValue is a number, date, boolean or null. It keeps its spelling, because YAML
	// readers disagree on what 010 or 2024-01-01 mean.
	bareValue
	listValue
	mapValue
)

// value is YAML data that we carry without understanding it. Aliases are expanded.
type value struct {
	kind   valueKind
	tag    string
	text   string
	items  []value
	fields []field
}

type field struct{ key, value value }

func str(s string) value { return value{text: s} }

var (
	// number matches YAML 1.2's numbers, some of which are too large for yaml.v3 to call so.
	number = text.Pattern(`^(0x[0-9a-fA-F]+|0o[0-7]+|[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?)$`)
	// notStrings are the words that some version of YAML reads as a boolean or as null.
	notStrings = []string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}
)

func valueOf(node *yaml.Node) value {
	node = yamldoc.Resolve(node)
	var v value
	if node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str" {
		v.tag = node.Tag
	}
	switch {
	case node.Kind == yaml.SequenceNode:
		v.kind = listValue
		for _, item := range node.Content {
			v.items = append(v.items, valueOf(item))
		}
	case node.Kind == yaml.MappingNode:
		v.kind = mapValue
		for _, p := range pairs(node) {
			v.fields = append(v.fields, field{valueOf(p.key), valueOf(p.value)})
		}
	case node.Style != 0 || node.Tag == "!!merge":
		v.text = node.Value
	case node.Tag == "!!null":
		v.kind, v.text = bareValue, "null"
	case node.Tag == "!!bool":
		v.kind, v.text = bareValue, strings.ToLower(node.Value)
	case node.Tag == "!!str" && !looksNumeric(node.Value):
		v.text = node.Value
	case strings.ContainsFunc(node.Value, unicode.IsSpace):
		v.text = node.Value
	default:
		v.kind, v.text = bareValue, node.Value
	}
	return v
}

func looksNumeric(s string) bool {
	return s != "" && s[0] <= '9' && number().MatchString(s)
}

// notation is a way to write a value on one line.
type notation struct {
	// readable leaves out the quotes that YAML does not need, and adds spaces.
	readable bool
	// singleQuotes are preferred to double ones.
	singleQuotes bool
	// sorted writes keys in order, so that equal data gives equal text.
	sorted bool
}

// meaning is equal for two values exactly when they hold the same data.
func (v value) meaning() string { return notation{sorted: true}.write(v) }

func (n notation) write(v value) string {
	comma, pad := ",", ""
	if n.readable {
		comma, pad = ", ", " "
	}
	var parts []string
	text := v.text
	switch v.kind {
	case stringValue:
		text = n.quote(v.text)
	case listValue:
		for _, item := range v.items {
			parts = append(parts, n.write(item))
		}
		text = "[" + strings.Join(parts, comma) + "]"
	case mapValue:
		for _, f := range v.fields {
			parts = append(parts, n.field(f, " "))
		}
		if n.sorted {
			slices.Sort(parts)
		}
		if text = "{}"; len(parts) > 0 {
			text = "{" + pad + strings.Join(parts, comma) + pad + "}"
		}
	}
	if v.tag != "" {
		return writeTag(v.tag) + " " + text
	}
	return text
}

// longestImplicitKey is a little under YAML's limit for a key with no "?" before it.
const longestImplicitKey = 1000

// field writes "key: value". A long key needs the explicit form, whose halves gap separates.
func (n notation) field(f field, gap string) string {
	key := n.write(f.key)
	switch {
	case len(key) > longestImplicitKey:
		return "? " + key + gap + ": " + n.write(f.value)
	case n.readable || f.key.kind != stringValue:
		return key + ": " + n.write(f.value)
	}
	return key + ":" + n.write(f.value)
}

func writeTag(tag string) string {
	var out strings.Builder
	for _, b := range []byte(tag) {
		if isWordByte(b) || strings.IndexByte("!:", b) >= 0 {
			out.WriteByte(b)
		} else {
			fmt.Fprintf(&out, "%%%02X", b)
		}
	}
	if strings.HasPrefix(tag, "!") && !strings.Contains(strings.TrimPrefix(tag[1:], "!"), "!") &&
		strings.Trim(tag, "!") != "" {
		return out.String()
	}
	return "!<" + out.String() + ">"
}

func isWordByte(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || strings.IndexByte("_-./", b) >= 0
}

func isPlain(s string) bool {
	return s != "" && s[0] >= 'A' && !slices.Contains(notStrings, strings.ToLower(s)) &&
		!strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII || !isWordByte(byte(r)) })
}

// quote writes a string so that it stays one string, on one line, with nothing invisible in it.
func (n notation) quote(s string) string {
	if n.readable && isPlain(s) {
		return s
	}
	if n.singleQuotes && !strings.ContainsFunc(s, func(r rune) bool { return r == '\'' || !unicode.IsPrint(r) }) {
		return "'" + s + "'"
	}
	var out strings.Builder
	out.WriteByte('"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			out.WriteByte('\\')
			out.WriteRune(r)
		case r == '\n':
			out.WriteString(`\n`)
		case unicode.IsPrint(r):
			out.WriteRune(r)
		case r <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			fmt.Fprintf(&out, `\U%08x`, r)
		}
	}
	out.WriteByte('"')
	return out.String()
}
