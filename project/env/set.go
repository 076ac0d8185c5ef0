package env

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/dotenv"
	"git-loopengine/internal/files"
	"git-loopengine/internal/git"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
	"git-loopengine/project"
)

// MaxValueSize is the most that is taken as a value.
const MaxValueSize = 1 << 20

// Target is the file that a variable is to be written to.
type Target struct {
	agent.EnvVar
	// File is a path in the repository, and Key the name in it, which may have an agent's prefix.
	File, Key string
	// Near has declared names that resemble one which is not declared.
	Near []string

	declared bool
	locator  *project.Locator
	// agents are those that the value is meant for.
	agents []*project.Agent
}

// Locate chooses the file for a variable, and refuses one that git would track. It needs no
// value, so that nobody types a secret in vain. The agent's id may be "".
func Locate(l *project.Locator, agentID, name string) (*Target, error) {
	dir, errProject := l.Project(l.Disk)
	agents, err := l.Disk.Agents(dir)
	if err = cmp.Or(errProject, err); err != nil {
		return nil, err
	}
	var only *project.Agent
	if agentID != "" || l.AgentHere() != "" {
		if only, err = l.Agent(l.Disk, agentID); err != nil {
			return nil, err
		}
	}
	all, err := List(l, agents)
	if err != nil {
		return nil, err
	}
	t := &Target{EnvVar: agent.EnvVar{Name: name}, File: dotenv.Name, Key: name, locator: l}
	if err := t.choose(all, agents, only); err != nil {
		return nil, err
	}
	if t.agents = agents; only != nil {
		t.agents = []*project.Agent{only}
	}
	shared := t.File == dotenv.Name
	if t.File = path.Join(dir, t.File); !shared {
		if err := t.checkOwn(path.Join(dir, dotenv.Name), agents); err != nil {
			return nil, err
		}
	}
	return t, t.checkIgnored()
}

func (t *Target) choose(all []Status, agents []*project.Agent, only *project.Agent) error {
	name := t.Name
	var users, others []Status
	var names []string
	var declared []agent.EnvVar
	for _, status := range all {
		switch names = append(names, status.Name); {
		case status.Name != name:
		case only == nil || only.ID == status.Agent:
			users, declared = append(users, status), append(declared, status.EnvVar)
		default:
			others = append(others, status)
		}
	}
	if t.declared = len(users) > 0; t.declared {
		t.EnvVar = agent.CombineEnvVars(declared)[0]
	} else {
		t.Near = slices.DeleteFunc(text.Near(name, names), func(near string) bool { return near == name })
	}

	switch {
	case only != nil:
		route := agent.RouteUnknown
		if t.declared {
			route = users[0].route
		}
		// Where no tool shows how it reads a shared variable, a library may take it from the process.
		alone := t.Scope == agent.ScopeShared && users[0].Where != ownFile(only.ID) &&
			(len(agents) == 1 || route == agent.RouteUnknown && len(others) == 0)
		if err := t.chooseFor(only.ID, route, alone, all); err != nil || t.File != dotenv.Name || len(agents) == 1 {
			return err
		}
		return t.refuseOtherReaders(only)
	case len(users) == 1 && (t.Scope == agent.ScopeAgent || users[0].Where == ownFile(users[0].Agent)):
		return t.chooseFor(users[0].Agent, users[0].route, false, all)
	case t.declared && !slices.ContainsFunc(users, func(s Status) bool {
		return s.Scope != agent.ScopeAgent || s.route == agent.RouteProcess
	}):
		return fmt.Errorf("each agent needs its own %s\n"+
			"run `git loopengine env set %[1]s --agent %s`, and so on for the others",
			name, text.ShellWord(users[0].Agent))
	}
	return nil
}

func ownFile(agentID string) string { return path.Join(agent.AgentsDir, agentID, dotenv.Name) }

// chooseFor picks the place that one agent's tools read, and refuses one that another agent reads too.
func (t *Target) chooseFor(id string, route agent.EnvRoute, alone bool, all []Status) error {
	switch {
	case route == agent.RoutePrefixed:
		t.Key = agent.PrefixedName(path.Base(id), t.Name)
	case route != agent.RouteProcess && !alone:
		t.File = ownFile(id)
		return nil
	}
	for _, other := range all {
		if other.Agent != id &&
			(other.Name == t.Key || agent.PrefixedName(path.Base(other.Agent), other.Name) == t.Key) {
			return fmt.Errorf("the tools of %s read %s from the process, which %s shares, so nothing was written\n"+
				"run `git loopengine env set %[2]s` to change it for both",
				id, t.Key, other.Agent)
		}
	}
	return nil
}

