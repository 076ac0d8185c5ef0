// Package scaffold makes new abilities: from a starter, or from an agent's hand-written parts.
package scaffold

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/source"
	"git-loopengine/internal/files"
	"git-loopengine/internal/jsonobject"
)

const (
	firstVersion = "0.1.0"
	anyRuntime   = ">=0.1.0 <1.0.0"
	rulesPath    = "actauth/rules.yml"
)

// Draft is a package that has not been written yet.
type Draft struct {
	Name string
	// Notes are what the author should look at before publishing.
	Notes []string

	manifest     ability.Manifest
	dependencies map[string]string
	files        map[string]file
}

type file struct {
	data       []byte
	executable bool
}

// NameFor returns the package name that a folder suggests.
func NameFor(dir string) string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	return strings.Trim(regexp.MustCompile(`[^a-z0-9._]+`).ReplaceAllString(strings.ToLower(filepath.Base(dir)), "-"),
		"-._")
}

func newDraft(name string) (*Draft, error) {
	if len(name) > 214 || !regexp.MustCompile(`^(@[a-z0-9][a-z0-9._-]*/)?[a-z0-9][a-z0-9._-]*$`).MatchString(name) {
		return nil, fmt.Errorf("%q cannot be a package's name\ngive one such as orders or @acme/orders with --name",
			name)
	}
	return &Draft{Name: name, manifest: ability.Manifest{LoopengineVersion: anyRuntime}, files: map[string]file{}}, nil
}

// Paths returns the package's files, sorted.
func (d *Draft) Paths() []string { return slices.Sorted(maps.Keys(d.files)) }

// finish adds the files that describe the others, and refuses a package that add would refuse.
func (d *Draft) finish() error {
	published := []string{ability.ManifestFile}
	for _, at := range d.Paths() {
		top, _, _ := strings.Cut(at, "/")
		published = append(published, top)
	}
	d.files[ability.ManifestFile] = file{data: indented(d.manifest)}
	d.files[ability.PackageFile] = file{data: indented(struct {
		Name         string            `json:"name"`
		Version      string            `json:"version"`
		Type         string            `json:"type"`
		Files        []string          `json:"files"`
		Dependencies map[string]string `json:"dependencies,omitempty"`
	}{d.Name, firstVersion, "module", slices.Compact(published), d.dependencies})}
	d.files["README.md"] = file{data: fmt.Appendf(nil,
		"# %s\n\nAn ability for loopengine agents. In a project, run:\n\n"+
			"    git loopengine add %[1]s\n\n"+
			"Before it is published, give the path of this folder instead of the name.\n"+
			"`git loopengine check .` in this folder finds what an install would refuse.\n", d.Name)}

	pkg := &source.Package{}
	pkg.Name, pkg.Version = d.Name, firstVersion
	for _, at := range d.Paths() {
		data := d.files[at].data
		pkg.Files = append(pkg.Files, source.File{Path: at, Size: int64(len(data)), Content: bytes.NewReader(data)})
	}
	_, findings := ability.Load(pkg)
	if err := findings.Err(); err != nil {
		return fmt.Errorf("the package would not install, so nothing was written:\n%w", err)
	}
	return nil
}

// indented is JSON as npm writes it.
func indented[T any](value T) []byte {
	var out bytes.Buffer
	_ = jsonobject.WriteIndented(&out, value) // strings, and structs and lists of them
	return out.Bytes()
}

// Fits refuses a folder in which the package would replace a file.
// The exception is a README, which a new repository often has: that one is kept.
func (d *Draft) Fits(dir string) error {
	for _, at := range d.Paths() {
		_, err := os.Lstat(filepath.Join(dir, at))
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case at == "README.md":
			delete(d.files, at)
		default:
			return fmt.Errorf("%s is already there, so nothing was written\nchoose a new folder",
				filepath.Join(dir, at))
		}
	}
	return nil
}

// Write puts the package into a folder that it Fits, whole or not at all.
func (d *Draft) Write(dir string) error {
	paths := d.Paths()
	for i, at := range paths {
		mode := fs.FileMode(0o644)
		if d.files[at].executable {
			mode = 0o755
		}
		if err := files.Write(filepath.Join(dir, at), d.files[at].data, mode); err != nil {
			for _, written := range paths[:i] {
				_ = os.Remove(filepath.Join(dir, written))
			}
			return err
		}
	}
	return nil
}
