package check

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/files"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
)

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

func isTestOrTypes(name string) bool {
	_, inTools, _ := strings.Cut(name, "/tools/")
	return path.Ext(stem(name)) == ".d" || files.IsTest(inTools)
}

// checkIndex reports the broken imports of the index and of all that it loads.
func (v *view) checkIndex() {
	wiring, err := v.Wiring()
	file := wiring.File
	broken := slices.Contains(v.toolFiles, file) && v.isBroken(file)
	if v.failed(err) || broken || wiring.Faults != nil {
		if !broken && !v.toolsInline {
			v.found = append(v.found, wiring.Faults...)
		}
		return
	}
	v.checkImports(file, "the index", slices.Concat(v.script(file).Imports, v.script(file).TypeImports))
	v.wired = map[string]bool{file: !wiring.Opaque} // if it is opaque, any of its imports may end up in the list
	for _, source := range append(wiring.Sources, file) {
		v.reach(source)
	}
	for name := range v.wired {
		if name != file {
			// What is loaded on demand may be optional.
			v.checkImports(name, "the file", slices.DeleteFunc(v.imports(name), func(i typescript.Import) bool {
				return i.OnDemand
			}))
		}
	}
}

// checkUnlisted reports the tools in tools/ that the index leaves out,
// and returns their names and those of their files.
func (v *view) checkUnlisted() (unlisted []string) {
	for _, name := range v.toolFiles {
		if names := v.script(name).ToolNames; v.wired != nil && !v.wired[name] && len(names) > 0 {
			if unlisted = append(append(unlisted, stem(name)), names...); !v.toolsInline {
				specifier := "./" +
					strings.TrimSuffix(strings.TrimPrefix(name, v.Path("tools")+"/"), path.Ext(name)) + ".js"
				fix := fmt.Sprintf("import it from '%s' in %s and add it to `tools`, or delete the file",
					specifier, agent.IndexFile)
				v.warn(place{file: name}, IDToolNotInIndex, fix,
					"the tool %s is not in %s, so the agent does not have it", names[0], agent.IndexFile)
			}
		}
	}
	return unlisted
}

// imports returns at least a script's relative imports.
// Most tools have none, which in a planned tree spares scanning them.
func (v *view) imports(name string) []typescript.Import {
	if v.checker.planned != nil && !typescript.MayImportRelative(v.read(name)) {
		return nil
	}
	return slices.Clone(v.script(name).Imports)
}

// reach marks a script and those in the agent's folder that it imports, directly or not.
func (v *view) reach(name string) {
	if name == "" || v.wired[name] || !typescript.IsScript(name) || !files.Within(name, v.Path("")) {
		return
	}
	v.wired[name] = true
	for _, imported := range v.imports(name) {
		target, _ := v.Snapshot.ResolveImport(name, imported.Path)
		v.reach(target)
	}
}

func (v *view) checkImports(file, who string, imports []typescript.Import) {
	for _, imported := range imports {
		at := place{file, imported.Line, imported.Column}
		target, known := v.Snapshot.ResolveImport(file, imported.Path)
		if known && target == "" {
			v.fail(at, IDImportMissing, v.missingFileFix(file, imported.Path),
				"%s imports %s, which is not there, so the agent would not start", who, imported.Path)
		}
		if target == "" || !typescript.IsScript(target) || v.checker.planned.keeps(file, imported, target) {
			continue
		}
		exporter := v.script(target)
		for _, name := range imported.Names {
			if exporter.MayExport(name) || v.isBroken(target) {
				continue
			}
			fix := "export it there, or remove the import"
			if near := text.Near(name, exporter.Exports); len(near) > 0 {
				fix = "import " + near[0]
			}
			v.fail(at, IDMissingExport, fix, "%s does not export %s, so the agent would not start",
				path.Base(target), name)
		}
	}
}

func (v *view) missingFileFix(from, specifier string) string {
	stems := make([]string, len(v.toolFiles))
	for i, name := range v.toolFiles {
		stems[i] = stem(name)
	}
	fix := "restore the file, or remove the import"
	if !v.Snapshot.OnDisk() && v.checker.planned == nil {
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
