// Package npmspec reads package specs: npm's grammar, plus buckets, zip archives and their subfolders.
// It does no I/O.
package npmspec

import (
	"net/url"
	"path"
	"slices"
	"strings"
)

// Kind is the sort of source that a spec names.
type Kind int

// The kinds of source.
const (
	Registry Kind = iota
	Git
	// Path is a folder or an archive on this machine.
	Path
	// Web is an archive at an http(s) URL.
	Web
	// Bucket is an archive in S3 or Google Cloud Storage.
	Bucket
)

// Spec is a parsed spec. Only URLs may hold credentials, and String never writes those.
type Spec struct {
	Kind Kind
	// Alias is the "name@" or "name@npm:" in front, which has no say in what is fetched.
	Alias string
	// Location is where the package is, as typed but without credentials or a choice of version.
	// A registry spec has one only if it names its registry.
	Location string
	// URLs are the addresses to try, in order.
	URLs []string
	// Path is the path on this machine as typed: absolute, relative or under "~/".
	Path string
	// Subdir is the package's folder inside the repository or archive.
	Subdir string

	// Name is the package to ask a registry for, and Want its version, range or tag, if any.
	Name, Want string

	// Ref is a git branch, tag or commit id, and Range a range of version tags.
	Ref, Range string
	// Tag is the git tag that led to the commit in Ref.
	Tag string

	// Query is the part of a URL's query that can be recorded. Withheld names the other parameters.
	Query    string
	Withheld []string
	// Checksum is the value of "?checksum=".
	Checksum string
}

// String writes the spec so that it can be committed, and parsed again.
func (s Spec) String() string {
	switch s.Kind {
	case Registry:
		name := s.Name + prefixed("@", s.Want)
		if s.Location != "" {
			return registryScheme + s.Location + "#" + name
		}
		return s.Alias + name
	case Git:
		parts := []string{
			escape(s.Ref), prefixed("semver:", escape(s.Range)), prefixed("path:", escape(s.Subdir)),
			prefixed("tag:", escape(s.Tag)),
		}
		parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
		return s.Alias + s.Location + prefixed("#", strings.Join(parts, "::"))
	}
	return s.Alias + s.Location + prefixed("//", s.Subdir) + prefixed("?", s.Query)
}

// Local reports whether the source is on this machine.
func (s Spec) Local() bool {
	return s.Path != ""
}

// WithPath returns a local spec moved to another slash-separated relative path.
func (s Spec) WithPath(relative string) Spec {
	if first, _, _ := strings.Cut(relative, "/"); first != "." && first != ".." {
		relative = "./" + relative
	}
	if path.Clean(s.Path) == path.Clean(relative) {
		return s
	}
	s.Path = relative
	switch {
	case s.Kind == Git:
		s.Location = "git+file:" + (&url.URL{Path: relative}).EscapedPath()
	case hasPrefixFold(s.Location, "file:"):
		s.Location = "file:" + relative
	default:
		s.Location = relative
	}
	return s
}

// IsCommit reports whether ref is a whole commit id.
func IsCommit(ref string) bool {
	return (len(ref) == 40 || len(ref) == 64) && MayBeCommit(ref)
}

// MayBeCommit reports whether ref looks like a commit id or the start of one.
func MayBeCommit(ref string) bool {
	return len(ref) >= 4 && strings.Trim(ref, "0123456789abcdefABCDEF") == ""
}

// ValidName reports whether npm accepts a package name, by its rules for old packages.
func ValidName(name string) bool {
	if scoped, ok := strings.CutPrefix(name, "@"); ok {
		scope, rest, _ := strings.Cut(scoped, "/")
		return urlSafe(scope) && urlSafe(rest) && rest[0] != '.'
	}
	return urlSafe(name) && !strings.ContainsAny(name[:1], "._-") &&
		!strings.EqualFold(name, "node_modules") && !strings.EqualFold(name, "favicon.ico")
}

// urlSafe reports whether s is not empty and JavaScript's encodeURIComponent leaves it alone.
func urlSafe(s string) bool {
	return s != "" && strings.Trim(s, letters+"0123456789-_.!~*'()") == ""
}

const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

func escape(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "%", "%25"), ":", "%3A")
}

func prefixed(prefix, s string) string {
	if s == "" {
		return ""
	}
	return prefix + s
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}
