package code

import (
	"cmp"
	"slices"

	"git-loopengine/internal/typescript"
	"git-loopengine/project"
)

// ToolImport is a way in which one tool's code gets at another tool.
type ToolImport struct {
	Tool string
	// Export is what it takes from that tool's file: the tool, or a function beside it.
	Export string
}

// ToolsImportedBy returns the tools that one of them can call, whether the agent lists them or not.
func (c *Code) ToolsImportedBy(tool Part) (found []ToolImport, _ error) {
	seen := map[project.Export]bool{}
	var take func(from, specifier, name string)
	take = func(from, specifier, name string) {
		for _, file := range c.Import(from, specifier).Files {
			if seen[project.Export{File: file, Name: name}] || !typescript.IsScript(file) {
				continue
			}
			seen[project.Export{File: file, Name: name}] = true
			script := c.script(file)
			for _, other := range script.Values.All {
				take(file, other, name)
			}
			for export, v := range script.Values.ByName {
				switch {
				case name != "*" && name != export, v.Data:
				case v.Kind == typescript.Imported && len(c.toolsIn[file]) == 0:
					take(file, v.Path, v.Export)
				default:
					found = append(found, c.toolsBehind(file, export, tool.Name)...)
				}
			}
		}
	}
	for name, file := range c.Parts[tool].Files {
		if !typescript.IsScript(name) || file.Use != Certain {
			continue
		}
		script := c.script(name)
		for _, imported := range script.Imports {
			exports := imported.Names
			if len(exports) == 0 {
				exports = []string{"*"}
			}
			for _, export := range exports {
				if !imported.Reexport {
					take(name, imported.Path, export)
				}
			}
		}
		for _, listed := range c.toolsIn[name] {
			for _, export := range script.Values.Uses[listed.Export] {
				if listed.Name == tool.Name {
					found = append(found, c.toolsBehind(name, export, "")...)
				}
			}
		}
	}
	slices.SortFunc(found, func(a, b ToolImport) int {
		return cmp.Or(cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Export, b.Export))
	})
	return slices.Compact(found), c.err
}

// toolsBehind returns the tool that an export is, or else all tools of its file. It skips the importer's own file.
func (c *Code) toolsBehind(file, export, importer string) (found []ToolImport) {
	script, listed := c.script(file), c.toolsIn[file]
	if slices.ContainsFunc(listed, func(t project.Tool) bool { return t.Name == importer }) {
		return nil
	}
	for _, t := range listed {
		if t.Export == export {
			found = append(found, ToolImport{t.Name, export})
		}
	}
	if name := script.Values.ByName[export].Name; found == nil && slices.Contains(script.ToolNames, name) {
		found = []ToolImport{{name, export}}
	}
	if found != nil {
		return found
	}
	for _, t := range listed {
		found = append(found, ToolImport{t.Name, export})
	}
	for _, name := range script.ToolNames {
		if listed == nil {
			found = append(found, ToolImport{name, export})
		}
	}
	return found
}
