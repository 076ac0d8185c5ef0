package git

import (
	"fmt"
	"io"
	"io/fs"
	"strings"
)

// foreignTree is a Tree that nobody has vetted. It tells sizes without loading content,
// streams files, and shows a submodule as fs.ModeIrregular rather than as an empty folder.
type foreignTree struct {
	Tree
}

type sizedInfo struct {
	entryInfo
	size int64
}

func (i sizedInfo) Size() int64 { return i.size }
func (i sizedInfo) IsDir() bool { return i.entry.IsDir() }

func (i sizedInfo) Mode() fs.FileMode {
	if i.entry.Mode == ModeSubmodule {
		return fs.ModeIrregular
	}
	return i.entryInfo.Mode()
}

// Sub implements fs.SubFS.
func (t foreignTree) Sub(dir string) (fs.FS, error) {
	sub, err := t.Subtree(dir)
	return foreignTree{sub}, err
}

// Stat implements fs.StatFS.
func (t foreignTree) Stat(name string) (fs.FileInfo, error) {
	info, err := t.lookUp("stat", name)
	if err != nil {
		return nil, err
	}
	headers, err := t.objects.Headers(string(info.entry.ID))
	return sizedInfo{info, headers[0].Size}, err
}

// ReadDir implements fs.ReadDirFS.
func (t foreignTree) ReadDir(name string) ([]fs.DirEntry, error) {
	dir, err := t.Subtree(name)
	if err != nil {
		return nil, err
	}
	entries, err := dir.List()
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(entries))
	for i, entry := range entries {
		if entry.Name == "" || entry.Name == "." || entry.Name == ".." || strings.Contains(entry.Name, "/") {
			return nil, fmt.Errorf("the folder %q has an entry named %q, which git does not allow", name, entry.Name)
		}
		ids[i] = string(entry.ID)
	}
	headers, err := t.objects.Headers(ids...)
	listed := make([]fs.DirEntry, len(entries))
	for i, entry := range entries {
		listed[i] = fs.FileInfoToDirEntry(sizedInfo{
			entryInfo{name: entry.Name, entry: entry.Entry, objects: t.objects}, headers[i].Size,
		})
	}
	return listed, err
}

// ReadEach streams the files at paths to visit, in one round trip.
func (t foreignTree) ReadEach(paths []string, visit func(i int, content io.Reader) error) error {
	ids := make([]string, len(paths))
	for i, name := range paths {
		entry, err := t.Entry(name)
		if err != nil {
			return err
		}
		ids[i] = string(entry.ID)
	}
	read := 0
	err := t.objects.Stream(ids, func(i int, _ Header, content io.Reader) error {
		if i == read {
			read++
		}
		return visit(i, content)
	})
	if err == nil && read < len(paths) {
		return fmt.Errorf("%q: %w", paths[read], ErrMissing)
	}
	return err
}
