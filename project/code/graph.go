package code

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"git-loopengine/ability"
	"git-loopengine/internal/files"
	"git-loopengine/internal/git"
	"git-loopengine/internal/program"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
	"git-loopengine/project"
)

// Files maps real paths of the repository to what is there.
type Files map[string]File

// File is a file that belongs to some code.
type File struct {
	git.Entry
	Use Use
}

// Use says how sure it is that a file runs, or is read.
type Use int

const (
	// Idle files only lie beside the code: tests and READMEs.
	Idle Use = iota
	// Possible files are those that an import of a computed name could load.
	Possible
	// Named files have their path in a string, as a program or a worker has.
	Named
	// Certain files are imported, or are where a part starts.
	Certain
)

// Package is an npm package, and the folder from which it is imported.
type Package struct{ Name, Dir string }

// Closure is some files with all that they load.
type Closure struct {
	Files    Files
	Packages map[Package]bool
	// Elsewhere are its imports and links that lead out of the repository.
	Elsewhere []string
}

// edges are what one file leads to.
type edges struct {
	certain, named, possible, elsewhere []string
	packages                            []Package
}

// graph follows the files of one agent. After an error, which it keeps, files read as absent.
type graph struct {
	*project.Agent
	edges map[string]*edges
	// generated are the tool files that we write for specialists. They run nothing of the repository's.
	generated map[git.ID]bool
	err       error
}

func (g *graph) fail(err error) {
	if !errors.Is(err, project.ErrElsewhere) && !project.IsAbsent(err) {
		g.err = cmp.Or(g.err, err)
	}
}

func (g *graph) read(file string) []byte {
	content, err := g.Snapshot.Read(file)
	g.fail(err)
	return content
}

func (g *graph) script(file string) *typescript.Script {
	script, err := g.Snapshot.Script(file)
	g.fail(err)
	return script
}

// maxRead is the size of the largest program or text in which paths are looked for.
const maxRead = 4 << 20

// closure follows some edges to any depth, but not into the files at which it is to stop.
func (g *graph) closure(start *edges, stop map[string]bool) Closure {
	c := Closure{Files: Files{}, Packages: map[Package]bool{}}
	// A file is as sure as the weakest step on the best way to it.
	var waiting [Certain + 1][]string
	take := func(e *edges, use Use) {
		for _, used := range e.packages {
			c.Packages[used] = true
		}
		c.Elsewhere = append(c.Elsewhere, e.elsewhere...)
		for step, targets := range [...][]string{Possible: e.possible, Named: e.named, Certain: e.certain} {
			waiting[min(use, Use(step))] = append(waiting[min(use, Use(step))], targets...)
		}
	}
	take(start, Certain)
	for use := Certain; use > Idle; {
		level := waiting[use]
		if waiting[use] = nil; len(level) == 0 {
			use--
			continue
		}
		var fresh, unread []string
		for _, file := range level {
			if _, known := c.Files[file]; !known && !stop[file] {
				_, entry, err := g.Snapshot.Resolve(file)
				g.fail(err)
				c.Files[file], fresh = File{entry, use}, append(fresh, file)
				if g.edges[file] == nil && typescript.IsScript(file) && !g.Snapshot.Scanned(entry.ID) {
					unread = append(unread, file)
				}
			}
		}
		g.fail(g.Snapshot.Preload(unread...))
		for _, file := range fresh {
			take(g.edgesOf(file, c.Files[file].Entry), use)
		}
	}
	return c
}

func (g *graph) edgesOf(file string, entry git.Entry) *edges {
	if known := g.edges[file]; known != nil {
		return known
	}
	e := &edges{}
	g.edges[file] = e
	language := program.Named(file)
	switch {
	case !entry.IsFile() || g.generated[entry.ID]:
	case language == program.JavaScript:
		g.addScript(e, file, g.script(file))
	case language == program.Python || language == program.Shell || path.Ext(file) == "" ||
		path.Base(file) == ability.SkillFile:
		g.addText(e, file, entry)
	}
	return e
}

var urlTail = text.Pattern(`(?s)^(\w+:/*)(?:.*@)?([^?#,]*).*`)

func (g *graph) addScript(e *edges, file string, script *typescript.Script) {
	for _, imported := range script.Imports {
		found := g.Import(file, imported.Path)
		for _, target := range found.Files {
			if !g.hasOnlyTypes(target, imported.Names) {
				e.certain = append(e.certain, g.codeAt(target)...)
			}
		}
		if found.Package != "" {
			e.packages = append(e.packages, Package{found.Package, files.Parent(file)})
		}
		if found.Elsewhere {
			// A URL may hold a token.
			e.elsewhere = append(e.elsewhere, urlTail().ReplaceAllString(imported.Path, "$1$2"))
		}
	}
	for _, prefix := range script.ImportPrefixes {
		dir := g.Project
		if strings.HasPrefix(prefix, ".") {
			dir = path.Join(path.Dir(file), path.Dir(prefix+"x"))
		}
		for _, target := range g.filesAt(dir, &edges{}) {
			if typescript.IsScript(target) && (prefix != "" || !files.IsTest(target)) ||
				prefix != "" && path.Ext(target) == ".json" && !IsPackageFile(target) {
				e.possible = append(e.possible, target)
			}
		}
	}
	g.addNamed(e, files.Parent(file), script.Paths)
}

