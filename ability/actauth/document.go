package actauth

import (
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"

	"git-loopengine/internal/finding"
	"git-loopengine/internal/yamldoc"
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
	read, faults := yamldoc.Read(data)
	if found := foreignLineEnd(read.Text); found != nil {
		return nil, found
	} else if faults != nil {
		return nil, faults
	} else if read.EmptySecond > 0 {
		return nil, finding.List{
			problem(IDSyntax, read.EmptySecond, 1, "the YAML does not parse: a second document starts here",
				"delete the line"),
		}
	}
	doc := &document{text: read.Text, newline: read.Newline, root: read.Root()}
	if doc.root == nil {
		return doc, nil
	}
	if found := append(underIndented(doc.root, 0, false),
		gluedComment(doc.root, strings.Split(doc.text, "\n"))...); found != nil {
		return nil, found
	}
	return doc, duplicateKeys(doc.root, nil)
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
