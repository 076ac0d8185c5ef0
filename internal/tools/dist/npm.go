package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const npmDir = "dist/npm"

// nodeNames holds Node's word for a system or processor, where it is not Go's.
var nodeNames = map[string]string{"windows": "win32", "amd64": "x64"}

type manifest struct {
	Name        string   `json:"name"`
	Version     string   `json:"version"`
	Description string   `json:"description"`
	License     string   `json:"license"`
	OS          []string `json:"os,omitempty"`
	CPU         []string `json:"cpu,omitempty"`
	// Yarn would keep the programs in a zip file.
	PreferUnplugged      bool              `json:"preferUnplugged,omitempty"`
	Bin                  map[string]string `json:"bin,omitempty"`
	Man                  []string          `json:"man,omitempty"`
	Scripts              map[string]string `json:"scripts,omitempty"`
	OptionalDependencies map[string]string `json:"optionalDependencies,omitempty"`
}

// writeNpmPackages writes a package of programs for each platform, and the small one that users install.
func writeNpmPackages(version string, platforms []platform) error {
	pages, err := fs.Glob(os.DirFS(buildDir), "share/man/man1/*.1")
	if err != nil {
		return err
	}
	front := manifest{
		Name: name, Version: version, Description: "Manage the abilities of loopengine agents with git",
		Bin: map[string]string{name: "bin/" + name}, Man: pages,
		Scripts:              map[string]string{"postinstall": "node install.js"},
		OptionalDependencies: map[string]string{},
	}
	for _, p := range platforms {
		system, cpu := cmp.Or(nodeNames[p.os], p.os), cmp.Or(nodeNames[p.arch], p.arch)
		programs := manifest{
			Name: fmt.Sprintf("%s-%s-%s", name, system, cpu), Version: version,
			Description: fmt.Sprintf("The programs of %s for %s on %s", name, system, cpu),
			OS:          []string{system}, CPU: []string{cpu}, PreferUnplugged: true,
		}
		if err := programs.write(map[string]string{"bin": p.programsDir()}); err != nil {
			return err
		}
		front.OptionalDependencies[programs.Name] = version
	}
	return front.write(map[string]string{".": "packaging/npm", "share": shareDir})
}

// write makes a package's folder. Its content is given as the source of each folder in it.
func (m manifest) write(content map[string]string) error {
	dir := filepath.Join(npmDir, m.Name)
	for to, from := range content {
		if err := os.CopyFS(filepath.Join(dir, to), os.DirFS(from)); err != nil {
			return err
		}
	}
	license, err := os.ReadFile("LICENSE")
	if err != nil {
		return err
	}
	m.License = "MIT"
	document, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(filepath.Join(dir, "LICENSE"), license, 0o666),
		os.WriteFile(filepath.Join(dir, "package.json"), append(document, '\n'), 0o666))
}
