package project

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/policy"
	"git-loopengine/ability/record"
	"git-loopengine/ability/specialist"
	"git-loopengine/ability/toolindex"
	"git-loopengine/internal/files"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/memo"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
)

// Agent is one agent in a snapshot. Its config, rules, index, record, locks and scripts
// are parsed once for each content.
//
// A fault in a file comes as a finding.List, beside whatever could still be read, so that
// the caller decides whether it is fatal. A part that the agent lacks reads as empty.
type Agent struct {
	agent.Location
	// Project is the project's folder in the repository, "" at its top.
	Project  string
	Snapshot *Snapshot

	imported memo.Table[[3]string, Imported]
}

// Agent returns the agent with an id. If the snapshot has none, it returns the place where that one would be.
// A folder with rules or a record is an agent even while it has no config.
func (s *Snapshot) Agent(project, id string) (a *Agent, exists bool) {
	where, exists := agent.Find(s.Sub(project), id)
	if !exists {
		where = agent.Location{ID: id, Name: path.Base(id), Dir: path.Join(agent.AgentsDir, id)}
	}
	a = &Agent{Location: where, Project: project, Snapshot: s}
	return a, exists || agent.ValidID(id) && (s.Has(a.Path(agent.RulesFile)) || s.Has(a.Path(agent.RecordFile)))
}

// Agents returns the agents of some projects, each before its subagents.
func (s *Snapshot) Agents(projects ...string) (agents []*Agent, err error) {
	for _, project := range projects {
		if agents, err = s.appendAgents(agents, project, ""); err != nil {
			return nil, err
		}
	}
	return agents, nil
}

// appendAgents adds those in one folder below agents/, which is "" or an agent's subagents/.
func (s *Snapshot) appendAgents(agents []*Agent, project, below string) ([]*Agent, error) {
	dir := path.Join(project, agent.AgentsDir, below)
	entries, err := s.List(dir)
	var names, folders []string
	isLink := map[string]bool{}
	for _, entry := range entries {
		name := entry.Name()
		if isLink[name] = entry.Type()&fs.ModeSymlink != 0; entry.IsDir() {
			folders = append(folders, path.Join(dir, name))
		} else if typescript.IsScript(name) {
			name = strings.TrimSuffix(name, path.Ext(name))
		}
		names = append(names, name)
	}
	err = cmp.Or(err, s.Preload(folders...))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		a, exists := s.Agent(project, path.Join(below, name))
		// A second name for a sibling's folder is no agent of its own.
		if err != nil || isLink[name] && slices.Contains(folders, s.RealPath(a.Path(""))) {
			continue
		} else if exists {
			agents = append(agents, a)
		}
		// A link further down could lead back up for ever.
		if nested := a.Path(agent.SubagentsDir); agent.ValidID(a.ID) && (below == "" || !isLink[name]) &&
			s.IsDir(nested) && s.RealPath(nested) == path.Join(s.RealPath(a.Path("")), agent.SubagentsDir) {
			agents, err = s.appendAgents(agents, project, path.Join(a.ID, agent.SubagentsDir))
		}
	}
	return agents, err
}

// In returns the same agent in another snapshot.
func (a *Agent) In(s *Snapshot) *Agent {
	return &Agent{Location: a.Location, Project: a.Project, Snapshot: s}
}

// At returns the same agent in another tree.
func (a *Agent) At(tree git.Tree) *Agent { return a.In(a.Snapshot.At(tree)) }

// Tree is the whole repository's tree that the agent is in.
func (a *Agent) Tree() git.Tree { return a.Snapshot.Tree }

// Repo is nil outside a repository.
func (a *Agent) Repo() *git.Repo { return a.Snapshot.Repo }

// Path returns the place in the repository of a path in the agent's folder.
func (a *Agent) Path(relative string) string { return path.Join(a.Project, a.Dir, relative) }

