package git

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"sync"
)

// pendingObject is an object that we made and git has not been given yet.
type pendingObject struct {
	Header
	open func() io.Reader
	// needs are the objects it names that may be pending too.
	needs []ID
	// flushed objects stay here to be read.
	flushed bool
}

// What counts as few objects.
const (
	fewObjects = 100
	fewBytes   = 4 << 20
)

var copyBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func copyAll(to io.Writer, from io.Reader) (int64, error) {
	buffer := copyBuffers.Get().(*[32 << 10]byte)
	defer copyBuffers.Put(buffer)
	return io.CopyBuffer(to, from, buffer[:])
}

func (o *Objects) newHash() hash.Hash {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.idBytes == sha256.Size {
		return sha256.New()
	}
	return sha1.New()
}

// PutBlob adds a file's content as it is, and returns its id.
func (o *Objects) PutBlob(data []byte) ID {
	return o.put(KindBlob, data, nil)
}

// BlobID returns the id that a file's content would have.
func (o *Objects) BlobID(data []byte) ID {
	sum := o.newHash()
	fmt.Fprintf(sum, "%s %d\x00", KindBlob, len(data))
	sum.Write(data)
	return ID(hex.EncodeToString(sum.Sum(nil)))
}

func (o *Objects) put(kind Kind, data []byte, needs []ID) ID {
	// Reading from memory cannot fail.
	id, _ := o.putStream(kind, int64(len(data)), func() io.Reader { return bytes.NewReader(data) }, needs, io.Discard)
	return id
}

// putStream hashes the content now, showing it to observer, and opens it again when it is flushed.
func (o *Objects) putStream(kind Kind, size int64, open func() io.Reader, needs []ID, observer io.Writer) (ID, error) {
	sum := o.newHash()
	fmt.Fprintf(sum, "%s %d\x00", kind, size)
	if n, err := copyAll(io.MultiWriter(sum, observer), open()); err != nil {
		return "", err
	} else if n != size {
		return "", io.ErrUnexpectedEOF
	}
	id := ID(hex.EncodeToString(sum.Sum(nil)))
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.pending[id] == nil {
		o.pending[id] = &pendingObject{Header: Header{ID: id, Kind: kind, Size: size}, open: open, needs: needs}
	}
	return id, nil
}

func (o *Objects) isPending(id ID) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.pending[id] != nil
}

// unflushed returns the objects that git lacks for roots to be whole, each after those it names.
func (o *Objects) unflushed(roots []ID) []*pendingObject {
	o.mu.Lock()
	defer o.mu.Unlock()
	var found []*pendingObject
	seen := map[ID]bool{}
	var visit func([]ID)
	visit = func(ids []ID) {
		for _, id := range ids {
			if object := o.pending[id]; object != nil && !object.flushed && !seen[id] {
				seen[id] = true
				visit(object.needs)
				found = append(found, object)
			}
		}
	}
	visit(roots)
	return found
}

func areFew(objects []*pendingObject) bool {
	var size int64
	for _, object := range objects {
		size += object.Size
	}
	return len(objects) < fewObjects && size < fewBytes
}
