// Package project is the one model of a repository's agents, which every command asks.
// A Locator says which agents the user means, a Snapshot holds the files, an Agent reads them,
// and an Ability gives the two contents that Compare tells apart.
package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/memo"
	"git-loopengine/internal/typescript"
)

// Snapshot is a repository's files at one moment: on disk, in the index or in a commit.
// Its paths are relative to the repository's top. It follows links, in a tree as on disk.
type Snapshot struct {
	// Repo is nil for a folder outside any repository.
	Repo *git.Repo
	// Tree is empty on disk.
	Tree git.Tree

	// top is the folder on disk, or "" for a tree.
	top string
	// parsed is shared with the snapshots that are made from this one.
	parsed *memo.Table[parseKey, any]
	// watch is told of each path that is looked up in a tree, and where it leads.
	watch func(name, target string, entry git.Entry)
	// infos, contents and realDirs, if set, keep what the disk has answered.
	infos    *memo.Table[string, fs.FileInfo]
	contents *memo.Table[string, []byte]
	realDirs *memo.Table[string, string]
}

// OnDisk returns the files below a folder. That is the top of the repository, if repo is not nil.
func OnDisk(repo *git.Repo, top string) *Snapshot {
	return &Snapshot{Repo: repo, top: top, parsed: &memo.Table[parseKey, any]{}}
}

// At returns the snapshot of a tree, which may be pending. What the two have in common is parsed once.
func (s *Snapshot) At(tree git.Tree) *Snapshot {
	return &Snapshot{Repo: s.Repo, Tree: tree, parsed: s.parsed}
}

// Edit returns the snapshot of this one's tree with some files changed.
func (s *Snapshot) Edit(edits git.Edits) (*Snapshot, error) {
	tree, err := s.Tree.Edit(edits)
	return s.At(tree), err
}

// Watched returns the same snapshot, which also tells watch of each path that is looked up in its tree.
func (s *Snapshot) Watched(watch func(name, target string, entry git.Entry)) *Snapshot {
	watched := *s
	watched.watch = watch
	return &watched
}

// Frozen returns a snapshot that asks the disk about each path only once, and keeps what it has read.
// It is for a pass over one agent that changes nothing.
func (s *Snapshot) Frozen() *Snapshot {
	frozen := *s
	if s.OnDisk() {
		frozen.infos, frozen.contents = &memo.Table[string, fs.FileInfo]{}, &memo.Table[string, []byte]{}
		frozen.realDirs = &memo.Table[string, string]{}
	}
	return &frozen
}

// OnDisk is false for the index and for a commit.
func (s *Snapshot) OnDisk() bool { return s.top != "" }

// ErrElsewhere is the error for a path that leads out of the repository or into a submodule.
var ErrElsewhere = errors.New("not in this repository")

// maxLinks is Linux's limit for one path.
const maxLinks = 40

// Resolve follows the links in a path of a tree. The entry has the content's id, and is zero if nothing is there.
func (s *Snapshot) Resolve(name string) (target string, entry git.Entry, err error) {
	if s.watch != nil {
		defer func() { s.watch(name, target, entry) }()
	}
	if target = path.Clean(name); fs.ValidPath(target) {
		var direct bool
		if entry, direct, err = s.Tree.Lookup(target); err != nil || direct {
			return target, entry, err
		}
	}
	// Go name by name: a ".." after a link leads out of where the link points.
	rest := strings.Split(target, "/")
	target = "."
	for links := 0; len(rest) > 0; {
		folder := target
		if target, rest = path.Join(folder, rest[0]), rest[1:]; !fs.ValidPath(target) || path.IsAbs(name) {
			return "", git.Entry{}, ErrElsewhere
		}
		switch entry, err = s.Tree.Entry(target); {
		case err != nil:
			return "", git.Entry{}, err
		case entry.Mode == git.ModeLink && links < maxLinks:
			link, err := s.Tree.ReadFile(target)
			if err != nil || path.IsAbs(string(link)) {
				return "", entry, cmp.Or(err, ErrElsewhere)
			}
			target, rest, links = folder, append(strings.Split(string(link), "/"), rest...), links+1
		case entry.Mode == git.ModeSubmodule && len(rest) > 0:
			return "", entry, ErrElsewhere
		case entry.Mode == git.ModeLink || !entry.IsDir() && len(rest) > 0:
			return path.Join(target, path.Join(rest...)), git.Entry{}, nil
		}
	}
	return target, entry, nil
}

// RealPath returns where the links in a path lead, or "" if that is out of the repository.
func (s *Snapshot) RealPath(name string) string {
	if !s.OnDisk() {
		target, _, _ := s.Resolve(name)
		return target
	}
	if info, err := os.Lstat(filepath.Join(s.top, name)); err == nil && info.Mode().IsRegular() && s.realDirs != nil {
		dir, _ := s.realDirs.Get(path.Dir(name), func() (string, error) { return s.RealPath(path.Dir(name)), nil })
		if dir != "" {
			return path.Join(dir, path.Base(name))
		}
	}
	target, _ := filepath.EvalSymlinks(filepath.Join(s.top, name))
	if inside, ok := strings.CutPrefix(target, s.top+string(filepath.Separator)); ok {
		return filepath.ToSlash(inside)
	}
	return ""
}

