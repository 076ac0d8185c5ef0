package check

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/agent"
	"git-loopengine/ability/toolindex"
	"git-loopengine/internal/files"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
)

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

func isTestOrTypes(name string) bool {
	_, inTools, _ := strings.Cut(name, "/tools/")
	return slices.Contains([]string{".d", ".test", ".spec"}, path.Ext(stem(name))) ||
		slices.ContainsFunc(strings.Split(path.Dir(inTools), "/"), func(dir string) bool {
			return slices.Contains([]string{"test", "tests", "__tests__", "__mocks__", "fixtures"}, dir)
		})
}

// resolveImport returns the file that a relative import loads. It is not known for a
// package, nor for a path that leads out of the repository.
func (v *view) resolveImport(from, specifier string) (file string, known bool) {
	target := path.Join(path.Dir(from), specifier)
	if !strings.HasPrefix(specifier, ".") || !fs.ValidPath(target) || slices.ContainsFunc(strings.Split(target, "/"), isForeign) {
		return "", false
	}
	candidates := typescript.ImportCandidates(from, specifier)
	for _, candidate := range candidates {
		if v.isFile(candidate) {
			return candidate, true
		}
	}
	return "", !slices.ContainsFunc(candidates, func(candidate string) bool {
		_, err := fs.Stat(v.files, candidate)
		return errors.Is(err, errElsewhere)
	})
}

// listing is what an index says.
type listing struct {
	imports []typescript.Import
	tools   []toolindex.Element
	static  bool
}

func parseIndex(data []byte) (listing, error) {
	index, err := toolindex.Parse(data)
	if err != nil {
		return listing{}, err
	}
	return listing{index.Imports(), index.Tools(), index.Static()}, nil
}

// readIndex finds the tools that the index lists, and reports its broken imports and the tools that it leaves out.
func (v *view) readIndex(s *Survey, scripts []string, toolsInline bool) {
	file := v.File(agent.IndexFile)
	if !slices.Contains(scripts, file) {
		file = v.File(agent.IndexFileJS)
	}
	data := v.read(file)
	index, err := parseOnce(v, agent.IndexFile, data, parseIndex)
	if data != nil && v.facts[file] != nil && v.facts[file].Broken || err != nil && toolsInline || !v.parsed(file, err) {
		s.mayHaveMore = true
		return
	}
	if data != nil {
		index := v.script(file)
		v.checkImports(file, "the index", slices.Concat(index.Imports, index.TypeImports), scripts)
	}
	importedAt := map[string]place{}
	for _, imported := range index.imports {
		importedAt[imported.Path] = place{file, imported.Line, imported.Column}
	}
	wired, opaque := map[string]bool{file: true}, !index.static
	for _, element := range index.tools {
		source, _ := v.resolveImport(file, element.Path)
		v.reach(source, wired)
		names := v.toolNames(element, source)
		opaque = opaque || source == "" && !element.Named
		s.mayHaveMore = s.mayHaveMore || len(names) == 0 || element.Spread
		at, imported := importedAt[element.Path]
		if !imported {
			at = place{file, element.Line, element.Column}
		}
		for _, name := range names {
			s.Tools = append(s.Tools, Tool{name, FileTool, at})
		}
	}
	if opaque {
		// Any of the imports may end up in the list.
		s.mayHaveMore = true
		if delete(wired, file); data != nil {
			v.reach(file, wired)
		}
	}
	for name := range wired {
		if name != file {
			// What is loaded on demand may be optional.
			v.checkImports(name, "the file", slices.DeleteFunc(slices.Clone(v.script(name).Imports), func(i typescript.Import) bool { return i.OnDemand }), scripts)
		}
	}
	for _, name := range scripts {
		if names := v.script(name).ToolNames; !wired[name] && len(names) > 0 {
			if s.unlisted = append(append(s.unlisted, stem(name)), names...); !toolsInline {
				specifier := "./" + strings.TrimSuffix(strings.TrimPrefix(name, v.File("tools")+"/"), path.Ext(name)) + ".js"
				v.warn(place{file: name}, IDToolNotInIndex, fmt.Sprintf("import it from '%s' in %s and add it to `tools`, or delete the file", specifier, agent.IndexFile),
					"the tool %s is not in %s, so the agent does not have it", names[0], agent.IndexFile)
			}
		}
	}
}

// reach marks a script and those in the agent's folder that it imports, directly or not.
func (v *view) reach(name string, reached map[string]bool) {
	if name == "" || reached[name] || !typescript.IsScript(name) || !files.Within(name, v.dir()) {
		return
	}
	reached[name] = true
	for _, imported := range v.script(name).Imports {
		target, _ := v.resolveImport(name, imported.Path)
		v.reach(target, reached)
	}
}

// toolNames returns the names that an element of the index stands for, as far as they can be told.
func (v *view) toolNames(element toolindex.Element, source string) []string {
	if !typescript.IsScript(source) {
		return element.Names(typescript.Script{})
	}
	return element.Names(*v.script(source))
}

func (v *view) checkImports(file, who string, imports []typescript.Import, scripts []string) {
	for _, imported := range imports {
		at := place{file, imported.Line, imported.Column}
		target, known := v.resolveImport(file, imported.Path)
		if known && target == "" {
			v.fail(at, IDImportMissing, v.missingFileFix(file, imported.Path, scripts), "%s imports %s, which is not there, so the agent would not start", who, imported.Path)
		}
		if target == "" || !typescript.IsScript(target) {
			continue
		}
		exporter := v.script(target)
		for _, name := range imported.Names {
			if exporter.MayExport(name) || v.facts[target].Broken {
				continue
			}
			fix := "export it there, or remove the import"
			if near := text.Near(name, exporter.Exports); len(near) > 0 {
				fix = "import " + near[0]
			}
			v.fail(at, IDMissingExport, fix, "%s does not export %s, so the agent would not start", path.Base(target), name)
		}
	}
}

func (v *view) missingFileFix(from, specifier string, scripts []string) string {
	stems := make([]string, len(scripts))
	for i, name := range scripts {
		stems[i] = stem(name)
	}
	fix := "restore the file, or remove the import"
	if v.snapshot.disk == nil && v.snapshot.planned == nil {
		fix = "`git add` the file, or remove the import"
	}
	if stem(from) == "index" {
		fix += " and its entry in `tools`"
	}
	if near := text.Near(stem(specifier), stems); len(near) > 0 && near[0] != stem(specifier) {
		return fix + "; or did you mean " + near[0] + "?"
	}
	return fix
}
