package actauth

import (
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
	// MaxSize is the largest rules file that is read.
	MaxSize = 4 << 20
	// maxDepth and aliasAllowance bound a document once its aliases are expanded.
	maxDepth       = 100
	aliasAllowance = 256 << 10
)

// document is one YAML document that is safe to walk.
type document struct {
	// text has no byte order mark, and ends with a newline.
	text    string
	newline string
	// root is nil when there are only comments.
	root *yaml.Node
}

// readDocument returns a nil document when the data cannot be read at all.
func readDocument(data []byte) (*document, finding.List) {
	if len(data) > MaxSize {
		return nil, finding.List{problem(IDTooLarge, 1, 1, "the file is larger than the limit of 4 MiB", "remove rules that are not needed")}
	}
	decoded, err := text.Decode(data)
	if err != nil {
		return nil, finding.List{problem(IDSyntax, 1, 1, err.Error(), "save the file as UTF-8")}
	}
	doc := &document{text: string(decoded), newline: "\n"}
	if found := foreignLineEnd(doc.text); found != nil {
		return nil, found
	}
	if first, _, _ := strings.Cut(doc.text, "\n"); strings.HasSuffix(first, "\r") {
		doc.newline = "\r\n"
	}
	if doc.text != "" && !strings.HasSuffix(doc.text, "\n") {
		doc.text += doc.newline
	}
	if marker := conflictMarker(doc.text); marker != nil {
		return nil, marker
	}
	if doc.root, err = recentlyDecoded.decode(doc.text); err != nil {
		return nil, finding.List{syntaxProblem(doc.text, err)}
	}
	if doc.root == nil {
		return doc, nil
	}
	limit := 4*len(doc.text) + aliasAllowance
	if size, depth := (measurer{limit, map[*yaml.Node][2]int{}}).measure(doc.root); size > limit || depth > maxDepth {
		return nil, finding.List{problemAt(IDTooLarge, doc.root,
			fmt.Sprintf("the YAML nests more than %d deep, or its aliases expand to many times its size", maxDepth),
			"write the rules out without the aliases")}
	}
	if found := append(underIndented(doc.root, 0, false), gluedComment(doc.root, strings.Split(doc.text, "\n"))...); found != nil {
		return nil, found
	}
	return doc, duplicateKeys(doc.root, nil)
}

func conflictMarker(source string) finding.List {
	number := 0
	for line := range strings.Lines(source) {
		number++
		if strings.HasPrefix(line, "<<<<<<<") || strings.HasPrefix(line, ">>>>>>>") {
			return finding.List{problem(IDConflictMarker, number, 1, "a merge conflict is not resolved", "keep one side and delete the marker lines")}
		}
	}
	return nil
}

func decode(source string) (*yaml.Node, error) {
	// yaml.v3 reads 1.2 but refuses its directive.
	if at := strings.Index("\n"+source, "\n%YAML 1.2"); at >= 0 {
		source = source[:at] + "%YAML 1.1" + source[at+len("%YAML 1.2"):]
	}
	decoder := yaml.NewDecoder(strings.NewReader(source))
	var first, second yaml.Node
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := decoder.Decode(&second); err == nil {
		return nil, fmt.Errorf("line %d: a second document starts here", second.Line)
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	if root := first.Content[0]; !isNull(root) || root.Value != "" {
		return root, nil
	}
	return nil, nil
}

// bisectLimit is the size up to which we parse a file again and again to place an error.
const bisectLimit = 256 << 10

// syntaxProblem places a YAML error. yaml.v3 often names the line where the enclosing block
// starts, or none, so the place is the first line with which the file fails in the same way.
func syntaxProblem(source string, err error) finding.Finding {
	reason, number := strings.TrimPrefix(err.Error(), "yaml: "), 1
	if rest, ok := strings.CutPrefix(reason, "line "); ok {
		digits, after, _ := strings.Cut(rest, ": ")
		number, _ = strconv.Atoi(digits)
		reason = after
	}
	lines := strings.SplitAfter(strings.TrimSuffix(source, "\n"), "\n")
	if len(source) <= bisectLimit {
		number = 1 + sort.Search(len(lines)-1, func(i int) bool {
			_, again := decode(strings.Join(lines[:i+1], ""))
			return again != nil && again.Error() == err.Error()
		})
	}
	number = max(1, min(number, len(lines)))
	line, fix := lines[number-1], "correct the YAML on this line"
	column := indentOf(line) + 1
	if star := strings.Index(line, ": *"); star >= 0 && strings.Contains(line, keyScope) {
		_, column = text.Position([]byte(line), star+2)
		fix = `put a scope that starts with * in quotes: scope: "*/*"`
	} else if strings.HasPrefix(strings.TrimLeft(line, " "), "\t") {
		fix = "indent with spaces, not tabs"
	} else if strings.HasPrefix(line, "```") {
		fix = "delete the Markdown fence around the YAML"
	} else if at := strings.Index(source, ":\u00a0"); at >= 0 {
		number, column = text.Position([]byte(source), at+1)
		fix = "replace the no-break space after the colon with an ordinary space"
	}
	return problem(IDSyntax, number, column, "the YAML does not parse: "+reason, fix)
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

func duplicateKeys(node *yaml.Node, found finding.List) finding.List {
	if node.Kind == yaml.MappingNode {
		seen := make(map[string]int, len(node.Content)/2)
		for i := 0; i < len(node.Content); i += 2 {
			key := node.Content[i]
			if line, ok := seen[keyOf(key)]; ok {
				found = append(found, problemAt(IDDuplicateKey, key,
					fmt.Sprintf("the key %s is already set on line %d", keyOf(key), line), "delete one of the two"))
			}
			seen[keyOf(key)] = key.Line
		}
	}
	for _, child := range node.Content {
		found = duplicateKeys(child, found)
	}
	return found
}
