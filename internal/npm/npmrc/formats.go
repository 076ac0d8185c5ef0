package npmrc

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"gopkg.in/yaml.v3"

	"git-loopengine/internal/text"
)

// format is a kind of settings file. parse gives its settings under npm's keys, with variables as ${NAME}.
// Credentials that go with a scope's registry have keys such as @acme:_authToken, and the default's plain _authToken.
type format struct {
	file, manager string
	parse         func(data []byte) (settings, error)
}

var (
	npmrcFormat   = format{".npmrc", npm, func(data []byte) (settings, error) { return parse(string(data)), nil }}
	pnpmFormat    = format{"pnpm-workspace.yaml", npm, parsePnpm}
	yarnFormat    = format{".yarnrc.yml", "Yarn", parseYarn}
	yarn1Format   = format{".yarnrc", "Yarn 1", parseYarn1}
	bunFormat     = format{"bunfig.toml", "Bun", parseBun}
	sourcesFormat = format{"ability-sources.yml", "loopengine", parseSources}
	pnpmRCFormat  = format{"rc", "pnpm", npmrcFormat.parse}

	// managers has one format of each.
	managers = []format{npmrcFormat, pnpmRCFormat, sourcesFormat, yarnFormat, yarn1Format, bunFormat}
)

// unusedPrefix marks a setting that only Changes looks at.
const unusedPrefix = "Yarn's "

// The release age of the managers other than npm, in minutes, under pnpm's keys.
const (
	keyReleaseAge        = "minimum-release-age"
	keyReleaseAgeExclude = "minimum-release-age-exclude"
)

func (s settings) set(key string, values ...string) {
	if len(values) > 0 && values[0] != "" {
		s[key] = values
	}
}

// scoped returns the start of a scope's keys.
func scoped(scope string) string {
	return "@" + strings.TrimPrefix(scope, "@") + ":"
}

func parsePnpm(data []byte) (settings, error) {
	var file struct {
		Registry   string
		Registries map[string]string
		Age        string   `yaml:"minimumReleaseAge"`
		AgeExclude []string `yaml:"minimumReleaseAgeExclude"`
	}
	err := yaml.Unmarshal(data, &file)
	found := settings{}
	found.set("registry", cmp.Or(file.Registries["default"], file.Registry))
	for scope, address := range file.Registries {
		if scope != "default" {
			found.set(scoped(scope)+"registry", address)
		}
	}
	found.set(keyReleaseAge, file.Age)
	found.set(keyReleaseAgeExclude, file.AgeExclude...)
	return found, err
}

type yarnRegistry struct {
	Server string `yaml:"npmRegistryServer"`
	Token  string `yaml:"npmAuthToken"`
	Ident  string `yaml:"npmAuthIdent"`
}

var yarnFallback = text.Pattern(`\$\{(\w+)(:?)-([^}]*)\}`)

func (r yarnRegistry) addTo(found settings, prefix string) {
	for key, value := range map[string]string{"registry": r.Server, "_authToken": r.Token, "_auth": r.Ident} {
		// ${NAME-fallback} applies if the variable is unset, and ${NAME:-fallback} if it is empty too.
		found.set(prefix+key, yarnFallback().ReplaceAllStringFunc(value, func(whole string) string {
			match := yarnFallback().FindStringSubmatch(whole)
			if value, set := os.LookupEnv(match[1]); value != "" || set && match[2] == "" ||
				key == "registry" && match[3] == "" {
				return "${" + match[1] + "}"
			}
			return match[3]
		}))
	}
}

func parseYarn(data []byte) (settings, error) {
	var file struct {
		Default    yarnRegistry            `yaml:",inline"`
		Scopes     map[string]yarnRegistry `yaml:"npmScopes"`
		Registries map[string]yarnRegistry `yaml:"npmRegistries"`
		Other      map[string]yaml.Node    `yaml:",inline"`
	}
	err := yaml.Unmarshal(data, &file)
	found := settings{}
	for key, node := range file.Other {
		value, _ := yaml.Marshal(&node) // it was just parsed
		found.set(unusedPrefix+key, strings.Trim(string(value), "\"'\n"))
	}
	file.Default.addTo(found, "")
	for scope, registry := range file.Scopes {
		registry.addTo(found, scoped(scope))
	}
	for address, registry := range file.Registries {
		registry.addTo(found, credentialsPrefix(address))
	}
	return found, err
}

