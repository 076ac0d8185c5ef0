package source

import (
	"cmp"
	"fmt"
	"strings"

	"git-loopengine/ability/source/npmrange"
	"git-loopengine/ability/source/npmspec"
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
	return in.resolved.Tag != "" && in.resolved.Tag == strings.TrimPrefix(strings.TrimPrefix(in.spec.Ref, "refs/"), "tags/")
}

func (in installed) atCommit() bool {
	return npmspec.IsCommit(in.spec.Ref) || npmspec.MayBeCommit(in.spec.Ref) && strings.HasPrefix(in.resolved.Ref, strings.ToLower(in.spec.Ref))
}

// onRecordedRegistry is the spec, bound to the registry that it was installed from.
func (in installed) onRecordedRegistry() npmspec.Spec {
	s := in.spec
	if in.resolved.Kind == npmspec.Registry {
		s.Location = in.resolved.Location
	}
	return s
}

// SpecsAt returns the specs, best first, that may give one version of a package whose record has only
// the spec as it was typed, or none. The name goes to a registry only if that is where it came from.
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
		return []string{spec, npmspec.Spec{Kind: npmspec.Git, Location: repository, Range: version, Subdir: s.Subdir}.String()}
	}
	return []string{spec}
}