// access runs one of the functions of package fs on a path.
func access[T any](s *Snapshot, name string, use func(fs.FS, string) (T, error)) (none T, _ error) {
	if s.OnDisk() {
		return use(os.DirFS(s.top), path.Clean(name))
	}
	target, entry, err := s.Resolve(name)
	if errors.Is(err, ErrElsewhere) || err == nil && entry.Mode == 0 {
		err = errors.Join(err, fs.ErrNotExist)
	}
	if err != nil {
		return none, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return use(s.Tree, target)
}

// Folder is the part of a snapshot below one folder. Unlike fs.Sub's, its Stat reads no file.
type Folder struct {
	in  *Snapshot
	dir string
}

// Sub returns the files below a folder.
func (s *Snapshot) Sub(dir string) Folder { return Folder{s, dir} }

func (f Folder) Open(name string) (fs.File, error) {
	return access(f.in, path.Join(f.dir, name), fs.FS.Open)
}

func (f Folder) Stat(name string) (fs.FileInfo, error) {
	return access(f.in, path.Join(f.dir, name), fs.Stat)
}

func (f Folder) ReadFile(name string) ([]byte, error) {
	return access(f.in, path.Join(f.dir, name), fs.ReadFile)
}

func (f Folder) ReadDir(name string) ([]fs.DirEntry, error) {
	return access(f.in, path.Join(f.dir, name), fs.ReadDir)
}

// IsAbsent says whether an error means only that nothing is at a path.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

// Stat describes what a path leads to.
func (s *Snapshot) Stat(name string) (fs.FileInfo, error) {
	return s.infos.Get(name, func() (fs.FileInfo, error) { return access(s, name, fs.Stat) })
}

// Has says whether anything is at a path.
func (s *Snapshot) Has(name string) bool {
	_, err := s.Stat(name)
	return err == nil
}

// IsFile says whether a path leads to a regular file.
func (s *Snapshot) IsFile(name string) bool {
	info, err := s.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// IsDir says whether a path leads to a folder.
func (s *Snapshot) IsDir(name string) bool {
	info, err := s.Stat(name)
	return err == nil && info.IsDir()
}

// List returns a folder's entries, or none if it is not there.
func (s *Snapshot) List(dir string) ([]fs.DirEntry, error) {
	if !s.IsDir(dir) {
		return nil, nil
	}
	return access(s, dir, fs.ReadDir)
}

// Read returns a file's content. It is nil only if no file is there.
func (s *Snapshot) Read(name string) ([]byte, error) {
	if info, err := s.Stat(name); IsAbsent(err) || err == nil && !info.Mode().IsRegular() {
		return nil, nil
	}
	data, err := s.contents.Get(name, func() ([]byte, error) { return access(s, name, fs.ReadFile) })
	if data == nil && err == nil {
		data = []byte{}
	}
	return data, err
}

// Preload reads some files or folders of a tree in one round trip to git.
func (s *Snapshot) Preload(names ...string) error {
	if s.OnDisk() {
		return nil
	}
	var ids []git.ID
	for _, name := range names {
		if _, entry, err := s.Resolve(name); err == nil && entry.Exists() && entry.Mode != git.ModeSubmodule {
			ids = append(ids, entry.ID)
		}
	}
	return s.Repo.Preload(ids)
}

// parseKey names what a parser makes of some content. On disk the content stands for its own id,
// and state tells an empty file from one that is missing or cannot be read.
type parseKey struct{ parser, id, state string }

// parse reads a file with a parser, once for each content. A missing file is parsed as nil.
// The result is shared, so nobody may change it. Faults that the parser finds are given the file's path.
func parse[T any](s *Snapshot, parser, name string, run func([]byte) (T, error)) (T, error) {
	key, read := parseKey{parser: parser}, func() ([]byte, error) { return s.Read(name) }
	if s.OnDisk() {
		data, err := read()
		key.id, key.state = string(data), fmt.Sprint(data == nil, err)
		read = func() ([]byte, error) { return data, err }
	} else {
		_, entry, err := s.Resolve(name)
		if key.id = string(entry.ID); err != nil {
			key.id = err.Error()
		}
	}
	value, err := s.parsed.Get(key, func() (any, error) {
		data, unread := read()
		value, err := run(data)
		return value, cmp.Or(unread, err)
	})
	return value.(T), finding.InFile(name, err)
}

// Script returns what a TypeScript or JavaScript file imports, exports and reads. One that is not there shows nothing.
func (s *Snapshot) Script(name string) (*typescript.Script, error) {
	return parse(s, "script", name, func(source []byte) (*typescript.Script, error) {
		return new(typescript.Scan(source)), nil
	})
}

// KnowScript spares Script the scan of a content that the caller has scanned.
func (s *Snapshot) KnowScript(id git.ID, script *typescript.Script) {
	_, _ = s.parsed.Get(parseKey{parser: "script", id: string(id)}, func() (any, error) { return script, nil })
}

// IsForeign says whether a folder of this name holds what a tool put there.
func IsForeign(name string) bool {
	return name == "node_modules" || name == ".git" || name == ".venv" || name == "__pycache__"
}

// ResolveImport returns the file that a relative import loads, or "" if none is there.
// That is not known for a package, nor for a path that leads out of the repository.
func (s *Snapshot) ResolveImport(from, specifier string) (file string, known bool) {
	target := path.Join(path.Dir(from), specifier)
	if !strings.HasPrefix(specifier, ".") || !fs.ValidPath(target) ||
		slices.ContainsFunc(strings.Split(target, "/"), IsForeign) {
		return "", false
	}
	known = true
	for _, candidate := range typescript.ImportCandidates(from, specifier) {
		info, err := s.Stat(candidate)
		if err == nil && info.Mode().IsRegular() {
			return candidate, true
		}
		known = known && !errors.Is(err, ErrElsewhere)
	}
	return "", known
}

// Scanned says whether Script knows a content already.
func (s *Snapshot) Scanned(id git.ID) bool {
	return s.parsed.Has(parseKey{parser: "script", id: string(id)})
}