// credentialsPrefix returns how the keys of an address's credentials start: //host/path/:
func credentialsPrefix(address string) string {
	_, rest, _ := strings.Cut(address, "//")
	host, path, _ := strings.Cut(strings.TrimRight(rest, "/")+"/", "/")
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		host = hostKey(u)
	}
	return "//" + host + "/" + path + ":"
}

var yarn1Setting = text.Pattern(`^\s*("[^"]*"|'[^']*'|[^\s"']*[^\s"':]):?\s+("[^"]*"|'[^']*'|\S+)`)

// yarn1Flag matches the start of a key that stands for a flag of the commands that fetch.
var yarn1Flag = text.Pattern(`^--((install|add|\*)\.)?`)

// parseYarn1 reads lines of a key and a value, either of which may be quoted.
func parseYarn1(data []byte) (settings, error) {
	found := settings{}
	for number, line := range strings.Split(string(data), "\n") {
		match := yarn1Setting().FindStringSubmatch(line)
		switch {
		case strings.HasPrefix(strings.TrimSpace(line), "#"):
		case match == nil && strings.Contains(line, "registry"):
			return nil, fmt.Errorf(
				`line %d is not a key and a value, such as "@acme:registry" "https://npm.example.test/"`, number+1)
		case match != nil:
			key := yarn1Flag().ReplaceAllString(strings.Trim(match[1], `"'`), "")
			if !strings.HasSuffix(key, "registry") && !strings.Contains(key, "_auth") {
				key = unusedPrefix + key
			}
			found.set(key, strings.Trim(match[2], `"'`))
		}
	}
	return found, nil
}

// bunRegistry is written as a table, or as its address alone.
type bunRegistry struct {
	URL, Token, Username, Password string
}

func (r *bunRegistry) UnmarshalText(address []byte) error {
	r.URL = string(address)
	return nil
}

var bunVariable = text.Pattern(`\$(\w+)`)

func (r bunRegistry) addTo(found settings, prefix string) {
	values := map[string]string{"registry": r.URL, "_authToken": r.Token}
	if r.Username != "" {
		values["_auth"] = r.Username + ":" + r.Password
	}
	for key, value := range values {
		found.set(prefix+key, bunVariable().ReplaceAllString(value, "$${$1}"))
	}
}

func parseBun(data []byte) (settings, error) {
	var file struct {
		Install struct {
			Registry                  bunRegistry
			Scopes                    map[string]bunRegistry
			MinimumReleaseAge         float64
			MinimumReleaseAgeExcludes []string
		}
	}
	if err := toml.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	found := settings{}
	file.Install.Registry.addTo(found, "")
	for scope, registry := range file.Install.Scopes {
		if registry == (bunRegistry{}) {
			return nil, fmt.Errorf("the scope %s has no url", text.OneLine(scope))
		}
		registry.addTo(found, scoped(scope))
	}
	if seconds := file.Install.MinimumReleaseAge; seconds > 0 {
		found.set(keyReleaseAge, strconv.FormatFloat(seconds/60, 'f', -1, 64))
	}
	found.set(keyReleaseAgeExclude, file.Install.MinimumReleaseAgeExcludes...)
	return found, nil
}

var notInVariable = text.Pattern(`[^A-Z0-9]+`)

// parseSources refuses a faulty source, which loopengine passes over together with all the others.
func parseSources(data []byte) (settings, error) {
	var file struct {
		Sources []struct{ ID, Type, Registry, Scope, Owner string }
	}
	if err := yaml.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	found := settings{}
	for i, source := range slices.Backward(file.Sources) { // of two alike, the first wins
		const longestID = 40
		id := strings.Trim(notInVariable().ReplaceAllString(strings.ToUpper(cmp.Or(source.ID,
			source.Type+"-"+source.Scope+source.Owner)), "_"), "_")
		token := "${LOOPENGINE_ABILITY_SOURCE_" + id[:min(len(id), longestID)] + "_TOKEN?}"
		switch {
		case source.Type == "npm" && source.Registry != "" && source.Scope != "":
			found.set(scoped(source.Scope)+"registry", source.Registry)
			found.set(scoped(source.Scope)+"_authToken", token)
		case source.Type == "github" && source.Owner != "":
			found.set(gitHubTokenKey(source.Owner), token)
		case source.Type == "npm" || source.Registry+source.Scope != "":
			return nil, fmt.Errorf("source %d needs `type: npm`, a registry and a scope", i+1)
		}
	}
	return found, nil
}

func gitHubTokenKey(owner string) string {
	return "github:" + strings.ToLower(owner) + ":token"
}
