package npmspec

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"git-loopengine/internal/npm/npmrange"
)

// host is a site whose repositories have a shortcut, such as github:org/repo.
type host struct {
	shortcut, domain string
	// download is the path element after the repository that marks a file's URL.
	download string
}

var hosts = []host{
	{"github", "github.com", ""},
	{"gitlab", "gitlab.com", ""},
	{"bitbucket", "bitbucket.org", "get"},
	{"gist", "gist.github.com", "raw"},
	{"sourcehut", "git.sr.ht", "archive"},
}

func hostNamed(name string) *host {
	if i := slices.IndexFunc(hosts, func(h host) bool { return name == h.shortcut }); i >= 0 {
		return &hosts[i]
	}
	return nil
}

// addresses returns where a repository is by https and by ssh.
func (h host) addresses(repository string) (https, ssh string) {
	repository = strings.TrimSuffix(repository, ".git")
	if h.shortcut == "gist" {
		repository = repository[strings.LastIndex(repository, "/")+1:]
	}
	if h.shortcut != "sourcehut" {
		repository += ".git"
	}
	return "https://" + h.domain + "/" + repository, "git@" + h.domain + ":" + repository
}

// isShorthand reports whether text is GitHub's org/repo.
func isShorthand(text string) bool {
	repository, _, _ := strings.Cut(text, "#")
	org, name, _ := strings.Cut(repository, "/")
	return org != "" && name != "" && !strings.Contains(name, "/") && !strings.ContainsAny(repository, " @:")
}

// isSCP reports whether text is user@host.tld:path.
func isSCP(text string) bool {
	user, rest, _ := strings.Cut(text, "@")
	machine, path, _ := strings.Cut(rest, ":")
	return user != "" && path != "" && strings.Contains(strings.Trim(machine, "."), ".") &&
		!strings.ContainsAny(user+machine, "/#")
}

func parseShortcut(shortcut, text, typedPrefix string) (Spec, error) {
	repository, fragment, _ := strings.Cut(text, "#")
	repository = strings.TrimLeft(repository[strings.LastIndex(repository, "@")+1:], "/")
	if slices.ContainsFunc(strings.Split(repository, "/"), func(part string) bool { return !urlSafe(part) }) {
		return Spec{}, errors.New("write " + shortcut + ":owner/repository, or ./ before a path")
	}
	https, ssh := hostNamed(shortcut).addresses(repository)
	return withFragment(Spec{Location: typedPrefix + repository, URLs: []string{https, ssh}}, fragment)
}

// parseHostedURL reads the address of a repository's page on a known site. Other URLs there are downloads.
func parseHostedURL(text string) (s Spec, ok bool, err error) {
	text, fragment, _ := strings.Cut(text, "#")
	u, err := url.Parse(text)
	if err != nil {
		return s, true, errMalformedURL
	}
	i := slices.IndexFunc(hosts, func(h host) bool { return h.domain == strings.TrimPrefix(u.Host, "www.") })
	if i < 0 {
		return s, false, nil
	}
	site, parts := hosts[i], strings.Split(strings.Trim(u.EscapedPath(), "/"), "/")
	switch {
	case slices.Contains(parts, ""), len(parts) < 2 && site.shortcut != "gist":
		return s, false, nil
	case site.shortcut == "gitlab":
		if slices.Contains(parts, "-") || slices.Contains(parts, "archive.tar.gz") || parts[0] == "api" {
			return s, false, nil
		}
	case len(parts) <= 2:
	case site.shortcut == "github" && parts[2] == "tree" && len(parts) > 3:
		parts, fragment = parts[:2], strings.Join(parts[3:], "/")
	case site.shortcut == "github", parts[2] == site.download:
		return s, false, nil
	default:
		parts = parts[:2]
	}
	repository := strings.Join(parts, "/")
	https, ssh := site.addresses(repository)
	origin := url.URL{Scheme: u.Scheme, User: u.User, Host: site.domain}
	s = Spec{Location: withoutCredentials(origin) + "/" + repository, URLs: []string{https, ssh}}
	if u.User != nil || u.Scheme == "ssh" {
		s.URLs = []string{origin.String() + "/" + repository}
	}
	s, err = withFragment(s, fragment)
	return s, true, err
}

