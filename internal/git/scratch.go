package git

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zlib"
)

// scratch is a folder that goes when the repository is closed. It holds an object
// directory for trial merges, which would otherwise leave dangling objects in the user's.
type scratch struct {
	mu  sync.Mutex
	dir string
	// keep is set while the folder holds a journal that the next command must see.
	keep    bool
	written map[ID]bool
}

func (s *scratch) remove() {
	if s.dir != "" && !s.keep {
		_ = os.RemoveAll(s.dir)
	}
}

// ScratchDir returns a folder for temporary files, which Close deletes.
func (r *Repo) ScratchDir() (dir string, err error) {
	r.scratch.mu.Lock()
	defer r.scratch.mu.Unlock()
	if r.scratch.dir == "" {
		r.scratch.dir, err = os.MkdirTemp("", "git-loopengine-")
	}
	return r.scratch.dir, err
}

func (r *Repo) scratchFile(name string, data []byte) (string, error) {
	dir, err := r.ScratchDir()
	if err != nil {
		return "", err
	}
	file := filepath.Join(dir, name)
	return file, os.WriteFile(file, data, 0o600)
}

// trial returns a runner that sees the pending objects that roots lead to, and that writes
// any object it makes outside the repository.
func (r *Repo) trial(roots ...ID) (runner, error) {
	if _, err := r.ScratchDir(); err != nil {
		return runner{}, err
	}
	if objects := r.unflushed(roots); !areFew(objects) {
		// This much content is a new version that will be written anyway, so write it once, for good.
		var content []ID
		for _, object := range objects {
			if object.Kind == KindBlob {
				content = append(content, object.ID)
			}
		}
		if err := r.Flush(content...); err != nil {
			return runner{}, err
		}
	}
	if err := r.writeScratch(r.unflushed(roots)); err != nil {
		return runner{}, err
	}
	alternates := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(r.objectsDir) + `"`
	if more := os.Getenv("GIT_ALTERNATE_OBJECT_DIRECTORIES"); more != "" {
		alternates += string(os.PathListSeparator) + more
	}
	return r.git.withEnv("GIT_OBJECT_DIRECTORY="+r.scratch.objectsDir(),
		"GIT_ALTERNATE_OBJECT_DIRECTORIES="+alternates), nil
}

func (s *scratch) objectsDir() string {
	return filepath.Join(s.dir, "objects")
}

// dropObjects deletes what the trials wrote. What was wanted of it has been collected.
func (s *scratch) dropObjects() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written = nil
	_ = os.RemoveAll(s.objectsDir())
}

func (s *scratch) objectFile(id ID) string {
	return filepath.Join(s.objectsDir(), string(id[:2]), string(id[2:]))
}

// writeScratch writes the objects that the scratch folder lacks.
func (r *Repo) writeScratch(objects []*pendingObject) error {
	s := &r.scratch
	s.mu.Lock()
	defer s.mu.Unlock()
	objects = slices.DeleteFunc(objects, func(object *pendingObject) bool { return s.written[object.ID] })
	if len(objects) == 0 {
		return os.MkdirAll(s.objectsDir(), 0o777)
	}
	if err := r.addPack(s.objectsDir(), objects, packOptions{level: zlib.NoCompression}); err != nil {
		return err
	}
	if s.written == nil {
		s.written = map[ID]bool{}
	}
	for _, object := range objects {
		s.written[object.ID] = true
	}
	return nil
}

// collect makes pending a tree or file that a trial wrote, with all that it wrote below it.
func (r *Repo) collect(id ID) error {
	if r.isPending(id) {
		return nil
	}
	loose, err := os.ReadFile(r.scratch.objectFile(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // the repository had it already
	} else if err != nil {
		return err
	}
	inflate, err := zlib.NewReader(bytes.NewReader(loose))
	if err != nil {
		return err
	}
	whole, err := io.ReadAll(inflate)
	if err != nil {
		return err
	}
	header, data, _ := bytes.Cut(whole, []byte{0})
	if bytes.HasPrefix(header, []byte(KindBlob)) {
		r.PutBlob(data)
		return nil
	}
	entries, err := parseTree(Object{Header: Header{ID: id, Kind: KindTree}, Data: data})
	if err != nil {
		return err
	}
	needs := make([]ID, len(entries))
	for i, entry := range entries {
		needs[i] = entry.ID
		if err := r.collect(entry.ID); err != nil {
			return err
		}
	}
	r.put(KindTree, data, needs)
	return nil
}
