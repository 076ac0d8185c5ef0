package source

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"git-loopengine/internal/npm/npmspec"
)

// FetchVerified is FetchPinned for a pin that comes from an unreviewed branch. It bypasses the cache,
// and the source must be the one that the spec names. See UsualRegistry for a registry that is not the configured one.
func (f *Fetcher) FetchVerified(ctx context.Context, pin Pin) (*Package, error) {
	in, err := parsePin(pin)
	if err != nil {
		return nil, err
	}
	if !in.resolvesItsSpec() {
		return nil, fmt.Errorf("the recorded source %q is not where the spec %q leads", pin.Resolved, pin.Spec)
	}
	p, err := f.refetch(ctx, pin, in.resolved)
	if err != nil {
		return nil, err
	}
	switch {
	case in.spec.Kind == npmspec.Registry:
		if usual, err := f.registryOf(ctx, in.spec); err != nil {
			return nil, err
		} else if !usual.Is(in.resolved.Location) {
			p.UsualRegistry = usual.Label
		}
	case in.spec.Kind == npmspec.Git && !in.spec.Local():
		if err := f.checkPublished(ctx, in); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (in installed) resolvesItsSpec() bool {
	spec, resolved := in.spec, in.resolved
	locationIsImplied := spec.Kind == npmspec.Path || spec.Location == ""
	return spec.Kind == resolved.Kind && spec.Name == resolved.Name && filepath.ToSlash(spec.Path) == resolved.Path &&
		spec.Subdir == resolved.Subdir &&
		(locationIsImplied || spec.Location == resolved.Location)
}

// checkPublished wants the commit on a branch, a tag or the spec's own ref. That a host serves it
// proves little: most also serve the commits of forks and pull requests, which anyone can make.
func (f *Fetcher) checkPublished(ctx context.Context, in installed) error {
	refs, err := f.listRefs(ctx, in.resolved)
	if err != nil {
		return cannotFetch(in.resolved, err)
	}
	named := refNames(in.spec.Ref)
	for name, commit := range refs.commits {
		if commit == in.resolved.Ref && (strings.HasPrefix(name, tagPrefix) || strings.HasPrefix(name, branchPrefix) ||
			slices.Contains(named, name)) {
			return nil
		}
	}
	published := false
	err = f.tryAddresses(ctx, refs.addresses, func(ctx context.Context, address, dir string, prompt bool) error {
		if err := f.options.Git.Download(ctx, address, "", dir, prompt); err != nil {
			return err
		}
		return f.options.Git.Read(ctx, dir, []string{in.resolved.Ref}, func(string, string, fs.FS) error {
			published = true
			return nil
		})
	})
	if err != nil {
		return cannotFetch(in.resolved, err)
	}
	if !published {
		return fmt.Errorf("commit %.12s is on no branch or tag of %s", in.resolved.Ref, in.resolved.Location)
	}
	return nil
}
