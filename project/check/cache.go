package check

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"

	"git-loopengine/internal/files"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/project"
)

// cache is what earlier runs learned of one agent. Its file starts with a summary, which alone
// is read when the agent has not changed. Each further line has the findings of one content.
// It only ever saves work, so a file that cannot be read or written is no error.
type cache struct {
	checker *checker
	agent   *project.Agent
	// name is that of a state file, and file its place. Both are "" when there is no place to keep it.
	name, file string
	earlier    func() map[string][]byte

	mu      sync.Mutex
	needs   map[string]git.ID
	current map[string]finding.List
	grew    bool
}

type summary struct {
	Build string
	// Key names the agent and its tree.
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

func (ch *checker) cacheOf(a *project.Agent) *cache {
	c := &cache{checker: ch, agent: a, needs: map[string]git.ID{}, current: map[string]finding.List{}}
	if ch.Repo != nil && ch.planned == nil && build() != "" {
		c.name = fmt.Sprintf("check/%.12x", sha256.Sum256(fmt.Append(nil, ch.OnDisk(), a.Path(""))))
		c.file = ch.Repo.StateFile(c.name)
	}
	c.earlier = sync.OnceValue(c.readFaults)
	return c
}

// readFaults leaves each file's findings as JSON, since a run needs few of them.
func (c *cache) readFaults() map[string][]byte {
	data, _ := os.ReadFile(c.file)
	first, rest, _ := bytes.Cut(data, []byte("\n"))
	if _, ok := summaryOf(first); !ok {
		return nil
	}
	stored := map[string][]byte{}
	for line := range bytes.Lines(rest) {
		key, encoded, _ := bytes.Cut(line, []byte("\t"))
		stored[string(key)] = encoded
	}
	return stored
}

func summaryOf(line []byte) (stored summary, ok bool) {
	err := json.Unmarshal(line, &stored)
	return stored, err == nil && stored.Build == build()
}

func (c *cache) readSummary() (summary, bool) {
	file, err := os.Open(c.file)
	if err != nil {
		return summary{}, false
	}
	defer file.Close()
	line, _ := bufio.NewReader(file).ReadBytes('\n')
	return summaryOf(line)
}

// key is "" on disk, where nothing names a folder's content.
func (c *cache) key() string {
	if c.checker.OnDisk() {
		return ""
	}
	_, folder, err := c.checker.Resolve(c.agent.Path(""))
	if err != nil {
		return ""
	}
	return c.agent.Path("") + " " + c.agent.ConfigFile() + " " + string(folder.ID)
}

// verdict returns the findings of an earlier run that saw exactly the same files.
func (c *cache) verdict() (finding.List, bool) {
	key := c.key()
	if key == "" {
		return nil, false
	}
	stored, ok := c.readSummary()
	if !ok || stored.Key != key {
		return nil, false
	}
	for name, id := range stored.Needs {
		if _, entry, _ := c.checker.Resolve(name); entry.ID != id {
			return nil, false
		}
	}
	return stored.Findings, true
}

func (c *cache) saw(name, target string, entry git.Entry) {
	if target != name || !files.Within(name, c.agent.Path("")) {
		c.needs[name] = entry.ID
	}
}

// knows says whether faults would answer without analysing.
func (c *cache) knows(key string) bool {
	return json.Unmarshal(c.earlier()[key], new(finding.List)) == nil
}

// faults returns the findings of a content: those of an earlier run, or else what analyse gives.
func (c *cache) faults(key string, analyse func() finding.List) finding.List {
	var found finding.List
	isNew := json.Unmarshal(c.earlier()[key], &found) != nil
	if isNew {
		found, _ = c.checker.analysed.Get(key, func() (finding.List, error) { return analyse(), nil })
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current[key], c.grew = found, c.grew || isNew
	return found
}

func (c *cache) save(found finding.List) {
	key := c.key()
	if c.file == "" || c.checker.scratch || key == "" && !c.grew {
		return
	}
	var data bytes.Buffer
	lines := json.NewEncoder(&data)
	err := lines.Encode(summary{build(), key, c.needs, found})
	for content, known := range c.current {
		data.WriteString(content + "\t")
		err = errors.Join(err, lines.Encode(known))
	}
	if err == nil {
		_ = c.checker.Repo.WriteState(c.name, data.Bytes())
	}
}
