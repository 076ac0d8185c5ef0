// Package packlist chooses the files of a folder that `npm pack` would put in its tarball.
package packlist

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"git-loopengine/internal/text"
)

// maxIgnoreBytes bounds one .npmignore or .gitignore.
const maxIgnoreBytes = 256 << 10

// Manifest is what package.json says about packing.
type Manifest struct {
	// Files is the "files" list, or nil if there is none.
	Files []string
	// Always are the targets of "main", "browser" and "bin".
	Always []string
}

// Visit hears of each entry that is packed, and of each that is left out. A folder that is
// left out stands for all below it. Entries that are not regular files come as their rules decide.
type Visit func(path string, entry fs.DirEntry, packed bool) error

var defaultRules = sync.OnceValues(func() ([]rule, error) {
	return parseRules(
		".npmignore", ".gitignore", "**/{.git,.svn,.hg,CVS}{,/**}", "/.lock-wscript", "/.wafpickle-*",
		"/build/config.gypi", "npm-debug.log", "**/.npmrc", ".*.swp", ".DS_Store", "**/.DS_Store/**",
		"._*", "**/._*/**", "*.orig", "/archived-packages/**",
	)
})

// folder is one level of the walk. A file must pass the rules of every level above it.
type folder struct {
	parent *folder
	path   string
	depth  int
	rules  []rule
	// named says that the folder itself was included, so that its own rules may overrule its parent's.
	named bool
}

type walker struct {
	fsys  fs.FS
	visit Visit
	// listed are the entries of "files" that are the exact path of a file.
	listed []string
}

// Walk goes through the package at the root of fsys.
func Walk(fsys fs.FS, manifest Manifest, visit Visit) error {
	w := walker{fsys: fsys, visit: visit}
	var patterns, strict []string
	if manifest.Files != nil {
		patterns = []string{"*"}
	}
	for _, file := range manifest.Files {
		if strings.HasPrefix(file, "./") {
			file = file[1:]
		}
		if strings.HasSuffix(file, "/*") {
			file += "*"
		}
		switch info, err := fs.Lstat(fsys, path.Join(".", strings.TrimLeft(file, "!"))); {
		case err != nil, info.Mode().IsRegular() && strings.HasSuffix(file, "/"):
			patterns = append(patterns, "!"+file)
		case info.IsDir():
			patterns = append(patterns, "!"+file, "!"+file+"/**")
		case info.Mode().IsRegular():
			strict = append(strict, "!"+file)
			w.listed = append(w.listed, strings.TrimPrefix(file, "/"))
		}
	}
	slices.Reverse(strict)
	strict = append(strict, "!/package.json", "!/{readme,copying,license,licence}{,.*[^~$]}",
		"/.git", "/node_modules", ".npmrc", "/{package-lock.json,yarn.lock,pnpm-lock.yaml,bun.lockb}")
	for _, file := range manifest.Always {
		strict = append(strict, "!/"+file)
	}
	return w.walk(&folder{path: "."}, patterns, strict)
}

// walk applies, weakest first: the default rules, patterns or else the folder's ignore file, and strict.
func (w *walker) walk(dir *folder, patterns, strict []string) error {
	entries, err := fs.ReadDir(w.fsys, dir.path)
	if err != nil {
		return err
	}
	if patterns == nil {
		if patterns, err = w.readIgnoreFile(dir.path, entries); err != nil {
			return err
		}
	}
	defaults, err := defaultRules()
	if err != nil {
		return err
	}
	own, err := parseRules(slices.Concat(patterns, strict)...)
	if err != nil {
		return err
	}
	dir.rules = slices.Concat(defaults, own)
	for _, entry := range entries {
		name := path.Join(dir.path, entry.Name())
		framed := strings.Split("/"+strings.ToLower(name)+"/", "/")
		packed := !strings.Contains(entry.Name(), "*") && dir.includes(framed, entry.IsDir())
		if err := w.visit(name, entry, packed); err != nil {
			return err
		}
		if packed && entry.IsDir() {
			child := &folder{parent: dir, path: name, depth: dir.depth + 1}
			child.named = dir.includes(framed, false) || dir.includes(append(framed, ""), false)
			if err := w.walk(child, nil, w.strictRulesOf(child)); err != nil {
				return err
			}
		}
	}
	return nil
}

// strictRulesOf keeps a listed file from its own folder's ignore file. npm does so only one level down.
func (w *walker) strictRulesOf(dir *folder) []string {
	strict := []string{"/.git"}
	if dir.depth == 1 {
		for _, file := range w.listed {
			if path.Dir(file) == dir.path {
				strict = append(strict, "!"+path.Base(file))
			}
		}
	}
	return strict
}

func (w *walker) readIgnoreFile(dir string, entries []fs.DirEntry) ([]string, error) {
	for _, name := range []string{".npmignore", ".gitignore"} {
		i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name && e.Type().IsRegular() })
		if i < 0 {
			continue
		}
		name = path.Join(dir, name)
		if info, err := entries[i].Info(); err == nil && info.Size() > maxIgnoreBytes {
			return nil, fmt.Errorf("%q is over the limit of %d KiB", name, maxIgnoreBytes>>10)
		}
		data, err := fs.ReadFile(w.fsys, name)
		if err != nil {
			return nil, err
		}
		data, err = text.Decode(data)
		return strings.Split(string(data), "\n"), err
	}
	return nil, nil
}

// includes decides on a path from the package's root, framed as rule.matches wants it.
func (dir *folder) includes(framed []string, isDir bool) bool {
	included := true
	if dir.parent != nil {
		if included = dir.parent.includes(framed, isDir); !included && !dir.named {
			return false
		}
		framed = append([]string{""}, framed[dir.depth+1:]...)
	}
	for _, r := range dir.rules {
		if r.includes != included && r.matches(framed, isDir) {
			included = r.includes
		}
	}
	return included
}
