package git

import (
	"context"
	"slices"
	"strings"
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

// variables are the answers of git-var(1).
type variables struct {
	author, committer, pager string
}

// readVariables takes the last line of each name: git lists the settings first, and those may hold any text.
func readVariables(ctx context.Context, git runner) (found variables, err error) {
	out, err := git.line(ctx, "var", "-l")
	fields := map[string]*string{"GIT_AUTHOR_IDENT": &found.author, "GIT_COMMITTER_IDENT": &found.committer, "GIT_PAGER": &found.pager}
	for line := range strings.SplitSeq(out, "\n") {
		if name, value, _ := strings.Cut(line, "="); fields[name] != nil {
			*fields[name] = value
		}
	}
	return found, err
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
		// Git takes the start of a name for the name.
		covers := name != "" && slices.ContainsFunc(groups, func(group string) bool { return strings.HasPrefix(group, name) })
		byDefault = byDefault && name != "none" && (!covers || !removed)
		added = added || covers && !removed
	}
	return byDefault || added
}
