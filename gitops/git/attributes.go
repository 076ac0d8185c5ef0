package git

import (
	"bytes"
	"io"
	"path/filepath"
	"runtime"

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
func (r *Repo) Store(files []Incoming) ([]ID, error) {
	if len(files) == 0 {
		return nil, nil
	}
	ids := make([]ID, len(files))
	hasCR := make([]carriageReturns, len(files))
	var attributes map[string]conversion
	var hashing errgroup.Group
	hashing.SetLimit(runtime.NumCPU() + 1)
	hashing.Go(func() (err error) {
		attributes, err = r.conversions(files)
		return err
	})
	for i, file := range files {
		hashing.Go(func() (err error) {
			ids[i], err = r.putStream(KindBlob, file.Size, file.Open, nil, &hasCR[i])
			return err
		})
	}
	if err := hashing.Wait(); err != nil {
		return nil, err
	}
	config, err := r.Config()
	if err != nil {
		return nil, err
	}

	var converting errgroup.Group
	converting.SetLimit(runtime.NumCPU())
	for i, file := range files {
		asked := attributes[file.Path]
		lineEnds := asked.text || config.Bool("core.autocrlf") && !asked.binary
		if asked.filtered || lineEnds && hasCR[i].seen {
			converting.Go(func() error {
				out, err := r.WithConfig("core.safecrlf=false").Pipe(r.ctx, file.Open(), "hash-object", "-w", "--stdin", "--path="+file.Path)
				ids[i] = ID(bytes.TrimSpace(out))
				return err
			})
		}
	}
	return ids, converting.Wait()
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

func (r *Repo) conversions(files []Incoming) (map[string]conversion, error) {
	config, err := r.Config()
	if err != nil {
		return nil, err
	}
	runner := r.Runner
	if !config.Bool("core.sparsecheckout") {
		// Every .gitattributes is on disk, so git need not load a big index to find one.
		runner = runner.WithEnv("GIT_INDEX_FILE=" + filepath.Join(r.GitDir, "no-index"))
	}
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	out, err := runner.WithEnv("GIT_FLUSH=0").Pipe(r.ctx, nulTerminated(paths), "check-attr", "--stdin", "-z", "--all")
	found := map[string]conversion{}
	for fields := bytes.Split(out, []byte{0}); len(fields) >= 3; fields = fields[3:] {
		path, set := string(fields[0]), string(fields[2]) != "unset"
		asked := found[path]
		switch string(fields[1]) {
		case "text", "crlf", "eol":
			asked.text, asked.binary = asked.text || set, asked.binary || !set
		case "filter", "ident", "working-tree-encoding":
			asked.filtered = asked.filtered || set
		}
		found[path] = asked
	}
	return found, err
}
