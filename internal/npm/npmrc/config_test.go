package npmrc

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"git-loopengine/internal/testenv"
)

var samples = []string{
	"registry=https://example.test/\n@acme:registry = https://acme.example.test/npm/ \r\n",
	"; comment\n  # another\na=1 ; trailing\nb=2#trailing\nc=x\\;y\\#z\\\\w\\q",
	`a="quoted ; kept"` + "\nb='single # kept'\n" + `c="line\nbreak"` + "\n" + `d="unclosed`,
	"//example.test:8443/npm/:_authToken=abc==\n//example.test/:_password=\"cGFzcw==\"",
	"ca[]=one\nca[]=two\nagain=1\nagain=2\nbare\nempty=\n=nokey",
	"a=${SET}\nb=${UNSET}\nc=${UNSET?}\nd=\\${SET}\ne=x${SET}y${SET?}\n//${SET}/:k=v\nf=\"\\\\\\\\${SET}\"",
	"a=1\n[section]\nregistry=https://hidden.example.test/",
}

func TestParsingAgreesWithNpm(t *testing.T) {
	t.Setenv("SET", "value")
	answers := testenv.AskNpm[settings](t, `text => {
		const expand = s => require('@npmcli/config/lib/env-replace.js')(String(s), { SET: 'value' })
		return Object.fromEntries(Object.entries(require('ini').parse(text))
			.filter(([, value]) => Array.isArray(value) || typeof value !== 'object')
			.map(([key, value]) => [expand(key), [value].flat().map(expand)]))
	}`, samples)
	for i, sample := range samples {
		got := settings{}
		for key, values := range parse(sample) {
			for _, value := range values {
				got[expand(key)] = append(got[expand(key)], expand(value))
			}
		}
		if !reflect.DeepEqual(got, answers[i]) {
			t.Errorf("%q\n got %q\n npm %q", sample, got, answers[i])
		}
	}
}

type files = map[string]string

const bot = "work/apps/bot/"

