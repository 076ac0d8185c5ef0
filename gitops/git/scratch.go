package git

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/klauspost/compress/zlib"
)

// scratch is a folder that goes when the repository is closed. It doubles as an object
// directory for trial merges, which would otherwise leave dangling objects in the user's.
type scratch struct {
	mu  sync.Mutex
	dir string
	// keep is set while the folder holds a journal that the next command must see.
	keep    bool
	spilled map[ID]bool
	deflate *zlib.Writer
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

// Trial returns a runner that sees the pending objects that roots lead to, and that writes
// any object it makes outside the repository.
func (r *Repo) Trial(roots ...ID) (Runner, error) {
	dir, err := r.ScratchDir()
	if err != nil {
		return Runner{}, err
	}
	if objects := r.unflushed(roots); !fitLoose(objects) {
		// So much content belongs to a version that is about to be written anyway.
		var content []ID
		for _, object := range objects {
			if object.Kind == KindBlob {
				content = append(content, object.ID)
			}
		}
		if err := r.Flush(content...); err != nil {
			return Runner{}, err
		}
	}
	for _, object := range r.unflushed(roots) {
		if err := r.scratch.spill(object); err != nil {
			return Runner{}, err
		}
	}
	alternates := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(r.objectsDir) + `"`
	if more := os.Getenv("GIT_ALTERNATE_OBJECT_DIRECTORIES"); more != "" {
		alternates += string(os.PathListSeparator) + more
	}
	return r.WithEnv("GIT_OBJECT_DIRECTORY="+dir, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+alternates), nil
}

func (s *scratch) objectFile(id ID) string {
	return filepath.Join(s.dir, string(id[:2]), string(id[2:]))
}

// spill writes a loose object.
func (s *scratch) spill(object *pendingObject) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spilled[object.ID] {
		return nil
	}
	var loose bytes.Buffer
	if s.spilled == nil {
		s.spilled = map[ID]bool{}
		if s.deflate, err = zlib.NewWriterLevel(&loose, zlib.NoCompression); err != nil {
			return err
		}
	}
	s.deflate.Reset(&loose)
	header := strings.NewReader(fmt.Sprintf("%s %d\x00", object.Kind, object.Size))
	if _, err := copyAll(s.deflate, io.MultiReader(header, object.open())); err != nil {
		return err
	}
	file := s.objectFile(object.ID)
	if err := errors.Join(s.deflate.Close(), os.MkdirAll(filepath.Dir(file), 0o700)); err != nil {
		return err
	}
	s.spilled[object.ID] = true
	if _, madeByGit := os.Stat(file); madeByGit == nil {
		return nil
	}
	return os.WriteFile(file, loose.Bytes(), 0o600)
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
