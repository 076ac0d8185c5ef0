package project

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/internal/typescript"
)

// Export is a name that a script exports.
type Export struct{ File, Name string }

// indexReader follows the list of an agent's index to the objects that are its tools.
type indexReader struct {
	*Toolset
	agent *Agent
	// owners leads from a tool's installed name to its ability.
	owners map[string]string
	// listed is the place in the index that is being followed.
	listed Tool
	// following has the exports on the way there, which may lead in a circle.
	following map[Export]bool
	steps     int
	err       error
}

// maxFollowed bounds the work for lists that spread each other again and again.
const maxFollowed = 1_000_000

func (t *Toolset) readIndex(a *Agent, recorded *record.Record) error {
	w, err := a.Wiring()
	t.Index, t.Followed = cmp.Or(a.Snapshot.RealPath(w.File), w.File), map[Export]bool{}
	r := &indexReader{Toolset: t, agent: a, owners: map[string]string{}, following: map[Export]bool{}}
	if err != nil || w.index == nil {
		r.unnamed(t.Index)
		return err
	}
	for _, name := range recorded.Names() {
		entry, _ := recorded.Get(name)
		for _, tool := range entry.Tools {
			r.owners[tool] = name
		}
	}
	importedAt := map[string]typescript.Import{}
	for _, imported := range w.index.Imports() {
		importedAt[imported.Path] = imported
	}
	list := (&typescript.Constants{Module: w.index.Module}).ExportedValues()
	t.Followed[Export{t.Index, "tools"}] = true
	r.listed = Tool{Kind: FileTool, ListedIn: w.File, Line: 1, Column: 1}
	if list.ByName["tools"].Kind != typescript.List {
		r.export(Export{t.Index, "tools"}, followed{list: true})
		return r.err
	}
	for _, element := range list.ByName["tools"].Items {
		first := w.index.At(element.Span.From)
		r.listed.Line, r.listed.Column = first.Line, first.Column
		if element.Kind == typescript.Imported {
			r.listed.Line, r.listed.Column = importedAt[element.Path].Line, importedAt[element.Path].Column
		}
		if isPlain(element) {
			t.Plain = append(t.Plain, element.Span)
		}
		r.value(t.Index, element, followed{list: element.Spread})
	}
	t.AllPlain = len(t.Plain) == len(list.ByName["tools"].Items)
	return r.err
}

// isPlain says whether an element only names imports.
func isPlain(element typescript.Value) bool {
	return element.Kind == typescript.Imported || element.Kind == typescript.List && element.Spread &&
		!slices.ContainsFunc(element.Items, func(item typescript.Value) bool { return !isPlain(item) })
}

// followed is what is known of a value from the way to it.
type followed struct {
	// list says that it is spread. mentioned says that computed code takes it, so it may be anything.
	list, mentioned bool
	// name is what a copy calls the tool, and file is where that copy is made, unless that is the index.
	name, file string
	// export is the name under which the tool's file exports it.
	export string
	// guess is the name that the tool has by convention.
	guess string
}

func (r *indexReader) value(file string, v typescript.Value, way followed) {
	if r.steps++; r.steps > maxFollowed {
		r.unnamed(r.Index)
		return
	}
	switch {
	case v.Kind == typescript.Imported:
		if way.name = cmp.Or(way.name, v.Name); v.Name != "" && file != r.Index {
			way.file = cmp.Or(way.file, file)
		}
		r.imported(file, v.Path, v.Export, way)
	case v.Kind == typescript.List && (way.list || way.mentioned):
		for _, item := range v.Items {
			r.value(file, item, followed{list: item.Spread, mentioned: way.mentioned})
		}
	case way.name != "":
		r.add(way.name, cmp.Or(way.file, file), way)
	case v.Kind == typescript.Object && !way.list:
		if r.add(v.Name, file, way); v.Path != "" {
			r.Deciding = append(r.Deciding, r.agent.Import(file, v.Path).Files...)
		}
	case way.guess != "" && !way.list:
		r.add(way.guess, file, way)
		r.decides(file)
	default:
		before := len(r.Tools)
		for _, item := range v.Items {
			r.value(file, item, followed{mentioned: true})
		}
		// A function around one tool is taken to keep its name.
		if wraps := !way.list && len(r.Tools) == before+1; wraps {
			r.decides(file)
		} else if !way.mentioned {
			r.unnamed(file)
		}
	}
}

func (r *indexReader) imported(from, specifier, name string, way followed) {
	found := r.agent.Import(from, specifier).Files
	switch {
	case len(found) > 0 && typescript.IsScript(found[0]):
		r.export(Export{found[0], name}, way)
	case way.name != "":
		r.add(way.name, cmp.Or(way.file, from), way)
		fallthrough
	case !way.mentioned:
		r.Unnamed = append(r.Unnamed,
			fmt.Sprintf("%s takes %s from %s, which cannot be read", r.shown(from), name, specifier))
	}
}

func (r *indexReader) export(e Export, way followed) {
	if r.following[e] {
		return
	}
	r.following[e] = true
	defer delete(r.following, e)
	script, err := r.agent.Snapshot.Script(e.File)
	r.err = cmp.Or(r.err, err)
	before := len(r.Tools)
	v, exported := script.Values.ByName[e.Name]
	if way.file == "" {
		way.export = e.Name
	}
	if stem := strings.TrimSuffix(path.Base(e.File), path.Ext(e.File)); agent.Camel(stem) == e.Name &&
		(!way.mentioned || r.owners[stem] != "") && e.File != r.Index {
		way.guess = stem
	}
	for _, specifier := range script.Values.All {
		if !exported && len(r.Tools) == before {
			r.imported(e.File, specifier, e.Name, followed{
				list: way.list, mentioned: true, name: way.name, file: way.file, export: way.export,
			})
		}
	}
	if len(r.Tools) == before {
		r.value(e.File, v, way)
	}
	r.Followed[e] = r.Followed[e] || !way.mentioned || len(r.Tools) > before
}

func (r *indexReader) add(name, file string, way followed) {
	tool, s := r.listed, r.agent.Snapshot
	tool.Name, tool.File, tool.Export = name, file, way.export
	for _, installed := range []string{ability.ToolName(file), name} {
		// A tool whose file has left its place is still its ability's.
		if usual := r.agent.Path(ability.ToolPath(installed)); tool.Ability == "" && r.owners[installed] != "" &&
			(usual == file || s.RealPath(usual) == file || installed == name && !s.Has(usual)) {
			tool.Ability = r.owners[installed]
		}
	}
	r.Tools = append(r.Tools, tool)
}

func (r *indexReader) decides(file string) {
	if file != r.Index {
		r.Deciding = append(r.Deciding, file)
	}
}

func (r *indexReader) unnamed(file string) {
	if said := r.shown(file) + " adds tools whose names cannot be read"; !slices.Contains(r.Unnamed, said) {
		r.Unnamed = append(r.Unnamed, said)
		r.decides(file)
	}
}

func (r *indexReader) shown(file string) string { return r.agent.Relative(file) }
