package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
)

// ID is an object id in hexadecimal.
type ID string

// Short returns the id as people read it.
func (id ID) Short() string {
	return string(id[:min(len(id), 9)])
}

// Kind is the type of an object.
type Kind string

// The kinds of object.
const (
	KindBlob   Kind = "blob"
	KindTree   Kind = "tree"
	KindCommit Kind = "commit"
	KindTag    Kind = "tag"
)

// Header describes an object.
type Header struct {
	ID   ID
	Kind Kind
	Size int64
}

// Object is an object with its content, which callers must not change.
type Object struct {
	Header
	Data []byte
}

// ErrMissing is wrapped by the error for a name that leads to no object.
var ErrMissing = errors.New("not in the repository")

// maxCachedBlob keeps assets out of memory while the small files that are read again stay in.
const maxCachedBlob = 256 << 10

// Objects reads a repository's objects, and holds new ones until Flush. It is safe for concurrent use.
type Objects struct {
	ctx context.Context
	git runner

	readerMu sync.Mutex
	reader   *process

	mu      sync.Mutex
	idBytes int
	cached  map[ID]Object
	trees   map[ID][]NamedEntry
	pending map[ID]*pendingObject
}

// newObjects reads the repository that runner works in. Git starts at the first read.
func newObjects(ctx context.Context, git runner) *Objects {
	return &Objects{
		ctx: ctx, git: git,
		cached: map[ID]Object{}, trees: map[ID][]NamedEntry{}, pending: map[ID]*pendingObject{},
	}
}

// Close ends the reading process.
func (o *Objects) Close() {
	o.readerMu.Lock()
	defer o.readerMu.Unlock()
	if o.reader != nil {
		_ = o.reader.end()
		o.reader = nil
	}
}

// Read returns the object that a name such as an id, HEAD or v1^{commit} stands for.
func (o *Objects) Read(name string) (Object, error) {
	if object, ok, err := o.fromMemory(ID(name)); ok {
		return object, err
	}
	var object Object
	err := o.Stream([]string{name}, func(_ int, header Header, content io.Reader) (err error) {
		object, err = o.keep(header, content)
		return err
	})
	if err == nil && object.ID == "" {
		err = fmt.Errorf("%s: %w", name, ErrMissing)
	}
	return object, err
}

// Blob returns a file's content.
func (o *Objects) Blob(id ID) ([]byte, error) {
	object, err := o.Read(string(id))
	return object.Data, err
}

// Preload reads many objects in one round trip, so that Read finds them in memory.
func (o *Objects) Preload(ids []ID) error {
	var names []string
	asked := map[ID]bool{}
	o.mu.Lock()
	for _, id := range ids {
		if _, cached := o.cached[id]; !cached && o.pending[id] == nil && !asked[id] {
			asked[id] = true
			names = append(names, string(id))
		}
	}
	o.mu.Unlock()
	return o.Stream(names, func(_ int, header Header, content io.Reader) error {
		_, err := o.keep(header, content)
		return err
	})
}

// Stream gives visit the content of each name that the repository has, in order, without
// holding it in memory. visit must not read other objects.
func (o *Objects) Stream(names []string, visit func(i int, header Header, content io.Reader) error) error {
	return o.ask("contents", names, visit)
}

// ReadMany is Stream in any order, and for pending objects too.
func (o *Objects) ReadMany(ids []ID, visit func(i int, header Header, content io.Reader) error) error {
	var names []string
	var positions []int
	for i, id := range ids {
		o.mu.Lock()
		object, cached := o.cached[id]
		pending := o.pending[id]
		o.mu.Unlock()
		var err error
		switch {
		case cached:
			err = visit(i, object.Header, bytes.NewReader(object.Data))
		case pending != nil:
			err = visit(i, pending.Header, pending.open())
		default:
			names, positions = append(names, string(id)), append(positions, i)
		}
		if err != nil {
			return err
		}
	}
	return o.Stream(names, func(i int, header Header, content io.Reader) error {
		return visit(positions[i], header, content)
	})
}

