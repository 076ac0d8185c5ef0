package git

import (
	"context"
	"strings"
)

// Config holds git's settings by lower-case key, and the variables of git-var(1) by their names.
type Config map[string]string

// readConfig uses `git var -l`, which gives the settings and the identity in one process.
func readConfig(ctx context.Context, runner Runner) (Config, error) {
	out, err := runner.Line(ctx, "var", "-l")
	config := Config{}
	for line := range strings.SplitSeq(out, "\n") {
		key, value, hasValue := strings.Cut(line, "=")
		if !hasValue {
			value = "true"
		}
		config[key] = value
	}
	return config, err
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
