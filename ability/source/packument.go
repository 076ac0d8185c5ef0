package source

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/internal/npm/npmrc"
	"git-loopengine/internal/npm/npmspec"
)

// packument is a registry's list of the versions of one package.
type packument struct {
	Tags     map[string]string    `json:"dist-tags"`
	Versions map[string]published `json:"versions"`
	Time     map[string]looseText `json:"time"`

	registry npmrc.Registry
	// defaultTag is npm's "tag" setting.
	defaultTag string
	age        npmrc.ReleaseAge
}

type published struct {
	Deprecated looseText `json:"deprecated"`
	Dist       dist      `json:"dist"`
}

type dist struct {
	Tarball   string `json:"tarball"`
	Integrity string `json:"integrity"`
	Shasum    string `json:"shasum"`
}

// isIdentity reports whether the registry's integrity is of the form that a Pin has.
func (d dist) isIdentity() bool {
	return strings.HasPrefix(d.Integrity, "sha512-") && !strings.ContainsAny(d.Integrity, " ?")
}

// looseText is a string for which some registries write true, false or an object.
type looseText string

func (t *looseText) UnmarshalJSON(data []byte) error {
	if *t = looseText(lenient[string](data)); lenient[bool](data) {
		*t = "true"
	}
	return nil
}

const (
	fullJSON        = "application/json"
	abbreviatedJSON = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*"
)

func (f *Fetcher) packument(ctx context.Context, s npmspec.Spec) (*packument, error) {
	registry, err := f.registryOf(ctx, s)
	if err != nil {
		return nil, err
	}
	question := registry.Address() + "#" + s.Name
	return f.packuments.Get(question, func() (*packument, error) {
		config, err := f.npm()
		if err != nil {
			return nil, err
		}
		list := &packument{}
		age, err := config.ReleaseAge(s.Name)
		if err != nil {
			return nil, err
		}
		if f.options.Offline {
			list, err = recall[*packument](f.cache, question)
		} else if err = f.downloadPackument(ctx, registry, s.Name, !age.Before.IsZero(), list); err == nil {
			remember(f.cache, question, list.withoutURLs())
		}
		if err != nil {
			return nil, err
		}
		list.registry, list.age, list.defaultTag = registry, age, cmp.Or(config.Get("tag"), "latest")
		return list, nil
	})
}

func (f *Fetcher) downloadPackument(
	ctx context.Context, registry npmrc.Registry, name string, withTimes bool, list *packument,
) error {
	get := func(accept string) error {
		return f.download(ctx, request{url: packumentURL(registry, name), accept: accept},
			func(ctx context.Context, body io.Reader) error {
				tooLarge := fmt.Errorf("it is over the limit of %d MiB", maxPackumentBytes>>20)
				if err := json.NewDecoder(limited(ctx, body, maxPackumentBytes, tooLarge)).Decode(list); err != nil {
					return fmt.Errorf("%s did not answer with a list of versions: %w", registry.Label, err)
				}
				return nil
			})
	}
	var err error
	if !withTimes {
		err = get(abbreviatedJSON)
	}
	if withTimes || isNotFound(err) {
		err = get(fullJSON)
	}
	if !isNotFound(err) {
		return err
	}
	return fmt.Errorf("%s has no such package; check the name and, if it is private, the registry and token in .npmrc",
		registry.Label)
}

// withoutURLs is what may be cached: a tarball's URL can hold a token.
func (p *packument) withoutURLs() *packument {
	stripped := &packument{Tags: p.Tags, Time: p.Time, Versions: maps.Clone(p.Versions)}
	for version, release := range stripped.Versions {
		release.Dist.Tarball = ""
		stripped.Versions[version] = release
	}
	return stripped
}

// offers reports whether a version is listed and old enough.
func (p *packument) offers(version string) bool {
	_, listed := p.Versions[version]
	at, err := time.Parse(time.RFC3339, string(p.Time[version]))
	return listed && npmrange.Valid(version) &&
		(p.age.Before.IsZero() || err != nil || !at.After(p.age.Before) || slices.Contains(p.age.Exempt, version))
}

// offered returns the versions in ascending order.
func (p *packument) offered() []string {
	versions := slices.DeleteFunc(slices.Collect(maps.Keys(p.Versions)), func(version string) bool {
		return !p.offers(version)
	})
	slices.SortFunc(versions, npmrange.Compare)
	return versions
}

// pick chooses a version as npm does, except that it knows no Node version to hold "engines" against.
func (p *packument) pick(want string) (string, error) {
	if exact := npmrange.Clean(want); exact != "" {
		if p.offers(exact) {
			return exact, nil
		}
		return "", p.noMatch(want)
	}
	wanted, err := npmrange.Parse(want)
	if err != nil {
		tagged := p.Tags[want]
		if p.offers(tagged) {
			return tagged, nil
		}
		if _, listed := p.Versions[tagged]; listed && npmrange.Valid(tagged) {
			return p.pick("<=" + tagged)
		}
		return "", fmt.Errorf("%s has no tag %q for it; its tags are %.20q",
			p.registry.Label, want, slices.Sorted(maps.Keys(p.Tags)))
	}
	latest := p.Tags[p.defaultTag]
	if p.offers(latest) && p.Versions[latest].Deprecated == "" &&
		(want == "" || want == "*" || wanted.Contains(latest)) {
		return latest, nil
	}
	var best string
	for _, version := range p.offered() {
		if wanted.Contains(version) &&
			(best == "" || p.Versions[version].Deprecated == "" || p.Versions[best].Deprecated != "") {
			best = version
		}
	}
	if best == "" {
		return "", p.noMatch(want)
	}
	return best, nil
}

func (p *packument) noMatch(want string) error {
	hidden := ""
	if !p.age.Before.IsZero() {
		hidden = " from before " + p.age.Before.Format(time.DateOnly) + " (" + p.age.Setting + ")"
	}
	return fmt.Errorf("%s has no version%s that matches %s%s",
		p.registry.Label, hidden, cmp.Or(want, "*"), newest(p.offered()))
}

// newest ends a message with the last few of an ascending list.
func newest(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "; the newest there: " + strings.Join(names[max(0, len(names)-5):], ", ")
}