// hasOnlyTypes says whether some names are all types of a script, so that the loader drops their import.
func (g *graph) hasOnlyTypes(file string, names []string) bool {
	return len(names) > 0 && typescript.IsScript(file) && !slices.ContainsFunc(names, func(name string) bool {
		return name == "" || !unicode.IsUpper(rune(name[0])) || !slices.Contains(g.script(file).TypeExports, name) ||
			slices.Contains(g.script(file).Exports, name)
	})
}

// codeAt returns a file, or the programs and the JSON in a folder, less tests.
func (g *graph) codeAt(at string) []string {
	return slices.DeleteFunc(g.filesAt(at, &edges{}), func(name string) bool {
		return name != at && (program.Named(name) == program.Data && path.Ext(name) != ".json" ||
			files.IsTest(strings.TrimPrefix(name, at)))
	})
}

func (g *graph) addText(e *edges, file string, entry git.Entry) {
	if size, err := g.Repo().Size(entry.ID); err != nil || size > maxRead {
		g.fail(err)
		return
	}
	content := g.read(file)
	switch language := program.Of(file, entry.Mode == git.ModeExecutable, content); {
	case language == program.JavaScript:
		g.addScript(e, file, new(typescript.Scan(content)))
	case language == program.Python || language == program.Shell:
		paths := program.Read(language, content).Paths
		g.addNamed(e, files.Parent(file), paths)
		if language == program.Python { // a module may be named from the folder above its package
			g.addNamed(e, files.Parent(files.Parent(file)), paths)
		}
	case files.IsMarkdown(file):
		// A skill may mention any source file, but has the model run only some.
		for line := range strings.Lines(string(content)) {
			runs := strings.Contains(line, "node ") || strings.Contains(line, "tsx ") || strings.Contains(line, "bun ")
			g.addNamed(e, files.Parent(file), slices.DeleteFunc(files.PathsIn(line), func(word string) bool {
				language := program.Named(word)
				return language == program.JavaScript && !runs ||
					language == program.Data && (!files.IsMarkdown(word) || !strings.HasPrefix(word, "../"))
			}))
		}
	}
}

// addNamed adds the files that some words name, from a folder or from the project, where the runtime runs.
func (g *graph) addNamed(e *edges, dir string, words []string) {
	for _, word := range words {
		for _, from := range slices.Compact([]string{dir, g.Project}) {
			at := path.Join(from, word)
			if !fs.ValidPath(at) {
				continue
			}
			candidates := []string{at}
			if typescript.IsScript(at) || strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../") {
				candidates = typescript.ImportCandidates("", "./"+at)
			}
			for _, candidate := range candidates {
				// A folder around the code is named for other reasons than to read all of it.
				_, entry, _ := g.Snapshot.Resolve(candidate)
				if entry.IsFile() ||
					entry.IsDir() && !files.Within(dir, candidate) && !files.Within(g.Path(""), candidate) {
					found := g.filesAt(candidate, &edges{})
					if entry.IsFile() {
						e.named = append(e.named, found...)
					} else {
						e.possible = append(e.possible, found...)
					}
				}
			}
		}
	}
}

// filesAt returns the real path of a file, or those of the files in a folder. It adds to e what leads elsewhere.
func (g *graph) filesAt(at string, e *edges) (found []string) {
	seen := map[string]bool{}
	for todo := []string{at}; len(todo) > 0; todo = todo[1:] {
		target, entry, err := g.Snapshot.Resolve(todo[0])
		if g.fail(err); errors.Is(err, project.ErrElsewhere) && fs.ValidPath(path.Clean(todo[0])) {
			link, _ := g.Tree().ReadFile(todo[0]) // a path through a link has none of its own
			e.elsewhere = append(e.elsewhere, strings.TrimSuffix(g.Relative(todo[0])+" -> "+string(link), " -> "))
		}
		if !entry.Exists() || seen[target] {
			continue
		}
		seen[target] = true
		if !entry.IsDir() {
			found = append(found, target)
			continue
		}
		inside, err := g.Repo().Tree(entry.ID).Files()
		g.fail(err)
		for _, name := range sets.SortedKeys(inside) {
			if file := path.Join(target, name); inside[name].Mode == git.ModeLink {
				todo = append(todo, file)
			} else {
				found = append(found, file)
			}
		}
	}
	return found
}
