package source

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"git-loopengine/internal/npm/npmspec"
	"git-loopengine/internal/npm/packlist"
	"git-loopengine/internal/text"
)

// fromPath takes a snapshot, so that the installed version can still be had when the folder has moved on.
func (f *Fetcher) fromPath(ctx context.Context, s npmspec.Spec) (*Package, error) {
	name, err := f.locate(s.Path)
	if err != nil {
		return nil, err
	}
	return f.packages.Get(packageKey{location: name + "//" + s.Subdir + "?" + s.Checksum}, func() (*Package, error) {
		info, err := os.Stat(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("%s does not exist\n"+
				"correct the path, or name another source; `git loopengine add -h` has examples", name)
		case err != nil:
			return nil, err
		case info.Mode().IsRegular():
			return f.cache.storeArchiveFile(ctx, name, s)
		case !info.IsDir():
			return nil, fmt.Errorf("%s is neither a folder nor an archive", name)
		case s.Checksum != "":
			return nil, errors.New("?checksum= applies to an archive, and this is a folder")
		}
		return f.storeTree(ctx, os.DirFS(filepath.Join(name, s.Subdir)))
	})
}

// PackFolder lists the package in dir without copying or caching it. Of the Pin, it sets only the name and version.
func PackFolder(dir string) (*Package, error) {
	p, err := listTree(context.Background(), os.DirFS(dir))
	if err != nil {
		return nil, err
	}
	for i, file := range p.Files {
		p.Files[i].Content = diskFile(filepath.Join(dir, file.Path))
	}
	p.Origin, p.Local = dir, true
	return p, nil
}

// diskFile holds no descriptor between reads, as a package may have more files than a process may keep open.
type diskFile string

func (name diskFile) ReadAt(buffer []byte, offset int64) (int, error) {
	file, err := os.Open(string(name))
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.ReadAt(buffer, offset)
}

// listTree applies npm's packing rules and the limits. The files that it returns have no Content.
func listTree(ctx context.Context, tree fs.FS) (*Package, error) {
	info, err := fs.Stat(tree, packageFile)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil, errNoPackageFile
	} else if err != nil {
		return nil, err
	}
	manifest, err := readPackageFile(info.Size(), func() ([]byte, error) { return fs.ReadFile(tree, packageFile) })
	if err != nil {
		return nil, err
	}
	p := &Package{Pin: Pin{Name: manifest.name, Version: manifest.version}, BuildScript: manifest.buildScript}
	var list listing
	err = packlist.Walk(tree, manifest.packing, func(name string, entry fs.DirEntry, packed bool) error {
		if err := list.see(ctx, name); err != nil {
			return err
		}
		switch kind := entry.Type(); {
		case kind&fs.ModeSymlink != 0:
			list.skip(name, SkippedLink)
		case kind&fs.ModeIrregular != 0:
			list.skip(name, SkippedSubmodule)
		case !packed:
			list.skip(name, SkippedIgnored)
		case kind.IsRegular():
			info, err := entry.Info()
			if err != nil {
				return err
			}
			if admitted, err := list.admit(name, info.Size()); !admitted {
				return err
			}
			p.Files = append(p.Files, File{
				Path: name, Size: info.Size(), Executable: info.Mode()&0o100 != 0 ||
					slices.Contains(manifest.bins, name),
			})
		case !kind.IsDir():
			list.skip(name, SkippedSpecial)
		}
		return nil
	})
	slices.SortFunc(p.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	p.Skipped = list.skipped
	return p, err
}

const maxLFSPointerBytes = 1024

// IsLFSPointer says whether a file holds only what Git LFS commits in place of the content.
func IsLFSPointer(content []byte) bool {
	return len(content) < maxLFSPointerBytes &&
		bytes.HasPrefix(text.ToLF(content), []byte("version https://git-lfs.github.com/spec/v1\n"))
}

// commitTree is a tree that git reads best in one go. A file in it may be only a pointer to its content in Git LFS.
type commitTree interface {
	ReadEach(paths []string, visit func(i int, content io.Reader) error) error
}

// storeTree packs a folder or a commit.
func (f *Fetcher) storeTree(ctx context.Context, tree fs.FS) (*Package, error) {
	listed, err := listTree(ctx, tree)
	if err != nil {
		return nil, err
	}
	return f.cache.store(func(w *bundleWriter) error {
		w.Skipped, w.BuildScript = listed.Skipped, listed.BuildScript
		if commit, ok := tree.(commitTree); ok {
			return copyCommit(w, commit, listed.Files)
		}
		for _, file := range listed.Files {
			content, err := tree.Open(file.Path)
			if err != nil {
				return err
			}
			if err := cmp.Or(w.add(file.Path, file.Executable, file.Size, interruptible{ctx, content}),
				content.Close()); err != nil {
				return err
			}
		}
		return nil
	})
}

func copyCommit(w *bundleWriter, commit commitTree, files []File) error {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	content := bufio.NewReader(nil)
	return commit.ReadEach(paths, func(i int, blob io.Reader) error {
		file := files[i]
		content.Reset(blob)
		if start, _ := content.Peek(maxLFSPointerBytes); IsLFSPointer(start) {
			w.Skipped = append(w.Skipped, Skipped{file.Path, SkippedLFS})
			return nil
		}
		return w.add(file.Path, file.Executable, file.Size, content)
	})
}
