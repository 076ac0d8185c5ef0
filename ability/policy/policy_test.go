package policy

import (
	"fmt"
	"testing"

	"git-loopengine/ability/source"
	"git-loopengine/internal/testenv"
)

func TestRefuses(t *testing.T) {
	p := Policy{Sources: []string{"@acme/*", "github:acme/*", "./abilities/*", "https://files.acme.test/*"}}
	for spec, want := range map[string]string{
		"@acme/kit@^1": "", "github:acme/kit#v1::path:a": "", "acme/kit": "", "git@github.com:acme/kit.git": "",
		"git+https://github.com/acme/kit.git": "", "./abilities/kit": "", "file:abilities/kit/1.0.0": "",
		"https://files.acme.test/kit.tgz": "",

		"kit": "kit", "@acme/kit@npm:evil": "evil", "github:acme-evil/kit": "github:acme-evil/kit",
		"@acme/kit@github:evil/kit": "github:evil/kit", "./abilities/../kit": "./kit",
		"registry+https://evil.test#@acme/kit": "registry+https://evil.test/#@acme/kit",
		"https://files.acme.test/../a.tgz":     "https://files.acme.test/../a.tgz",
		"":                                     "a source that is not recorded or cannot be read",
	} {
		if got := p.Refuses(source.Pin{Spec: spec}); got != want {
			t.Errorf("%s: %q, want %q", spec, got, want)
		}
	}
	for resolved, allowed := range map[string]bool{"registry+https://npm.acme.test#@acme/kit@1.0.0": true,
		"github:evil/kit": false} {
		if got := p.Refuses(source.Pin{Spec: "@acme/kit", Resolved: resolved}); (got == "") != allowed {
			t.Errorf("%s: %q", resolved, got)
		}
	}
}

func TestLifted(t *testing.T) {
	for c, want := range map[[2]string]string{
		{"", "sources: [a]"}:                    "[]",
		{"sources: []", ""}:                     "[every source is allowed]",
		{"sources: ['a*']", "sources: ['ab*']"}: "[]",
		{"sources: ['ab*']", "sources: ['a*']"}: "[the source a* is allowed]",
		{"limits: [{tool: a, at_most: deny}]", "limits: [{tool: a, at_most: ask}]"}: "[the limit of at most deny for " +
			"a in */* no longer holds for every call]",
	} {
		before, after := testenv.Must(Parse([]byte(c[0])))(t), testenv.Must(Parse([]byte(c[1])))(t)
		testenv.ExpectText(t, fmt.Sprint(Lifted(before, after)), want)
	}
}
