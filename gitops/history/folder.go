package history

import (
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/ability/toolindex"
	"git-loopengine/gitops"
	"git-loopengine/internal/files"
	"git-loopengine/internal/git"
)

// Reader compares the abilities of trees. Neighbours in history share nearly all of their files,
// so it parses each once. A file that does not parse is no error: history cannot be mended.
type Reader struct {
	repo     *git.Repo
	projects []string

	records  parsed[map[string]*record.Entry]
	installs parsed[*ability.Lock]
	rules    parsed[map[string]actauth.Rule]
	indexes  parsed[*toolindex.Index]
	shares   recent[shareKey, parts]
	managed  recent[gitops.Installed, bool]
}

// NewReader reads the agents of some projects. It is safe for concurrent use.
func NewReader(repo *git.Repo, projects []string) *Reader {
	return &Reader{repo: repo, projects: projects}
}

// Dirs returns the folders outside which no ability can change.
func (r *Reader) Dirs() []string {
	dirs := make([]string, len(r.projects))
	for i, project := range r.projects {
		dirs[i] = path.Join(project, agent.AgentsDir)
	}
	return dirs
}

// recent remembers what was worked out lately.
type recent[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

// maxRecent keeps memory from growing with the length of history.
const maxRecent = 2048

func (r *recent[K, V]) get(key K, work func() (V, error)) (V, error) {
	r.mu.Lock()
	value, seen := r.values[key]
	r.mu.Unlock()
	if seen {
		return value, nil
	}
	value, err := work()
	if err != nil {
		return value, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if first, raced := r.values[key]; raced {
		return first, nil // callers compare pointers
	}
	if r.values == nil || len(r.values) == maxRecent {
		r.values = map[K]V{}
	}
	r.values[key] = value
	return value, nil
}

// parsed remembers what came of recent files, by their id.
type parsed[T any] struct{ recent[git.ID, T] }

func (p *parsed[T]) of(f folder, file string, parse func([]byte) T) (T, error) {
	entry, err := f.tree.Entry(file)
	if err != nil || !entry.IsFile() {
		return parse(nil), err
	}
	return p.get(entry.ID, func() (T, error) {
		data, err := f.reader.repo.Blob(entry.ID)
		return parse(data), err
	})
}

// The parsers give nil for a file that is damaged.

func parseRecord(data []byte) map[string]*record.Entry {
	recorded, err := record.Parse(data)
	if err != nil {
		return nil
	}
	entries := map[string]*record.Entry{}
	for _, name := range recorded.Names() {
		entry, _ := recorded.Get(name)
		entries[name] = &entry
	}
	return entries
}

func parseInstall(data []byte) *ability.Lock {
	install, _ := ability.ParseLock(data)
	return install
}

func parseRules(data []byte) map[string]actauth.Rule {
	file, _ := actauth.Parse(data)
	if file.Unreadable {
		return nil
	}
	rules := map[string]actauth.Rule{}
	for i, rule := range slices.Backward(file.Rules) {
		rule.Line = i // two rules of a flow list can share a line
		rules[rule.Name] = rule
	}
	return rules
}

func parseIndex(data []byte) *toolindex.Index {
	index, err := toolindex.Parse(data)
	if err != nil {
		return nil
	}
	return index
}

// folder is an agent's folder as one tree has it. It may be empty.
type folder struct {
	reader *Reader
	tree   git.Tree
}

// holding is an ability in a folder.
type holding struct {
	folder
	gitops.Installed
}

// managed says that the trailer file describes the ability, so that we know what was published.
func (h *holding) managed() bool {
	is, _ := h.reader.managed.get(h.Installed, func() (bool, error) { return h.Lock != nil && !h.NeedsAdoption(), nil })
	return is
}

// holdings returns the abilities by name. The record says which there are; known is false if
// it is damaged, and then the trailer files do.
func (f folder) holdings() (held map[string]*holding, known bool, err error) {
	record, err := f.reader.records.of(f, agent.RecordFile, parseRecord)
	if err != nil {
		return nil, false, err
	}
	names := slices.Collect(maps.Keys(record))
	if record == nil {
		trailers, err := f.filesBelow(agent.LockDir)
		if err != nil {
			return nil, false, err
		}
		for file := range trailers {
			names = append(names, strings.TrimSuffix(strings.TrimPrefix(file, agent.LockDir+"/"), ability.LockSuffix))
		}
	}
	held = map[string]*holding{}
	for _, name := range names {
		install, err := f.reader.installs.of(f, ability.LockPath(name), parseInstall)
		if err != nil {
			return nil, false, err
		}
		if install != nil || record[name] != nil {
			held[name] = &holding{f, gitops.Installed{Name: name, Lock: install, Entry: record[name]}}
		}
	}
	return held, record != nil, nil
}

func (f folder) filesBelow(dir string) (map[string]git.Entry, error) {
	tree, err := f.tree.Subtree(dir)
	if err != nil {
		return nil, err
	}
	inside, err := tree.Files()
	files := make(map[string]git.Entry, len(inside))
	for file, entry := range inside {
		files[dir+"/"+file] = entry
	}
	return files, err
}

// sameInstall says that no installer has been at the ability, which holds for all but one in most commits.
func (h *holding) sameInstall(other *holding) bool {
	return h != nil && other != nil && h.Lock == other.Lock && reflect.DeepEqual(h.Entry, other.Entry)
}

// listing returns the installed names of the ability's tools, skills and rules.
func (h *holding) listing() record.Entry {
	if h.Entry != nil {
		return *h.Entry
	}
	return h.Lock.Listed(record.Entry{})
}

// owns says whether a path in the agent's folder is one of the ability's files, or in one of its skills.
func (h *holding) owns(file string) bool {
	if slices.Contains(gitops.SharedFiles, file) {
		return false
	}
	listed := h.listing()
	return slices.ContainsFunc(listed.Tools, func(tool string) bool { return file == ability.ToolPath(tool) }) ||
		slices.ContainsFunc(listed.Skills, func(skill string) bool { return files.Within(file, ability.SkillsDir+"/"+skill) }) ||
		h.Lock != nil && slices.ContainsFunc(h.Lock.Files, func(f ability.File) bool { return f.Installed == file }) && h.managed()
}
