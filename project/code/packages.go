package code

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/internal/files"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

// npmLocks are read package by package. Of the otherLocks only a change shows, and their hosts.
var (
	npmLocks   = []string{"npm-shrinkwrap.json", "package-lock.json"}
	otherLocks = []string{"pnpm-lock.yaml", project.PNPMWorkspaceFile, "yarn.lock", "bun.lock", "bun.lockb"}
)

// IsPackageFile says whether a file has a say in what is installed.
func IsPackageFile(file string) bool {
	name := path.Base(file)
	return name == ability.PackageFile || slices.Contains(npmLocks, name) || slices.Contains(otherLocks, name)
}

// PackageFiles returns the paths at which such files may be for a project.
func PackageFiles(dir string) (paths []string) {
	for _, above := range files.Upward(dir) {
		for _, name := range slices.Concat([]string{ability.PackageFile}, npmLocks, otherLocks) {
			paths = append(paths, path.Join(above, name))
		}
	}
	return paths
}

// Choice is a place that says what a package is.
type Choice struct {
	// Of is the package. It is "" for a file that is not read.
	Of   string
	File string
	// At tells apart the choices of one file.
	At string
}

// Chosen is what a Choice says.
type Chosen struct {
	// Spec is a spec, or else the version that is locked. Resolved and Integrity are a lock's.
	Spec, Resolved, Integrity string
}

// Choices returns all that a snapshot says about a package, and about those that it needs.
func Choices(s *project.Snapshot, used Package) (map[Choice]Chosen, error) {
	choices, declared := map[Choice]Chosen{}, false
	for _, dir := range files.Upward(used.Dir) {
		manifest, file := s.Manifest(dir), path.Join(dir, ability.PackageFile)
		if specs := manifest.Specs(used.Name); !declared {
			for i, spec := range specs {
				choices[Choice{used.Name, file, strconv.Itoa(i)}], declared = Chosen{Spec: spec}, true
			}
		}
		for _, table := range []map[string]any{manifest.Overrides, manifest.Resolutions, manifest.PNPM.Overrides} {
			addOverrides(choices, file, "", "", table)
		}
		workspace, settings := s.PNPMWorkspace(dir), path.Join(dir, project.PNPMWorkspaceFile)
		addOverrides(choices, settings, "", "", workspace.Overrides)
		for at, catalog := range workspace.Catalogs {
			choices[Choice{used.Name, settings, at}] = Chosen{Spec: catalog[used.Name]}
		}
		choices[Choice{used.Name, settings, ""}] = Chosen{Spec: workspace.Catalog[used.Name]}
		var unread []string
		if manifest.Unread {
			unread = append(unread, ability.PackageFile)
		}
		for _, name := range npmLocks {
			lock, err := s.NPMLock(path.Join(dir, name))
			if lock.Unread || err != nil {
				unread = append(unread, name)
			}
			addLocked(choices, path.Join(dir, name), lock, strings.TrimPrefix(used.Dir[len(dir):], "/"), used.Name)
		}
		for _, name := range append(unread, otherLocks...) {
			if _, entry, err := s.Resolve(path.Join(dir, name)); err != nil && !errors.Is(err, project.ErrElsewhere) {
				return nil, err
			} else if entry.Exists() {
				choices[Choice{File: path.Join(dir, name)}] = Chosen{Integrity: string(entry.ID)}
			}
		}
	}
	return choices, nil
}

// addOverrides takes every override, since without a lock nothing tells which packages another needs.
func addOverrides(choices map[Choice]Chosen, file, at, name string, value any) {
	switch value := value.(type) {
	case string:
		choices[Choice{name, file, at}] = Chosen{Spec: value}
	case map[string]any:
		for key, inner := range value {
			of := name
			if match := overridden().FindStringSubmatch(key); match != nil && key != "." {
				of = match[1]
			}
			addOverrides(choices, file, at+" "+key, cmp.Or(of, key), inner)
		}
	}
}

// overridden finds the package in a key such as a@1, a>b or **/@c/d.
var overridden = text.Pattern(`(?:^|[/>])((?:@[\w.-]+/)?[\w.-]+)(?:@[^/]*)?$`)

func addLocked(choices map[Choice]Chosen, file string, lock *project.NPMLock, from, name string) {
	for _, dir := range files.Upward(from) {
		at := path.Join(dir, "node_modules", name)
		locked, found := lock.Packages[at]
		if _, known := choices[Choice{name, file, at}]; known {
			return
		} else if !found {
			continue
		}
		choices[Choice{name, file, at}] = Chosen{locked.Version, locked.Resolved, locked.Integrity}
		if locked.Link {
			at, locked = locked.Resolved, lock.Packages[locked.Resolved]
		}
		for _, needed := range sets.SortedKeys(locked.Dependencies, locked.OptionalDependencies,
			locked.PeerDependencies) {
			addLocked(choices, file, lock, at, needed)
		}
		return
	}
}
