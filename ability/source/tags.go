package source

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/internal/npm/npmspec"
	"git-loopengine/internal/text"
)

// versionTag is a git tag that ends in a version.
type versionTag struct {
	name, version, commit string
	// series is what comes before the version, less any "v". One repository may tag several packages:
	// "orders@", "refunds@".
	series string
}

var versionTagPattern = text.Pattern(`^(.*?)v?(\d+\.\d+\.\d+(?:[-+].+)?)$`)

func parseVersionTag(name string) (versionTag, bool) {
	match := versionTagPattern().FindStringSubmatch(name)
	if match == nil {
		return versionTag{}, false
	}
	tag := versionTag{name: name, series: match[1], version: npmrange.Clean(match[2])}
	return tag, tag.version != ""
}

// versionTags returns them in ascending order.
func (r refList) versionTags() (tags []versionTag) {
	for ref, commit := range r.commits {
		if tag, ok := parseVersionTag(tagOf(ref)); ok {
			tag.commit = commit
			tags = append(tags, tag)
		}
	}
	slices.SortFunc(tags, func(a, b versionTag) int {
		return cmp.Or(npmrange.Compare(a.version, b.version), strings.Compare(a.name, b.name))
	})
	return tags
}

// seriesOf returns the version tags of one package: those like the tag that it was installed from,
// else those that carry its name, else the plain ones.
func (r refList) seriesOf(name, installedTag string) []versionTag {
	where := func(keep func(series string) bool) []versionTag {
		return slices.DeleteFunc(r.versionTags(), func(tag versionTag) bool { return !keep(tag.series) })
	}
	if installed, ok := parseVersionTag(installedTag); ok {
		return where(func(series string) bool { return series == installed.series })
	}
	named := where(func(series string) bool { return path.Base(strings.TrimRight(series, "@-_/")) == path.Base(name) })
	if len(named) > 0 {
		return named
	}
	return where(func(series string) bool { return series == "" })
}

// pick prefers, as npm does, the version at a ref called "latest" or else at HEAD, to the highest.
func (r refList) pick(tags []versionTag, want string) (versionTag, error) {
	wanted, err := npmrange.Parse(want)
	if err != nil {
		return versionTag{}, err
	}
	latest := cmp.Or(r.commits[tagPrefix+"latest"], r.commits["refs/heads/latest"], r.commits["HEAD"])
	var best versionTag
	var names []string
	for _, tag := range tags {
		names = append(names, text.OneLine(tag.name))
		if wanted.Contains(tag.version) && (best.name == "" || best.commit != latest || tag.commit == latest) {
			best = tag
		}
	}
	if best.name == "" {
		return best, fmt.Errorf("the repository has no version tag that matches %s%s", want, newest(names))
	}
	return best, nil
}

// highestFrom returns the highest tag that is not below version.
// A prerelease counts only after a prerelease of the same release.
func highestFrom(tags []versionTag, version string) (versionTag, bool) {
	wanted, err := npmrange.Parse(">=" + version)
	for _, tag := range slices.Backward(tags) {
		if err == nil && wanted.Contains(tag.version) {
			return tag, true
		}
	}
	return versionTag{}, false
}

// atTag is the spec of a tag's commit.
func atTag(s npmspec.Spec, tag versionTag) npmspec.Spec {
	s.Ref, s.Range, s.Tag = tag.commit, "", tag.name
	return s
}

// byTag is the spec that a user would type for a tag.
func byTag(s npmspec.Spec, tag versionTag) npmspec.Spec {
	s.Ref, s.Range, s.Tag = tag.name, "", ""
	return s
}
