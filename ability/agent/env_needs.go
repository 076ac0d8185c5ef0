package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/finding"
)

// EnvNeed is a variable of one agent, with the abilities that declare it.
type EnvNeed struct {
	EnvVar
	Abilities []string `json:"abilities"`
	// Tools are those of the abilities.
	Tools []string `json:"-"`
}

// ReadEnvNeeds returns what an agent's installed abilities declare, sorted by name.
func ReadEnvNeeds(project fs.FS, a Agent) ([]EnvNeed, error) {
	file := path.Join(a.Dir, RecordFile)
	data, err := fs.ReadFile(project, file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	record, err := ParseRecord(data)
	if findings, broken := errors.AsType[finding.List](err); broken {
		return nil, findings.In(file)
	}
	var declared []EnvVar
	abilities, tools := map[string][]string{}, map[string][]string{}
	for _, item := range record.items {
		vars, err := ParseEnvVars(item.entry.Env)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, item.line, err)
		}
		for _, v := range vars {
			declared, abilities[v.Name] = append(declared, v), append(abilities[v.Name], item.name)
			tools[v.Name] = append(tools[v.Name], item.entry.Tools...)
		}
	}
	var needs []EnvNeed
	for _, v := range CombineEnvVars(declared) {
		needs = append(needs, EnvNeed{v, slices.Compact(abilities[v.Name]), tools[v.Name]})
	}
	slices.SortFunc(needs, func(a, b EnvNeed) int { return strings.Compare(a.Name, b.Name) })
	return needs, nil
}

// NeedsDeclaring reports whether an ability that reads a variable should declare it: it is
// not one that the system, Node or the runtime provides.
func NeedsDeclaring(name string) bool {
	ambient := strings.Fields("APPDATA CI HOME LANG PATH PWD TEMP TMP TMPDIR TZ USER USERPROFILE")
	family, _, _ := strings.Cut(name, "_")
	return ValidEnvName(name) && !slices.Contains(ambient, name) && !slices.Contains([]string{"LOOPENGINE", "NODE", "XDG"}, family)
}
