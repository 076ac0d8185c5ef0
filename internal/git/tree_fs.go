package git

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"slices"
	"time"
)

// A Tree is a read-only file system, so the same code reads a commit and the work tree.
// A link reads as its target's name, and a submodule as an empty folder.
var _ interface {
	fs.ReadDirFS
	fs.ReadFileFS
	fs.StatFS
	fs.SubFS
} = Tree{}

func (t Tree) lookUp(operation, name string) (entryInfo, error) {
	entry, err := t.Entry(name)
	switch {
	case !fs.ValidPath(name):
		err = fs.ErrInvalid
	case err == nil && entry.Mode == 0:
		err = fs.ErrNotExist
	}
	if err != nil {
		return entryInfo{}, &fs.PathError{Op: operation, Path: name, Err: err}
	}
	return entryInfo{name: path.Base(name), entry: entry, objects: t.objects}, nil
}

// Stat implements fs.StatFS.
func (t Tree) Stat(name string) (fs.FileInfo, error) {
	return t.lookUp("stat", name)
}

// Sub implements fs.SubFS.
func (t Tree) Sub(dir string) (fs.FS, error) {
	return t.Subtree(dir)
}

// ReadFile implements fs.ReadFileFS.
func (t Tree) ReadFile(name string) ([]byte, error) {
	info, err := t.lookUp("read", name)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrInvalid}
	}
	data, err := t.objects.Blob(info.entry.ID)
	return slices.Clone(data), err
}

// ReadDir implements fs.ReadDirFS.
func (t Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	info, err := t.lookUp("readdir", name)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: fs.ErrInvalid}
	}
	entries, err := t.folder(info.entry).List()
	listed := make([]fs.DirEntry, len(entries))
	for i, entry := range entries {
		listed[i] = fs.FileInfoToDirEntry(entryInfo{name: entry.Name, entry: entry.Entry, objects: t.objects})
	}
	return listed, err
}

// Open implements fs.FS.
func (t Tree) Open(name string) (fs.File, error) {
	info, err := t.lookUp("open", name)
	if err != nil {
		return nil, err
	}
	file := &openEntry{info: info}
	var data []byte
	if info.IsDir() {
		file.unread, err = t.ReadDir(name)
	} else {
		data, err = t.objects.Blob(info.entry.ID)
	}
	file.Reader = bytes.NewReader(data)
	return file, err
}

type openEntry struct {
	io.Reader
	info   entryInfo
	unread []fs.DirEntry
}

func (f *openEntry) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *openEntry) Close() error               { return nil }

func (f *openEntry) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.unread) {
		n = len(f.unread)
	}
	read := f.unread[:n]
	f.unread = f.unread[n:]
	return read, nil
}

type entryInfo struct {
	name    string
	entry   Entry
	objects *Objects
}

func (i entryInfo) Name() string       { return i.name }
func (i entryInfo) IsDir() bool        { return i.Mode().IsDir() }
func (i entryInfo) ModTime() time.Time { return time.Time{} }

// Sys returns the Entry, whose id lets a caller skip content that it has seen.
func (i entryInfo) Sys() any { return i.entry }

func (i entryInfo) Size() int64 {
	if i.IsDir() {
		return 0
	}
	data, _ := i.objects.Blob(i.entry.ID) // fs.FileInfo has no place for an error; reading the file reports it
	return int64(len(data))
}

func (i entryInfo) Mode() fs.FileMode {
	mode, _ := i.entry.Mode.ToOSFileMode() // one that git does not know has no permissions
	return mode
}
