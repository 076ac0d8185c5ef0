package project

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/jsonc"

	"git-loopengine/internal/files"
	"git-loopengine/internal/jsonobject"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
)

// Imported is what an import may load.
type Imported struct {
	// Files are those of the repository, the likeliest first. A folder stands for all that is in it.
	Files []string
	// Package is the name of the npm package, if it may come from node_modules.
	Package string
	// Elsewhere says that it leads out of the repository, or to a URL.
	Elsewhere bool
}

// maxExtends bounds a tsconfig's chain of `extends`.
const maxExtends = 16

// Import resolves an import in one of the agent's scripts as Node and tsx do: by its path, by the aliases of
// tsconfig.json and package.json, or as a package, which may be one of the repository's own.
// from must be a real path, without links. The result is shared, so nobody may change it.
func (a *Agent) Import(from, specifier string) Imported {
	dir, extension := files.Parent(from), path.Ext(from)
	found, _ := a.imported.Get([3]string{dir, extension, specifier}, func() (found Imported, _ error) {
		importResolver{a.Snapshot, a.Project, strings.Contains(extension, "ts"), &found}.resolve(dir, specifier)
		return found, nil
	})
	return found
}

type importResolver struct {
	*Snapshot
	project string
	// typed says that the importer is TypeScript, where x.js means x.ts if that is there.
	typed bool
	*Imported
}

func (r importResolver) resolve(dir, specifier string) {
	switch {
	case specifier == "." || specifier == ".." || strings.HasPrefix(specifier, "./") ||
		strings.HasPrefix(specifier, "../"):
		r.addPath(dir, specifier)
	case specifier == "" || strings.HasPrefix(specifier, "node:"):
	case strings.HasPrefix(specifier, "/") || strings.Contains(specifier, ":"):
		r.Elsewhere = true
	case r.addAliased(dir, specifier):
	case specifier[0] == '#':
		at, manifest := r.NearestManifest(dir)
		for _, target := range targetsOf(manifest.Imports, specifier) {
			if !strings.HasPrefix(target, "#") { // Node takes no alias of an alias
				r.resolve(at, target)
			}
		}
	default:
		if name, _ := typescript.NodeModule(specifier); name == "" {
			r.addPackage(dir, specifier)
		}
	}
}