// load writes files below a new home and reads the configuration of its work/apps/bot.
func load(t *testing.T, files map[string]string, env ...string) *Config {
	home := testenv.Isolate(t)
	t.Setenv("npm_config_registry", "")
	for i := 0; i < len(env); i += 2 {
		t.Setenv(env[i], env[i+1])
	}
	for name, content := range files {
		name = filepath.Join(home, name)
		if os.MkdirAll(filepath.Dir(name), 0o755) != nil || os.WriteFile(name, []byte(content), 0o644) != nil {
			t.Fatal("cannot write", name)
		}
	}
	config, err := Load(filepath.Join(home, "work", "apps", "bot"), os.ReadFile)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestRegistryPrecedence(t *testing.T) {
	const right, wrong = "registry=https://right.test", "registry=https://wrong.test"
	for name, c := range map[string]struct {
		files files
		env   []string
	}{
		"global":            {files: files{"global-npmrc": right}},
		"user over global":  {files: files{".npmrc": right, "global-npmrc": wrong}},
		"project over user": {files: files{"work/apps/bot/.npmrc": right, ".npmrc": wrong}},
		"variable over project": {
			files{"work/apps/bot/.npmrc": wrong}, []string{"NPM_CONFIG_REGISTRY", "https://right.test"},
		},
		"scope over stronger": {files: files{"work/apps/bot/.npmrc": wrong, ".npmrc": "@acme:" + right}},
		"scope setting":       {files: files{".npmrc": wrong + "\nscope=team\n@team:" + right}},
		"BOM and CRLF":        {files: files{".npmrc": "\uFEFF" + right + "\r\n"}},
		"pnpm root": {
			files: files{"work/pnpm-workspace.yaml": "packages: [apps/*]", "work/.npmrc": right, ".npmrc": wrong},
		},
		"pnpm member over root": {
			files: files{"work/pnpm-workspace.yaml": "", "work/.npmrc": wrong, "work/apps/bot/.npmrc": right},
		},
		"pnpm registries": {
			files: files{"work/pnpm-workspace.yaml": "registries:\n  '@acme': https://right.test", ".npmrc": wrong},
		},
		"npm root over member": {
			files: files{
				"work/package.json": `{"workspaces":["./apps/*"]}`, "work/.npmrc": right, "work/apps/bot/.npmrc": wrong,
			},
		},
		"yarn-style workspaces": {
			files: files{"work/package.json": `{"workspaces":{"packages":["apps/**"]}}`, "work/.npmrc": right},
		},
		"parent is no workspace": {
			files: files{"work/package.json": `{"workspaces":["libs/*"]}`, "work/.npmrc": wrong, ".npmrc": right},
		},
		"loopengine's sources": {
			files: files{
				bot + "ability-sources.yml": "sources: [{type: npm, scope: '@acme', registry: 'https://right.test'}]",
				".npmrc":                    wrong,
			},
		},
		"Yarn's scope": {
			files: files{
				"work/.yarnrc.yml": "npmScopes: {acme: {npmRegistryServer: 'https://right.test'}}", ".npmrc": wrong,
			},
		},
		"Yarn's fallback": {
			files: files{".yarnrc.yml": "npmScopes: {acme: {npmRegistryServer: '${UNSET:-https://right.test}'}}"},
		},
		"Yarn 1's flag": {files: files{bot + ".yarnrc": "--install.registry https://right.test"}},
		"over the user's Yarn": {
			files: files{bot + ".npmrc": right, ".yarnrc.yml": "npmRegistryServer: https://wrong.test"},
		},
		"pnpm's own file": {files: files{".config/pnpm/rc": "@acme:" + right, ".npmrc": wrong}},
		"sources named in .env": {files: files{
			bot + ".env":  "LOOPENGINE_ABILITY_SOURCES_FILE=s.yml",
			bot + "s.yml": "sources: [{type: npm, scope: '@acme', registry: 'https://right.test'}]",
		}},
		"Yarn 1": {
			files: files{bot + ".yarnrc": "# ours\r\n\"@acme:registry\" \"https://right.test\"\r\n", ".npmrc": wrong},
		},
		"Bun's scope": {
			files: files{bot + "bunfig.toml": "[install.scopes]\nacme = 'https://right.test'", ".npmrc": wrong},
		},
		"Bun's table": {
			files: files{".bunfig.toml": "[install.scopes]\n'@acme' = {url = 'https://right.test', token = 't'}"},
		},
		"two that agree": {
			files: files{
				bot + "bunfig.toml": "install.scopes.acme = 'https://right.test/'", ".npmrc": "@acme:" + right,
			},
		},
		"the user's path":        {files: files{".npmrc": right + "/a-token/npm"}},
		"a variable in the path": {files{bot + ".npmrc": right + "/${KEY}/npm"}, []string{"KEY", "a-token"}},
		"credentials in the URL": {files: files{".npmrc": "registry=https://me:secret@right.test"}},
	} {
		t.Run(name, func(t *testing.T) {
			registry, err := load(t, c.files, c.env...).Registry("@acme/orders")
			if err != nil || registry.Label != "https://right.test/" {
				t.Errorf("got %q, %v", registry.Label, err)
			}
		})
	}
}

func TestBrokenScopeDoesNotFallBackToAnotherRegistry(t *testing.T) {
	_, err := load(t,
		map[string]string{".npmrc": "registry=https://public.test\n@acme:registry=${ACME_REGISTRY}"}).Registry("@acme/orders")
	if err == nil || !strings.Contains(err.Error(), "needs the variable ACME_REGISTRY") {
		t.Errorf("got %v", err)
	}
}

func TestAnUncertainRegistryIsRefused(t *testing.T) {
	const scoped = "npmScopes: {acme: {npmRegistryServer: '%s'}}"
	for want, written := range map[string]files{
		".yarnrc.yml name different registries": {
			bot + ".npmrc":      "@acme:registry=https://one.test",
			bot + ".yarnrc.yml": fmt.Sprintf(scoped, "https://two.test"),
		},
		".yarnrc name different registries": {
			".npmrc": "registry=https://one.test", bot + ".yarnrc": "registry https://two.test",
		},
		"needs the variable UNSET": {
			".npmrc": "registry=https://one.test", bot + ".yarnrc.yml": fmt.Sprintf(scoped, "${UNSET:-}"),
		},
		"is not an http or https URL": {".npmrc": "registry=https://one.test\n@acme:registry=${UNSET?}"},
	} {
		if _, err := load(t, written).Registry("@acme/orders"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSettingsThatCannotBeReadAreAnError(t *testing.T) {
	for name, content := range (files{
		".yarnrc.yml": "npmScopes: [", "bunfig.toml": "[install", ".yarnrc": "@acme:registry=https://a.test",
		"ability-sources.yml": "sources: [{type: npm, scope: '@acme'}]",
	}) {
		home := testenv.Isolate(t)
		if err := testenv.WriteFiles(home, files{bot + name: content}); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(filepath.Join(home, bot), os.ReadFile); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOtherManagersTokensGoToTheirOwnRegistries(t *testing.T) {
	config := load(t, files{
		bot + "ability-sources.yml": "sources: [{id: acme-npm, type: npm, scope: '@a', registry: 'https://a.test'}, " +
			"{type: github, owner: Acme}]",
		bot + ".env": "LOOPENGINE_ABILITY_SOURCE_ACME_NPM_TOKEN=from-file",
		bot + ".yarnrc.yml": "npmScopes: {b: {npmRegistryServer: 'https://b.test/npm', npmAuthToken: " +
			"'${B}'}}\nnpmRegistries: {'//c.test': {npmAuthIdent: 'u:p'}}",
		bot + "bunfig.toml": "[install.scopes]\nd = {url = 'https://d.test', token = '$B'}",
	}, "B", "variable", "LOOPENGINE_ABILITY_SOURCE_GITHUB_ACME_TOKEN", "of-acme")
	for address, want := range map[string]string{
		"https://a.test/x": "Bearer from-file", "https://b.test/npm/x": "Bearer variable", "https://b.test/x": "",
		"https://c.test/x": "Basic dTpw", "https://d.test/x": "Bearer variable", "https://e.test/x": "",
	} {
		u, _ := url.Parse(address)
		if got, _ := config.Credentials(u); got.Authorization != want {
			t.Errorf("%s gets %q, want %q", address, got.Authorization, want)
		}
	}
	if got := config.GitHubToken("acme") + "," + config.GitHubToken("other"); got != "of-acme," {
		t.Errorf("the tokens for GitHub are %s", got)
	}
}

func TestReleaseAge(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		files files
		wait  time.Duration
	}{
		"npm in days":     {files{".npmrc": "min-release-age=2"}, 2 * day},
		"pnpm in minutes": {files{"work/pnpm-workspace.yaml": "minimumReleaseAge: 1440"}, day},
		"Bun in seconds":  {files{bot + "bunfig.toml": "install.minimumReleaseAge = 86400"}, day},
		"the longer":      {files{".npmrc": "min-release-age=2\nminimum-release-age=1440"}, 2 * day},
		"Bun's is longer": {
			files{
				"work/pnpm-workspace.yaml": "minimumReleaseAge: 60",
				bot + "bunfig.toml":        "install.minimumReleaseAge = 86400",
			}, day,
		},
		"excluded by npm": {files{".npmrc": "min-release-age=2\nmin-release-age-exclude[]=@acme/*"}, 0},
		"excluded by pnpm": {
			files{"work/pnpm-workspace.yaml": "minimumReleaseAge: 1440\nminimumReleaseAgeExclude: ['@acme/orders']"}, 0,
		},
		"another's excluded": {files{".npmrc": "min-release-age=2\nmin-release-age-exclude=orders"}, 2 * day},
	} {
		age, err := load(t, c.files).ReleaseAge("@acme/orders")
		if err != nil || age.Before.IsZero() != (c.wait == 0) ||
			c.wait > 0 && time.Since(age.Before).Round(time.Hour) != c.wait {
			t.Errorf("%s: %+v, %v", name, age, err)
		}
	}
}

func TestChangesShowNoValue(t *testing.T) {
	got := Changes(".npmrc", []byte("fund=true\nproxy=http://old.test"),
		[]byte("fund=false\nregistry=https://a.test/hunter2/\n//a.test/hunter2/:_authToken=${JOB_KEY}"))
	want := []string{"//a.test/:_authToken has a new value, with the variable JOB_KEY", "proxy is no longer set",
		"registry is now on a.test",
		"Yarn's enableStrictSsl has a new value", "Yarn's httpsProxy is now on b.test"}
	got = append(got,
		Changes(".yarnrc.yml", nil, []byte("nodeLinker: pnp\nhttpsProxy: 'http://b.test'\nenableStrictSsl: false"))...)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestCredentials(t *testing.T) {
	config := load(t, map[string]string{".npmrc": `
		_authToken=everyone
		//a.test/:_authToken=host
		//a.test/team/:_authToken=team
		//a.test:8443/:_auth=dTpw
		//b.test/npm:username=u
		//b.test/npm:_password=cA==`}, "npm_config_//c.test/:_authToken", "variable")
	for address, want := range map[string]string{
		"https://a.test/x":          "Bearer host",
		"https://a.test:443/team/x": "Bearer team",
		"https://a.test/teammate/x": "Bearer host",
		"https://a.test:8443/x":     "Basic dTpw",
		"https://a.test:9/x":        "",
		"https://a.test.evil.test/": "",
		"https://b.test/npm/x":      "Basic dTpw",
		"https://b.test/x":          "",
		"https://c.test/x":          "Bearer variable",
		"https://u:p@a.test/x":      "Basic dTpw",
	} {
		u, _ := url.Parse(address)
		if got, _ := config.Credentials(u); got.Authorization != want {
			t.Errorf("%s gets %q, want %q", address, got.Authorization, want)
		}
	}
}

func TestProxy(t *testing.T) {
	config := load(t, map[string]string{".npmrc": "noproxy=inside.test, .also.test"}, "HTTP_PROXY", "proxy.test:3128")
	for address, proxied := range map[string]bool{
		"http://a.test/": true, "http://127.0.0.1/": true, "http://notinside.test/": true,
		"https://a.test/": false, "http://inside.test/": false, "http://x.also.test:81/": false,
	} {
		u, _ := url.Parse(address)
		proxy, err := config.Proxy(&http.Request{URL: u})
		if err != nil || (proxy != nil && proxy.Host == "proxy.test:3128") != proxied {
			t.Errorf("%s goes through %v (%v)", address, proxy, err)
		}
	}
}

// FuzzConfig holds that line ends do not matter, and that no file makes a registry's label hold a password.
func FuzzConfig(f *testing.F) {
	for _, sample := range append(samples, "registry=https://u:p@example.test/${UNSET?}/x\nbefore=2026-01-01") {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, content string) {
		found := parse(content)
		if other := parse(strings.ReplaceAll(content, "\n", "\r\n")); !reflect.DeepEqual(found, other) {
			t.Fatalf("%q with CRLF is %q", found, other)
		}
		config := &Config{layers: []layer{{origin: "file", manager: npm, settings: found}}}
		registry, err := config.Registry("@acme/orders")
		if err != nil {
			return
		}
		config.Credentials(registry.URL)
		label, ok := ParseRegistry(registry.Label)
		if !ok || label.URL.User != nil || label.URL.Host != registry.URL.Host {
			t.Fatalf("the label of %q is %q", registry.URL, registry.Label)
		}
	})
}
