package source

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"strings"

	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/internal/npm/npmrc"
	"git-loopengine/internal/npm/npmspec"
)

func (f *Fetcher) fromRegistry(ctx context.Context, s npmspec.Spec, fresh bool) (*Package, npmspec.Spec, error) {
	list, err := f.packument(ctx, s)
	if err != nil {
		return nil, s, err
	}
	// A pinned version is installed already, so "before" does not hide it.
	version := s.Want
	if _, listed := list.Versions[version]; !fresh || !listed {
		if version, err = list.pick(s.Want); err != nil {
			return nil, s, err
		}
	}
	resolved := npmspec.Spec{Kind: npmspec.Registry, Location: list.registry.Label, Name: s.Name, Want: version}
	p, err := f.packages.Get(packageKey{resolved.String(), fresh}, func() (*Package, error) {
		published := list.Versions[version].Dist
		if !fresh {
			if p := f.cachedRelease(resolved, published); p != nil {
				return p, nil
			}
		}
		p, err := f.downloadRelease(ctx, list.registry, s.Name, published)
		if err == nil && !published.isIdentity() {
			remember(f.cache, resolved.String()+published.Integrity+published.Shasum, p.Integrity)
		}
		return p, err
	})
	if err != nil {
		return nil, s, err
	}
	if p.Name != s.Name || npmrange.Compare(p.Version, version) != 0 {
		return nil, s, fmt.Errorf("%s lists %s %s, but its tarball holds %s %s",
			list.registry.Label, s.Name, version, p.Name, p.Version)
	}
	release := *p
	if reason := list.Versions[version].Deprecated; reason != "" && !fresh {
		release.Notes = []string{fmt.Sprintf("%s %s is deprecated: %.300q", p.Name, p.Version, reason)}
	}
	if listed := list.Versions[version].Dist.Tarball; s.Location != "" &&
		strings.HasPrefix(listed, s.Location+s.Name+"/") && !strings.Contains(listed, "?") {
		release.Tarball = listed
	}
	return &release, resolved, nil
}

func (f *Fetcher) cachedRelease(resolved npmspec.Spec, published dist) *Package {
	if published.isIdentity() {
		return f.cache.load(published.Integrity)
	}
	if published.Integrity == "" && published.Shasum == "" && !f.options.Offline {
		return nil // nothing would show that the content has changed
	}
	return f.cache.lastFrom(resolved.String() + published.Integrity + published.Shasum)
}

func (f *Fetcher) downloadRelease(
	ctx context.Context, registry npmrc.Registry, name string, published dist,
) (*Package, error) {
	expected, err := parseChecksum(published.Shasum)
	if published.Integrity != "" {
		expected, err = parseIntegrity(published.Integrity)
	}
	if err != nil {
		return nil, err
	}
	tarball, err := registry.URL.Parse(published.Tarball)
	if err != nil || published.Tarball == "" && !f.options.Offline {
		return nil, fmt.Errorf("%s gives no usable URL for the tarball", registry.Label)
	}
	// A mirror may hand out the URLs of the registry that it copies, which this machine may not reach.
	if tarball.Host != registry.URL.Host && strings.HasPrefix(tarball.Path, "/"+name+"/-/") && tarball.RawQuery == "" {
		mirrored := registry.URL.JoinPath(tarball.EscapedPath())
		p, err := f.downloadArchive(ctx, request{url: mirrored, registry: registry.URL}, "", expected)
		if err == nil || ctx.Err() != nil {
			return p, err
		}
		p, listedErr := f.downloadArchive(ctx, request{url: tarball, registry: registry.URL}, "", expected)
		if listedErr != nil && !isNotFound(err) {
			listedErr = errors.Join(err, listedErr)
		}
		return p, listedErr
	}
	return f.downloadArchive(ctx, request{url: tarball, registry: registry.URL}, "", expected)
}

// registryOf returns the registry that a spec names, or else the one that npm would use.
func (f *Fetcher) registryOf(ctx context.Context, s npmspec.Spec) (npmrc.Registry, error) {
	config, err := f.npm()
	if err != nil {
		return npmrc.Registry{}, err
	}
	registry, err := config.Registry(s.Name)
	switch {
	case s.Location == "" && errors.Is(err, npmrc.ErrNoRegistry):
		return f.builtIn.Get(struct{}{}, func() (npmrc.Registry, error) { return f.askNpmForRegistry(ctx) })
	case s.Location == "" || err == nil && registry.Is(s.Location):
		return registry, err
	}
	registry, ok := npmrc.ParseRegistry(s.Location)
	if !ok {
		return registry, fmt.Errorf("%s is not the address of a registry", s.Location)
	}
	return registry, nil
}

// askNpmForRegistry is the only place where Node is started, once for each user.
func (f *Fetcher) askNpmForRegistry(ctx context.Context) (npmrc.Registry, error) {
	const question = "npm config get registry"
	address, err := recall[string](f.cache, question)
	if err != nil {
		// --global keeps any one project's settings out of an answer that all will share.
		npm := exec.CommandContext(ctx, "npm", "config", "get", "registry", "--global", "--no-update-notifier")
		npm.WaitDelay = watchInterval
		out, err := npm.Output()
		if err != nil {
			return npmrc.Registry{},
				fmt.Errorf("no registry is configured and `%s` failed (%w); put registry=URL in .npmrc", question, err)
		}
		address = strings.TrimSpace(string(out))
	}
	registry, ok := npmrc.ParseRegistry(address)
	if !ok {
		return registry, fmt.Errorf("no registry is configured and `%s` gave no URL; put registry=URL in .npmrc",
			question)
	}
	if registry.URL.User == nil && registry.URL.Path == "/" {
		remember(f.cache, question, address)
	}
	return registry.Private(), nil
}

func packumentURL(registry npmrc.Registry, name string) *url.URL {
	return registry.URL.JoinPath(strings.Replace(name, "/", "%2f", 1))
}
