package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/internal/npm/npmspec"
	"git-loopengine/internal/text"
)

// FetchUpgrade gets what an installed package should move to. It returns nil if the source
// has nothing new, or only something lower.
func (f *Fetcher) FetchUpgrade(ctx context.Context, pin Pin) (*Package, error) {
	pin.Spec = f.Portable(pin.Spec)
	in, err := parsePin(pin)
	if err != nil {
		return nil, err
	}
	return f.successor(ctx, in, true)
}

// FetchVersion gets a version, or the best of a range, from the source that a package was installed from.
func (f *Fetcher) FetchVersion(ctx context.Context, pin Pin, want string) (*Package, error) {
	pin.Spec = f.Portable(pin.Spec)
	in, err := parsePin(pin)
	if err != nil {
		return nil, err
	}
	target, recorded := in.onRecordedRegistry(), in.spec
	switch in.spec.Kind {
	case npmspec.Registry:
		target.Want, recorded.Want = want, want
		err = f.checkStillPublished(ctx, in)
	case npmspec.Git:
		if want == "latest" {
			want = "*"
		}
		var tag versionTag
		if tag, err = f.tagFor(ctx, in, want); npmrange.Valid(want) {
			recorded = byTag(recorded, tag)
		} else {
			recorded.Ref, recorded.Range = "", want
		}
		target = atTag(target, tag)
	}
	if err != nil {
		return nil, cannotFetch(in.spec, err)
	}
	p, err := f.fetch(ctx, target, false)
	if err != nil {
		return nil, err
	}
	if wanted, err := npmrange.Parse(want); in.spec.Kind != npmspec.Registry && in.spec.Kind != npmspec.Git &&
		(err != nil || !wanted.Contains(p.Version)) {
		return nil, fmt.Errorf("%s has only %s %s\nname a source of %s with --spec", in.spec, p.Name, p.Version, want)
	}
	p.Spec = recorded.String()
	return p, nil
}

func (f *Fetcher) tagFor(ctx context.Context, in installed, want string) (versionTag, error) {
	refs, err := f.listRefs(ctx, in.spec)
	if err != nil {
		return versionTag{}, err
	}
	return refs.pick(refs.seriesOf(in.Name, in.resolved.Tag), want)
}

// errOtherPackage says that a registry's package has the installed one's name, and may have nothing else in common.
var errOtherPackage = errors.New("it does not have the installed version's content, " +
	"so its package of that name may be a stranger's")

// checkStillPublished requires the registry to have the installed version, with the same content.
// Anybody can publish a name that is private elsewhere, or was given up.
func (f *Fetcher) checkStillPublished(ctx context.Context, in installed) error {
	list, err := f.packument(ctx, in.onRecordedRegistry())
	if err != nil {
		return err
	}
	release, listed := list.Versions[cmp.Or(in.resolved.Want, in.Version)]
	if listed && in.Resolved != "" {
		if release.Dist.Integrity == in.Integrity {
			return nil
		}
		if !release.Dist.isIdentity() {
			if p, err := f.fetch(ctx, in.resolved, false); err != nil || p.Integrity == in.Integrity {
				return err
			}
		}
	}
	return fmt.Errorf("%s: %w\nname the source that you trust with `upgrade %s --spec <spec>`",
		list.registry.Label, errOtherPackage, text.ShellWord(in.Name))
}

// successor picks the next version inside the spec. With release it may leave an exact version or a version tag.
func (f *Fetcher) successor(ctx context.Context, in installed, release bool) (*Package, error) {
	var p *Package
	var err error
	switch {
	case in.spec.Kind == npmspec.Registry:
		p, err = f.nextInRegistry(ctx, in, release)
	case in.atCommit(), in.spec.Checksum != "":
	case in.spec.Kind == npmspec.Git:
		return f.nextInGit(ctx, in, release)
	default:
		p, err = f.fetch(ctx, in.spec, false)
	}
	if err != nil || !in.isUpgradedBy(p) {
		return nil, err
	}
	return p, nil
}

// isUpgradedBy is also true of a package of another name, so that the caller can refuse it with a message.
func (in installed) isUpgradedBy(p *Package) bool {
	return p != nil && p.Integrity != in.Integrity &&
		(p.Name != in.Name || npmrange.Compare(p.Version, in.Version) >= 0)
}

func (f *Fetcher) nextInRegistry(ctx context.Context, in installed, release bool) (*Package, error) {
	target, recorded := in.onRecordedRegistry(), in.spec
	list, err := f.packument(ctx, target)
	if err != nil {
		return nil, cannotFetch(target, err)
	}
	released := release && npmrange.Valid(target.Want)
	if released {
		target.Want = ""
	}
	if target.Want, err = list.pick(target.Want); err != nil {
		return nil, cannotFetch(in.spec, err)
	}
	if npmrange.Compare(target.Want, in.Version) < 0 || list.Versions[target.Want].Dist.Integrity == in.Integrity {
		return nil, nil
	}
	if err := f.checkStillPublished(ctx, in); err != nil {
		return nil, cannotFetch(in.spec, err)
	}
	p, err := f.fetch(ctx, target, false)
	if err != nil {
		return nil, err
	}
	if released {
		recorded.Want = target.Want
	}
	p.Spec = recorded.String()
	return p, nil
}

