package npmrc

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"git-loopengine/internal/dotenv"
	"git-loopengine/internal/sets"
)

// addOtherManagers reads the files in which a project that does not use npm, or loopengine itself, names registries.
func (c *Config) addOtherManagers() error {
	// The runtime's process has the project's .env too. Only a project that has sources needs it to be readable.
	data, errEnv := c.readText(filepath.Join(c.project, dotenv.Name))
	dotEnv := dotenv.Parse(data)
	const sourcesVariable = "LOOPENGINE_ABILITY_SOURCES_FILE"
	inDotEnv, _ := dotEnv.Lookup(sourcesVariable)
	errs := []error{
		c.addFile(c.resolve(cmp.Or(os.Getenv(sourcesVariable), inDotEnv, sourcesFormat.file)), sourcesFormat, false),
	}
	if last := c.layers[len(c.layers)-1]; last.manager == sourcesFormat.manager {
		errs = append(errs, errEnv)
		last.takeTokensFrom(dotEnv)
	}
	configHome := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), c.resolve("~/.config"))
	errs = append(errs, c.addFile(filepath.Join(configHome, "pnpm", pnpmRCFormat.file), pnpmRCFormat, true))

	yarn := layer{origin: "the YARN_NPM_* variables", manager: yarnFormat.manager, private: true, settings: settings{}}
	yarnRegistry{os.Getenv("YARN_NPM_REGISTRY_SERVER"), os.Getenv("YARN_NPM_AUTH_TOKEN"),
		os.Getenv("YARN_NPM_AUTH_IDENT")}.addTo(yarn.settings, "")
	c.layers = append(c.layers, yarn)
	for _, f := range []format{yarnFormat, yarn1Format, bunFormat} {
		for _, dir := range upward(c.project) {
			errs = append(errs, c.addFile(filepath.Join(dir, f.file), f, false))
		}
		errs = append(errs, c.addFile(c.resolve("~/."+strings.TrimPrefix(f.file, ".")), f, true))
	}
	errs = append(errs, c.addFile(filepath.Join(configHome, "."+bunFormat.file), bunFormat, true))
	c.bindCredentials()
	return errors.Join(errs...)
}

// takeTokensFrom fills in the tokens of loopengine's sources that the environment lacks.
func (l layer) takeTokensFrom(dotEnv dotenv.File) {
	for key, values := range l.settings {
		if !strings.HasSuffix(key, "registry") && expand(values[0]) == "" {
			value, _ := dotEnv.Lookup(strings.Trim(values[0], "${?}"))
			l.settings[key] = []string{value}
		}
	}
}

// bindCredentials files a scope's credentials under the address that the same manager has for it, in any of its files.
func (c *Config) bindCredentials() {
	for _, l := range c.layers {
		for _, key := range sets.SortedKeys(l.settings) {
			scope, field, isCredential := strings.Cut(key, "_auth")
			if l.manager == npm || !isCredential || strings.HasPrefix(key, "//") {
				continue
			}
			address := cmp.Or(c.claimOf(l.manager, scope+"registry"), c.claimOf(l.manager, "registry")).address
			if address != "" {
				l.settings[credentialsPrefix(expand(address))+"_auth"+field] = l.settings[key]
			}
		}
	}
}

// GitHubToken returns the token of loopengine's source for an owner's repositories, or "".
func (c *Config) GitHubToken(owner string) string {
	return c.Get(gitHubTokenKey(owner))
}
