// Package yamldoc reads a YAML file that people write, and says where and why it does not parse.
package yamldoc

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"sort"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
)

const (
	// MaxSize is the largest file that is read.
	MaxSize = 4 << 20
	// maxDepth and aliasAllowance bound a document once its aliases are expanded.
	maxDepth       = 100
	aliasAllowance = 256 << 10
)

// The ids of the faults that Read finds, besides a conflict.
const (
	IDSyntax   = "yaml-syntax"
	IDTooLarge = "too-large"
)

// Document is one YAML document that is safe to walk.
type Document struct {
	// Text has no byte order mark, and ends with Newline.
	Text, Newline string
	// Node is the document with its comments. It is nil if the file has nothing else.
	Node *yaml.Node
	// EmptySecond is the line of a "---" that starts a second document with nothing in it, or 0.
	EmptySecond int
}

// Root returns the document's value, or nil if it has none.
func (d Document) Root() *yaml.Node {
	if d.Node == nil || isEmpty(d.Node) {
		return nil
	}
	return d.Node.Content[0]
}

func isEmpty(document *yaml.Node) bool {
	return IsNull(document.Content[0]) && document.Content[0].Value == ""
}

// Read parses a file. With a fault, the document has at most its Text.
func Read(data []byte) (doc Document, faults finding.List) {
	if len(data) > MaxSize {
		return doc, fault(IDTooLarge, 1, 1, "the file is larger than the limit of 4 MiB", "remove what is not needed")
	}
	decoded, err := text.Decode(data)
	if err != nil {
		return doc, fault(IDSyntax, 1, 1, err.Error(), "save the file as UTF-8")
	}
	doc = Document{Text: string(decoded), Newline: "\n"}
	if first, _, _ := strings.Cut(doc.Text, "\n"); strings.HasSuffix(first, "\r") {
		doc.Newline = "\r\n"
	}
	if doc.Text != "" && !strings.HasSuffix(doc.Text, "\n") {
		doc.Text += doc.Newline
	}
	if marker := text.AnyConflictMarker(decoded); marker != nil {
		return doc, marker
	}
	if doc.Node, doc.EmptySecond, err = decode(doc.Text); err != nil {
		return doc, syntaxFault(doc.Text, err)
	}
	if root, limit := doc.Root(), 4*len(doc.Text)+aliasAllowance; root != nil {
		if size, depth := (measurer{limit, map[*yaml.Node][2]int{}}).measure(root); size > limit || depth > maxDepth {
			message := fmt.Sprintf("the YAML nests more than %d deep, or its aliases expand to many times its size",
				maxDepth)
			return doc, fault(IDTooLarge, root.Line, root.Column, message, "write it out without the aliases")
		}
	}
	return doc, nil
}

func fault(id string, line, column int, message, fix string) finding.List {
	return finding.List{
		{ID: id, Severity: finding.Error, Line: line, Column: column, Message: text.OneLine(message), Fix: fix},
	}
}

func decode(source string) (first *yaml.Node, emptySecond int, _ error) {
	// yaml.v3 reads 1.2 but refuses its directive.
	if at := strings.Index("\n"+source, "\n%YAML 1.2"); at >= 0 {
		source = source[:at] + "%YAML 1.1" + source[at+len("%YAML 1.2"):]
	}
	for decoder := yaml.NewDecoder(strings.NewReader(source)); ; {
		var next yaml.Node
		switch err := decoder.Decode(&next); {
		case errors.Is(err, io.EOF):
			return first, emptySecond, nil
		case err != nil:
			return nil, 0, err
		case first == nil:
			first = &next
		case isEmpty(&next):
			emptySecond = cmp.Or(emptySecond, next.Line)
		default:
			return nil, 0, fmt.Errorf("line %d: a second document starts here", next.Line)
		}
	}
}

// Resolve returns the node that an alias stands for, or any other node itself.
func Resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// IsNull is also true of a nil node.
func IsNull(node *yaml.Node) bool {
	return node == nil || node.Kind == yaml.ScalarNode && node.Tag == "!!null"
}

// bisectLimit is the size up to which we parse a file again and again to place an error.
const bisectLimit = 256 << 10

// syntaxFault places a YAML error. yaml.v3 often names the line where the enclosing block
// starts, or none, so the place is the first line with which the file fails in the same way.
func syntaxFault(source string, err error) finding.List {
	reason, number := strings.TrimPrefix(err.Error(), "yaml: "), 1
	if rest, ok := strings.CutPrefix(reason, "line "); ok {
		digits, after, _ := strings.Cut(rest, ": ")
		number, _ = strconv.Atoi(digits)
		reason = after
	}
	lines := strings.SplitAfter(strings.TrimSuffix(source, "\n"), "\n")
	if len(source) <= bisectLimit {
		number = 1 + sort.Search(len(lines)-1, func(i int) bool {
			_, _, again := decode(strings.Join(lines[:i+1], ""))
			return again != nil && again.Error() == err.Error()
		})
	}
	number = max(1, min(number, len(lines)))
	line, fix := lines[number-1], `correct the YAML on this line; quote text that holds ": " or starts with {`
	column := len(line) - len(strings.TrimLeft(line, " ")) + 1
	if star := strings.Index(line, ": *"); star >= 0 && strings.Contains(line, "scope") {
		_, column = text.Position([]byte(line), star+2)
		fix = `put a scope that starts with * in quotes: scope: "*/*"`
	} else if strings.HasPrefix(strings.TrimLeft(line, " "), "\t") {
		fix = "indent with spaces, not tabs"
	} else if strings.HasPrefix(line, "```") {
		fix = "delete the Markdown fence, ```, around the YAML"
	} else if at := strings.Index(source, ":\u00a0"); at >= 0 {
		number, column = text.Position([]byte(source), at+1)
		fix = "replace the no-break space after the colon with an ordinary space"
	}
	return fault(IDSyntax, number, column, "the YAML does not parse: "+reason, fix)
}

// measurer finds the size and depth of a document with its aliases expanded, without expanding them.
type measurer struct {
	limit    int
	anchored map[*yaml.Node][2]int
}

func (m measurer) measure(node *yaml.Node) (size, depth int) {
	if node.Kind == yaml.AliasNode {
		if known, ok := m.anchored[node.Alias]; ok {
			return known[0], known[1]
		}
		return m.limit + 1, 0 // an alias inside its own anchor
	}
	size = 1 + len(node.Value)
	for _, child := range node.Content {
		childSize, childDepth := m.measure(child)
		size, depth = min(size+childSize, m.limit+1), max(depth, childDepth+1)
	}
	if node.Anchor != "" {
		m.anchored[node] = [2]int{size, depth}
	}
	return size, depth
}

// ShapeFault turns an error of yaml.Node.Decode into a finding.
func ShapeFault(id string, err error, fix string) finding.List {
	message, line := err.Error(), 1
	if mistyped, ok := errors.AsType[*yaml.TypeError](err); ok {
		message = mistyped.Errors[0]
	}
	if _, err := fmt.Sscanf(message, "line %d:", &line); err == nil {
		_, message, _ = strings.Cut(message, ": ")
	}
	if strings.HasPrefix(message, "cannot unmarshal") {
		message = "a value has the wrong shape"
	}
	return fault(id, line, 1, message, fix)
}
