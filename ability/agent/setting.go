package agent

import (
	"cmp"
	"slices"
	"strings"
)

// Setting is an expression in an agent's config that bears on what the agent may do.
type Setting struct {
	// Key is rules, defaultDecision or tools; or "config" for the part of it that is computed.
	Key  string
	Line int
	// Value is set when the expression is a constant string.
	Value string
	// Code is the expression and the file's declarations that it uses, less comments and layout.
	// Paths are the strings and imports in it.
	Code  string
	Paths []string
}

// ReadSettings returns the settings of the `config` that an agent's entry file exports.
func ReadSettings(source []byte) []Setting {
	c := &constants{module: parseModule(source)}
	exported, _ := c.exported("config")
	properties := c.object(exported.value)
	var settings []Setting
	for _, key := range []string{"rules", "defaultDecision", "tools"} {
		if p, set := properties[key]; set {
			setting := c.setting(key, p.key.line, cmp.Or(p.value, exported.value))
			setting.Value, _ = c.text(p.value)
			settings = append(settings, setting)
		}
	}
	if computed := c.computedConfig(exported, properties != nil); len(computed) > 0 {
		settings = append(settings, c.setting("config", c.at(computed[0].from).line, computed...))
	}
	return settings
}

// computedConfig returns the code that may give the config settings which it does not spell out.
func (c *constants) computedConfig(config binding, readable bool) []span {
	whole := []span{{0, len(c.list)}}
	if !readable {
		if Scan([]byte(c.source)).MayExport("config") {
			return whole
		}
		return nil
	}
	for i, t := range c.list {
		assigned := c.at(i+1).text == "." && c.at(i+3).isOneOf("=", "??=", "||=") || c.at(i+1).text == "[" || c.at(i-2).text == "assign"
		if t.text == config.name && i != config.at && !c.isMember(i) && (assigned || config.mutable) {
			return whole
		}
	}
	var computed []span
	value := c.resolve(config.value)
	open, literal := c.literal(value, "{")
	if !literal {
		// It is passed through a function, which may add to it.
		computed = append(computed, span{value.from, value.from + 1})
		brace := slices.IndexFunc(c.list[value.from:value.to], func(t token) bool { return t.text == "{" })
		if open = value.from + brace; brace < 0 {
			return []span{value}
		}
	}
	for _, item := range c.items(open) {
		if c.at(item.from).text == "[" || c.at(item.from).text == "..." && c.object(span{item.from + 1, item.to}) == nil {
			computed = append(computed, item)
		}
	}
	return computed
}

func (c *constants) setting(key string, line int, code ...span) Setting {
	setting := Setting{Key: key, Line: line}
	var out strings.Builder
	followed := map[string]bool{}
	for n := 0; n < len(code); n++ {
		for i := code[n].from; i < code[n].to; i++ {
			t := c.at(i)
			switch b, bound := c.bindings[t.text]; {
			case t.isLiteral():
				setting.Paths = append(setting.Paths, t.value())
				t.text = "'" + t.value() + "'"
			case t.text == ";" || t.text == "," && c.at(i+1).isOneOf("]", "}", ")"):
				continue
			case !bound || b.typeOnly || c.isMember(i) || followed[t.text]:
			case b.imported():
				setting.Paths = append(setting.Paths, b.path)
				t.text = b.importedAs + " of " + b.path
			case b.value == span{} || b.mutable:
				// Where a function ends or a variable is assigned is not known, so all of the file counts.
				code = append(code, span{0, len(c.list)})
				for name, other := range c.bindings {
					followed[name] = !other.imported()
				}
			default:
				code, followed[t.text] = append(code, b.value), true
			}
			out.WriteString(t.text + "\x00")
		}
	}
	setting.Code = out.String()
	return setting
}
