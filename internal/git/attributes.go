package git

import (
	"bytes"
	"io"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Incoming is content on its way to a path of the repository.
type Incoming struct {
	Path string
	Size int64
	Open func() io.Reader
}

// Store adds files as `git add` would, through line-end conversion and filters such as LFS,
// and returns their ids. Only a file that git might change costs a process.
func (w *Worktree) Store(files []Incoming) ([]ID, error) {
	if len(files) == 0 {
		return nil, nil
	}
	ids := make([]ID, len(files))
	hasCR := make([]carriageReturns, len(files))
	var attributes []conversion
	var hashing errgroup.Group
	hashing.SetLimit(runtime.NumCPU() + 1)
	hashing.Go(func() (err error) {
		attributes, err = w.conversions(files)
		return err
	})
	for i, file := range files {
		hashing.Go(func() (err error) {
			ids[i], err = w.repo.putStream(KindBlob, file.Size, file.Open, nil, &hasCR[i])
			return err
		})
	}
	if err := hashing.Wait(); err != nil {
		return nil, err
	}
	config, err := w.repo.Config()
	if err != nil {
		return nil, err
	}

	var filtering errgroup.Group
	filtering.SetLimit(runtime.NumCPU())
	for i, file := range files {
		asked := attributes[i]
		lineEnds := asked.text || config.Bool("core.autocrlf") && !asked.binary
		if asked.filtered || lineEnds && hasCR[i].seen {
			filtering.Go(func() error {
				out, err := w.repo.git.withConfig("core.safecrlf=false").pipe(w.repo.ctx, file.Open(), "hash-object",
					"-w", "--stdin", "--path="+file.Path)
				ids[i] = ID(bytes.TrimSpace(out))
				return err
			})
		}
	}
	return ids, filtering.Wait()
}

// carriageReturns notes whether there is a line end to convert.
type carriageReturns struct{ seen bool }

func (c *carriageReturns) Write(data []byte) (int, error) {
	c.seen = c.seen || bytes.IndexByte(data, '\r') >= 0
	return len(data), nil
}

// conversion is what a path's attributes ask for.
type conversion struct {
	text, binary, filtered bool
}

// converting are the attributes by which git changes content on its way in.
var converting = []string{"text", "crlf", "eol", "filter", "ident", "working-tree-encoding"}

// attributeReader is one `git check-attr` for all the questions of a command.
type attributeReader struct {
	mu sync.Mutex
	*process
}

func (a *attributeReader) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.process != nil {
		_ = a.end()
		a.process = nil
	}
}

// PrepareStore starts the process that Store needs, for a caller that has time to spare now.
func (w *Worktree) PrepareStore() error {
	config, err := w.repo.Config()
	w.attributes.mu.Lock()
	defer w.attributes.mu.Unlock()
	if err != nil || w.attributes.process != nil {
		return err
	}
	git := w.repo.git
	if !config.Bool("core.sparsecheckout") {
		// Every .gitattributes is on disk, so git need not load a big index to find one.
		git = git.withEnv("GIT_INDEX_FILE=" + filepath.Join(w.repo.GitDir, "no-index"))
	}
	w.attributes.process, err = git.start(w.repo.ctx, append([]string{"check-attr", "--stdin", "-z"}, converting...)...)
	return err
}

func (w *Worktree) conversions(files []Incoming) ([]conversion, error) {
	if err := w.PrepareStore(); err != nil {
		return nil, err
	}
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	reader := &w.attributes
	reader.mu.Lock()
	defer reader.mu.Unlock()
	// Git answers as it reads, so asking must not wait for the answers. A failed write shows as a failed read.
	go func() { _, _ = io.Copy(reader.in, nulTerminated(paths)) }()
	found := make([]conversion, len(files))
	for i := range found {
		for _, attribute := range converting {
			var value string
			for range 3 { // the path, the attribute, its value
				var err error
				if value, err = reader.out.ReadString(0); err != nil {
					return nil, reader.broken(err)
				}
			}
			found[i].note(attribute, strings.TrimSuffix(value, "\x00"))
		}
	}
	return found, nil
}

func (c *conversion) note(attribute, value string) {
	switch set := value != "unset"; {
	case value == "unspecified":
	case attribute == "text" || attribute == "crlf" || attribute == "eol":
		c.text, c.binary = c.text || set, c.binary || !set
	default:
		c.filtered = c.filtered || set
	}
}
