package source

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// A bundle is one package in one file: the contents of its files, its index as JSON, the index's
// SHA-256 and the index's length. Thousands of files thus cost one file creation and no memory.
type index struct {
	Name, Version, Integrity, BuildScript string
	Entries                               []entry
	Skipped                               []Skipped
}

type entry struct {
	Path         string
	Executable   bool
	Offset, Size int64
	Sum          []byte
}

const (
	footerBytes = sha256.Size + 8
	bufferBytes = 64 << 10
)

var (
	errTooManyFiles   = fmt.Errorf("the package is over the limit of %d files", MaxFiles)
	errTooManyEntries = fmt.Errorf("the package is over the limit of %d entries, with folders and what is left out",
		maxEntries)
	errTooLarge = fmt.Errorf("the package is over the limit of %d MiB unpacked", MaxUnpackedBytes>>20)
	errDamaged  = errors.New("the bundle is damaged")
)

// listing counts the entries of a package against the limits as they arrive.
type listing struct {
	seen, files int
	size        int64
	skipped     []Skipped
}

// see counts an entry of any kind. Call it before admit.
func (l *listing) see(ctx context.Context, name string) error {
	if l.seen++; l.seen > maxEntries {
		return errTooManyEntries
	}
	if len(name) > maxPathBytes {
		return fmt.Errorf("the path %.40q... is over the limit of %d bytes", name, maxPathBytes)
	}
	return ctx.Err()
}

func (l *listing) skip(name string, reason SkipReason) {
	l.skipped = append(l.skipped, Skipped{strings.ToValidUTF8(name, "\uFFFD"), reason})
}

// admit decides on a regular file, before any of it is read.
func (l *listing) admit(name string, size int64) (bool, error) {
	switch {
	case !utf8.ValidString(name):
		l.skip(name, SkippedName)
		return false, nil
	case l.files == MaxFiles:
		return false, errTooManyFiles
	case size < 0 || size > MaxUnpackedBytes-l.size:
		return false, errTooLarge
	}
	l.files++
	l.size += size
	return true, nil
}

type bundleWriter struct {
	index
	file    *os.File
	out     *bufio.Writer
	buffer  []byte
	written int64
}

func newBundleWriter(file *os.File) *bundleWriter {
	return &bundleWriter{file: file, out: bufio.NewWriterSize(file, bufferBytes), buffer: make([]byte, bufferBytes)}
}

func (w *bundleWriter) add(name string, executable bool, size int64, content io.Reader) error {
	hash := sha256.New()
	n, err := io.CopyBuffer(io.MultiWriter(w.out, hash), io.LimitReader(content, size), w.buffer)
	if err == nil && n < size {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return fmt.Errorf("%q: %w", name, err)
	}
	w.Entries = append(w.Entries, entry{name, executable, w.written, size, hash.Sum(nil)})
	w.written += size
	return nil
}

// seal writes the index. Where no integrity was set, it is the digest of the files.
func (w *bundleWriter) seal() error {
	// Of two entries with one path the later wins, as it would on a disk.
	slices.Reverse(w.Entries)
	slices.SortStableFunc(w.Entries, func(a, b entry) int { return strings.Compare(a.Path, b.Path) })
	w.Entries = slices.CompactFunc(w.Entries, func(a, b entry) bool { return a.Path == b.Path })
	if err := w.out.Flush(); err != nil {
		return err
	}
	p := w.open(w.file)
	if err := checkNoFileIsAFolder(p); err != nil {
		return err
	}
	file, ok := p.File(packageFile)
	if !ok {
		return errNoPackageFile
	}
	manifest, err := readPackageFile(file.Size, file.Bytes)
	if err != nil {
		return err
	}
	w.Name, w.Version = manifest.name, manifest.version
	if w.Integrity == "" {
		w.Integrity = digest(w.Entries)
	}
	data, err := json.Marshal(w.index)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(data)
	_, err = w.file.Write(binary.BigEndian.AppendUint64(append(data, sum[:]...), uint64(len(data))))
	return err
}

func checkNoFileIsAFolder(p *Package) error {
	checked := map[string]bool{".": true}
	for _, file := range p.Files {
		for dir := path.Dir(file.Path); !checked[dir]; dir = path.Dir(dir) {
			if _, ok := p.File(dir); ok {
				return fmt.Errorf("%q is both a file and a folder", dir)
			}
			checked[dir] = true
		}
	}
	return nil
}

// digest is committed to projects, so it can never change. docs/sources.md defines it.
func digest(entries []entry) string {
	hash := sha256.New()
	for _, e := range entries {
		mode := "644"
		if e.Executable {
			mode = "755"
		}
		fmt.Fprintf(hash, "%s %x %s\x00", mode, e.Sum, e.Path)
	}
	return "sha256-" + base64.StdEncoding.EncodeToString(hash.Sum(nil))
}

// open returns the package whose contents are in bundle.
func (ix index) open(bundle io.ReaderAt) *Package {
	p := &Package{
		Pin:     Pin{Name: ix.Name, Version: ix.Version, Integrity: ix.Integrity},
		Files:   make([]File, len(ix.Entries)),
		Skipped: ix.Skipped, BuildScript: ix.BuildScript,
	}
	for i, e := range ix.Entries {
		p.Files[i] = File{e.Path, e.Executable, e.Size, io.NewSectionReader(bundle, e.Offset, e.Size)}
	}
	return p
}

// readBundle checks every byte that the package will hand out.
func readBundle(file *os.File, integrity string) (*Package, error) {
	footerAt, err := file.Seek(-footerBytes, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	var footer [footerBytes]byte
	if _, err := io.ReadFull(file, footer[:]); err != nil {
		return nil, err
	}
	length := int64(binary.BigEndian.Uint64(footer[sha256.Size:]))
	buffer := make([]byte, bufferBytes)
	intact := func(offset, size int64, sum []byte) bool {
		hash := sha256.New()
		_, err := io.CopyBuffer(hash, io.NewSectionReader(file, offset, size), buffer)
		return err == nil && bytes.Equal(hash.Sum(nil), sum)
	}
	if length < 0 || length > footerAt || !intact(footerAt-length, length, footer[:sha256.Size]) {
		return nil, errDamaged
	}
	var ix index
	if err := json.NewDecoder(io.NewSectionReader(file, footerAt-length, length)).Decode(&ix); err != nil {
		return nil, err
	}
	if ix.Integrity != integrity ||
		slices.ContainsFunc(ix.Entries, func(e entry) bool { return !intact(e.Offset, e.Size, e.Sum) }) {
		return nil, errDamaged
	}
	return ix.open(file), nil
}
