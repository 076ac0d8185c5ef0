package check

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"git-loopengine/ability/finding"
	"git-loopengine/gitops/git"
)

// cache is what earlier runs learned of one agent. Its file has two lines of JSON: a summary,
// which alone is read when the agent has not changed, and the facts of each file by content.
// It only ever saves work, so a file that cannot be read or written is no error.
type cache struct {
	snapshot *Snapshot
	target   Target
	// file is "" when there is no place to keep it.
	file    string
	earlier func() map[string]*facts

	mu      sync.Mutex
	needs   map[string]git.ID
	current map[string]*facts
	grew    bool
}

type summary struct {
	// Key names this build of the program, the agent and its tree.
	Key string
	// Needs are the paths outside the agent's folder that were looked at, with what was there.
	Needs    map[string]git.ID `json:",omitempty"`
	Findings finding.List      `json:",omitempty"`
}

// build tells this program from another version of it, whose findings may differ.
var build = sync.OnceValue(func() string {
	program, _ := os.Executable()
	info, err := os.Stat(program)
	if err != nil {
		return ""
	}
	return fmt.Sprint(program, " ", info.Size(), " ", info.ModTime().UnixNano())
})

func (s *Snapshot) cacheOf(target Target) *cache {
	c := &cache{snapshot: s, target: target, needs: map[string]git.ID{}, current: map[string]*facts{}}
	if s.repo != nil && build() != "" {
		name := sha256.Sum256(fmt.Append(nil, s.disk == nil, target.dir()))
		c.file = filepath.Join(s.repo.StateFile("check"), fmt.Sprintf("%.12x", name))
	}
	c.earlier = sync.OnceValue(func() map[string]*facts {
		var stored storedFacts
		if !c.decode(1, &stored) || stored.Build != build() {
			return nil
		}
		return stored.Facts
	})
	return c
}

type storedFacts struct {
	Build string
	Facts map[string]*facts
}

func (c *cache) decode(line int, into any) bool {
	file, err := os.Open(c.file)
	if err != nil {
		return false
	}
	defer file.Close()
	var data []byte
	for lines := bufio.NewReader(file); line >= 0 && err == nil; line-- {
		data, err = lines.ReadBytes('\n')
	}
	return err == nil && json.Unmarshal(data, into) == nil
}

// key is "" on disk, where nothing names a folder's content.
func (c *cache) key() string {
	if c.snapshot.disk != nil {
		return ""
	}
	_, folder, err := linkedTree{tree: c.snapshot.tree}.resolve(c.target.dir())
	if err != nil {
		return ""
	}
	return fmt.Sprint(build(), " ", c.target.entry(), " ", folder.ID)
}

// verdict returns the findings of an earlier run that saw exactly the same files.
func (c *cache) verdict() (finding.List, bool) {
	var stored summary
	if key := c.key(); key == "" || !c.decode(0, &stored) || stored.Key != key {
		return nil, false
	}
	for name, id := range stored.Needs {
		if _, entry, _ := (linkedTree{tree: c.snapshot.tree}).resolve(name); entry.ID != id {
			return nil, false
		}
	}
	return stored.Findings, true
}

func (c *cache) saw(name, target string, entry git.Entry) {
	if target != name || !within(name, c.target.dir()) {
		c.needs[name] = entry.ID
	}
}

func (c *cache) recall(key string) *facts {
	if known := c.earlier()[key]; known != nil {
		return c.used(key, known)
	}
	return nil
}

func (c *cache) used(key string, f *facts) *facts {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current[key] = f
	return f
}

func (c *cache) learned(key string, f *facts) *facts {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current[key], c.grew = f, true
	return f
}

// save replaces the file in one step, so that runs side by side never read half of one.
func (c *cache) save(found finding.List) {
	key := c.key()
	if c.file == "" || c.snapshot.scratch || key == "" && !c.grew || os.MkdirAll(filepath.Dir(c.file), 0o777) != nil {
		return
	}
	temporary, err := os.CreateTemp(filepath.Dir(c.file), "new-")
	if err != nil {
		return
	}
	lines := json.NewEncoder(temporary)
	written := lines.Encode(summary{key, c.needs, found}) == nil && lines.Encode(storedFacts{build(), c.current}) == nil
	if temporary.Close() != nil || !written || os.Rename(temporary.Name(), c.file) != nil {
		_ = os.Remove(temporary.Name())
	}
}