// ConfigFile returns the path of the file that exports the agent's config, or "" if it has none.
func (a *Agent) ConfigFile() string {
	if a.Entry == "" {
		return ""
	}
	return path.Join(a.Project, a.Entry)
}

// Contains says whether a file of the repository is in the agent's folder, or is its config.
func (a *Agent) Contains(file string) bool {
	return files.Within(file, a.Path("")) || file == a.ConfigFile()
}

// IsSubagent says whether another agent calls this one.
func (a *Agent) IsSubagent() bool { return strings.Contains(a.ID, "/") }

// Folder returns the agent's folder in a tree, wherever a link leads.
func (a *Agent) Folder() (git.Tree, error) {
	target, entry, err := a.Snapshot.Resolve(a.Path(""))
	if errors.Is(err, ErrElsewhere) || !entry.IsDir() {
		return a.Repo().Tree(""), nil
	}
	return a.Tree().Subtree(target)
}

// Read returns a file of the agent's folder, or nil when there is none.
func (a *Agent) Read(relative string) ([]byte, error) { return a.Snapshot.Read(a.Path(relative)) }

// Config returns what the agent's config says, as far as that shows without running it.
func (a *Agent) Config() (agent.Config, error) {
	if a.Entry == "" {
		return agent.Config{}, nil
	}
	return parse(a.Snapshot, "config", a.ConfigFile(), func(source []byte) (agent.Config, error) {
		return agent.ReadConfig(source), nil
	})
}

// Rules returns the rules of actauth.yml. It fails only if the file cannot be read at all:
// the faults of single rules are in the File.
func (a *Agent) Rules() (*actauth.File, error) {
	return parse(a.Snapshot, "rules", a.Path(agent.RulesFile), parseRules)
}

func parseRules(data []byte) (*actauth.File, error) {
	file := actauth.Parse(data)
	fatal := []string{
		actauth.IDSyntax, text.IDConflictMarker, actauth.IDTooLarge, actauth.IDDuplicateKey, actauth.IDShape,
	}
	return file, slices.DeleteFunc(file.Faults.Errors(), func(f finding.Finding) bool {
		return !slices.Contains(fatal, f.ID)
	}).Err()
}

// ParseRules reads rules that may be in no tree yet, such as one side of a merge. They too are parsed once.
func (s *Snapshot) ParseRules(data []byte) *actauth.File {
	if data == nil {
		return actauth.Parse(nil)
	}
	file, _ := s.parsed.Get(parseKey{parser: "rules", id: string(s.Repo.BlobID(data))}, func() (any, error) {
		return parseRules(data)
	})
	return file.(*actauth.File)
}

// Index returns tools/index.ts.
func (a *Agent) Index() (*toolindex.Index, error) {
	return parse(a.Snapshot, "index", a.Path(agent.IndexFile), toolindex.Parse)
}

// Record returns the record of abilities. It is empty if it does not parse.
func (a *Agent) Record() (*record.Record, error) {
	recorded, err := parse(a.Snapshot, "record", a.Path(agent.RecordFile), record.Parse)
	return cmp.Or(recorded, &record.Record{}), err
}

// Specialists returns the agent's specialists, domains, servers and grants, less those that do not parse.
// The paths of the faults are relative to the agent's folder.
func (a *Agent) Specialists() (*specialist.Set, finding.List) {
	return specialist.Load(a.Snapshot.Sub(a.Path("")))
}

// Declared returns the variables of the agent's abilities alone.
func (a *Agent) Declared() (declared []agent.EnvVar, _ error) {
	recorded, err := a.Record()
	needs, fault := ability.EnvNeeds(recorded, a.Path(agent.RecordFile), nil)
	for _, need := range needs {
		declared = append(declared, need.EnvVar)
	}
	return declared, cmp.Or(err, fault)
}

// EnvNeeds returns what the agent's abilities declare and what its servers get, sorted by name.
func (a *Agent) EnvNeeds() ([]ability.EnvNeed, error) {
	recorded, err := a.Record()
	set, _ := a.Specialists() // `check` reports the files that do not parse
	needs, fault := ability.EnvNeeds(recorded, a.Path(agent.RecordFile), set.Servers)
	return needs, cmp.Or(err, fault)
}

