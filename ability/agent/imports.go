package agent

import (
	"path"
	"slices"
	"strings"
)

// ScriptExtensions are those of TypeScript and JavaScript.
var ScriptExtensions = []string{".ts", ".mts", ".cts", ".tsx", ".js", ".mjs", ".cjs", ".jsx"}

// IsScript says whether a file is TypeScript or JavaScript.
func IsScript(file string) bool {
	return slices.Contains(ScriptExtensions, path.Ext(file))
}

// ImportCandidates returns the files that an import in the file from may load, best first. A package has none.
func ImportCandidates(from, specifier string) []string {
	if !strings.HasPrefix(specifier, ".") {
		return nil
	}
	target := path.Join(path.Dir(from), specifier)
	if !IsScript(target) {
		return []string{target, target + ".ts", target + ".js", target + "/index.ts", target + "/index.js"}
	}
	stem := strings.TrimSuffix(target, path.Ext(target))
	typed := stem + strings.Replace(path.Ext(target), "js", "ts", 1)
	return []string{typed, typed + "x", target, stem + ".d.ts"}
}

// Names returns the tools that an element stands for, as far as they can be told. from is the script that it is imported from.
func (t IndexTool) Names(from Script) []string {
	declared := from.ToolNames
	switch own := slices.IndexFunc(declared, func(name string) bool { return Camel(name) == t.Export }); {
	case t.Named:
		return []string{t.Name}
	case t.Spread:
		return declared
	case own >= 0:
		return declared[own : own+1]
	case len(declared) == 1 && (len(from.Exports) == 1 || t.Name != "" && Camel(t.Name) == t.Export):
		return declared
	case t.Name != "" && Camel(t.Name) == t.Export, slices.Contains(declared, t.Name):
		return []string{t.Name}
	}
	return nil
}
