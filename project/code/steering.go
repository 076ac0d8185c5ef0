package code

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/typescript"
)

// Steering is code whose effect on what an agent may do cannot be read, so that any change of it is unknown.
// It is keyed by paths as seen from the agent's folder.
type Steering map[string]steeringFile

type steeringFile struct {
	name string
	// source is what matters of a script. Any other file has its id here.
	source []byte
}

// Differing returns the files that run otherwise than in an earlier Steering. Layout, comments and types do not count.
func (s Steering) Differing(earlier Steering) []string {
	return slices.DeleteFunc(sets.SortedKeys(earlier, s), func(file string) bool {
		return bytes.Equal(earlier[file].source, s[file].source) || earlier[file].compiled() == s[file].compiled()
	})
}

// compiled is "" for a script that does nothing, or only exports an empty config or list.
func (f steeringFile) compiled() string {
	if !typescript.IsScript(f.name) {
		return string(f.source)
	}
	code, ok := typescript.Compiled(f.name, agent.WithoutChoiceOfModel(f.source))
	if !ok {
		return string(f.source)
	}
	code = strings.TrimSuffix(strings.TrimSpace(code), "export{};")
	if code == "export const config={};" {
		return ""
	}
	return code
}

// IndexSteering returns the code that decides which tools there are, beyond a plain list of imports.
func (c *Code) IndexSteering() (Steering, error) {
	steering, index := Steering{}, typescript.ParseModule(c.read(c.tools.Index))
	omit := typescript.Omission{Items: c.tools.Plain}
	if c.tools.AllPlain {
		omit = typescript.Omission{Items: slices.Concat(c.tools.Plain, index.ExportLists()), Exports: true}
	}
	rest := index.Rest(omit)
	steering[c.Relative(c.tools.Index)] = steeringFile{c.tools.Index, rest}
	c.addWhole(steering, c.loadedBy(c.tools.Index, rest, c.stops()))
	for _, file := range c.tools.Deciding {
		stops := c.stops()
		delete(stops, file)
		c.addWhole(steering, c.closure(&edges{certain: c.codeAt(file)}, stops))
	}
	return steering, c.err
}

// stops are the index and the tools' files, which have their own parts.
func (c *Code) stops() map[string]bool {
	stops := maps.Clone(c.toolFiles)
	stops[c.tools.Index] = true
	return stops
}

// ConfigSteering returns the config with what it loads, less its prompts, limits and choice of model.
// prompts are the files that serve only those.
func (c *Code) ConfigSteering() (steering Steering, prompts Files, _ error) {
	steering, prompts = Steering{}, Files{}
	if c.Entry == "" {
		return steering, prompts, nil
	}
	entry := cmp.Or(c.Snapshot.RealPath(c.ConfigFile()), c.ConfigFile())
	rest, withoutPrompts := agent.SteeringCode(c.read(entry), func(specifier string) bool {
		return slices.Equal(c.Import(entry, specifier).Files, []string{c.tools.Index})
	})
	loaded := c.loadedBy(entry, withoutPrompts, map[string]bool{c.tools.Index: true, entry: true})
	maps.Copy(loaded.Files, c.closure(&edges{possible: c.possibleRules}, nil).Files)
	c.addWhole(steering, loaded)
	steering[c.Relative(entry)] = steeringFile{entry, rest}
	for name, file := range c.Parts[Part{Kind: Config}].Files {
		if _, steers := loaded.Files[name]; steers || name == entry {
			continue
		}
		prompts[name] = file
		if typescript.IsScript(name) {
			module := typescript.ParseModule(c.read(name))
			all := []typescript.Span{{From: 0, To: len(module.List)}}
			steering[c.Relative(name)] = steeringFile{name, module.Rest(typescript.Omission{Prose: all, Exports: true})}
		}
	}
	return steering, prompts, c.err
}

// loadedBy follows a part of a script.
func (c *Code) loadedBy(file string, part []byte, stops map[string]bool) Closure {
	start := &edges{}
	c.addScript(start, file, new(typescript.Scan(part)))
	return c.closure(start, stops)
}

func (c *Code) addWhole(steering Steering, loaded Closure) {
	for name, file := range loaded.Files {
		source := []byte(file.ID)
		if typescript.IsScript(name) {
			source = c.read(name)
		}
		steering[c.Relative(name)] = steeringFile{name, source}
	}
}
