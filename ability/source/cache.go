package source

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"git-loopengine/internal/memo"
)

const (
	// cacheLayout changes whenever an older program could misread what is kept.
	cacheLayout = "v1"
	// abandonedAfter is the age at which a temporary file is taken to be left by a killed process.
	abandonedAfter = 24 * time.Hour
	tempPrefix     = "git-loopengine-"
)

// cache keeps packages by their integrity, and what sources last answered. Entries arrive by
// rename and are checked when read, so it needs neither locks nor fsync. Nothing fails for lack of it.
type cache struct {
	// dir is empty if the user has no place for a cache.
	dir     string
	tempDir func() string
	loaded  memo.Table[string, *Package]
	damaged sync.Map
	// full is set once its disk has run out of room.
	full atomic.Bool

	mu        sync.Mutex
	open      []*os.File
	temporary []string
}

func newCache() *cache {
	c := &cache{}
	if dir := os.Getenv("LOOPENGINE_CACHE"); dir != "" {
		c.dir = filepath.Join(dir, cacheLayout)
	} else if dir, err := os.UserCacheDir(); err == nil {
		c.dir = filepath.Join(dir, "git-loopengine", cacheLayout)
	}
	c.tempDir = sync.OnceValue(c.prepareTempDir)
	return c
}

// prepareTempDir returns the cache's own folder for temporary files, or nothing for the system's.
func (c *cache) prepareTempDir() string {
	dir, err := filepath.Abs(filepath.Join(c.dir, "tmp"))
	if c.dir == "" || err != nil || os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), tempPrefix) &&
			time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
	return dir
}

// temporary creates a file or folder beside the cache's entries if it can, and else in the system's place.
func temporary[T any](c *cache, create func(dir, pattern string) (T, error)) (T, error) {
	if !c.full.Load() {
		if created, err := create(c.tempDir(), tempPrefix); err == nil {
			return created, nil
		}
	}
	return create("", tempPrefix)
}

// isDiskFull goes by the text, since the error may be git's.
func isDiskFull(err error) bool {
	return err != nil && slices.ContainsFunc([]string{
		"no space left on device", "disk quota exceeded", "out of diskspace", "not enough space on the disk",
	},
		func(phrase string) bool { return strings.Contains(strings.ToLower(err.Error()), phrase) })
}

func (c *cache) path(kind, key string) string {
	if c.dir == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(c.dir, kind+"-"+hex.EncodeToString(sum[:]))
}

// load returns nil if the package is not there. A damaged copy is removed.
func (c *cache) load(integrity string) *Package {
	p, _ := c.loaded.Get(integrity, func() (*Package, error) {
		file, err := os.Open(c.path("package", integrity))
		if err != nil {
			return nil, err
		}
		p, err := readBundle(file, integrity)
		if err != nil {
			c.damaged.Store(integrity, true)
			return nil, errors.Join(err, file.Close(), os.Remove(file.Name()))
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.open = append(c.open, file)
		return p, nil
	})
	if p == nil {
		c.loaded.Forget(integrity) // it may be stored later
	}
	return p
}

func (c *cache) wasDamaged(integrity string) bool {
	_, damaged := c.damaged.Load(integrity)
	return damaged
}

// store returns the package that fill writes, and keeps it for later runs.
func (c *cache) store(fill func(*bundleWriter) error) (*Package, error) {
	file, err := temporary(c, os.CreateTemp)
	if err != nil {
		return nil, err
	}
	w := newBundleWriter(file)
	if err = fill(w); err == nil {
		err = w.seal()
	}
	// Windows cannot rename an open file.
	written, statErr := file.Stat()
	err = cmp.Or(err, statErr, file.Close())
	if err != nil {
		_ = os.Remove(file.Name())
		return nil, err
	}
	name := c.path("package", w.Integrity)
	kept := c.load(w.Integrity) == nil && os.Rename(file.Name(), name) == nil
	c.mu.Lock()
	defer c.mu.Unlock()
	if !kept {
		name = file.Name()
		c.temporary = append(c.temporary, name)
	}
	if file, err = os.Open(name); err != nil {
		return nil, err
	}
	c.open = append(c.open, file)
	// Another process may have put the same files there, laid out in another order.
	if info, err := file.Stat(); err != nil || !os.SameFile(info, written) {
		return readBundle(file, w.Integrity)
	}
	return w.open(file), nil
}

// remember keeps what a source answered. The answer must hold no credential.
func remember[T any](c *cache, question string, answer T) {
	data, err := json.Marshal(answer)
	if err != nil {
		return
	}
	sum := sha256.Sum256(data)
	data = append(sum[:], data...)
	name := c.path("answer", question)
	if old, err := os.ReadFile(name); err == nil && string(old) == string(data) {
		return
	}
	file, err := temporary(c, os.CreateTemp)
	if err != nil {
		return
	}
	_, err = file.Write(data)
	if errors.Join(err, file.Close()) != nil || os.Rename(file.Name(), name) != nil {
		_ = os.Remove(file.Name())
	}
}

// recall returns what remember kept, unless it is damaged.
func recall[T any](c *cache, question string) (answer T, err error) {
	data, err := os.ReadFile(c.path("answer", question))
	if err != nil || len(data) < sha256.Size || sha256.Sum256(data[sha256.Size:]) != [sha256.Size]byte(data) {
		return answer, errNotCached
	}
	return answer, json.Unmarshal(data[sha256.Size:], &answer)
}

// lastFrom returns the package that a location last gave, or nil.
func (c *cache) lastFrom(location string) *Package {
	integrity, err := recall[string](c, location)
	if err != nil {
		return nil
	}
	return c.load(integrity)
}

func (c *cache) close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var errs []error
	for _, file := range c.open {
		errs = append(errs, file.Close())
	}
	for _, name := range c.temporary {
		errs = append(errs, os.RemoveAll(name))
	}
	c.open, c.temporary = nil, nil
	return errors.Join(errs...)
}
