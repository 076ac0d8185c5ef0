package agent

import (
	"maps"
	"strings"

	"github.com/tdewolff/parse/v2/js"
)

// Constants may refer to each other in circles, or double at every step.
const (
	maxConstantDepth = 64
	maxConstantWork  = 16 << 20
)

// constants works out the values that a module spells out, without running it.
type constants struct {
	*module
	depth, work int
}

// enter reports whether there is room to evaluate s. Each call is paired with leave.
func (c *constants) enter(s span) bool {
	c.depth++
	c.work += 1 + s.to - s.from
	return s.to > s.from && c.depth <= maxConstantDepth && c.work <= maxConstantWork
}

func (c *constants) leave() { c.depth-- }

// withoutType cuts `as T` and `satisfies T` from the end of an expression.
func (m *module) withoutType(s span) span {
	for i := m.next(s.from); i < s.to; i = m.next(i) {
		if m.at(i).isOneOf("as", "satisfies") && !m.isMember(i) {
			return span{s.from, i}
		}
	}
	return s
}

// resolve follows parentheses and names to the expression that they stand for.
func (c *constants) resolve(s span) span {
	for range maxConstantDepth {
		s = c.withoutType(s)
		first := c.at(s.from)
		switch b := c.bindings[first.text]; {
		case s.to != first.closer+1:
			return s
		case first.text == "(":
			s = span{s.from + 1, s.to - 1}
		case b.value != span{} && !b.mutable:
			s = b.value
		default:
			return s
		}
	}
	return s
}

// literal returns the index of the bracket, if s is one object or array literal.
func (c *constants) literal(s span, bracket string) (int, bool) {
	s = c.resolve(s)
	return s.from, c.at(s.from).text == bracket && c.next(s.from) == s.to
}

// unknownSpread is a key of an object that may have further properties.
const unknownSpread = "..."

type property struct {
	key   token
	value span
}

// object returns the properties of an object literal, also one passed to a function such
// as defineTool. A property that a later spread may replace has an empty value.
func (c *constants) object(s span) map[string]property {
	defer c.leave()
	if !c.enter(s) {
		return nil
	}
	s = c.resolve(s)
	if call := c.typeArgumentsEnd(s.from + 1); c.at(s.from).isWord() {
		if call > s.from+1 {
			call++
		}
		if arguments := c.items(call); c.at(call).text == "(" && c.next(call) == s.to && len(arguments) == 1 {
			return c.object(arguments[0])
		}
	}
	open, ok := c.literal(s, "{")
	if !ok {
		return nil
	}
	c.work += s.to - s.from
	properties := map[string]property{}
	for _, item := range c.items(open) {
		key := c.at(item.from)
		switch {
		case key.text == "...":
			spread := c.object(span{item.from + 1, item.to})
			if spread == nil {
				c.work += len(properties)
				for name, earlier := range properties {
					properties[name] = property{key: earlier.key}
				}
				properties[unknownSpread] = property{key: key}
			}
			maps.Copy(properties, spread)
		case item.to == item.from+1:
			properties[key.text] = property{key, item}
		case c.at(item.from+1).text == ":":
			properties[key.name()] = property{key, span{item.from + 2, item.to}}
		case key.isOneOf("async", "get") && c.at(item.from+1).isWord():
			properties[c.at(item.from+1).text] = property{key: c.at(item.from + 1)}
		default:
			properties[key.name()] = property{key: key}
		}
	}
	return properties
}

// text evaluates strings, templates, +, [...].join() and .trim().
func (c *constants) text(s span) (string, bool) {
	defer c.leave()
	if !c.enter(s) {
		return "", false
	}
	s = c.resolve(s)
	var out strings.Builder
	for from, i := s.from, s.from; i <= s.to; i = c.next(i) {
		if i < s.to && c.at(i).text != "+" {
			continue
		}
		term, ok := c.term(span{from, i})
		if c.work += len(term); !ok {
			return "", false
		}
		out.WriteString(term)
		from = i + 1
	}
	return out.String(), true
}

func (c *constants) term(s span) (string, bool) {
	first, after := c.at(s.from), c.next(s.from)
	operand := span{s.from, after}
	switch {
	case s.to <= s.from:
		return "", false
	case s.to-s.from > 4 && c.follows(s.to-4, ".", "trim", "(", ")"):
		value, ok := c.text(span{s.from, s.to - 4})
		return strings.TrimSpace(value), ok
	case c.follows(after, ".", "join", "(") && c.next(after+2) == s.to:
		return c.join(operand, c.items(after+2))
	case c.at(after).text == "." && after+2 == s.to:
		return c.text(c.object(operand)[c.at(after+1).text].value)
	case after != s.to:
		return "", false
	case first.isLiteral():
		return first.value(), true
	case first.kind == js.TemplateStartToken:
		return c.template(s)
	case c.resolve(s) != s:
		return c.text(s)
	}
	return "", false
}

func (c *constants) join(array span, arguments []span) (string, bool) {
	separator, known := ",", true
	if len(arguments) > 0 {
		separator, known = c.text(arguments[0])
	}
	open, isArray := c.literal(array, "[")
	if !known || !isArray {
		return "", false
	}
	var texts []string
	for _, item := range c.items(open) {
		c.work += len(separator)
		value, ok := c.text(item)
		if !ok {
			return "", false
		}
		texts = append(texts, value)
	}
	return strings.Join(texts, separator), true
}

func (c *constants) template(s span) (string, bool) {
	var out strings.Builder
	for i := s.from; ; {
		piece := c.at(i)
		if piece.kind != js.TemplateStartToken && piece.kind != js.TemplateMiddleToken && piece.kind != js.TemplateEndToken {
			return "", false
		}
		out.WriteString(piece.value())
		if i == s.to-1 {
			return out.String(), true
		}
		inner := span{i + 1, c.expressionEnd(i + 1)}
		value, ok := c.text(inner)
		if number, isNumber := c.number(inner); isNumber {
			value, ok = number, true
		}
		if !ok {
			return "", false
		}
		out.WriteString(value)
		i = inner.to
	}
}

// number returns the digits of a whole decimal number.
func (c *constants) number(s span) (string, bool) {
	s = c.resolve(s)
	digits := strings.ReplaceAll(c.at(s.from).text, "_", "")
	return digits, s.to == s.from+1 && digits != "" && strings.Trim(digits, "0123456789") == ""
}
