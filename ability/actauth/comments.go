package actauth

import (
	"strings"

	"gopkg.in/yaml.v3"
)

// Comments returns the comments at the ends of a file's lines.
func Comments(data []byte) []string {
	var comments []string
	var visit func(*yaml.Node)
	visit = func(node *yaml.Node) {
		if comment := strings.TrimSpace(node.LineComment); comment != "" {
			comments = append(comments, comment)
		}
		for _, child := range node.Content {
			visit(child)
		}
	}
	if doc, _ := readDocument(data); doc != nil && doc.root != nil {
		visit(doc.root)
	}
	return comments
}
