package policy

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/source"
	"git-loopengine/internal/glob"
	"git-loopengine/internal/npm/npmspec"
	"git-loopengine/internal/text"
)

func globsOf(patterns []string) []glob.Glob {
	globs := make([]glob.Glob, len(patterns))
	for i, pattern := range patterns {
		globs[i] = glob.Parse(strings.TrimSuffix(pattern, "/"))
	}
	return globs
}

// Refuses returns the name of a package's source if the policy does not allow it, or "".
func (p Policy) Refuses(pin source.Pin) string {
	if p.Sources == nil {
		return ""
	}
	namesRegistry := false
	for i, spec := range []string{pin.Spec, cmp.Or(pin.Resolved, pin.Spec)} {
		parsed, err := npmspec.Parse(spec)
		if err != nil || spec == "" {
			return "a source that is not recorded or cannot be read"
		} else if i > 0 && parsed.Kind == npmspec.Registry && !namesRegistry {
			parsed.Location = "" // it is the one that npm is set to use
		}
		names := namesOf(parsed)
		namesRegistry = parsed.Location != ""
		if !slices.ContainsFunc(globsOf(p.Sources), func(g glob.Glob) bool {
			return slices.ContainsFunc(names, func(name string) bool { return g.Match(name) && !climbs(name, parsed) })
		}) {
			return names[0]
		}
	}
	return ""
}

// climbs says whether an address may lead out of what its start names.
func climbs(name string, spec npmspec.Spec) bool {
	plain, err := url.PathUnescape(name)
	return !spec.Local() && (err != nil || strings.Contains(plain, "/..") || strings.Contains(plain, `\`))
}

var shortHosts = map[string]string{"github.com": "github:", "gitlab.com": "gitlab:", "bitbucket.org": "bitbucket:"}

// gitAddress finds the host and the path, in a URL or in scp's form.
var gitAddress = text.Pattern(`^(?:(?:https|ssh|git)://(?:[^/@?#]*@)?|[^/@:]*@)([^/:@]+)[:/]([^@]+)$`)

// namesOf returns the ways to write a source, without a version or a folder inside it. The usual one is first.
func namesOf(spec npmspec.Spec) (names []string) {
	switch {
	case spec.Local():
		clean := path.Clean(spec.Path)
		if first, _, _ := strings.Cut(clean, "/"); !slices.Contains([]string{"", ".", "..", "~"}, first) {
			clean = "./" + clean
		}
		return []string{clean}
	case spec.Kind == npmspec.Registry:
		spec.Want, spec.Alias = "", ""
		return []string{spec.String()}
	}
	for _, address := range spec.URLs {
		match := gitAddress().FindStringSubmatch(address)
		if match != nil && spec.Kind == npmspec.Git && shortHosts[match[1]] != "" {
			names = append(names, shortHosts[match[1]]+strings.TrimSuffix(match[2], ".git"))
		}
	}
	if strings.Contains(spec.Location, ":") || len(names) == 0 {
		names = append(names, spec.Location)
	}
	return names
}