func parseGitURL(text string) (Spec, error) {
	text, fragment, _ := strings.Cut(text, "#")
	if rest, ok := strings.CutPrefix(text, "git+file:"); ok {
		path, err := url.PathUnescape(rest)
		if err != nil || !isPlainText(path) {
			return Spec{}, errMalformedURL
		}
		return withFragment(Spec{Location: text, Path: pathOfFileURL(strings.TrimPrefix(path, "//localhost"))},
			fragment)
	}
	if address, ok := strings.CutPrefix(text, "git+ssh://"); ok && hasSCPColon(address) {
		login, path, _ := strings.Cut(address, ":")
		// Git would read a leading dash as an option, and a second colon as the name of a helper program.
		if slices.ContainsFunc(strings.Split(login, "@"), func(part string) bool {
			return !urlSafe(part) || part[0] == '-'
		}) ||
			path == "" || strings.ContainsAny(path[:1], ":-") || strings.HasPrefix(path, "//") {
			return Spec{}, errMalformedURL
		}
		return withFragment(Spec{Location: text, URLs: []string{address}}, fragment)
	}
	u, err := url.Parse(text)
	if err != nil || !isHost(u) || strings.HasPrefix(u.User.Username(), "-") {
		return Spec{}, errMalformedURL
	}
	return withFragment(Spec{Location: withoutCredentials(*u), URLs: []string{strings.TrimPrefix(u.String(), "git+")}},
		fragment)
}

// isHost is stricter than net/url, which allows colons that git would take for the start of a path.
func isHost(u *url.URL) bool {
	return u.Hostname() != "" && u.Host[0] != '-' && !strings.HasSuffix(u.Host, ":") &&
		(u.Host[0] == '[' || !strings.Contains(u.Hostname(), ":"))
}

// hasSCPColon reports whether a colon in address starts a path, and not a port or a password.
func hasSCPColon(address string) bool {
	authority, _, _ := strings.Cut(address, "/")
	_, after, found := strings.Cut(authority, ":")
	isPort := after != "" && strings.Trim(after, "0123456789") == ""
	return found && !isPort && !strings.ContainsAny(after, "@]")
}

// withFragment completes a git spec from "ref::path:dir" or "semver:range::path:dir".
func withFragment(s Spec, fragment string) (Spec, error) {
	s.Kind = Git
	for part := range strings.SplitSeq(fragment, "::") {
		key, value, keyed := strings.Cut(part, ":")
		var field *string
		switch {
		case !keyed:
			field, value = &s.Ref, part
		case key == "semver":
			field = &s.Range
			if value = strings.TrimSpace(value); value == "" {
				value = "*"
			}
		case key == "path":
			field = &s.Subdir
		case key == "tag":
			field = &s.Tag
		default:
			return s, errors.New("after # write REF or semver:RANGE, and for a folder ::path:FOLDER")
		}
		value, err := url.PathUnescape(value)
		if err != nil || !isPlainText(value) {
			return s, errMalformedURL
		}
		if *field != "" {
			return s, errors.New("a part after # is given twice")
		}
		*field = strings.TrimSpace(value)
	}
	if s.Ref != "" && s.Range != "" {
		return s, errors.New("it has both a ref and a semver: range")
	}
	if _, err := npmrange.Parse(s.Range); err != nil {
		return s, err
	}
	if strings.HasPrefix(s.Ref, "-") || strings.ContainsAny(s.Ref, ` ~^:?*[\`) || strings.Contains(s.Ref, "..") ||
		strings.Contains(s.Ref, "@{") {
		return s, errors.New("what follows # is not the name of a branch, tag or commit; " +
			"a range is written #semver:RANGE")
	}
	var err error
	s.Subdir, err = cleanSubdir(s.Subdir)
	return s, err
}
