package typescript

import (
	"maps"
	"strings"

	"github.com/tdewolff/parse/v2/js"
)

// Constants may refer to each other in circles, or double at every step.
const (
	MaxConstantDepth = 64
	maxConstantWork  = 16 << 20
)

// Constants works out the values that a module spells out, without running it.
type Constants struct {
	*Module
	depth, work int
}

// enter reports whether there is room to evaluate s. Each call is paired with leave.
func (c *Constants) enter(s Span) bool {
	c.depth++
	c.work += 1 + s.To - s.From
	return s.To > s.From && c.depth <= MaxConstantDepth && c.work <= maxConstantWork
}

func (c *Constants) leave() { c.depth-- }

// WithoutType cuts `as T` and `satisfies T` from the end of an expression.
func (m *Module) WithoutType(s Span) Span {
	for i := m.Next(s.From); i < s.To; i = m.Next(i) {
		if m.At(i).IsOneOf("as", "satisfies") && !m.IsMember(i) {
			return Span{s.From, i}
		}
	}
	return s
}

// Resolve follows parentheses and names to the expression that they stand for.
func (c *Constants) Resolve(s Span) Span {
	for range MaxConstantDepth {
		s = c.WithoutType(s)
		first := c.At(s.From)
		switch b := c.Bindings[first.Text]; {
		case s.To != first.Closer+1:
			return s
		case first.Text == "(":
			s = Span{s.From + 1, s.To - 1}
		case b.Value != Span{} && !b.Mutable:
			s = b.Value
		default:
			return s
		}
	}
	return s
}

// Literal returns the index of the bracket, if s is one object or array literal.
func (c *Constants) Literal(s Span, bracket string) (int, bool) {
	s = c.Resolve(s)
	return s.From, c.At(s.From).Text == bracket && c.Next(s.From) == s.To
}

// UnknownSpread is a key of an object that may have further properties.
const UnknownSpread = "..."

type Property struct {
	Key   Token
	Value Span
}

// Object returns the properties of an object literal, also one passed to a function such
// as defineTool. A property that a later spread may replace has an empty value.
func (c *Constants) Object(s Span) map[string]Property {
	defer c.leave()
	if !c.enter(s) {
		return nil
	}
	s = c.Resolve(s)
	if call := c.typeArgumentsEnd(s.From + 1); c.At(s.From).IsWord() {
		if call > s.From+1 {
			call++
		}
		if arguments := c.Items(call); c.At(call).Text == "(" && c.Next(call) == s.To && len(arguments) == 1 {
			return c.Object(arguments[0])
		}
	}
	open, ok := c.Literal(s, "{")
	if !ok {
		return nil
	}
	c.work += s.To - s.From
	properties := map[string]Property{}
	for _, item := range c.Items(open) {
		key := c.At(item.From)
		switch {
		case key.Text == "...":
			spread := c.Object(Span{item.From + 1, item.To})
			if spread == nil {
				c.work += len(properties)
				for name, earlier := range properties {
					properties[name] = Property{Key: earlier.Key}
				}
				properties[UnknownSpread] = Property{Key: key}
			}
			maps.Copy(properties, spread)
		case item.To == item.From+1:
			properties[key.Text] = Property{key, item}
		case c.At(item.From+1).Text == ":":
			properties[key.name()] = Property{key, Span{item.From + 2, item.To}}
		case key.IsOneOf("async", "get") && c.At(item.From+1).IsWord():
			properties[c.At(item.From+1).Text] = Property{Key: c.At(item.From + 1)}
		default:
			properties[key.name()] = Property{Key: key}
		}
	}
	return properties
}

// Text evaluates strings, templates, +, [...].join() and .trim().
func (c *Constants) Text(s Span) (string, bool) {
	defer c.leave()
	if !c.enter(s) {
		return "", false
	}
	s = c.Resolve(s)
	var out strings.Builder
	for from, i := s.From, s.From; i <= s.To; i = c.Next(i) {
		if i < s.To && c.At(i).Text != "+" {
			continue
		}
		term, ok := c.term(Span{from, i})
		if c.work += len(term); !ok {
			return "", false
		}
		out.WriteString(term)
		from = i + 1
	}
	return out.String(), true
}

func (c *Constants) term(s Span) (string, bool) {
	first, after := c.At(s.From), c.Next(s.From)
	operand := Span{s.From, after}
	switch {
	case s.To <= s.From:
		return "", false
	case s.To-s.From > 4 && c.Follows(s.To-4, ".", "trim", "(", ")"):
		value, ok := c.Text(Span{s.From, s.To - 4})
		return strings.TrimSpace(value), ok
	case c.Follows(after, ".", "join", "(") && c.Next(after+2) == s.To:
		return c.join(operand, c.Items(after+2))
	case c.At(after).Text == "." && after+2 == s.To:
		return c.Text(c.Object(operand)[c.At(after+1).Text].Value)
	case after != s.To:
		return "", false
	case first.IsLiteral():
		return first.Value(), true
	case first.Kind == js.TemplateStartToken:
		return c.template(s)
	case c.Resolve(s) != s:
		return c.Text(s)
	}
	return "", false
}

func (c *Constants) join(array Span, arguments []Span) (string, bool) {
	separator, known := ",", true
	if len(arguments) > 0 {
		separator, known = c.Text(arguments[0])
	}
	open, isArray := c.Literal(array, "[")
	if !known || !isArray {
		return "", false
	}
	var texts []string
	for _, item := range c.Items(open) {
		c.work += len(separator)
		value, ok := c.Text(item)
		if !ok {
			return "", false
		}
		texts = append(texts, value)
	}
	return strings.Join(texts, separator), true
}

func (c *Constants) template(s Span) (string, bool) {
	var out strings.Builder
	for i := s.From; ; {
		piece := c.At(i)
		if piece.Kind != js.TemplateStartToken && piece.Kind != js.TemplateMiddleToken &&
			piece.Kind != js.TemplateEndToken {
			return "", false
		}
		out.WriteString(piece.Value())
		if i == s.To-1 {
			return out.String(), true
		}
		inner := Span{i + 1, c.ExpressionEnd(i + 1)}
		value, ok := c.Text(inner)
		if number, isNumber := c.Number(inner); isNumber {
			value, ok = number, true
		}
		if !ok {
			return "", false
		}
		out.WriteString(value)
		i = inner.To
	}
}

// Number returns the digits of a whole decimal number.
func (c *Constants) Number(s Span) (string, bool) {
	s = c.Resolve(s)
	digits := strings.ReplaceAll(c.At(s.From).Text, "_", "")
	return digits, s.To == s.From+1 && digits != "" && strings.Trim(digits, "0123456789") == ""
}
