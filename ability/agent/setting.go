package agent

import (
	"cmp"
	"slices"
	"strings"

	"git-loopengine/internal/sets"
	"git-loopengine/internal/typescript"
)

// Setting is a property of an agent's config.
type Setting struct {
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
	c := &typescript.Constants{Module: typescript.ParseModule(source)}
	exported, _ := c.Exported("config")
	properties := c.Object(exported.Value)
	var settings []Setting
	for _, key := range sets.SortedKeys(properties) {
		if p := properties[key]; key != typescript.UnknownSpread {
			setting := settingOf(c, key, p.Key.Line, cmp.Or(p.Value, exported.Value))
			setting.Value, _ = c.Text(p.Value)
			settings = append(settings, setting)
		}
	}
	return settings
}

// computedConfig returns the code that may give the config settings which it does not spell out.
func computedConfig(c *typescript.Constants, config typescript.Binding, readable bool) []typescript.Span {
	whole := []typescript.Span{{From: 0, To: len(c.List)}}
	if !readable {
		if typescript.Scan([]byte(c.Source)).MayExport("config") {
			return whole
		}
		return nil
	}
	for i, t := range c.List {
		assigned := c.At(i+1).Text == "." && c.At(i+3).IsOneOf("=", "??=", "||=") || c.At(i+1).Text == "[" ||
			c.At(i-2).Text == "assign"
		if t.Text == config.Name && i != config.At && !c.IsMember(i) && (assigned || config.Mutable) {
			return whole
		}
	}
	var computed []typescript.Span
	value := c.Resolve(config.Value)
	open, literal := c.Literal(value, "{")
	if !literal {
		// It is passed through a function, which may add to it.
		computed = append(computed, typescript.Span{From: value.From, To: value.From + 1})
		brace := slices.IndexFunc(c.List[value.From:value.To], func(t typescript.Token) bool { return t.Text == "{" })
		if open = value.From + brace; brace < 0 {
			return []typescript.Span{value}
		}
	}
	for _, item := range c.Items(open) {
		if c.At(item.From).Text == "[" ||
			c.At(item.From).Text == "..." && c.Object(typescript.Span{From: item.From + 1, To: item.To}) == nil {
			computed = append(computed, item)
		}
	}
	return computed
}

func settingOf(c *typescript.Constants, key string, line int, code ...typescript.Span) Setting {
	setting := Setting{Key: key, Line: line}
	var out strings.Builder
	followed := map[string]bool{}
	for n := 0; n < len(code); n++ {
		for i := code[n].From; i < code[n].To; i++ {
			t := c.At(i)
			switch b, bound := c.Bindings[t.Text]; {
			case t.IsLiteral():
				setting.Paths = append(setting.Paths, t.Value())
				t.Text = "'" + t.Value() + "'"
			case t.Text == ";" || t.Text == "," && c.At(i+1).IsOneOf("]", "}", ")"):
				continue
			case !bound || b.TypeOnly || c.IsMember(i) || followed[t.Text]:
			case b.Imported():
				setting.Paths = append(setting.Paths, b.Path)
				t.Text = b.ImportedAs + " of " + b.Path
			case b.Value == typescript.Span{} || b.Mutable:
				// Where a function ends or a variable is assigned is not known, so all of the file counts.
				code = append(code, typescript.Span{From: 0, To: len(c.List)})
				for name, other := range c.Bindings {
					followed[name] = !other.Imported()
				}
			default:
				code, followed[t.Text] = append(code, b.Value), true
			}
			out.WriteString(t.Text + "\x00")
		}
	}
	setting.Code = out.String()
	return setting
}
