package npmspec

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"git-loopengine/internal/npm/npmrange"
)

const (
	// registryScheme starts a spec that names its registry: registry+URL#name@version.
	registryScheme = "registry+"
	maxLength      = 8192
)

// Parse reads a spec. Its errors never repeat a part that could be a credential.
func Parse(text string) (Spec, error) {
	text = strings.TrimSpace(text)
	s, err := parse(text)
	written := s.String()
	if err == nil && (written != strings.TrimSpace(written) || s.Subdir != strings.TrimSpace(s.Subdir)) {
		err = errors.New("a path in it starts or ends with a space, which would be lost when it is recorded")
	}
	switch {
	case err == nil:
		return s, nil
	case strings.ContainsAny(text, ":?") || len(text) > maxLength:
		return Spec{}, fmt.Errorf("the spec is not valid: %w", err)
	}
	return Spec{}, fmt.Errorf("the spec %q is not valid: %w", text, err)
}

func parse(text string) (Spec, error) {
	switch {
	case text == "":
		return Spec{}, errors.New("it is empty")
	case len(text) > maxLength:
		return Spec{}, fmt.Errorf("it is longer than %d bytes", maxLength)
	case !isPlainText(text):
		return Spec{}, errors.New("it holds a control character")
	case strings.HasPrefix(text, "s3::"), strings.HasPrefix(text, "gcs::"):
		return parseBucket(text)
	case strings.HasPrefix(text, registryScheme):
		return parseNamedRegistry(text)
	case strings.HasPrefix(text, "s3://"), strings.HasPrefix(text, "gs://"):
		return Spec{}, errors.New("write s3::https://s3.REGION.amazonaws.com/BUCKET/KEY or " +
			"gcs::https://www.googleapis.com/storage/v1/BUCKET/KEY")
	case strings.HasPrefix(text, "git::"):
		return Spec{}, errors.New("write git+URL#REF::path:FOLDER for a git repository")
	case scheme(text) != "", isPath(text):
		return parseSource("", text)
	case isSCP(text):
		return parseGitURL("git+ssh://" + text)
	}
	name, rest, hasVersion := cutName(text)
	switch {
	case name[0] != '@' && (hasSlash(name) || isTarball(name)), !hasVersion && !ValidName(name) && hasSlash(name):
		return parseSource("", text)
	case !ValidName(name):
		return Spec{}, errors.New("it is not a package name, a path or a URL")
	}
	return parseSource(name, strings.TrimSpace(rest))
}

// parseSource reads what follows "name@", or a whole spec that has no name.
func parseSource(name, text string) (s Spec, err error) {
	switch protocol := scheme(text); {
	case isPath(text):
		s, err = parsePath(text)
	case protocol == "npm":
		s, err = parse(text[len("npm:"):])
		if err == nil && (s.Kind != Registry || s.Alias != "" || s.Location != "") {
			err = errors.New("npm: must be followed by the name of a registry package")
		}
		s.Alias = "npm:"
	case isShorthand(text):
		s, err = parseShortcut("github", text, "")
	case hostNamed(protocol) != nil:
		s, err = parseShortcut(protocol, text[len(protocol)+1:], protocol+":")
	case protocol != "", strings.Contains(text, "://"):
		s, err = parseURL(protocol, text)
	case isSCP(text):
		s, err = parseGitURL("git+ssh://" + text)
	case hasSlash(text) || isTarball(text):
		s, err = parsePath(text)
	default:
		return parseRegistry(name, text)
	}
	if name != "" {
		s.Alias = name + "@" + s.Alias
	}
	return s, err
}

func parseRegistry(name, want string) (Spec, error) {
	want = strings.TrimSpace(want)
	if _, err := npmrange.Parse(want); err != nil && !urlSafe(want) {
		return Spec{}, errors.New("what follows the @ is not a version, a range or a tag")
	}
	return Spec{Kind: Registry, Name: name, Want: want}, nil
}

func parseNamedRegistry(text string) (Spec, error) {
	address, rest, _ := strings.Cut(strings.TrimPrefix(text, registryScheme), "#")
	name, want, _ := cutName(rest)
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" ||
		!ValidName(name) {
		return Spec{}, errors.New("write registry+URL#name@version, and keep credentials in .npmrc")
	}
	s, err := parseRegistry(name, want)
	s.Location = strings.TrimRight(address, "/") + "/"
	return s, err
}

func parsePath(text string) (s Spec, err error) {
	s.Kind = Path
	if before, checksum, ok := strings.Cut(text, "?checksum="); ok {
		text, s.Checksum, s.Query = before, checksum, "checksum="+checksum
	}
	if s.Location, s.Subdir, err = cutSubdir(text, false); err != nil {
		return s, err
	}
	if s.Location != text && !isPath(text) {
		s.Location = "./" + s.Location // on its own, orders.zip would be the name of a package
	}
	s.Path = s.Location
	if hasPrefixFold(s.Path, "file:") {
		s.Path = pathOfFileURL(s.Path[len("file:"):])
	}
	return s, nil
}

// pathOfFileURL takes what follows "file:". Like npm, it reads file:///../x as relative and file://x as absolute.
func pathOfFileURL(text string) string {
	rest := strings.TrimLeft(text, "/")
	first, _, _ := strings.Cut(rest, "/")
	switch {
	case text == "":
		return "."
	case rest == text, first == ".", first == "..", first == "~", filepath.VolumeName(rest) != "":
		return rest
	}
	return "/" + rest
}

