package npmspec

import (
	"path"
	"strings"
	"testing"

	"git-loopengine/internal/testenv"
)

var npmSpecs = strings.Split(`orders
Orders
orders@
orders@1.2.3
orders@v1.2.3
orders@^1.2
orders@>=1 <2
orders@latest
orders@next-2
orders@not a tag
orders.zip
@acme/orders
@acme/orders@1.x
@acme/orders@beta
@acme
@acme/.orders
@acme/a/b
_orders
-orders
node_modules
two words
mine@npm:orders@^2
mine@npm:@acme/orders
npm:orders@1
mine@npm:other@npm:orders
mine@npm:./folder
mine@file:../orders
mine@github:acme/orders#main
mine@acme/orders
mine@https://example.test/o.tgz
.
..
./orders
../orders
/srv/orders
~/orders
a/b/c
a/b/
./with space/ü#1%20
file:orders
file:./orders
file:../orders
file:///srv/orders
file:/srv/orders
file://srv/orders
file:///../orders
file:~/orders
orders.tgz
orders-1.0.0.tar.gz
./orders.tar
file:orders.TGZ
a/b
a/b.tgz
a/b#v1.0.0
a/b#feature/x
github:acme/orders
github:acme/orders.git#semver:^1.2
github:acme/orders#semver:%5E1::path:packages/o
github:acme/orders#main::path:/packages/o
github:acme/orders#a::b
github:acme/orders#a::semver:1
github:acme/orders#path:a::path:b
gitlab:acme/team/orders#v2
bitbucket:acme/orders
gist:11081aaa281
gist:someone/11081aaa281
sourcehut:~acme/orders
https://github.com/acme/orders
https://www.github.com/acme/orders.git#v1
https://github.com/acme/orders/tree/next
https://github.com/acme/orders/archive/v1.tar.gz
https://gitlab.com/acme/team/orders
https://gitlab.com/acme/orders/-/archive/v1/orders.tgz
https://bitbucket.org/acme/orders/get/v1.tar.gz
git+https://github.com/acme/orders.git#0123456789abcdef0123456789abcdef01234567
git+ssh://git@github.com/acme/orders.git
git@github.com:acme/orders.git#v1
ssh://git@github.com/acme/orders.git
git@example.test:acme/orders.git#v1
git+ssh://git@example.test:acme/orders.git#semver:1
git+ssh://git@example.test:2222/acme/orders.git
git+ssh://git@example.test/acme/orders.git
git://example.test/orders.git
git+http://example.test:8080/orders#main
git+https://user:pass@example.test/orders.git#v1::path:o
git+file:///srv/orders#v1
https://example.test/orders.tgz
https://example.test/orders.git
https://example.test//twice/orders.tgz?token=1&v=2
http://user:pass@example.test/orders
ssh://git@example.test/orders.git
ftp://example.test/orders.tgz
workspace:*
catalog:default
ext::sh`, "\n")

func TestSpecsAgreeWithNpm(t *testing.T) {
	type reading struct{ Kind, Name, Want, Path, URL, Hosted, Ref, Range, Subdir string }
	answers := testenv.AskNpm[reading](t, `text => {
		let s
		process.env.HOME = '/home'
		try { s = require('npm-package-arg')(text, '/base/project') } catch { return {} }
		s = s.subSpec ?? s
		if (s.registry) return s.name ? { kind: 'registry', name: s.name, want: s.fetchSpec } : {}
		if (s.type === 'remote') return { kind: 'web', url: s.fetchSpec }
		if (s.type !== 'git') return { kind: 'path', path: s.fetchSpec }
		const where = s.hosted ? { hosted: [s.hosted.domain, s.hosted.type !== 'gist' && s.hosted.user, s.hosted.project].filter(Boolean).join('/') } : { url: s.fetchSpec }
		return { kind: 'git', ...where, ref: s.gitCommittish, range: s.gitRange, subdir: s.gitSubdir?.replace(/^\/+/, '') }
	}`, npmSpecs)
	for i, text := range npmSpecs {
		want := answers[i]
		var got reading
		s, err := Parse(text)
		switch {
		case err != nil:
		case s.Kind == Registry:
			got = reading{Kind: "registry", Name: s.Name, Want: s.Want}
			if s.Want == "" {
				got.Want = "*"
			}
		case s.Kind == Web:
			got = reading{Kind: "web", URL: s.URLs[0]}
		case s.Kind == Path:
			got = reading{Kind: "path", Path: path.Clean(strings.Replace(s.Path, "~", "/home", 1))}
			if !path.IsAbs(got.Path) {
				got.Path = path.Join("/base/project", got.Path)
			}
		case s.Kind == Git:
			got = reading{Kind: "git", Ref: s.Ref, Range: s.Range, Subdir: s.Subdir}
			switch {
			case s.Local():
				got.URL = "file://" + s.Path
			case want.Hosted != "":
				got.Hosted = strings.NewReplacer("https://", "", "ssh://", "", "git@", "", ":",
					"/").Replace(strings.TrimSuffix(s.URLs[0], ".git"))
			default:
				got.URL = s.URLs[0]
			}
		}
		if got != want {
			t.Errorf("%s\n got %+v (%v)\n npm %+v", text, got, err, want)
		}
	}
}

