package gitops

import (
	"fmt"
	"path"
	"slices"

	"git-loopengine/ability"
	"git-loopengine/ability/source"
	"git-loopengine/internal/finding"
)

// PackageError lists what is wrong with a package.
type PackageError struct {
	Name, Version string
	Findings      finding.List
}

func (e *PackageError) Error() string {
	return fmt.Sprintf("%s %s cannot be installed, so nothing was changed:\n%s", e.Name, e.Version, e.Findings.Errors().Error())
}

// loadedPackage is a package whose tools are still being parsed.
type loadedPackage struct {
	// ability is nil if the package has been found faulty already.
	ability *ability.Ability
	// verdict waits for the warnings, or a PackageError. Nothing may be written before it.
	verdict func() (finding.List, error)
}

// load checks a package once, however many agents take it. The tools that it has in common
// with the installed version, which may be nil, were parsed when that came in.
func (w *Workspace) load(pkg *source.Package, installed *ability.Lock) loadedPackage {
	w.mu.Lock()
	defer w.mu.Unlock()
	if loaded, seen := w.loaded[pkg.Pin]; seen {
		return loaded
	}
	parsedBefore := func(source []byte) bool {
		id := string(w.Repo.PutBlob(source))
		return installed != nil && slices.ContainsFunc(installed.Files, func(file ability.File) bool {
			return file.ID == id && path.Dir(file.Installed) == ability.ToolsDir
		})
	}
	unparsed, warnings := ability.LoadUnparsed(pkg)
	w.loaded[pkg.Pin] = loadedPackage{unparsed, startAhead(w, func() (finding.List, error) {
		if unparsed != nil && unparsed.Parses(parsedBefore) {
			return warnings, nil
		}
		_, findings := ability.Load(pkg)
		return nil, &PackageError{Name: pkg.Name, Version: pkg.Version, Findings: findings}
	})}
	return w.loaded[pkg.Pin]
}
