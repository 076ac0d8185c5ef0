package gitops

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/ability/toolindex"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
)

// Agent is an agent as one tree of the repository has it. It parses each of its files once.
type Agent struct {
	agent.Location
	// Project is the project's path in the repository.
	Project string
	// Root is the whole repository's tree.
	Root git.Tree

	Index  func() (*toolindex.Index, error)
	Rules  func() (*actauth.File, error)
	Record func() (*record.Record, error)
	// Abilities are sorted by name.
	Abilities func() ([]Installed, error)

	repo     *git.Repo
	installs func() (map[string]*ability.Lock, error)
}

// Installed is an ability of an agent. It has a trailer file, an entry in the record, or both.
type Installed struct {
	Agent *Agent
	Name  string
	// Lock is nil without a trailer file, and Entry without an entry.
	Lock  *ability.Lock
	Entry *record.Entry
}

// NeedsAdoption says that another installer put the ability there, or has changed it since we did.
func (i Installed) NeedsAdoption() bool {
	return i.Entry != nil && (i.Lock == nil || !i.Lock.Matches(*i.Entry))
}

// NewAgent returns an agent as root has it.
func NewAgent(repo *git.Repo, root git.Tree, project string, where agent.Location) *Agent {
	a := &Agent{Location: where, Project: project, Root: root, repo: repo}
	a.Index = parseOnce(a, agent.IndexFile, toolindex.Parse)
	a.Record = parseOnce(a, agent.RecordFile, record.Parse)
	a.Rules = parseOnce(a, agent.RulesFile, parseRules)
	a.installs = sync.OnceValues(a.readTrailerFiles)
	a.Abilities = sync.OnceValues(a.readAbilities)
	return a
}

// parseRules fails only for a file that cannot be read at all. One faulty rule is for `check` to report.
func parseRules(data []byte) (*actauth.File, error) {
	file, findings := actauth.Parse(data)
	unreadable := []string{actauth.IDSyntax, actauth.IDConflictMarker, actauth.IDTooLarge, actauth.IDDuplicateKey, actauth.IDShape}
	return file, slices.DeleteFunc(findings, func(f finding.Finding) bool { return !slices.Contains(unreadable, f.ID) }).Err()
}

func parseOnce[T any](a *Agent, file string, parse func([]byte) (T, error)) func() (T, error) {
	return sync.OnceValues(func() (parsed T, err error) {
		data, err := a.Content(file)
		if err == nil {
			parsed, err = parse(data)
		}
		return parsed, a.placed(file, err)
	})
}

// At returns the same agent in another tree.
func (a *Agent) At(root git.Tree) *Agent {
	if root.ID == a.Root.ID {
		return a
	}
	moved := NewAgent(a.repo, root, a.Project, a.Location)
	// What is the same in both trees is parsed once. An error reading either comes again when the file is needed.
	same := func(file string) bool {
		same, _ := a.Root.SameAt(root, a.Path(file))
		return same
	}
	if same(agent.IndexFile) {
		moved.Index = a.Index
	}
	if same(agent.RulesFile) {
		moved.Rules = a.Rules
	}
	if same(agent.RecordFile) {
		moved.Record = a.Record
	}
	if same(agent.LockDir) {
		moved.installs = a.installs
	}
	return moved
}

// Path returns the place in the repository of a path in the agent's folder.
func (a *Agent) Path(relative string) string {
	return path.Join(a.Project, a.Dir, relative)
}

// Folder returns the agent's folder.
func (a *Agent) Folder() (git.Tree, error) {
	return a.Root.Subtree(a.Path(""))
}

// Content returns a file of the agent's folder, or nil when there is none.
func (a *Agent) Content(relative string) ([]byte, error) {
	return a.Root.Content(a.Path(relative))
}

// placed gives a parser's findings the file that they are about.
func (a *Agent) placed(file string, err error) error {
	if findings, ok := errors.AsType[finding.List](err); ok {
		return findings.In(a.Path(file))
	}
	return err
}

// Ability returns one of the agent's abilities.
func (a *Agent) Ability(name string) (found Installed, ok bool, err error) {
	abilities, err := a.Abilities()
	if i := slices.IndexFunc(abilities, func(i Installed) bool { return i.Name == name }); i >= 0 {
		return abilities[i], true, nil
	}
	return Installed{}, false, err
}

func (a *Agent) readAbilities() ([]Installed, error) {
	record, err := a.Record()
	if err != nil {
		return nil, err
	}
	installs, err := a.installs()
	if err != nil {
		return nil, err
	}
	names := slices.AppendSeq(record.Names(), maps.Keys(installs))
	slices.Sort(names)
	var abilities []Installed
	for _, name := range slices.Compact(names) {
		installed := Installed{Agent: a, Name: name, Lock: installs[name]}
		if entry, recorded := record.Get(name); recorded {
			installed.Entry = &entry
		}
		abilities = append(abilities, installed)
	}
	return abilities, nil
}

func (a *Agent) readTrailerFiles() (map[string]*ability.Lock, error) {
	folder, err := a.Root.Subtree(a.Path(agent.LockDir))
	if err != nil {
		return nil, err
	}
	files, err := folder.Files()
	if err != nil {
		return nil, err
	}
	var ids []git.ID
	for _, entry := range files {
		ids = append(ids, entry.ID)
	}
	if err := a.repo.Preload(ids); err != nil {
		return nil, err
	}
	installs := map[string]*ability.Lock{}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		name, isTrailers := strings.CutSuffix(file, ability.LockSuffix)
		if !isTrailers {
			continue
		}
		data, err := folder.Content(file)
		if err != nil {
			return nil, err
		}
		install, err := ability.ParseLock(data)
		if err != nil {
			return nil, a.placed(ability.LockPath(name), err)
		}
		if install.Name != name {
			return nil, fmt.Errorf("%s is the trailer file of %s\nmove it to %s", a.Path(ability.LockPath(name)), install.Name, a.Path(ability.LockPath(install.Name)))
		}
		installs[name] = install
	}
	return installs, nil
}

// FileEntry returns an installed file as published.
func FileEntry(file ability.File) git.Entry {
	return git.Entry{Mode: git.FileMode(file.Executable), ID: git.ID(file.ID)}
}