var secretSpecs = map[string]string{
	"git+https://SECRET@example.test/o.git#v1":                                "git+https://example.test/o.git#v1",
	"git+https://me:SECRET@example.test/o.git?k=SECRET":                       "git+https://example.test/o.git",
	"git+ssh://me:SECRET@example.test/o.git":                                  "git+ssh://me@example.test/o.git",
	"mine@https://SECRET:x@github.com/acme/o":                                 "mine@https://github.com/acme/o",
	"github:SECRET@acme/o":                                                    "github:acme/o",
	"https://me:SECRET@example.test/o.tgz#SECRET":                             "https://example.test/o.tgz",
	"https://example.test/o.zip//a/b?sig=SECRET&ref=main&SECRET":              "https://example.test/o.zip//a/b?ref=main",
	"s3::example.test/b/o//sub?aws_access_key_secret=SECRET&region=eu-west-1": "s3::https://example.test/b/o//sub?region=eu-west-1",
}

func TestCredentialsAreNotWritten(t *testing.T) {
	for text, want := range secretSpecs {
		s, err := Parse(text)
		if err != nil || s.String() != want || strings.Contains(strings.Join(s.Withheld, ""), "SECRET") {
			t.Errorf("%s is written as %s, withholding %q (%v); want %s", text, s, s.Withheld, err, want)
		}
	}
}

var refusedSpecs = []string{
	"", "git+ssh://-oProxyCommand=x:y", "git+ssh://-oProxyCommand=x/y", "git+ssh://ext::sh -c x", "git+ssh://host:-x",
	"git+https://example.test/o#--upload-pack=x", "git+https://example.test/o#main~1", "github:acme/o#path:../x",
	"github:acme/o#sem:1",
	"./o.zip//../x", "./o\nAbility: forged", "git+https://example.test/o#a%0Ab", "./o\x1b[2J",
	"s3://bucket/key", "h2://me:SECRET@example.test/o", "https://me:SEC/RET@example.test/o.tgz",
	"me:SECRET@example.test:o", "registry+https://SECRET@example.test/#o",
}

func TestRefusals(t *testing.T) {
	for _, text := range refusedSpecs {
		if s, err := Parse(text); err == nil || strings.Contains(err.Error(), "SEC") {
			t.Errorf("%q gives %+v, %v", text, s, err)
		}
	}
}

// FuzzParse holds that what is recorded is one line, names the same source, and never gives git an option.
func FuzzParse(f *testing.F) {
	for _, text := range append(npmSpecs, refusedSpecs...) {
		f.Add(text)
	}
	for text := range secretSpecs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(text)
		if err != nil || len(s.String()) > maxLength {
			return
		}
		again, err := Parse(s.String())
		if err != nil {
			t.Fatalf("%q is written as %q: %v", text, s, err)
		}
		if again.String() != s.String() || again.Kind != s.Kind || again.Name != s.Name || again.Path != s.Path ||
			again.Ref != s.Ref || again.Subdir != s.Subdir {
			t.Fatalf("%q is %#v, and after writing it %#v", text, s, again)
		}
		for _, argument := range append(s.URLs, s.Ref) {
			if strings.HasPrefix(argument, "-") {
				t.Fatalf("%q gives the option %q", text, argument)
			}
		}
	})
}