// Secrets returns the names under which the runtime may find the agent's secrets, as far as its files can be read.
func (a *Agent) Secrets() []string {
	config, _ := a.Config()
	needs, _ := a.EnvNeeds()
	names := []string{config.APIKey.Variable}
	for _, need := range needs {
		if need.Secret {
			names = append(names, need.Name, agent.PrefixedName(a.Name, need.Name))
		}
	}
	return names
}

// Abilities returns those that the record lists or that have a lock, sorted by name.
func (a *Agent) Abilities() ([]Ability, error) {
	recorded, errRecord := a.Record()
	locks, errLocks := a.locks()
	names := slices.AppendSeq(recorded.Names(), maps.Keys(locks))
	slices.Sort(names)
	var abilities []Ability
	for _, name := range slices.Compact(names) {
		installed := Ability{Agent: a, Name: name, Lock: locks[name]}
		if entry, listed := recorded.Get(name); listed {
			installed.Entry, installed.movedOn = &entry, installed.Lock != nil && !installed.Lock.Matches(entry)
		}
		abilities = append(abilities, installed)
	}
	return abilities, finding.Join(errRecord, errLocks)
}

// Ability returns one of the agent's abilities. If it has none of that name, both Lock and Entry are nil.
func (a *Agent) Ability(name string) (Ability, error) {
	abilities, err := a.Abilities()
	if i := slices.IndexFunc(abilities, func(installed Ability) bool { return installed.Name == name }); i >= 0 {
		return abilities[i], err
	}
	return Ability{Agent: a, Name: name}, err
}

func (a *Agent) locks() (map[string]*ability.Lock, error) {
	var paths []string
	err := fs.WalkDir(a.Snapshot.Sub(a.Path("")), agent.LockDir, func(file string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(file, ability.LockSuffix) {
			paths = append(paths, a.Path(file))
		}
		return err
	})
	if IsAbsent(err) {
		return nil, nil
	}
	locks, errs := map[string]*ability.Lock{}, []error{err, a.Snapshot.Preload(paths...)}
	for _, file := range paths {
		lock, err := parse(a.Snapshot, "lock", file, ability.ParseLock)
		if err == nil && a.Path(ability.LockPath(lock.Name)) != file {
			err = finding.List{{
				ID: "bad-trailers", Severity: finding.Error, File: file, Line: 1, Column: 1,
				Message: "this is the trailer file of " + lock.Name,
				Fix:     "move it to " + a.Path(ability.LockPath(lock.Name)),
			}}
		}
		if errs = append(errs, err); err == nil {
			locks[lock.Name] = lock
		}
	}
	return locks, finding.Join(errs...)
}

// Gateway returns the tools that the agent takes from a gateway.
func (a *Agent) Gateway() (agent.Gateway, error) {
	return parse(a.Snapshot, "gateway", a.Path(agent.GatewayFile), agent.ParseGateway)
}

// Relative returns a real path of the repository as seen from the agent's folder.
func (a *Agent) Relative(file string) string {
	relative, _ := filepath.Rel(cmp.Or(a.Snapshot.RealPath(a.Path("")), a.Path("")), file) // both start at the top
	return filepath.ToSlash(relative)
}

// Settings returns the properties of the agent's config. Config says if that cannot be read.
func (a *Agent) Settings() []agent.Setting {
	if a.Entry == "" {
		return nil
	}
	settings, _ := parse(a.Snapshot, "settings", a.ConfigFile(), func(source []byte) ([]agent.Setting, error) {
		return agent.ReadSettings(source), nil
	})
	return settings
}

// Policy returns that of a project. One with faults has what could be read.
func (s *Snapshot) Policy(project string) (policy.Policy, error) {
	return parse(s, "policy", path.Join(project, policy.File), policy.Parse)
}
