// Package memory keeps the facts that an agent and its specialists share. Git never sees them.
package memory

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gofrs/flock"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/files"
	"git-loopengine/internal/text"
)

// Dir is the store's folder, under the agent's.
const Dir = ".loopengine/memory"

const (
	format          = 1
	defaultCategory = "general"
	maxFactLength   = 4000
	maxFacts        = 10_000
	lockTimeout     = 30 * time.Second
)

// Fact is one thing remembered.
type Fact struct {
	Category string    `json:"category"`
	Text     string    `json:"fact"`
	Saved    time.Time `json:"saved"`
}

func (f Fact) String() string { return "[" + f.Category + "] " + f.Text }

type document struct {
	Format int `json:"format"`
	// Tenant is there for a person who reads the file.
	Tenant string `json:"tenant"`
	Facts  []Fact `json:"facts"`
}

// Store is one tenant's memory in one agent. Any number of processes may use it at once.
type Store struct{ dir, tenant string }

// ErrNoTenant is for a call that gets no memory.
var ErrNoTenant = errors.New("there is no memory in this call: the agent has tenants, and the call's is not known; " +
	"a tool file must pass ctx.tenant on, as those that `git loopengine upgrade` writes do, " +
	"and a subagent is never told")

const tenantsDir = "tenants"

// Of returns a tenant's store in the agent in a folder. Nothing is written before the first fact.
func Of(agentDir, tenant string) Store {
	return Store{filepath.Join(agentDir, filepath.FromSlash(Dir)), tenant}
}

// HasTenants says whether a tenant other than the default has stored facts in an agent.
func HasTenants(agentDir string) bool {
	entries, _ := os.ReadDir(filepath.Join(agentDir, filepath.FromSlash(Dir), tenantsDir)) // most have no such folder
	return len(entries) > 0
}

// file is where the facts are. The default tenant uses the file of format 1, which had no tenants.
// Any other is named by a hash, since a tenant's name may hold anything, and two may differ only in case.
func (s Store) file() string {
	if s.tenant == agent.DefaultTenant {
		return filepath.Join(s.dir, "facts.json")
	}
	return filepath.Join(s.dir, tenantsDir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(s.tenant))))
}

// Save adds a fact, unless its category has it already.
func (s Store) Save(ctx context.Context, category, fact string) error {
	category, fact = strings.TrimSpace(category), strings.TrimSpace(fact)
	if category == "" {
		category = defaultCategory
	}
	switch {
	case fact == "":
		return errors.New("the fact is empty")
	case utf8.RuneCountInString(category+fact) > maxFactLength:
		return fmt.Errorf("a fact may have at most %d characters; split it up", maxFactLength)
	}
	return s.update(ctx, func(facts []Fact) ([]Fact, error) {
		switch {
		case slices.ContainsFunc(facts, func(f Fact) bool { return f.Text == fact && f.isIn(category) }):
			return facts, nil
		case len(facts) >= maxFacts:
			return nil, fmt.Errorf("the memory is full, at %d facts; forget some first", maxFacts)
		}
		return append(facts, Fact{category, fact, time.Now().UTC().Truncate(time.Second)}), nil
	})
}

func (f Fact) isIn(category string) bool {
	category = strings.TrimSpace(category)
	return category == "" || strings.EqualFold(f.Category, category)
}

// Recall returns the facts of a category, or of all, that hold every word of query. The newest is first.
func (s Store) Recall(category, query string) ([]Fact, error) {
	facts, err := s.read()
	words := strings.Fields(strings.ToLower(query))
	facts = slices.DeleteFunc(facts, func(f Fact) bool {
		line := strings.ToLower(f.String())
		return !f.isIn(category) || slices.ContainsFunc(words, func(word string) bool {
			return !strings.Contains(line, word)
		})
	})
	slices.Reverse(facts)
	return facts, err
}

// Forget removes the fact with exactly this text from a category, or from all.
func (s Store) Forget(ctx context.Context, category, fact string) error {
	return s.update(ctx, func(facts []Fact) ([]Fact, error) {
		fact = strings.TrimSpace(fact)
		kept := slices.DeleteFunc(facts, func(f Fact) bool {
			return (f.Text == fact || f.String() == fact) && f.isIn(category)
		})
		if len(kept) == len(facts) {
			return nil, errors.New("no fact has exactly that text; recall the facts to see their exact text")
		}
		return kept, nil
	})
}

func (s Store) read() ([]Fact, error) {
	if s.tenant == "" {
		return nil, ErrNoTenant
	}
	data, err := os.ReadFile(s.file())
	if errors.Is(err, fs.ErrNotExist) {
		return []Fact{}, nil
	}
	if err == nil {
		data, err = text.Decode(data)
	}
	if err != nil {
		return nil, err
	}
	d := document{Facts: []Fact{}}
	switch err := json.Unmarshal(data, &d); {
	case d.Format > format:
		return nil, fmt.Errorf("%s has format %d, and this version reads format %d; upgrade git loopengine",
			s.file(), d.Format, format)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged (%w); mend it, or move it away to start afresh", s.file(), err)
	case d.Format != format:
		return nil, fmt.Errorf("%s has no format number; mend it, or move it away to start afresh", s.file())
	}
	return d.Facts, nil
}

// update changes the facts under a lock. The file is replaced whole, so readers need none.
func (s Store) update(ctx context.Context, change func([]Fact) ([]Fact, error)) error {
	if err := os.MkdirAll(filepath.Dir(s.dir), 0o777); err != nil {
		return err
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(filepath.Join(s.dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	ignore := filepath.Join(s.dir, ".gitignore")
	if _, err := os.Stat(ignore); err != nil {
		if err := files.Replace(ignore, []byte("*\n"), 0o600); err != nil {
			return err
		}
	}
	facts, err := s.read()
	if err != nil {
		return err
	}
	if facts, err = change(facts); err != nil {
		return err
	}
	data, err := json.MarshalIndent(document{format, s.tenant, facts}, "", "  ")
	if err != nil {
		return err
	}
	return files.Replace(s.file(), append(data, '\n'), 0o600)
}
