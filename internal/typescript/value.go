package typescript

import (
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2/js"
)

// Value is what an expression is, as far as that tells which tools it stands for.
type Value struct {
	Kind ValueKind
	// Name is an Object's constant name, or the name that a copy gives an Imported one.
	Name string
	// Path and Export are where an Imported value comes from. An Object has a Path if it
	// is passed through a function from there, such as defineTool.
	Path, Export string
	// Items are a List's elements, or the values that a Computed one mentions.
	Items []Value
	// Spread marks an element that stands for those of another list.
	Spread bool
	// Data marks a Computed value that is only texts and numbers.
	Data bool
	// Span is where an element is written.
	Span Span
}

// ValueKind sorts values.
type ValueKind int

// Only running the code would tell what a Computed value is.
const (
	Computed ValueKind = iota
	Object
	Imported
	List
)

// ValueOf reads an expression.
func (c *Constants) ValueOf(s Span) Value {
	defer c.leave()
	if !c.enter(s) {
		return Value{}
	}
	s = c.Resolve(s)
	c.work += s.To - s.From
	first := c.At(s.From)
	b, call := c.Bindings[first.Text], s.From+1
	if end := c.typeArgumentsEnd(call); end > call {
		call = end + 1
	} else if c.Follows(s.From, "Object", ".", "freeze") {
		call += 2
	}
	switch whole := c.Next(s.From) == s.To; {
	case b.Imported() && whole && b.ImportedAs != "*":
		return Value{Kind: Imported, Path: b.Path, Export: b.ImportedAs}
	case b.ImportedAs == "*" && s.To == s.From+3 && c.At(s.From+1).Text == ".":
		return Value{Kind: Imported, Path: b.Path, Export: c.At(s.From + 2).Text}
	case whole && first.Text == "[":
		return c.listValue(s.From)
	case whole && first.Text == "{":
		if v := c.objectValue(s.From); v.Kind != Computed {
			return v
		}
	case c.At(call).Text == "(" && c.Next(call) == s.To && len(c.Items(call)) == 1:
		v := c.ValueOf(c.Items(call)[0])
		if first.Text == "Object" && call > s.From+1 {
			return v
		} else if v.Kind == Object && v.Path == "" && b.Imported() {
			v.Path = b.Path
			return v
		}
	}
	return c.mentions(s)
}

func (c *Constants) listValue(open int) Value {
	list := Value{Kind: List}
	for _, item := range c.Items(open) {
		inner, spread := item, c.At(item.From).Text == "..."
		if spread {
			inner.From++
		}
		if item.To > item.From {
			v := c.ValueOf(inner)
			v.Spread, v.Span = spread, item
			list.Items = append(list.Items, v)
		}
	}
	return list
}

// objectValue takes a copy of an import, with at most another name and description, for that import.
func (c *Constants) objectValue(open int) Value {
	var v Value
	for n, item := range c.Items(open) {
		key, value := c.Property(item)
		switch first := c.At(item.From); {
		case first.Text == "...":
			if v = c.ValueOf(Span{item.From + 1, item.To}); n > 0 && v.Kind == Imported || v.Kind == List {
				v = Value{}
			}
		case key == "":
			v = Value{}
		case key == "name":
			name, known := c.Text(value)
			if v.Name = name; v.Kind != Imported {
				v = Value{Kind: Object, Name: name}
			}
			if !known {
				v = Value{}
			}
		case v.Kind == Imported &&
			(!slices.Contains([]string{"description", "input_schema"}, key) || !c.IsInert(value)):
			if v = (Value{Kind: Object, Name: v.Name}); v.Name == "" {
				v = Value{}
			}
		}
	}
	return v
}

// Property splits an item of an object literal. A computed key is "", and a method's value is empty.
func (c *Constants) Property(item Span) (key string, value Span) {
	at := item.From
	for c.At(at).IsOneOf("async", "get", "set", "*") && !c.At(at+1).IsOneOf("(", ":", ",", "}") {
		at++
	}
	switch first := c.At(at); {
	case !first.IsWord() && !first.IsLiteral() && !js.IsNumeric(first.Kind) || strings.Contains(first.Text, `\`):
		return "", Span{}
	case item.To == item.From+1:
		return first.Text, item
	case c.At(at+1).Text == ":":
		return first.name(), Span{at + 2, item.To}
	default:
		return first.name(), Span{}
	}
}

// mentions lists the imports and constants that an expression takes as values.
func (c *Constants) mentions(s Span) (computed Value) {
	seen := map[string]bool{}
	for i := s.From; i < s.To; i++ {
		name := c.At(i).Text
		b := c.Bindings[name]
		if b.Name == "" || b.TypeOnly || seen[name] || !c.IsReference(i) || c.At(i+1).IsOneOf("(", "<") {
			continue
		}
		if seen[name] = true; b.Imported() && b.ImportedAs != "*" {
			computed.Items = append(computed.Items, Value{Kind: Imported, Path: b.Path, Export: b.ImportedAs})
		} else if b.Value != (Span{}) && (i < b.Value.From || i >= b.Value.To) {
			computed.Items = append(computed.Items, c.ValueOf(b.Value))
		}
	}
	computed.Data = len(computed.Items) == 0 && len(seen) == 0 && c.IsInert(s)
	return computed
}

// Exports are the values that a module exports.
type Exports struct {
	ByName map[string]Value
	// All are the paths of its `export *`.
	All []string
	// Uses leads from each named object to the others that it refers to.
	Uses map[string][]string
}

// ExportedValues reads what each export is.
func (c *Constants) ExportedValues() Exports {
	exports := Exports{ByName: map[string]Value{}}
	for _, e := range c.exports {
		if b := c.Bindings[e.local]; e.local != "" && !e.typeOnly && !b.TypeOnly {
			if exports.ByName[e.name] = c.ValueOf(Span{b.At, b.At + 1}); b.Mutable {
				exports.ByName[e.name] = Value{Items: []Value{c.ValueOf(b.Value)}}
			}
		}
	}
	exports.Uses = c.usesAmong(exports.ByName)
	if c.defaultValue != (Span{}) {
		exports.ByName["default"] = c.ValueOf(c.defaultValue)
	}
	for _, statement := range c.Imports {
		if !statement.Reexport || statement.typeOnly {
			continue
		} else if len(statement.Names) == 0 {
			exports.All = append(exports.All, statement.Path.Value())
		}
		for _, name := range statement.Names {
			exports.ByName[name.Inner] = Value{Kind: Imported, Path: statement.Path.Value(), Export: name.Outer}
		}
	}
	return exports
}

func (c *Constants) usesAmong(values map[string]Value) map[string][]string {
	objects := slices.DeleteFunc(slices.Clone(c.exports), func(e export) bool { return values[e.name].Kind != Object })
	if len(objects) < 2 {
		return nil
	}
	uses := map[string][]string{}
	for _, user := range objects[:min(len(objects), maxToolsInFile)] {
		needed := c.Needs(c.Definition(user.local))
		for _, used := range objects {
			if needed[used.local] && used != user {
				uses[user.name] = append(uses[user.name], used.name)
			}
		}
	}
	return uses
}

// maxToolsInFile is more than a model API takes.
const maxToolsInFile = 1000
