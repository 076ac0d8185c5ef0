package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"git-loopengine/internal/text"
)

// Config holds git's settings by lower-case key.
type Config map[string]string

// readConfig asks for the listing with NULs, since a value may have several lines.
func readConfig(ctx context.Context, git runner) (Config, error) {
	out, err := git.output(ctx, "config", "--list", "-z")
	config := Config{}
	for _, setting := range splitNUL(out) {
		key, value, hasValue := strings.Cut(setting, "\n")
		if !hasValue {
			value = "true"
		}
		config[key] = value
	}
	return config, err
}

// identity returns the author's or the committer's line of a commit made now. It returns "" for
// anything but a plain name and address, which git itself must then guess at or tidy.
func (c Config) identity(role string) string {
	var parts []string
	for _, part := range []string{"name", "email", "date"} {
		value, set := os.LookupEnv(strings.ToUpper("git_" + role + "_" + part))
		if !set && part != "date" {
			value = cmp.Or(c[role+"."+part], c["user."+part])
		}
		if (value == "") != (part == "date") || value != strings.Trim(value, ` .,:;"'\`) ||
			strings.ContainsAny(value, "<>") || text.OneLine(value) != value || !utf8.ValidString(value) {
			return ""
		}
		parts = append(parts, value)
	}
	now := time.Now()
	return fmt.Sprintf("%s <%s> %d %s", parts[0], parts[1], now.Unix(), now.Format("-0700"))
}

// Bool says whether a setting is there and is not one of git's words for false.
func (c Config) Bool(key string) bool {
	switch strings.ToLower(c[key]) {
	case "", "false", "no", "off", "0":
		return false
	default:
		return true
	}
}

// syncs says whether core.fsync covers a kind of file: "loose-object", "pack" or "index".
func (c Config) syncs(component string) bool {
	groups := []string{component, "added", "all"}
	if component != "index" {
		groups = append(groups, "objects", "committed")
	}
	byDefault, added := component == "pack", component == "loose-object" && c.Bool("core.fsyncobjectfiles")
	for word := range strings.SplitSeq(c["core.fsync"], ",") {
		name, removed := strings.CutPrefix(strings.TrimSpace(word), "-")
		// Git accepts any prefix of a component's name.
		covers := name != "" && slices.ContainsFunc(groups, func(group string) bool {
			return strings.HasPrefix(group, name)
		})
		byDefault = byDefault && name != "none" && (!covers || !removed)
		added = added || covers && !removed
	}
	return byDefault || added
}
