package source

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/internal/npm/npmrc"
	"git-loopengine/internal/npm/npmspec"
)

// installed is a Pin, parsed.
type installed struct {
	Pin
	spec, resolved npmspec.Spec
}

// parsePin allows for what was adopted from an old record, which may lack a spec or a source.
func parsePin(pin Pin) (in installed, err error) {
	in.Pin = pin
	if in.spec, err = npmspec.Parse(cmp.Or(pin.Spec, pin.Name)); err != nil {
		return in, fmt.Errorf("the recorded spec of %s: %w", pin.Name, err)
	}
	if pin.Resolved != "" {
		in.resolved, err = parseResolved(pin)
	} else if _, isVersion := parseVersionTag(in.spec.Ref); isVersion {
		in.resolved.Tag = in.spec.Ref
	}
	return in, err
}

// Held reports whether a pin asks for one exact version, tag, commit or checksum.
func Held(pin Pin) bool {
	in, err := parsePin(pin)
	return err == nil && (npmrange.Valid(in.spec.Want) || in.atTag() || in.atCommit() || in.spec.Checksum != "")
}

func (in installed) atTag() bool {
	return in.resolved.Tag != "" &&
		in.resolved.Tag == strings.TrimPrefix(strings.TrimPrefix(in.spec.Ref, "refs/"), "tags/")
}

func (in installed) atCommit() bool {
	return npmspec.IsCommit(in.spec.Ref) ||
		npmspec.MayBeCommit(in.spec.Ref) && strings.HasPrefix(in.resolved.Ref, strings.ToLower(in.spec.Ref))
}

// onRecordedRegistry is the spec, bound to the registry that it was installed from.
func (in installed) onRecordedRegistry() npmspec.Spec {
	s := in.spec
	if in.resolved.Kind == npmspec.Registry {
		s.Location = in.resolved.Location
	}
	return s
}

// SpecsAt returns the specs that may give one version of a package, best first. It is for an ability
// without a lock. A registry is asked for the name only if the ability came from a registry.
func SpecsAt(spec, name, version string) []string {
	if spec == "" {
		return []string{name + "@" + version}
	}
	s, err := npmspec.Parse(spec)
	switch {
	case err == nil && s.Kind == npmspec.Registry:
		s.Want = version
		return []string{s.String()}
	case err == nil && s.Kind == npmspec.Git:
		// Only the part after the # is replaced, so that credentials in the spec still work.
		repository, _, _ := strings.Cut(spec, "#")
		return []string{
			spec, npmspec.Spec{Kind: npmspec.Git, Location: repository, Range: version, Subdir: s.Subdir}.String(),
		}
	}
	return []string{spec}
}

// FromRegistry says whether a recorded spec names a registry's package. An empty spec does.
func FromRegistry(spec string) bool {
	s, err := npmspec.Parse(spec)
	return spec == "" || err == nil && s.Kind == npmspec.Registry
}

// NpmSpec returns a pin's spec as npm takes it. For a named registry that is the tarball's usual address:
// given the bare name, npm would ask its default registry.
func (p Pin) NpmSpec() string {
	s, err := npmspec.Parse(p.Spec)
	if err != nil || s.Kind != npmspec.Registry || s.Location == "" {
		return p.Spec
	}
	return fmt.Sprintf("%s%s/-/%s-%s.tgz", s.Location, s.Name, path.Base(s.Name), p.Version)
}

// HasSpec says whether a spec in the record stands for the pin's.
func (p Pin) HasSpec(recorded string) bool {
	if recorded == p.Spec {
		return true
	}
	folder, _, _ := strings.Cut(p.NpmSpec(), "/-/")
	return p.NpmSpec() != p.Spec && strings.HasPrefix(recorded, folder+"/")
}

// Moved returns the two places if a package comes from another source than it did, whatever the versions.
func Moved(before, after Pin) (was, is string, moved bool) {
	for _, specs := range [][2]string{{before.Resolved, after.Resolved}, {before.Spec, after.Spec}} {
		was, is = placeOf(specs[0]), placeOf(specs[1])
		if was != is && was != "" && is != "" && !sameRegistry(was, is) && !sameRegistry(is, was) {
			return was, is, true
		}
	}
	return "", "", false
}

// sameRegistry allows for a place that names the host alone.
func sameRegistry(place, other string) bool {
	name, label, _ := strings.Cut(place, " on ")
	registry, ok := npmrc.ParseRegistry(label)
	return ok && other == name+" on "+registry.Private().Label
}

// placeOf returns where a spec leads, whichever version it asks for.
func placeOf(spec string) string {
	parsed, err := npmspec.Parse(spec)
	if err != nil || spec == "" {
		return spec
	}
	place := cmp.Or(parsed.Path, parsed.Location)
	if parsed.Kind == npmspec.Registry {
		place = strings.TrimSuffix(parsed.Name+" on "+place, " on ")
	}
	return strings.TrimSuffix(place+"//"+parsed.Subdir, "//")
}
