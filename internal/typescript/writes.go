package typescript

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"git-loopengine/internal/dotenv"
	"git-loopengine/internal/sets"
)

// Write is a statement that changes something which other code may rely on.
type Write struct {
	// Does completes the sentence "the script ...".
	Does string
	Line int
	// Code is the statement, with all of the script that may decide what it writes.
	Code string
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
	case c.At(i-1).Text == "delete" && last != "":
	case root == "process" && last == "loadEnvFile":
		statement.To, members = c.Next(end), []string{"env"}
	case c.At(end).Text == "(" && slices.Contains(mutatingMethods, last):
		statement.To = c.Next(end)
	case c.At(i-1).Text == "(" && c.At(i-4).IsOneOf("Object", "Reflect") &&
		slices.Contains(mutatingFunctions, c.At(i-2).Text):
		statement.To, members = c.Next(i-1), append(members, "?")
	default:
		return w, false
	}
	w.Line = c.At(i).Line
	b, bound := c.Bindings[root]
	fromProcess := strings.TrimPrefix(b.Path, "node:") == "process"
	switch {
	case (root == "process" || fromProcess) && members[0] == "env" || fromProcess && b.ImportedAs == "env",
		c.Follows(c.Resolve(b.Value).From, "process", ".", "env") && c.Resolve(b.Value).To == c.Resolve(b.Value).From+3:
		w.Does = WritesVariables
	case last == "execute" && root != "this":
		w.Does = "replaces a tool's execute"
	case !bound && (slices.Contains(members, "prototype") ||
		slices.Contains([]string{"globalThis", "global"}, root) && isBuiltInGlobal(members[0])):
		w.Does = "changes a global object"
	case b.Imported():
		w.Does, w.Path, w.Export = "changes "+root, b.Path, b.ImportedAs
		if w.Export == "*" {
			w.Export = members[0]
		}
	case b.Value != Span{}:
		w = c.writeToConstant(w, b)
	}
	if w.Does != "" {
		w.Code = c.codeBehind(statement)
	}
	return w, w.Does != ""
}

// isBuiltInGlobal tells the platform's globals from those in which a program keeps things of its own.
func isBuiltInGlobal(name string) bool {
	return slices.Contains([]string{"?", "fetch", "process", "crypto", "eval"}, name) ||
		unicode.IsUpper(rune(name[0])) && !dotenv.LooksLikeName(name) || name == "JSON" || name == "URL"
}

// codeBehind digests a statement with the function that it is in, and the definitions that it needs.
func (c *Constants) codeBehind(statement Span) string {
	// Past the limit any change of the script counts.
	if c.work > maxConstantWork {
		return c.Source
	}
	code := []Span{statement, c.Definition(c.enclosing(statement.From))}
	for _, name := range sets.SortedKeys(c.Needs(statement)) {
		code = append(code, c.Definition(name))
	}
	sum := sha256.New()
	for _, s := range code {
		c.work += s.To - s.From
		fmt.Fprintln(sum, c.Spelled(s))
	}
	return string(sum.Sum(nil))
}

func (c *Constants) writeToConstant(w Write, b Binding) Write {
	w.Does = "changes " + b.Name
	switch v := c.ValueOf(b.Value); v.Kind {
	case Imported:
		w.Path, w.Export = v.Path, v.Export
		return w
	case Object:
		if _, isTool := c.Object(b.Value)["execute"]; isTool {
			return w
		}
		return Write{}
	}
	for _, e := range c.exports {
		if local := c.Bindings[e.local]; local.Value != (Span{}) && c.Resolve(local.Value) == c.Resolve(b.Value) {
			w.Export = e.name
			return w
		}
	}
	return Write{}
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
