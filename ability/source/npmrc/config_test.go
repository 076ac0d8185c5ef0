package npmrc

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"git-loopengine/ability/testenv"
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
		got := parse(sample)
		for _, values := range got {
			for j := range values {
				values[j] = expand(values[j])
			}
		}
		if !reflect.DeepEqual(got, answers[i]) {
			t.Errorf("%q\n got %q\n npm %q", sample, got, answers[i])
		}
	}
}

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
	type files = map[string]string
	for name, c := range map[string]struct {
		files files
		env   []string
	}{
		"global":                 {files: files{"global-npmrc": right}},
		"user over global":       {files: files{".npmrc": right, "global-npmrc": wrong}},
		"project over user":      {files: files{"work/apps/bot/.npmrc": right, ".npmrc": wrong}},
		"variable over project":  {files{"work/apps/bot/.npmrc": wrong}, []string{"NPM_CONFIG_REGISTRY", "https://right.test"}},
		"scope over stronger":    {files: files{"work/apps/bot/.npmrc": wrong, ".npmrc": "@acme:" + right}},
		"scope setting":          {files: files{".npmrc": wrong + "\nscope=team\n@team:" + right}},
		"BOM and CRLF":           {files: files{".npmrc": "\uFEFF" + right + "\r\n"}},
		"pnpm root":              {files: files{"work/pnpm-workspace.yaml": "packages: [apps/*]", "work/.npmrc": right, ".npmrc": wrong}},
		"pnpm member over root":  {files: files{"work/pnpm-workspace.yaml": "", "work/.npmrc": wrong, "work/apps/bot/.npmrc": right}},
		"pnpm registries":        {files: files{"work/pnpm-workspace.yaml": "registries:\n  '@acme': https://right.test", ".npmrc": wrong}},
		"npm root over member":   {files: files{"work/package.json": `{"workspaces":["./apps/*"]}`, "work/.npmrc": right, "work/apps/bot/.npmrc": wrong}},
		"yarn-style workspaces":  {files: files{"work/package.json": `{"workspaces":{"packages":["apps/**"]}}`, "work/.npmrc": right}},
		"parent is no workspace": {files: files{"work/package.json": `{"workspaces":["libs/*"]}`, "work/.npmrc": wrong, ".npmrc": right}},
		"credentials in the URL": {files: files{".npmrc": "registry=https://me:secret@right.test"}},
	} {
		t.Run(name, func(t *testing.T) {
			if registry, err := load(t, c.files, c.env...).Registry("@acme/orders"); err != nil || registry.Label != "https://right.test/" {
				t.Errorf("got %q, %v", registry.Label, err)
			}
		})
	}
}

func TestBrokenScopeDoesNotFallBackToAnotherRegistry(t *testing.T) {
	_, err := load(t, map[string]string{".npmrc": "registry=https://public.test\n@acme:registry=${ACME_REGISTRY}"}).Registry("@acme/orders")
	if err == nil || !strings.Contains(err.Error(), "needs the variable ACME_REGISTRY") {
		t.Errorf("got %v", err)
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
		if proxy, err := config.Proxy(&http.Request{URL: u}); err != nil || (proxy != nil && proxy.Host == "proxy.test:3128") != proxied {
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
		config := &Config{layers: []layer{{"file", found}}}
		registry, err := config.Registry("@acme/orders")
		if err != nil {
			return
		}
		config.Credentials(registry.URL)
		if label, ok := ParseRegistry(registry.Label); !ok || label.URL.User != nil || label.URL.Host != registry.URL.Host {
			t.Fatalf("the label of %q is %q", registry.URL, registry.Label)
		}
	})
}
