// Package npmrc reads npm's configuration: which registry, which credentials, which way there.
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
	"gopkg.in/yaml.v3"

	"git-loopengine/ability/text"
)

// Config is npm's configuration for one project.
type Config struct {
	project string
	// layers are ordered strongest first.
	layers []layer
}

type layer struct {
	// origin says where the settings are written, for messages.
	origin   string
	settings settings
}

// Load reads the environment and the .npmrc files of the project, its workspace, the user and the machine.
// A file that cannot be read is an error: without it, a private name might go to a public registry.
func Load(project string) (*Config, error) {
	c := &Config{project: project, layers: []layer{environment()}}
	if err := c.addProject(); err != nil {
		return nil, err
	}
	if err := c.addFile(cmp.Or(c.path("userconfig"), c.resolve("~/.npmrc"))); err != nil {
		return nil, err
	}
	global := c.path("globalconfig")
	if global == "" {
		global = c.globalFile()
	}
	return c, c.addFile(global)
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
	return layer{"the npm_config_* variables", found}
}

// addProject reads the project's file and its workspace's. Under pnpm the project's is the stronger.
// npm reads only the workspace's; here the project's fills in what that leaves open.
func (c *Config) addProject() error {
	own := filepath.Join(c.project, ".npmrc")
	for dir := c.project; ; dir = filepath.Dir(dir) {
		shared, pnpm := filepath.Join(dir, ".npmrc"), filepath.Join(dir, "pnpm-workspace.yaml")
		if _, err := os.Stat(pnpm); err == nil {
			return errors.Join(c.addFile(own), c.addPnpmWorkspace(pnpm), c.addFile(shared))
		}
		if dir != c.project && hasWorkspace(dir, c.project) {
			return errors.Join(c.addFile(shared), c.addFile(own))
		}
		if dir == filepath.Dir(dir) {
			return c.addFile(own)
		}
	}
}

// hasWorkspace reports whether root's package.json counts member among its workspaces.
func hasWorkspace(root, member string) bool {
	var manifest struct{ Workspaces json.RawMessage }
	data, err := readText(filepath.Join(root, "package.json"))
	if err != nil || json.Unmarshal(data, &manifest) != nil {
		return false
	}
	var workspaces struct{ Packages []string }
	if json.Unmarshal(manifest.Workspaces, &workspaces.Packages) != nil && json.Unmarshal(manifest.Workspaces, &workspaces) != nil {
		return false
	}
	relative, err := filepath.Rel(root, member)
	return err == nil && slices.ContainsFunc(workspaces.Packages, func(pattern string) bool {
		return doublestar.PathMatchUnvalidated(filepath.Clean(pattern), relative)
	})
}

func (c *Config) addFile(name string) error {
	data, err := readText(name)
	c.layers = append(c.layers, layer{name, parse(string(data))})
	return err
}

func (c *Config) addPnpmWorkspace(name string) error {
	data, err := readText(name)
	if err != nil {
		return err
	}
	var workspace struct {
		Registry   string
		Registries map[string]string
	}
	if err := yaml.Unmarshal(data, &workspace); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	found := settings{}
	if address := cmp.Or(workspace.Registries["default"], workspace.Registry); address != "" {
		found["registry"] = []string{address}
	}
	for scope, address := range workspace.Registries {
		found[scope+":registry"] = []string{address}
	}
	c.layers = append(c.layers, layer{name, found})
	return nil
}

// readText returns nothing for a file that does not exist.
func readText(name string) ([]byte, error) {
	data, err := os.ReadFile(name)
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

// invalid reports a bad setting without repeating its value, which may be a secret.
func (c *Config) invalid(key, problem string) error {
	_, origin := c.written(key)
	if variable := unsetVariable(c.Get(key)); variable != "" {
		problem = "needs the variable " + variable + ", which is not set"
	}
	return fmt.Errorf("%s in %s %s", key, origin, problem)
}