// refuseOtherReaders looks for hand-written code, which declares nothing, that may read the project's value.
func (t *Target) refuseOtherReaders(only *project.Agent) error {
	readers, err := t.locator.Repo.Worktree.FilesWith([]string{t.Key}, typescript.ScriptExtensions)
	for _, file := range readers {
		if files.Within(file, path.Join(only.Project, agent.AgentsDir)) && !only.Contains(file) {
			return fmt.Errorf("%s would get %s from the project's .env, and %s names it too, so nothing was written\n"+
				"run `git loopengine env set %[2]s` to change it for all", only.ID, t.Key, file)
		}
	}
	return err
}

// checkOwn refuses an agent's file that a link makes the project's or another agent's too.
func (t *Target) checkOwn(projectFile string, agents []*project.Agent) error {
	others := []string{projectFile}
	for _, a := range agents {
		others = append(others, a.Path(dotenv.Name))
	}
	own, missing := os.Stat(t.path())
	for _, other := range others {
		info, err := os.Stat(t.locator.Path(other))
		if missing == nil && err == nil && other != t.File && os.SameFile(own, info) {
			return fmt.Errorf("%s and %s are one file, so the value would reach other agents; nothing was written\n"+
				"put a copy in place of the link", t.File, other)
		}
	}
	return nil
}

func (t *Target) path() string { return t.locator.Path(t.File) }

func (t *Target) checkIgnored() error {
	// What counts is the file that gets the value, wherever links lead.
	file := t.path()
	if dir, err := filepath.EvalSymlinks(filepath.Dir(file)); err == nil {
		file = filepath.Join(dir, dotenv.Name)
	}
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	} else if _, err := os.Lstat(file); err == nil {
		return fmt.Errorf("%s is a link to a file that does not exist\ncreate that file, or delete the link", t.File)
	}
	if relative, _ := filepath.Rel(t.locator.Top, file); filepath.IsLocal(relative) {
		file = filepath.ToSlash(relative)
	} else {
		return nil
	}
	const refusal = ", so the value could end up in a commit; nothing was written\nat the top of the repository, run "
	ignore := "`echo " + text.ShellWord(path.Base(file)) + " >> .gitignore`"
	switch exposure, err := t.locator.Repo.Worktree.Exposure(file); {
	case err != nil:
		return err
	case exposure == git.Tracked:
		return fmt.Errorf("git tracks %s"+refusal+"`git rm --cached %s` and %s", file, text.ShellWord(file), ignore)
	case exposure == git.NotIgnored:
		return fmt.Errorf("git does not ignore %s"+refusal+"%s", file, ignore)
	}
	return nil
}

// ValueOf returns the value that was typed or piped: without a byte order mark, with LF for
// CRLF, and without the line end that closes it. Its errors never quote the value.
func (t *Target) ValueOf(input []byte) (string, error) {
	decoded, err := text.Decode(input)
	if err != nil {
		return "", err
	}
	value := strings.TrimSuffix(strings.ReplaceAll(string(decoded), "\r\n", "\n"), "\n")
	switch {
	case len(input) > MaxValueSize:
		return "", fmt.Errorf("the value is past the limit of %d MiB, so nothing was written", MaxValueSize>>20)
	case value == "":
		return "", fmt.Errorf("no value was given, so nothing was written\nto set %s to nothing, add --empty", t.Name)
	case t.declared && !t.Multiline && strings.Contains(value, "\n"):
		return "", fmt.Errorf("%s takes one line and was given several, so nothing was written", t.Name)
	case !t.Allows(value):
		return "", fmt.Errorf("%s must be one of %s, so nothing was written",
			t.Name, text.OneLine(strings.Join(t.Options, ", ")))
	}
	return value, nil
}

// Write sets the variable, in a file that only its owner can read if it is new. It returns
// the agents that still take another value, or none.
func (t *Target) Write(value string) (unaffected []Status, err error) {
	current, err := os.ReadFile(t.path())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	next, err := dotenv.Set(current, t.Key, value)
	if err != nil {
		return nil, fmt.Errorf("%s was not changed: %w", t.File, err)
	}
	if err := files.Write(t.path(), next, 0o600); err != nil {
		return nil, err
	}
	all, err := List(t.locator, t.agents)
	return slices.DeleteFunc(all, func(s Status) bool {
		return s.Name != t.Name || path.Join(s.Project, strings.TrimSuffix(s.Where, " as "+t.Key)) == t.File
	}), err
}
