package code

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/files"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
)

// Steering is code whose effect on what an agent may do cannot be read, so that any change of it is unknown.
// It maps paths, as seen from the agent's folder, to what matters of each file.
type Steering map[string]string

// IndexSteering returns the code that decides which tools there are, beyond a plain list of imports.
func (c *Code) IndexSteering() (Steering, error) {
	steering := Steering{}
	source, err := c.Snapshot.Read(c.tools.Index)
	c.fail(err)
	c.addRest(steering, c.tools.Index, typescript.ParseModule(source).Rest(typescript.Omission{Items: c.tools.Plain}))
	for _, file := range c.tools.Deciding {
		stops := c.stops()
		delete(stops, file)
		c.addWhole(steering, c.closure(&edges{certain: c.filesAt(file, &edges{})}, stops))
	}
	return steering, c.err
}

// ConfigSteering returns the config with what it loads, less its prompts, limits and choice of model.
// prompts are the files that serve only those.
func (c *Code) ConfigSteering() (steering Steering, prompts Files, _ error) {
	steering, prompts = Steering{}, maps.Clone(c.Parts[Part{Kind: Config}].Files)
	if c.Entry == "" {
		return steering, prompts, nil
	}
	entry := cmp.Or(c.Snapshot.RealPath(c.ConfigFile()), c.ConfigFile())
	source, err := c.Snapshot.Read(entry)
	c.fail(err)
	rest := agent.SteeringCode(source, func(specifier string) bool {
		return slices.Equal(c.Import(entry, specifier).Files, []string{c.tools.Index})
	})
	loaded := c.addRest(steering, entry, rest)
	delete(prompts, entry)
	for file := range prompts {
		if _, steers := loaded.Files[file]; steers && !c.isPromptFile(file) {
			delete(prompts, file)
			continue
		}
		delete(steering, c.Relative(file))
		if typescript.IsScript(file) {
			source, err := c.Snapshot.Read(file)
			c.fail(err)
			module := typescript.ParseModule(source)
			all := []typescript.Span{{From: 0, To: len(module.List)}}
			if code := compiled(file, module.Rest(typescript.Omission{Prose: all, Exports: true})); code != "" {
				steering[c.Relative(file)] = code
			}
		}
	}
	return steering, prompts, c.err
}

// isPromptFile says whether a file is text that a prompt reads.
func (c *Code) isPromptFile(file string) bool {
	return files.IsMarkdown(file) || path.Ext(file) == ".txt"
}

// nothingLeft matches what remains of a plain index or config, which spares most of them the compiler.
var nothingLeft = text.Pattern(`\A[\s;]*(export\s+const\s+(tools|config)\s*(:[\w\s]+(\[\s*\]\s*)?)?` +
	`=\s*(\[\s*\]|\{\s*\}))?[\s;]*\z`)

// addRest adds what is left of a script, unless that only exports one empty value, and all that it loads.
func (c *Code) addRest(steering Steering, file string, rest []byte) Closure {
	if nothingLeft().Match(rest) {
		return Closure{}
	}
	if code := compiled(file, rest); code != "" && !nothingLeft().MatchString(code) {
		steering[c.Relative(file)] = code
	}
	start := &edges{}
	c.addScript(start, file, new(typescript.Scan(rest)))
	stops := c.stops()
	stops[file] = true
	loaded := c.closure(start, stops)
	c.addWhole(steering, loaded)
	return loaded
}

func (c *Code) addWhole(steering Steering, loaded Closure) {
	for file, found := range loaded.Files {
		steering[c.Relative(file)] = string(found.ID)
	}
}

// compiled is the same for any layout, comments and types.
func compiled(file string, source []byte) string {
	if code, ok := typescript.Compiled(file, source); ok {
		return strings.TrimSuffix(strings.TrimSpace(code), "export{};")
	}
	return string(source)
}