// Headers describes what each name stands for. A name that leads nowhere gets the zero Header.
func (o *Objects) Headers(names ...string) ([]Header, error) {
	headers := make([]Header, len(names))
	err := o.ask("info", names, func(i int, header Header, _ io.Reader) error {
		headers[i] = header
		return nil
	})
	return headers, err
}

// Has says whether the object is pending or in the repository.
func (o *Objects) Has(id ID) (bool, error) {
	if o.isPending(id) {
		return true, nil
	}
	headers, err := o.Headers(string(id))
	return headers[0].ID != "", err
}

// Size returns an object's size without reading it.
func (o *Objects) Size(id ID) (int64, error) {
	o.mu.Lock()
	object, cached := o.cached[id]
	pending := o.pending[id]
	o.mu.Unlock()
	if cached {
		return object.Size, nil
	} else if pending != nil {
		return pending.Size, nil
	}
	headers, err := o.Headers(string(id))
	if err == nil && headers[0].ID == "" {
		err = fmt.Errorf("%s: %w", id, ErrMissing)
	}
	return headers[0].Size, err
}

func (o *Objects) fromMemory(id ID) (Object, bool, error) {
	o.mu.Lock()
	object, cached := o.cached[id]
	pending := o.pending[id]
	o.mu.Unlock()
	if cached || pending == nil {
		return object, cached, nil
	}
	object = Object{Header: pending.Header, Data: make([]byte, pending.Size)}
	_, err := io.ReadFull(pending.open(), object.Data)
	return object, true, err
}

func (o *Objects) keep(header Header, content io.Reader) (Object, error) {
	object := Object{Header: header, Data: make([]byte, header.Size)}
	if _, err := io.ReadFull(content, object.Data); err != nil {
		return Object{}, err
	}
	if header.Kind != KindBlob || header.Size <= maxCachedBlob {
		o.mu.Lock()
		o.cached[header.ID] = object
		o.mu.Unlock()
	}
	return object, nil
}

func (o *Objects) ask(verb string, names []string, visit func(int, Header, io.Reader) error) (err error) {
	if len(names) == 0 {
		return nil
	}
	var request strings.Builder
	for _, name := range names {
		if name == "" || strings.ContainsAny(name, "\r\n\x00") {
			return fmt.Errorf("%q: %w", name, ErrMissing)
		}
		request.WriteString(verb + " " + name + "\n")
	}
	request.WriteString("flush\n")

	o.readerMu.Lock()
	defer o.readerMu.Unlock()
	if o.reader == nil {
		if o.reader, err = o.git.withConfig(lowMemory...).start(o.ctx, "cat-file", "--batch-command",
			"--buffer"); err != nil {
			return err
		}
	}
	// With --buffer git answers only at "flush", so a long request cannot fill both pipes.
	_, err = io.WriteString(o.reader.in, request.String())
	var visitErr error
	for i := 0; err == nil && i < len(names); i++ {
		err = o.readAnswer(verb == "contents", func(header Header, content io.Reader) {
			if visitErr == nil {
				visitErr = visit(i, header, content)
			}
		})
	}
	if err != nil {
		err = o.reader.broken(err)
		o.reader = nil
		return err
	}
	return visitErr
}

func (o *Objects) readAnswer(withContent bool, found func(Header, io.Reader)) error {
	line, err := o.reader.out.ReadString('\n')
	if err != nil {
		return err
	}
	fields := strings.Fields(line)
	size, notANumber := strconv.ParseInt(fields[len(fields)-1], 10, 64)
	if notANumber != nil {
		return nil //nolint:nilerr // the line ends in "missing" or "ambiguous", which is an answer
	}
	header := Header{ID: ID(fields[0]), Kind: Kind(fields[1]), Size: size}
	o.mu.Lock()
	o.idBytes = len(header.ID) / 2
	o.mu.Unlock()
	if !withContent {
		found(header, nil)
		return nil
	}
	content := &io.LimitedReader{R: o.reader.out, N: size}
	found(header, content)
	_, err = o.reader.out.Discard(int(content.N) + 1)
	return err
}

// lowMemory makes git stream big files and map packs in small windows.
var lowMemory = []string{"core.bigFileThreshold=8m", "core.packedGitWindowSize=16m", "core.packedGitLimit=48m"}