func parseURL(protocol, text string) (Spec, error) {
	switch protocol {
	case "git", "git+ssh", "git+https", "git+http", "git+file", "git+ftp", "git+rsync":
		return parseGitURL(protocol + text[len(protocol):])
	case "http", "https", "ssh":
		if s, ok, err := parseHostedURL(text); ok {
			return s, err
		}
		if protocol == "ssh" {
			return Spec{}, errors.New("write git+ssh:// for a git repository")
		}
		return parseArchiveURL(Web, text)
	}
	return Spec{}, errors.New("its scheme is unknown; file:, npm:, https:, git+https:, git+ssh:, git+file:, github:, " +
		"s3:: and gcs:: are known")
}

func parseBucket(text string) (Spec, error) {
	service, address, _ := strings.Cut(text, "::")
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	s, err := parseArchiveURL(Bucket, address)
	if err != nil {
		return s, err
	}
	s.Location, s.URLs[0] = service+"::"+s.Location, service+"::"+s.URLs[0]
	return s, nil
}

// recordable are the query parameters known to say what to fetch. Any other may be a credential.
var recordable = []string{
	"archive", "at", "aws_profile", "checksum", "download", "file", "filename", "format", "name",
	"path", "raw", "ref", "ref_type", "region", "sha", "tag", "v", "version", "versionid",
}

func parseArchiveURL(kind Kind, text string) (Spec, error) {
	s := Spec{Kind: kind}
	text, _, _ = strings.Cut(text, "#")
	text, query, _ := strings.Cut(text, "?")
	u, err := url.Parse(text)
	if err != nil || u.Host == "" {
		return s, errMalformedURL
	}
	var recorded, sent []string
	anyName := kind == Bucket
	for parameter := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		parameter = strings.ReplaceAll(parameter, " ", "%20")
		key, value, hasValue := strings.Cut(parameter, "=")
		switch {
		case slices.Contains(recordable, strings.ToLower(key)):
			// Some servers read a semicolon as they do an ampersand.
			kept, _, more := strings.Cut(parameter, ";")
			if recorded = append(recorded, kept); more {
				s.Withheld = append(s.Withheld, "what follows "+key)
			}
		case hasValue:
			s.Withheld = append(s.Withheld, key)
		default:
			s.Withheld = append(s.Withheld, "query")
		}
		switch key {
		case "checksum":
			if s.Checksum, err = url.QueryUnescape(value); err != nil {
				return s, errMalformedURL
			}
		case "archive":
			anyName = true
		default:
			sent = append(sent, parameter)
		}
	}
	escapedPath, subdir, err := cutSubdir(u.EscapedPath(), anyName)
	whole := url.URL{Scheme: u.Scheme, User: u.User, Host: u.Host}
	s.URLs = []string{whole.String() + escapedPath + prefixed("?", strings.Join(sent, "&"))}
	s.Location, s.Subdir, s.Query = withoutCredentials(whole)+escapedPath, subdir, strings.Join(recorded, "&")
	return s, err
}

var errMalformedURL = errors.New("its URL is malformed")

// withoutCredentials keeps only the user name that ssh needs. Over http that is often a token.
func withoutCredentials(u url.URL) string {
	if u.User != nil && strings.HasSuffix(u.Scheme, "ssh") {
		u.User = url.User(u.User.Username())
	} else {
		u.User = nil
	}
	u.RawQuery, u.ForceQuery = "", false
	return u.String()
}

// cutSubdir splits "archive//subdir". Unless anyName is set, only a "//" after an archive's suffix counts.
func cutSubdir(text string, anyName bool) (archive, subdir string, err error) {
	for i := range len(text) {
		before := text[:i]
		if strings.HasPrefix(text[i:], "//") && (anyName || isTarball(before) || hasSuffixFold(before, ".zip")) {
			subdir, err = cleanSubdir(text[i:])
			return before, subdir, err
		}
	}
	return text, "", nil
}

func cleanSubdir(text string) (string, error) {
	parts := slices.DeleteFunc(strings.Split(text, "/"), func(part string) bool { return part == "" || part == "." })
	if slices.Contains(parts, "..") {
		return "", errors.New("its subfolder leads outside the source")
	}
	return strings.Join(parts, "/"), nil
}

// cutName splits at the first @ that does not start a scope.
func cutName(text string) (name, rest string, found bool) {
	if at := strings.Index(strings.TrimPrefix(text, "@"), "@"); at >= 0 {
		if text[0] == '@' {
			at++
		}
		return text[:at], text[at+1:], true
	}
	return text, "", false
}

// scheme returns the URL scheme of text in lower case, or nothing.
func scheme(text string) string {
	name, _, found := strings.Cut(text, ":")
	name = strings.ToLower(name)
	if plain := strings.TrimPrefix(name, "git+"); !found || plain == "" || strings.Trim(plain, letters) != "" {
		return ""
	}
	return name
}

func isPath(text string) bool {
	protocol := scheme(text)
	return protocol == "file" || len(protocol) == 1 || strings.HasPrefix(text, "~/") ||
		strings.IndexAny(text, "./"+string(filepath.Separator)) == 0
}

func isTarball(text string) bool {
	return hasSuffixFold(text, ".tgz") || hasSuffixFold(text, ".tar.gz") || hasSuffixFold(text, ".tar")
}

func hasSuffixFold(s, suffix string) bool {
	return len(s) >= len(suffix) && strings.EqualFold(s[len(s)-len(suffix):], suffix)
}

func hasSlash(text string) bool {
	return strings.Contains(filepath.ToSlash(text), "/")
}

func isPlainText(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsGraphic(r) })
}