func (f *Fetcher) nextInGit(ctx context.Context, in installed, release bool) (*Package, error) {
	target, recorded := in.spec, in.spec
	var moved []string
	// A local branch needs no list: reading it is as quick.
	if !target.Local() || in.resolved.Tag != "" || target.Range != "" {
		refs, err := f.listRefs(ctx, target)
		if err != nil {
			return nil, cannotFetch(target, err)
		}
		if now := refs.commits[tagPrefix+in.resolved.Tag]; now != "" && in.Resolved != "" && now != in.resolved.Ref {
			moved = []string{
				fmt.Sprintf("the tag %s has moved since it was installed, from commit %.12s to %.12s",
					text.OneLine(in.resolved.Tag), in.resolved.Ref, now),
			}
		}
		target.URLs = refs.addresses
		if current, isVersion := parseVersionTag(in.resolved.Tag); release && isVersion && in.atTag() {
			if tag, ok := highestFrom(refs.seriesOf(in.Name, current.name), current.version); ok {
				target, recorded = atTag(target, tag), byTag(recorded, tag)
			}
		} else if target.Range != "" {
			tag, err := refs.pick(refs.seriesOf(in.Name, in.resolved.Tag), target.Range)
			if err != nil {
				return nil, cannotFetch(target, err)
			}
			target = atTag(target, tag)
		} else if target, err = refs.resolve(target); err != nil {
			return nil, cannotFetch(in.spec, err)
		}
		if target.Ref == in.resolved.Ref && target.Location == in.resolved.Location && moved == nil {
			return nil, nil
		}
	}
	p, err := f.fetch(ctx, target, false)
	switch {
	case err != nil:
		return nil, err
	case in.isUpgradedBy(p):
		p.Spec = recorded.String()
	case moved == nil:
		return nil, nil
	default:
		if p, err = f.FetchPinned(ctx, in.Pin); err != nil {
			return nil, err
		}
	}
	p.Notes = append(p.Notes, moved...)
	return p, nil
}

// Available is what a source offers for an installed package.
type Available struct {
	// Wanted is the version that the spec asks for now, or the installed one if that is higher.
	Wanted string
	// Latest is the newest release, whatever the spec says.
	Latest string
	// Changed says that Wanted differs from what is installed, if only in content.
	Changed bool
}

// Available compares an installed package with its source.
func (f *Fetcher) Available(ctx context.Context, pin Pin) (Available, error) {
	in, err := parsePin(pin)
	if err != nil {
		return Available{}, err
	}
	if in.spec.Kind == npmspec.Registry {
		return f.availableInRegistry(ctx, in)
	}
	p, err := f.successor(ctx, in, false)
	if err != nil {
		return Available{}, err
	}
	offer := Available{Wanted: pin.Version}
	if p != nil {
		offer = Available{Wanted: p.Version, Changed: p.Integrity != pin.Integrity}
	}
	offer.Latest = offer.Wanted
	if in.spec.Kind == npmspec.Git {
		refs, err := f.listRefs(ctx, in.spec)
		if err != nil {
			return Available{}, cannotFetch(in.spec, err)
		}
		if tag, ok := highestFrom(refs.seriesOf(in.Name, in.resolved.Tag), offer.Wanted); ok {
			offer.Latest = tag.version
		}
	}
	return offer, nil
}

// availableInRegistry downloads no tarball.
func (f *Fetcher) availableInRegistry(ctx context.Context, in installed) (offer Available, err error) {
	list, err := f.packument(ctx, in.onRecordedRegistry())
	if err == nil {
		offer.Wanted, err = list.pick(in.spec.Want)
	}
	if err != nil {
		return offer, cannotFetch(in.spec, err)
	}
	if offer.Latest, err = list.pick(""); err != nil {
		offer.Latest = offer.Wanted
	}
	order, published := npmrange.Compare(offer.Wanted, in.Version), list.Versions[offer.Wanted].Dist
	offer.Changed = order > 0 || order == 0 && published.isIdentity() && published.Integrity != in.Integrity
	if order <= 0 {
		offer.Wanted = in.Version
	}
	return offer, nil
}

// Release is one published version, and the spec that gets it.
type Release struct {
	Version, Spec string
}

// Releases lists the published versions in ascending order: a registry's, or a repository's version tags.
// Other sources have none.
func (f *Fetcher) Releases(ctx context.Context, pin Pin) ([]Release, error) {
	in, err := parsePin(pin)
	if err != nil {
		return nil, err
	}
	var releases []Release
	switch s := in.onRecordedRegistry(); in.spec.Kind {
	case npmspec.Registry:
		list, err := f.packument(ctx, s)
		if err == nil && in.Resolved == "" {
			err = f.checkStillPublished(ctx, in)
		}
		if err != nil {
			return nil, cannotFetch(s, err)
		}
		if usual, err := f.registryOf(ctx, in.spec); err == nil && usual.Is(s.Location) {
			s = in.spec
		}
		for _, s.Want = range list.offered() {
			releases = append(releases, Release{s.Want, s.String()})
		}
	case npmspec.Git:
		refs, err := f.listRefs(ctx, in.spec)
		if err != nil {
			return nil, cannotFetch(in.spec, err)
		}
		for _, tag := range refs.seriesOf(in.Name, in.resolved.Tag) {
			if len(releases) == 0 || releases[len(releases)-1].Version != tag.version {
				releases = append(releases, Release{tag.version, byTag(in.spec, tag).String()})
			}
		}
	}
	return releases, nil
}
