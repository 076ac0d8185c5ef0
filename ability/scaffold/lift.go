package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/source"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/dotenv"
	"git-loopengine/internal/files"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
)

// Selection names the parts of an agent that are to become a package.
type Selection struct {
	Project       fs.FS
	Agent         agent.Location
	Tools, Skills []string
	// Ignored are the project's paths that git ignores. A folder stands for all below it.
	Ignored []string
	// The rest is what the agent has.
	Rules       *actauth.File
	Specialists *specialist.Set
	EnvNeeds    []ability.EnvNeed
}

type lifter struct {
	*Draft
	Selection
	// scripts are the lifted tools, by where the agent has them.
	scripts map[string]typescript.Script
	size    int64
}

// Lift returns a package of an agent's tools and skills, with their rules, the variables
// that they read and the npm packages that they import. The agent is not changed.
func Lift(name string, selection Selection) (*Draft, error) {
	d, err := newDraft(name)
	if err != nil {
		return nil, err
	}
	l := &lifter{Draft: d, Selection: selection, scripts: map[string]typescript.Script{}}
	for _, step := range []func() error{l.liftTools, l.liftSkills, l.liftRules, l.liftImports, l.liftEnv, d.finish} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (l *lifter) note(format string, values ...any) {
	l.Notes = append(l.Notes, fmt.Sprintf(format, values...))
}

// read returns one of the agent's files, or nil if it has none.
func (l *lifter) read(at string) ([]byte, error) {
	data, err := fs.ReadFile(l.Project, path.Join(l.Agent.Dir, at))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func (l *lifter) unknown(kind, name string, known []string) error {
	return text.Unknown(kind, name, " in the agent "+l.Agent.ID, known, "it has none")
}

// toolFiles maps each tool's name to its file, which a hand-written tool need not be named after.
func (l *lifter) toolFiles() (map[string]string, error) {
	entries, err := fs.ReadDir(l.Project, path.Join(l.Agent.Dir, ability.ToolsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	found := map[string]string{}
	for _, entry := range entries {
		stem, extension, _ := strings.Cut(entry.Name(), ".")
		if entry.IsDir() || stem == "index" || extension != "ts" && extension != "js" {
			continue
		}
		at := path.Join(ability.ToolsDir, entry.Name())
		data, err := l.read(at)
		if err != nil {
			return nil, err
		}
		script := typescript.Scan(data)
		for _, name := range script.ToolNames {
			if found[name] == "" {
				found[name] = at
			}
		}
		if slices.Contains(script.ToolNames, stem) ||
			len(script.ToolNames) == 0 && slices.Contains(script.Exports, agent.Camel(stem)) {
			found[stem] = at
		}
	}
	return found, nil
}

func (l *lifter) liftTools() error {
	found, err := l.toolFiles()
	if err != nil {
		return err
	}
	var names []string
	for name := range found {
		names = append(names, name)
	}
	slices.Sort(names)
	for i, typed := range l.Tools {
		name := strings.TrimSuffix(path.Base(typed), ".ts")
		if l.Tools[i] = name; found[name] == "" {
			return l.unknown("tool", name, names)
		}
		if slices.Contains(specialist.Names(l.Specialists.Specialists), name) {
			return fmt.Errorf("%s only calls the specialist of that name, which would not be in the package\n"+
				"start a package with --specialist, and copy the specialist's files into it", name)
		}
		data, err := l.read(found[name])
		if err != nil {
			return err
		}
		script := typescript.Scan(data)
		export := agent.Camel(name)
		if !slices.Contains(script.Exports, export) && len(script.Exports) == 1 && script.Exports[0] != "default" {
			data = fmt.Appendf(data, "\nexport { %s as %s }\n", script.Exports[0], export)
		}
		if at := ability.ToolPath(name); !slices.Contains(l.manifest.Tools, at) {
			l.manifest.Tools, l.files[at], l.scripts[found[name]] = append(l.manifest.Tools, at),
				file{data: data}, script
		}
	}
	return nil
}

func (l *lifter) liftSkills() error {
	root := path.Join(l.Agent.Dir, ability.SkillsDir)
	var known []string
	_ = fs.WalkDir(l.Project, root, func(at string, _ fs.DirEntry, err error) error { // an agent need not have skills
		if _, missing := fs.Stat(l.Project, path.Join(at, ability.SkillFile)); missing == nil {
			known = append(known, strings.TrimPrefix(at, root+"/"))
			return fs.SkipDir
		}
		return err
	})
	for _, typed := range l.Skills {
		id := path.Clean(strings.ReplaceAll(typed, ":", "/"))
		if !slices.Contains(known, id) {
			return l.unknown("skill", typed, known)
		}
		from, to := path.Join(root, id), path.Join(ability.SkillsDir, id)
		if slices.Contains(l.manifest.Skills, to) {
			continue
		}
		l.manifest.Skills = append(l.manifest.Skills, to)
		if err := fs.WalkDir(l.Project, from, func(at string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			return l.liftAsset(at, to+strings.TrimPrefix(at, from), entry)
		}); err != nil {
			return err
		}
	}
	return nil
}

func (l *lifter) liftAsset(from, to string, entry fs.DirEntry) error {
	name := entry.Name()
	private := name == dotenv.Name || strings.HasPrefix(name, dotenv.Name+".") && name != ".env.example" ||
		slices.Contains([]string{".git", ".npmrc", "node_modules", ".DS_Store"}, name)
	ignored := slices.ContainsFunc(l.Ignored, func(at string) bool { return files.Within(from, at) })
	switch {
	case ignored && slices.Contains(l.manifest.Skills, strings.TrimSuffix(to, "/"+ability.SkillFile)):
		return fmt.Errorf("git ignores %s, so it is not taken for publishing\ncommit the skill first", from)
	case private || ignored:
		l.note("left out %s, which %s",
			from, map[bool]string{true: "does not belong in a package", false: "git ignores"}[private])
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	case entry.IsDir():
		return nil
	case !entry.Type().IsRegular():
		return fmt.Errorf("%s is not a regular file, and a package holds no others\nput a copy of the file there", from)
	}
	info, err := entry.Info()
	if err != nil {
		return err
	}
	if l.size += info.Size(); l.size > source.MaxUnpackedBytes {
		return fmt.Errorf("with %s the skills are past a package's limit of %d MiB", from, source.MaxUnpackedBytes>>20)
	}
	data, err := fs.ReadFile(l.Project, from)
	l.files[to] = file{data, info.Mode()&0o100 != 0}
	return err
}