// addPath says whether it found a file.
func (r importResolver) addPath(dir, relative string) bool {
	before := len(r.Files)
	// To Node a specifier is a URL.
	asURL, _, _ := strings.Cut(strings.ReplaceAll(relative, "#", "?"), "?")
	asURL, _ = url.PathUnescape(strings.ReplaceAll(asURL, `\`, "/"))
	for _, spelled := range slices.Compact([]string{relative, cmp.Or(asURL, relative)}) {
		target := path.Join(dir, spelled)
		if !fs.ValidPath(target) {
			r.Elsewhere = true
			continue
		}
		for _, candidate := range typescript.ImportCandidates("", "./"+target) {
			if file, err := r.realFile(candidate); file != "" {
				r.Files = append(r.Files, file)
				// Otherwise the order depends on the loader, so every candidate counts.
				if r.typed && typescript.IsScript(target) {
					break
				}
			} else if errors.Is(err, ErrElsewhere) {
				r.Elsewhere = true
			}
		}
		if len(r.Files) > before {
			continue
		}
		if main := r.Manifest(target).Main; path.Clean("/"+main) != "/" && !strings.Contains(main, "..") {
			r.addPath(target, main)
		}
	}
	return len(r.Files) > before
}

// realFile returns the real path of a regular file, or "".
func (s *Snapshot) realFile(name string) (string, error) {
	if s.OnDisk() {
		if !s.IsFile(name) {
			return "", nil
		}
		return cmp.Or(s.RealPath(name), name), nil
	}
	target, entry, err := s.Resolve(name)
	if !entry.IsFile() {
		return "", err
	}
	return target, nil
}

// addAliased tries the tsconfig.json that tsx takes, which is the project's, and the one that a compiler would.
func (r importResolver) addAliased(dir, specifier string) (found bool) {
	var tried string
	for _, from := range []string{r.project, dir} {
		file := r.nearest(from, "tsconfig.json")
		if file == tried || file == "" {
			continue
		}
		tried = file
		config := r.aliases(file, files.Parent(file), 0)
		targets, base := targetsOf(config.paths, specifier), cmp.Or(config.baseURL, config.pathsDir)
		if len(targets) == 0 && config.baseURL != "" {
			targets = []string{specifier}
		}
		for _, target := range targets {
			if rest, ok := strings.CutPrefix(target, configDir); ok {
				found = r.addPath(files.Parent(file), "."+rest) || found
			} else {
				found = r.addPath(base, target) || found
			}
		}
	}
	return found
}

// nearest returns the file of a name in a folder or above it, or "".
func (s *Snapshot) nearest(dir, name string) string {
	for _, above := range files.Upward(dir) {
		if file, _ := s.realFile(path.Join(above, name)); file != "" {
			return path.Join(above, name)
		}
	}
	return ""
}

type tsconfig struct {
	// Extends is a path or a list of them.
	Extends any `json:"extends"`
	Options struct {
		BaseURL string         `json:"baseUrl"`
		Paths   map[string]any `json:"paths"`
	} `json:"compilerOptions"`
}

// configDir stands for the folder of the tsconfig.json that is in use, also in one that it extends.
const configDir = "${configDir}"

type aliases struct {
	paths             map[string]any
	pathsDir, baseURL string
}

func (r importResolver) aliases(file, inUse string, depth int) (all aliases) {
	config, err := parse(r.Snapshot, "tsconfig", file, func(data []byte) (config tsconfig, err error) {
		data, _ = text.Decode(data)
		return config, jsonobject.Decode(jsonc.ToJSON(data), &config, jsonobject.LastKeyWins)
	})
	if err != nil {
		r.Files = append(r.Files, file) // what it leads to is not known, so it counts itself
	}
	dir := path.Dir(file)
	for _, extended := range leavesOf(config.Extends) {
		parent := importResolver{Snapshot: r.Snapshot, project: r.project, Imported: &Imported{}}
		if strings.HasPrefix(extended, ".") {
			parent.addPath(dir, extended)
		} else {
			parent.addPackage(files.Parent(file), extended)
		}
		i := slices.IndexFunc(parent.Files, func(f string) bool { return path.Ext(f) == ".json" })
		if i >= 0 && depth < maxExtends {
			inherited := r.aliases(parent.Files[i], inUse, depth+len(leavesOf(config.Extends)))
			if all.baseURL = cmp.Or(inherited.baseURL, all.baseURL); inherited.paths != nil {
				all.paths, all.pathsDir = inherited.paths, inherited.pathsDir
			}
		}
	}
	if rest, ok := strings.CutPrefix(config.Options.BaseURL, configDir); ok {
		all.baseURL = path.Join(".", inUse, rest)
	} else if config.Options.BaseURL != "" {
		all.baseURL = path.Join(dir, config.Options.BaseURL)
	}
	if config.Options.Paths != nil {
		all.paths, all.pathsDir = config.Options.Paths, dir
	}
	return all
}

// targetsOf looks a specifier up in a table whose keys may have one *. The longest start before the * wins.
func targetsOf(table map[string]any, specifier string) (targets []string) {
	if exact, ok := table[specifier]; ok {
		return leavesOf(exact)
	}
	longest := -1
	for _, key := range sets.SortedKeys(table) {
		start, end, isPattern := strings.Cut(key, "*")
		rest, starts := strings.CutPrefix(specifier, start)
		if middle, ends := strings.CutSuffix(rest, end); isPattern && starts && ends && len(start) >= longest {
			if len(start) > longest {
				longest, targets = len(start), nil
			}
			for _, target := range leavesOf(table[key]) {
				targets = append(targets, strings.ReplaceAll(target, "*", middle))
			}
		}
	}
	return targets
}

// leavesOf returns the strings of a target, which may have alternatives and conditions.
func leavesOf(target any) (leaves []string) {
	switch target := target.(type) {
	case string:
		return []string{target}
	case []any:
		for _, each := range target {
			leaves = append(leaves, leavesOf(each)...)
		}
	case map[string]any:
		for _, condition := range sets.SortedKeys(target) {
			if condition != "types" {
				leaves = append(leaves, leavesOf(target[condition])...)
			}
		}
	}
	return leaves
}
