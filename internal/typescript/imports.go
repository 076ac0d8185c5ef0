package typescript

import (
	"bytes"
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
		return []string{target, target + ".ts", target + ".js", target + "/index.ts", target + "/index.js",
			target + ".tsx", target + ".jsx", target + ".json", target + "/index.tsx", target + "/index.json"}
	}
	stem := strings.TrimSuffix(target, path.Ext(target))
	typed := stem + strings.Replace(path.Ext(target), "js", "ts", 1)
	return []string{typed, typed + "x", target, stem + ".d.ts"}
}

// MayImportRelative is false only if no string of a script starts with a dot or an escape. It is far quicker than Scan.
func MayImportRelative(source []byte) bool {
	return slices.ContainsFunc([]string{`'.`, `".`, "`.", `'\x`, `"\x`, `'\u`, `"\u`}, func(start string) bool {
		return bytes.Contains(source, []byte(start))
	})
}
