package typescript

import (
	"slices"
	"strings"
)

// Write is a statement that changes something which other code may rely on.
type Write struct {
	// Does completes the sentence "the script ...".
	Does string
	Line int
	// Code is the statement. Constant says that it writes the same whatever the rest of the file says.
	Code     string
	Constant bool
	// Path and Export are set for a write to an import or, without a Path, to one of the script's own exports.
	// It matters only if that is a tool or a list of tools.
	Path, Export string
}

// WritesVariables is what a script does that changes the variables of its process.
const WritesVariables = "writes to process.env"

var (
	mutatingMethods   = strings.Fields("push unshift splice pop shift fill copyWithin sort reverse")
	mutatingFunctions = strings.Fields("assign defineProperty defineProperties setPrototypeOf set deleteProperty")
)

// writeAt looks at the chain of members that starts at a token.
func (c *Constants) writeAt(i int) (w Write, found bool) {
	root, members, end := c.chain(i)
	last := ""
	if len(members) > 0 {
		last = members[len(members)-1]
	}
	statement := Span{i, end}
	switch {
	case c.At(end).isAssignment() && last != "":
		statement.To = c.ExpressionEnd(end + 1)
		_, w.Constant = c.Text(Span{end + 1, statement.To})
		w.Constant = w.Constant && statement.To == end+2 && c.At(end+1).IsLiteral() && !slices.Contains(members, "?")
	case c.At(i-1).Text == "delete" && last != "":
		w.Constant = last != "?"
	case c.At(end).Text == "(" && slices.Contains(mutatingMethods, last):
		statement.To = c.Next(end)
	case c.At(i-1).Text == "(" && c.At(i-4).IsOneOf("Object", "Reflect") &&
		slices.Contains(mutatingFunctions, c.At(i-2).Text):
		statement.To, members = c.Next(i-1), append(members, "?")
	default:
		return w, false
	}
	w.Line, w.Code = c.At(i).Line, c.Source[c.At(i).Start:c.At(statement.To-1).End]
	b, bound := c.Bindings[root]
	fromProcess := strings.TrimPrefix(b.Path, "node:") == "process"
	switch {
	case (root == "process" || fromProcess) && members[0] == "env" || fromProcess && b.ImportedAs == "env",
		c.Follows(c.Resolve(b.Value).From, "process", ".", "env") && c.Resolve(b.Value).To == c.Resolve(b.Value).From+3:
		w.Does = WritesVariables
	case last == "execute" && root != "this":
		w.Does = "replaces a tool's execute"
	case !bound && (slices.Contains(members, "prototype") ||
		slices.Contains([]string{"globalThis", "global"}, root) && !strings.HasPrefix(members[0], "_")):
		w.Does = "changes a global object"
	case b.Imported():
		if w.Does, w.Path, w.Export = "changes "+root, b.Path, b.ImportedAs; w.Export == "*" {
			w.Export = members[0]
		}
	case b.Value != Span{}:
		return c.writeToConstant(w, b)
	}
	return w, w.Does != ""
}

func (c *Constants) writeToConstant(w Write, b Binding) (Write, bool) {
	w.Does = "changes " + b.Name
	switch v := c.ValueOf(b.Value); v.Kind {
	case Imported:
		w.Path, w.Export = v.Path, v.Export
		return w, true
	case Object:
		_, isTool := c.Object(b.Value)["execute"]
		return w, isTool
	}
	for _, e := range c.exports {
		if local := c.Bindings[e.local]; local.Value != (Span{}) && c.Resolve(local.Value) == c.Resolve(b.Value) {
			w.Export = e.name
		}
	}
	return w, w.Export != ""
}

// chain reads a.b['c'][d], where a may be in parentheses with a type. A computed member is "?".
func (c *Constants) chain(i int) (root string, members []string, end int) {
	root = c.At(i).Text
	if root == "(" {
		root, members, _ = c.chain(i + 1)
	}
	for end = c.Next(i); ; {
		switch t := c.At(end); {
		case t.Text == "!":
			end++
		case t.IsOneOf(".", "?.") && c.At(end+1).IsWord():
			members, end = append(members, c.At(end+1).Text), end+2
		case t.Text == "[" && !t.startsLine:
			name, known := c.Text(Span{end + 1, t.Closer})
			if !known || name == "" {
				name = "?"
			}
			members, end = append(members, name), t.Closer+1
		default:
			return root, members, end
		}
	}
}
