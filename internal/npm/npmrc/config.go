// Package npmrc reads the configuration of npm, pnpm, Yarn, Bun and loopengine:
// which registry, which credentials, which way there.
package npmrc

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"git-loopengine/internal/text"
)

// Config is the configuration of npm, and of the other package managers, for one project.
type Config struct {
	project  string
	readFile func(name string) ([]byte, error)
	// layers are ordered by manager, npm first, and then strongest first.
	layers []layer
}

type layer struct {
	// origin says where the settings are written, for messages.
	origin  string
	manager string
	// private marks the user's own settings, which a commit must not repeat.
	private  bool
	settings settings
}

const (
	npm            = "npm"
	environmentVar = "the npm_config_* variables"
)

// Load reads the environment and the settings of the project, its workspace, the user and the machine.
// readFile reads each file, by its absolute path. One that cannot be read is an error: without it,
// a private name might go to a public registry.
func Load(project string, readFile func(name string) ([]byte, error)) (*Config, error) {
	c := &Config{project: project, readFile: readFile, layers: []layer{environment()}}
	if err := c.addProject(); err != nil {
		return nil, err
	}
	if err := c.addFile(cmp.Or(c.path("userconfig"), c.resolve("~/.npmrc")), npmrcFormat, true); err != nil {
		return nil, err
	}
	global := c.path("globalconfig")
	if global == "" {
		global = c.globalFile()
	}
	if err := c.addFile(global, npmrcFormat, true); err != nil {
		return nil, err
	}
	return c, c.addOtherManagers()
}

func environment() layer {
	const prefix = "npm_config_"
	found := settings{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if value == "" || len(name) <= len(prefix) || !strings.EqualFold(name[:len(prefix)], prefix) {
			continue
		}
		key := name[len(prefix):]
		if !strings.HasPrefix(key, "//") {
			key = strings.ToLower(key[:1] + strings.ReplaceAll(key[1:], "_", "-"))
		}
		found[key] = []string{strings.TrimSpace(value)}
	}
	return layer{origin: environmentVar, manager: npm, private: true, settings: found}
}

// addProject reads the project's file and its workspace's. Under pnpm the project's is the stronger.
// npm reads only the workspace's; here the project's fills in what that leaves open.
func (c *Config) addProject() error {
	add := func(dir string, f format) error { return c.addFile(filepath.Join(dir, f.file), f, false) }
	for _, dir := range upward(c.project) {
		if _, err := c.readFile(filepath.Join(dir, pnpmFormat.file)); !errors.Is(err, fs.ErrNotExist) {
			return errors.Join(add(c.project, npmrcFormat), add(dir, pnpmFormat), add(dir, npmrcFormat))
		}
		if dir != c.project && c.hasWorkspace(dir) {
			return errors.Join(add(dir, npmrcFormat), add(c.project, npmrcFormat))
		}
	}
	return add(c.project, npmrcFormat)
}

// upward returns a folder and those above it.
func upward(dir string) []string {
	dirs := []string{dir}
	for ; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		dirs = append(dirs, filepath.Dir(dir))
	}
	return dirs
}

// hasWorkspace reports whether root's package.json counts the project among its workspaces.
func (c *Config) hasWorkspace(root string) bool {
	var manifest struct{ Workspaces json.RawMessage }
	data, err := c.readText(filepath.Join(root, "package.json"))
	if err != nil || json.Unmarshal(data, &manifest) != nil {
		return false
	}
	var workspaces struct{ Packages []string }
	if json.Unmarshal(manifest.Workspaces, &workspaces.Packages) != nil &&
		json.Unmarshal(manifest.Workspaces, &workspaces) != nil {
		return false
	}
	relative, err := filepath.Rel(root, c.project)
	return err == nil && slices.ContainsFunc(workspaces.Packages, func(pattern string) bool {
		return doublestar.PathMatchUnvalidated(filepath.Clean(pattern), relative)
	})
}

func (c *Config) addFile(name string, f format, private bool) error {
	data, err := c.readText(name)
	if err != nil || len(data) == 0 {
		return err
	}
	written, err := f.parse(data)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	found := settings{}
	for key, values := range written {
		found[expand(key)] = values
	}
	// A project in the home folder finds the user's files above it.
	private = private || filepath.Dir(name) == c.resolve("~/")
	c.layers = append(c.layers, layer{origin: name, manager: f.manager, private: private, settings: found})
	return nil
}

// readText returns nothing for a file that does not exist.
func (c *Config) readText(name string) ([]byte, error) {
	data, err := c.readFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return text.Decode(data)
}

// globalFile finds <prefix>/etc/npmrc, where the prefix is by default the folder that Node is installed in.
func (c *Config) globalFile() string {
	prefix := cmp.Or(c.path("prefix"), os.Getenv("PREFIX"))
	if prefix == "" && runtime.GOOS == "windows" {
		prefix = filepath.Join(os.Getenv("APPDATA"), "npm")
	}
	if prefix == "" {
		node, err := exec.LookPath("node")
		if err == nil {
			node, err = filepath.EvalSymlinks(node)
		}
		if err != nil {
			return ""
		}
		prefix = filepath.Dir(filepath.Dir(node))
	}
	return filepath.Join(prefix, "etc", "npmrc")
}

// written returns a setting before variables are put in, and where it is.
func (c *Config) written(key string) (values []string, origin string) {
	for _, l := range c.layers {
		if values, ok := l.settings[key]; ok {
			return values, l.origin
		}
	}
	return nil, ""
}

// list returns the items of a setting that may be written many times, or once with commas.
func (c *Config) list(key string) []string {
	return strings.FieldsFunc(c.Get(key), func(r rune) bool { return r == ',' || r == '\n' })
}

// Get returns a setting, or nothing if it is unset.
func (c *Config) Get(key string) string {
	values, _ := c.written(key)
	if len(values) == 0 || values[0] == "null" {
		return ""
	}
	return expand(strings.Join(values, "\n"))
}

func (c *Config) path(key string) string {
	return c.resolve(c.Get(key))
}

func (c *Config) resolve(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		return filepath.Join(home, rest)
	}
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.project, name)
}

func (c *Config) invalid(key, problem string) error {
	_, origin := c.written(key)
	return invalid(key, origin, c.Get(key), problem)
}

// invalid reports a bad setting without repeating its value, which may be a secret.
func invalid(key, origin, value, problem string) error {
	if variable := unsetVariable(value); variable != "" {
		problem = "needs the variable " + variable + ", which is not set"
	}
	return fmt.Errorf("%s in %s %s", key, origin, problem)
}
