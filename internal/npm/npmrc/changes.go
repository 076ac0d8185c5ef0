package npmrc

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
)

// formatOf finds a settings file by its name, in any case, as some file systems do.
func formatOf(name string) (format, bool) {
	formats := []format{npmrcFormat, pnpmFormat, yarnFormat, yarn1Format, bunFormat, sourcesFormat}
	i := slices.IndexFunc(formats, func(f format) bool { return strings.EqualFold(f.file, path.Base(name)) })
	return formats[max(i, 0)], i >= 0
}

// IsSettingsFile says whether a file of this name can set where packages come from.
func IsSettingsFile(name string) bool {
	_, is := formatOf(name)
	return is
}

// steering matches the keys that decide where a package comes from, who is trusted on the way, and what is sent along.
var steering = text.Pattern(`(?i)registry|proxy|ssl|auth|token|password|release-age|cafile|cert|networksettings|` +
	`unsafehttp|agegate|config$|^(ca|key|scope|prefix|before|tag)$|^allow-|^//|\$\{`)

// Changes says in a phrase each how two versions of a settings file differ in where packages come from.
// It puts in no variable, and of a value it shows at most the host.
func Changes(name string, before, after []byte) []string {
	f, _ := formatOf(name)
	var sides [2]settings
	for i, data := range [][]byte{before, after} {
		decoded, err := text.Decode(data)
		if err == nil {
			sides[i], err = f.parse(decoded)
		}
		if err != nil {
			return []string{"it changed, and could not be read"}
		}
	}
	var changes []string
	for _, key := range sets.SortedKeys(sides[0], sides[1]) {
		was, is := sides[0][key], sides[1][key]
		if slices.Equal(was, is) || !steering().MatchString(key) {
			continue
		}
		if host, rest, _ := strings.Cut(strings.TrimPrefix(key, "//"), "/"); strings.HasPrefix(key, "//") {
			key = "//" + host + "/:" + rest[strings.LastIndexByte(rest, ':')+1:]
		}
		changes = append(changes, key+" "+described(is))
	}
	return changes
}

func described(values []string) string {
	if values == nil {
		return "is no longer set"
	}
	what := "has a new value"
	if address, _, _ := strings.Cut(values[0], "${"); strings.HasPrefix(address, "http") {
		if u, err := url.Parse(address); err == nil && u.Host != "" && (address == values[0] || u.Path != "") {
			what = "is now on " + u.Host
		}
	}
	if variable := unsetVariable(values[0]); variable != "" {
		what += ", with the variable " + variable
	}
	return what
}
