package actauth

import (
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"

	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
	"git-loopengine/internal/yamldoc"
)

// yaml.v3 takes some text that the runtime's parser refuses or reads otherwise. It is an error
// here, or we would vouch for rules that the agent does not have.

// foreignLineEnd finds a character at which only yaml.v3 ends a line.
func foreignLineEnd(source string) finding.List {
	for at, r := range source {
		var what string
		switch {
		case r == '\r' && at+1 < len(source) && source[at+1] != '\n':
			what = "a carriage return alone"
		case r == '\u0085' || r == '\u2028' || r == '\u2029':
			what = fmt.Sprintf("%U", r)
		default:
			continue
		}
		line, column := text.Position([]byte(source), at)
		return finding.List{problem(IDSyntax, line, column,
			"the line ends in "+what+", which the runtime does not take for a line end",
			"save the file with LF or CRLF line ends")}
	}
	return nil
}

// underIndented finds an item in brackets or braces that is not to the right of the key which holds them.
func underIndented(node *yaml.Node, keyColumn int, inFlow bool) finding.List {
	if inFlow && node.Column <= keyColumn && !yamldoc.IsNull(node) {
		return finding.List{
			problemAt(IDSyntax, node, "the YAML does not parse: a line in brackets or braces is not indented",
				"indent it further than the key that it belongs to"),
		}
	}
	inFlow = inFlow || isFlow(node)
	if !inFlow && node.Kind == yaml.MappingNode && len(node.Content) > 0 {
		keyColumn = node.Content[0].Column
	}
	for _, child := range node.Content {
		if found := underIndented(child, keyColumn, inFlow); found != nil {
			return found
		}
	}
	return nil
}

// gluedComment finds a comment with no space before it.
func gluedComment(node *yaml.Node, lines []string) finding.List {
	if node.LineComment != "" && node.Line <= len(lines) {
		before, found := strings.CutSuffix(strings.TrimSuffix(lines[node.Line-1], "\r"), node.LineComment)
		if found && before != strings.TrimRight(before, `"']},`) {
			_, column := text.Position([]byte(before), len(before))
			return finding.List{
				problem(IDSyntax, node.Line, column, "the YAML does not parse: a comment has no space before it",
					"put a space before the #"),
			}
		}
	}
	for _, child := range node.Content {
		if found := gluedComment(child, lines); found != nil {
			return found
		}
	}
	return nil
}
