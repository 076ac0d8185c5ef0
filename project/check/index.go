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
	return slices.Contains([]string{".d", ".test", ".spec"}, path.Ext(stem(name))) ||
		slices.ContainsFunc(strings.Split(path.Dir(inTools), "/"), func(dir string) bool {
			return slices.Contains([]string{"test", "tests", "__tests__", "__mocks__", "fixtures"}, dir)
		})
}

// checkIndex reports the broken imports of the index and of its tools, and the tools that it leaves out.
func (v *view) checkIndex(scripts []string, toolsInline bool) {
	file := v.tools.IndexFile
	exists := slices.Contains(scripts, file)
	if broken := exists && v.isBroken(file); broken || v.tools.IndexFaults != nil {
		if v.tools.Complete = false; !broken && !toolsInline {
			v.found = append(v.found, v.tools.IndexFaults...)
		}
		return
	}
	v.checkImports(file, "the index", slices.Concat(v.script(file).Imports, v.script(file).TypeImports), scripts)
	wired := map[string]bool{file: !v.tools.Opaque} // if it is opaque, any of its imports may end up in the list
	for _, source := range append(v.tools.Listed, file) {
		v.reach(source, wired)
	}
	for name := range wired {
		if name != file {
			// What is loaded on demand may be optional.
			needed := slices.DeleteFunc(slices.Clone(v.script(name).Imports), func(i typescript.Import) bool { return i.OnDemand })
			v.checkImports(name, "the file", needed, scripts)
		}
	}
	for _, name := range scripts {
		if names := v.script(name).ToolNames; !wired[name] && len(names) > 0 {
			if v.unlisted = append(append(v.unlisted, stem(name)), names...); !toolsInline {
				specifier := "./" + strings.TrimSuffix(strings.TrimPrefix(name, v.Path("tools")+"/"), path.Ext(name)) + ".js"
				fix := fmt.Sprintf("import it from '%s' in %s and add it to `tools`, or delete the file", specifier, agent.IndexFile)
				v.warn(place{file: name}, IDToolNotInIndex, fix,
					"the tool %s is not in %s, so the agent does not have it", names[0], agent.IndexFile)
			}
		}
	}
}

// reach marks a script and those in the agent's folder that it imports, directly or not.
func (v *view) reach(name string, reached map[string]bool) {
	if name == "" || reached[name] || !typescript.IsScript(name) || !files.Within(name, v.Path("")) {
		return
	}
	reached[name] = true
	for _, imported := range v.script(name).Imports {
		target, _ := v.Snapshot.ResolveImport(name, imported.Path)
		v.reach(target, reached)
	}
}

func (v *view) checkImports(file, who string, imports []typescript.Import, scripts []string) {
	for _, imported := range imports {
		at := place{file, imported.Line, imported.Column}
		target, known := v.Snapshot.ResolveImport(file, imported.Path)
		if known && target == "" {
			v.fail(at, IDImportMissing, v.missingFileFix(file, imported.Path, scripts), "%s imports %s, which is not there, so the agent would not start", who, imported.Path)
		}
		if target == "" || !typescript.IsScript(target) {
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
