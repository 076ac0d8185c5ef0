package actauth

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// condition is a rule's `when`. A nil one always holds.
type condition struct {
	kind  conditionKind
	parts []*condition
	// field, op and value are those of a comparison.
	field, op string
	value     any
	// texts and others are the items of a list for `in`, which may be long.
	texts  map[string]bool
	others []any
	// key is the same for two comparisons, or two faulty conditions, that say the same.
	key string
	// fault says why the runtime would throw.
	fault string
}

type conditionKind int

const (
	comparison conditionKind = iota
	allOf
	anyOf
	// A faulty condition may hold or not.
	faulty
)

const (
	opIn       = "in"
	opContains = "contains"
)

var (
	orderings = []string{"gt", "gte", "lt", "lte"}
	operators = slices.Concat([]string{"eq", "ne"}, orderings, []string{opIn, opContains})
)

func (r Rule) parsedWhen() *condition {
	for _, f := range r.extra {
		if f.key.text == keyWhen {
			return conditionOf(f.value)
		}
	}
	return nil
}

func conditionOf(v value) *condition {
	refuse := func(format string, args ...any) *condition {
		return &condition{kind: faulty, key: v.meaning(), fault: fmt.Sprintf(format, args...)}
	}
	fields := map[string]value{}
	for _, f := range v.fields {
		fields[f.key.text] = f.value
	}
	if v.kind == bareValue && v.text == "null" {
		return nil
	} else if v.kind != mapValue {
		return refuse("is not a map")
	}
	for i, key := range []string{"all", "any"} {
		list, given := fields[key]
		if !given {
			continue
		} else if list.kind != listValue {
			return refuse("has an `%s` that is not a list", key)
		}
		c := &condition{kind: []conditionKind{allOf, anyOf}[i]}
		for _, item := range list.items {
			part := conditionOf(item)
			if part != nil && part.kind == faulty {
				return refuse("%s", part.fault)
			}
			c.parts = append(c.parts, part)
		}
		return c
	}
	field, op := fields["field"], fields["op"].text
	c := &condition{field: field.text, op: op}
	operand, given := fields["value"]
	switch _, named := field.data().(string); {
	case !named || field.text == "":
		return refuse("has a comparison without a `field`")
	case !slices.Contains(operators, op):
		return refuse("has the `op` %q, not one of %s", op, strings.Join(operators, ", "))
	case operand.isTagged():
		return refuse("has a YAML tag in its `value`")
	case given:
		c.value = operand.data()
	case slices.Contains(orderings, op):
		c.value = math.NaN() // nothing is above or below a missing value
	}
	if list, ok := c.value.([]any); ok && op == opIn {
		c.texts = map[string]bool{}
		for _, item := range list {
			if text, ok := item.(string); ok {
				c.texts[text] = true
			} else {
				c.others = append(c.others, item)
			}
		}
	}
	c.key = c.field + " " + op + " " + show(c.value)
	return c
}

// holds evaluates a condition that is not faulty.
func (c *condition) holds(r reading, arguments Arguments) bool {
	switch {
	case c == nil:
		return true
	case c.kind == comparison:
		return c.compare(r, arguments.at(c.field))
	}
	for _, part := range c.parts {
		if held := part.holds(r, arguments); held == (c.kind == anyOf) {
			return held
		}
	}
	return c.kind == allOf
}

func (c *condition) compare(r reading, argument any) bool {
	switch {
	case argument == nil:
		return false
	case c.op == "eq" || c.op == "ne":
		return r.equal(argument, c.value) == (c.op == "eq")
	case c.texts != nil:
		if text, ok := argument.(string); ok {
			return c.texts[text]
		}
		return r.has(c.others, argument)
	case c.op == opIn:
		return r.has(c.value, argument)
	case c.op == opContains:
		return r.has(argument, c.value)
	}
	order, ordered := r.order(argument, c.value)
	return ordered && (order == 0 && strings.HasSuffix(c.op, "e") || order != 0 && (order > 0) == (c.op[0] == 'g'))
}

// eachTest visits the comparisons and the faulty conditions.
func (c *condition) eachTest(visit func(*condition)) {
	switch {
	case c == nil:
	case c.kind == comparison || c.kind == faulty:
		visit(c)
	default:
		for _, part := range c.parts {
			part.eachTest(visit)
		}
	}
}
