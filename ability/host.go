package ability

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"git-loopengine/internal/jsonobject"
	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/internal/text"
)

const runtimePackage = "loopengine"

// Host is the npm package that abilities are installed into: the loopengine project.
type Host struct {
	dir string
	packageJSON
}

type packageJSON struct {
	Name                 string            `json:"name"`
	Version              string            `json:"version"`
	PackageManager       string            `json:"packageManager"`
	Dependencies         map[string]string `json:"dependencies"`
	DevDependencies      map[string]string `json:"devDependencies"`
	OptionalDependencies map[string]string `json:"optionalDependencies"`
	PeerDependencies     map[string]string `json:"peerDependencies"`
}

func readPackageJSON(dir, shownAs string) (packageJSON, error) {
	var parsed packageJSON
	data, err := os.ReadFile(filepath.Join(dir, PackageFile))
	if err == nil {
		_, err = readJSON(shownAs, data, &parsed, jsonobject.LastKeyWins)
	}
	return parsed, err
}

// ReadHost reads the project in dir. Errors call its package.json shownAs.
func ReadHost(dir, shownAs string) (*Host, error) {
	parsed, err := readPackageJSON(dir, shownAs)
	return &Host{dir: dir, packageJSON: parsed}, err
}

func (h *Host) dependency(name string) (wanted string, declared bool) {
	for _, kind := range []map[string]string{h.Dependencies, h.OptionalDependencies, h.DevDependencies,
		h.PeerDependencies} {
		if wanted, declared = kind[name]; declared {
			break
		}
	}
	return wanted, declared
}

// upward returns the project's folder and those above it, where a workspace keeps its files.
func (h *Host) upward() []string {
	dirs := []string{h.dir}
	for dir := h.dir; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		dirs = append(dirs, filepath.Dir(dir))
	}
	return dirs
}

// CheckVersion refuses an ability that does not work with the lowest loopengine that the project
// allows. The note says when another version had to stand in, or none could.
func (h *Host) CheckVersion(a *Ability) (note string, err error) {
	if h.Name == runtimePackage {
		return "", nil
	}
	wanted, declared := h.dependency(runtimePackage)
	if !declared {
		return "", fmt.Errorf("the project's package.json does not depend on loopengine, so it cannot use %s\nrun `%s`",
			a.Name, h.installCommand(false, runtimePackage))
	}
	needed, err := npmrange.Parse(a.Manifest.LoopengineVersion)
	if err != nil {
		return "", err
	}
	var version, has string
	if allowed, err := npmrange.Parse(wanted); err == nil {
		version, _ = allowed.Min()
		has = fmt.Sprintf("package.json allows %s (%q)", version, wanted)
	} else if version = h.installedRuntime(); version != "" {
		has = version + " is installed"
		note = fmt.Sprintf("the project's loopengine is %q, so the version check used the installed %s",
			wanted, version)
	} else {
		return fmt.Sprintf("skipped the version check: the project's loopengine is %q and is not installed; "+
			"%s needs %s", wanted, a.Name, a.Manifest.LoopengineVersion), nil
	}
	if !needed.Contains(version) {
		return "", fmt.Errorf("%s %s needs loopengine %s, but %s; nothing was changed\n"+
			"run `%s`, or choose another version of the ability",
			a.Name, a.Version, a.Manifest.LoopengineVersion, has,
			h.installCommand(false, runtimePackage+"@"+a.Manifest.LoopengineVersion))
	}
	return note, nil
}

func (h *Host) installedRuntime() string {
	for _, dir := range h.upward() {
		installed, err := readPackageJSON(filepath.Join(dir, "node_modules", runtimePackage), "")
		if err == nil && npmrange.Valid(installed.Version) {
			return installed.Version
		}
	}
	return ""
}

// InstallCommands returns the commands, for the project's own package manager, that add the
// dependencies which the project does not declare.
func (h *Host) InstallCommands(dependencies []Dependency) []string {
	var commands []string
	for _, optional := range []bool{false, true} {
		var specs []string
		for _, dependency := range dependencies {
			_, declared := h.dependency(dependency.Name)
			if declared || dependency.Optional != optional || dependency.isLocal() {
				continue
			}
			protocol, _, _ := strings.Cut(dependency.Range, ":")
			if slices.Contains([]string{"", "*", "catalog"}, protocol) {
				specs = append(specs, dependency.Name)
			} else {
				specs = append(specs, dependency.Name+"@"+dependency.Range)
			}
		}
		if len(specs) > 0 {
			commands = append(commands, h.installCommand(optional, specs...))
		}
	}
	return commands
}

func (h *Host) installCommand(optional bool, specs ...string) string {
	manager := h.packageManager()
	words := []string{manager, "add"}
	if manager == "npm" {
		words[1] = "install"
	}
	if _, err := os.Stat(filepath.Join(h.dir, "pnpm-workspace.yaml")); err == nil && manager == "pnpm" {
		words = append(words, "--workspace-root")
	}
	if optional && (manager == "npm" || manager == "pnpm") {
		words = append(words, "--save-optional")
	} else if optional {
		words = append(words, "--optional")
	}
	for _, spec := range specs {
		words = append(words, text.ShellWord(text.OneLine(spec)))
	}
	return strings.Join(words, " ")
}

func (h *Host) packageManager() string {
	markers := [][2]string{
		{"pnpm-lock.yaml", "pnpm"}, {"pnpm-workspace.yaml", "pnpm"}, {"yarn.lock", "yarn"},
		{"bun.lock", "bun"}, {"bun.lockb", "bun"}, {"package-lock.json", "npm"},
	}
	for _, dir := range h.upward() {
		here, _ := readPackageJSON(dir, "") // most folders have none
		named, _, _ := strings.Cut(here.PackageManager, "@")
		found := ""
		for _, marker := range markers {
			if marker[1] == named {
				return named
			}
			if _, err := os.Stat(filepath.Join(dir, marker[0])); err == nil {
				found = cmp.Or(found, marker[1])
			}
		}
		if found != "" {
			return found
		}
	}
	return "npm"
}
