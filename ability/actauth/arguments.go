package actauth

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"git-loopengine/internal/jsonobject"
)

// Arguments are those of a call, as JSON gives them: nil, bool, float64, string, []any and map[string]any.
type Arguments map[string]any

// ParseArguments reads a JSON object.
func ParseArguments(data []byte) (Arguments, error) {
	var arguments Arguments
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return nil, errors.New("it does not start with {")
	} else if err := jsonobject.Decode(data, &arguments); err != nil {
		return nil, err
	}
	return arguments, nil
}

// at follows a dot path through maps. What is missing is nil.
func (a Arguments) at(field string) any {
	var found any = map[string]any(a)
	for key := range strings.SplitSeq(field, ".") {
		inner, _ := found.(map[string]any)
		found = inner[key]
	}
	return found
}

func (a Arguments) set(field string, to any) {
	key, rest, nested := strings.Cut(field, ".")
	if nested {
		inner := map[string]any{}
		if earlier, ok := a[key].(map[string]any); ok {
			maps.Copy(inner, earlier)
		}
		Arguments(inner).set(rest, to)
		to = inner
	}
	a[key] = to
}

// data returns a value as YAML 1.2 reads it.
func (v value) data() any {
	switch {
	case v.kind == listValue:
		list := make([]any, len(v.items))
		for i, item := range v.items {
			list[i] = item.data()
		}
		return list
	case v.kind == mapValue:
		table := map[string]any{}
		for _, f := range v.fields {
			table[f.key.text] = f.value.data()
		}
		return table
	case v.kind == stringValue:
	case v.text == "null":
		return nil
	case v.text == "true" || v.text == "false":
		return v.text == "true"
	case looksNumeric(v.text):
		return parseNumber(v.text)
	case strings.EqualFold(strings.TrimLeft(v.text, "+-"), ".inf") || strings.EqualFold(v.text, ".nan"):
		n, _ := strconv.ParseFloat(strings.Replace(v.text, ".", "", 1), 64)
		return n
	}
	return v.text
}

func (v value) isTagged() bool {
	return v.tag != "" || slices.ContainsFunc(v.items, value.isTagged) ||
		slices.ContainsFunc(v.fields, func(f field) bool { return f.value.isTagged() })
}

// parseNumber is JavaScript's Number().
func parseNumber(s string) float64 {
	s = cmp.Or(strings.TrimSpace(s), "0")
	if len(s) > 2 && s[0] == '0' && strings.ContainsRune("xXoObB", rune(s[1])) && !strings.Contains(s, "_") {
		if whole, ok := new(big.Int).SetString(s, 0); ok {
			n, _ := whole.Float64()
			return n
		}
	}
	if !looksNumeric(s) && s != "Infinity" && s != "+Infinity" && s != "-Infinity" {
		return math.NaN()
	}
	n, _ := strconv.ParseFloat(s, 64) // what is too large is infinite
	return n
}

// show writes a value as JSON, as far as JSON can hold it.
func show(v any) string { return cmp.Or(string(jsonobject.Stringify(v)), fmt.Sprint(v)) }

// asNumber counts true as 1, as both languages do in an ordering.
func asNumber(v any) (float64, bool) {
	if truth, ok := v.(bool); ok {
		if truth {
			return 1, true
		}
		return 0, true
	}
	n, ok := v.(float64)
	return n, ok
}

// equal is Python's == or JavaScript's ===.
func (r reading) equal(a, b any) bool {
	switch a := a.(type) {
	case []any:
		b, ok := b.([]any)
		return r == library && ok && slices.EqualFunc(a, b, r.equal)
	case map[string]any:
		b, ok := b.(map[string]any)
		return r == library && ok && maps.EqualFunc(a, b, r.equal)
	}
	x, isNumber := asNumber(a)
	y, isAlso := asNumber(b)
	return a == b || r == library && isNumber && isAlso && x == y
}

func (r reading) has(container, item any) bool {
	part, isText := item.(string)
	switch container := container.(type) {
	case []any:
		return slices.ContainsFunc(container, func(other any) bool { return r.equal(other, item) })
	case string:
		return isText && strings.Contains(container, part)
	case map[string]any:
		_, found := container[part]
		return r == library && isText && found
	}
	return false
}

// order compares two values. Python orders only like with like, and JavaScript converts.
func (r reading) order(a, b any) (order int, ordered bool) {
	if r == port {
		a, b = primitive(a), primitive(b)
	}
	switch a := a.(type) {
	case string:
		if b, ok := b.(string); ok {
			return strings.Compare(a, b), true
		}
	case []any:
		b, ok := b.([]any)
		for i := range min(len(a), len(b)) {
			if !r.equal(a[i], b[i]) {
				return r.order(a[i], b[i])
			}
		}
		return len(a) - len(b), ok
	}
	x, y := r.number(a), r.number(b)
	return cmp.Compare(x, y), !math.IsNaN(x) && !math.IsNaN(y)
}

func (r reading) number(v any) float64 {
	if n, ok := asNumber(v); ok || r == port && v == nil {
		return n
	} else if s, ok := v.(string); ok && r == port {
		return parseNumber(s)
	}
	return math.NaN()
}

// primitive is what JavaScript makes of a list or an object before it compares.
func primitive(v any) any {
	switch v := v.(type) {
	case map[string]any:
		return "[object Object]"
	case []any:
		texts := make([]string, len(v))
		for i, item := range v {
			if s, ok := primitive(item).(string); ok || item == nil {
				texts[i] = s
			} else {
				texts[i] = show(item)
			}
		}
		return strings.Join(texts, ",")
	}
	return v
}
