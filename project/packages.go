package project

import (
	"bytes"
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"git-loopengine/ability"
	"git-loopengine/internal/files"
	"git-loopengine/internal/jsonobject"
	"git-loopengine/internal/text"
	"git-loopengine/internal/yamldoc"
)

// Manifest is what a package.json says about where code comes from.
type Manifest struct {
	Name    string            `json:"name"`
	Main    string            `json:"main"`
	Scripts map[string]string `json:"scripts"`
	// Exports, Imports, Workspaces and the overrides each have several shapes.
	Exports    any            `json:"exports"`
	Imports    map[string]any `json:"imports"`
	Workspaces any            `json:"workspaces"`

	Dependencies         map[string]string `json:"dependencies"`
	OptionalDependencies map[string]string `json:"optionalDependencies"`
	DevDependencies      map[string]string `json:"devDependencies"`
	PeerDependencies     map[string]string `json:"peerDependencies"`

	Overrides   map[string]any `json:"overrides"`
	Resolutions map[string]any `json:"resolutions"`
	PNPM        struct {
		Overrides map[string]any `json:"overrides"`
	} `json:"pnpm"`

	// Unread says that the file does not parse.
	Unread bool `json:"-"`
}

// Manifest reads the package.json of a folder. One that is not there says nothing.
func (s *Snapshot) Manifest(dir string) *Manifest {
	manifest, _ := parse(s, "manifest", path.Join(dir, ability.PackageFile), func(data []byte) (*Manifest, error) {
		m := &Manifest{}
		m.Unread = data != nil &&
			jsonobject.Decode(bytes.TrimPrefix(data, []byte(text.BOM)), m, jsonobject.LastKeyWins) != nil
		return m, nil
	})
	return manifest
}

// NearestManifest returns the package.json of a folder or of one above it, and that folder.
func (s *Snapshot) NearestManifest(dir string) (string, *Manifest) {
	at := files.Parent(s.nearest(dir, ability.PackageFile))
	return at, s.Manifest(at)
}

// Specs returns what a package.json asks for under a name, in any of its lists.
func (m *Manifest) Specs(name string) (specs []string) {
	for _, list := range []map[string]string{m.OptionalDependencies, m.Dependencies, m.DevDependencies,
		m.PeerDependencies} {
		if spec, listed := list[name]; listed {
			specs = append(specs, spec)
		}
	}
	return specs
}

// PackageName returns the package that a bare specifier leads into.
func PackageName(specifier string) string {
	segments := strings.SplitN(specifier, "/", 3)
	if strings.HasPrefix(specifier, "@") && len(segments) > 1 {
		return segments[0] + "/" + segments[1]
	}
	return segments[0]
}

func (r importResolver) addPackage(dir, specifier string) {
	r.Package = PackageName(specifier)
	subpath := "." + specifier[len(r.Package):]
	for _, folder := range r.foldersOf(dir, r.Package) {
		manifest, found := r.Manifest(folder), false
		table, _ := manifest.Exports.(map[string]any)
		targets := targetsOf(table, subpath)
		if subpath == "." && table["."] == nil {
			targets = append(leavesOf(manifest.Exports), manifest.Main)
		}
		for _, target := range targets {
			found = r.addPath(folder, target) || found
		}
		if !found && !r.addPath(folder, subpath) {
			r.Files = append(r.Files, r.RealPath(folder)) // its entry is built from some of what it has
		}
	}
}

// foldersOf finds a package in the repository: by a path in its spec, as a workspace, or committed in node_modules.
func (r importResolver) foldersOf(dir, name string) (folders []string) {
	for _, above := range files.Upward(dir) {
		manifest := r.Manifest(above)
		candidates := r.workspaces(above, name)
		if manifest.Name == name && manifest.Exports != nil {
			candidates = append(candidates, cmp.Or(above, "."))
		}
		for _, spec := range manifest.Specs(name) {
			protocol, at, _ := strings.Cut(spec, ":")
			if slices.Contains([]string{"file", "link", "portal", "workspace"}, protocol) {
				candidates = append(candidates, path.Join(above, at))
			} else if strings.HasPrefix(spec, ".") {
				candidates = append(candidates, path.Join(above, spec))
			}
		}
		if !r.OnDisk() {
			candidates = append(candidates, path.Join(above, "node_modules", name))
		}
		for _, candidate := range candidates {
			if fs.ValidPath(candidate) && r.Has(candidate) {
				folders = append(folders, candidate)
			}
		}
	}
	return folders
}

// PNPMWorkspaceFile has pnpm's settings for a monorepo.
const PNPMWorkspaceFile = "pnpm-workspace.yaml"

// PNPMWorkspace is what a PNPMWorkspaceFile says about where packages come from.
type PNPMWorkspace struct {
	Packages  []string
	Catalog   map[string]string
	Catalogs  map[string]map[string]string
	Overrides map[string]any
}

// PNPMWorkspace reads that of a folder. With one that does not parse, pnpm installs nothing.
func (s *Snapshot) PNPMWorkspace(dir string) PNPMWorkspace {
	workspace, _ := parse(s, "pnpm", path.Join(dir, PNPMWorkspaceFile),
		func(data []byte) (file PNPMWorkspace, _ error) {
			doc, faults := yamldoc.Read(data)
			if faults != nil || doc.Root() == nil {
				return file, faults.Err()
			}
			err := doc.Root().Decode(&file)
			return file, err
		})
	return workspace
}

// workspaces returns the folders of a monorepo's packages that have a name.
func (s *Snapshot) workspaces(root, name string) (folders []string) {
	for _, pattern := range slices.Concat(s.PNPMWorkspace(root).Packages, leavesOf(s.Manifest(root).Workspaces)) {
		manifests, _ := doublestar.Glob(s.Sub(root), path.Join(pattern, ability.PackageFile), doublestar.WithNoFollow())
		for _, file := range manifests {
			if dir := path.Join(root, path.Dir(file)); s.Manifest(dir).Name == name {
				folders = append(folders, dir)
			}
		}
	}
	return folders
}

// NPMLock is a package-lock.json, as npm writes it since version 7.
type NPMLock struct {
	// Packages are keyed by their folders.
	Packages map[string]struct {
		Version              string            `json:"version"`
		Resolved             string            `json:"resolved"`
		Integrity            string            `json:"integrity"`
		Link                 bool              `json:"link"`
		Dependencies         map[string]string `json:"dependencies"`
		OptionalDependencies map[string]string `json:"optionalDependencies"`
		PeerDependencies     map[string]string `json:"peerDependencies"`
	} `json:"packages"`
	// Unread says that the file does not parse, or is in the older format.
	Unread bool `json:"-"`
}

// NPMLock reads a lock file of npm. One that is not there locks nothing.
func (s *Snapshot) NPMLock(file string) (*NPMLock, error) {
	return parse(s, "npm lock", file, func(data []byte) (*NPMLock, error) {
		lock := &NPMLock{}
		err := jsonobject.Decode(bytes.TrimPrefix(data, []byte(text.BOM)), lock, jsonobject.LastKeyWins)
		lock.Unread = data != nil && (err != nil || lock.Packages == nil)
		return lock, nil
	})
}
