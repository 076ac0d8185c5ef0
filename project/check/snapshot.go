// Package check validates agents and ability packages, in the work tree, the index or a commit.
package check

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"

	"git-loopengine/internal/git"
)

// Snapshot is one state of a repository's files. Paths are relative to its top.
type Snapshot struct {
	// repo is nil for a folder outside any repository.
	repo *git.Repo
	// disk has the files below top. It is nil when the snapshot is a tree.
	top  string
	disk fs.FS
	tree git.Tree
	// stagedEnv are the .env files that the commit being checked changes.
	stagedEnv []string
	// scratch marks a snapshot that is read only for comparison, and leaves the cache as it is.
	scratch bool
	// planned is set for a tree that is about to be committed. It holds the files whose own content may have new faults.
	planned map[string]bool
	// analysed holds what is known of each content, so that equal files are parsed once.
	analysed *sync.Map
}

// onDisk returns the files below top. The repository, if there is one, has its work tree there.
func onDisk(top string, repo *git.Repo) *Snapshot {
	return &Snapshot{repo: repo, top: top, disk: os.DirFS(top), analysed: &sync.Map{}}
}

// inTree returns the files of a commit's tree.
func inTree(repo *git.Repo, tree git.Tree) *Snapshot {
	return &Snapshot{repo: repo, tree: tree, analysed: &sync.Map{}}
}

// FS returns the snapshot's files. Links are followed, in a tree as on disk.
func (s *Snapshot) FS() fs.FS {
	if s.disk != nil {
		return s.disk
	}
	return linkedTree{tree: s.tree}
}

// errElsewhere is the error for a path that leads out of the repository or into a submodule.
var errElsewhere = errors.New("not in this repository")

// linkedTree is a tree whose links are followed.
type linkedTree struct {
	tree git.Tree
	// saw is told of each path that is looked up, and where it leads.
	saw func(name, target string, entry git.Entry)
}

// maxLinks is Linux's limit for one path.
const maxLinks = 40

// resolve returns the zero Entry for a path that does not exist.
func (t linkedTree) resolve(name string) (target string, entry git.Entry, err error) {
	if t.saw != nil {
		defer func() { t.saw(name, target, entry) }()
	}
	target = name
	for range maxLinks {
		if !fs.ValidPath(target) {
			return "", git.Entry{}, errElsewhere
		}
		// Go up to the part of the path that exists.
		at := target
		for entry, err = t.tree.Entry(at); err == nil && entry.Mode == ""; entry, err = t.tree.Entry(at) {
			at = path.Dir(at)
		}
		switch {
		case err != nil:
			return "", git.Entry{}, err
		case entry.Mode == git.ModeSubmodule && at != target:
			return "", entry, errElsewhere
		case entry.Mode != git.ModeLink && at == target:
			return target, entry, nil
		case entry.Mode != git.ModeLink:
			return target, git.Entry{}, nil
		}
		link, err := t.tree.ReadFile(at)
		if err != nil {
			return "", git.Entry{}, err
		}
		if path.IsAbs(string(link)) {
			return "", entry, errElsewhere
		}
		target = path.Join(path.Dir(at), string(link), strings.TrimPrefix(target, at))
	}
	return target, git.Entry{}, nil
}

func through[T any](t linkedTree, name string, use func(string) (T, error)) (none T, _ error) {
	target, entry, err := t.resolve(name)
	if errors.Is(err, errElsewhere) {
		err = errors.Join(err, fs.ErrNotExist)
	} else if err == nil && entry.Mode == "" {
		err = fs.ErrNotExist
	}
	if err != nil {
		return none, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return use(target)
}

func (t linkedTree) Open(name string) (fs.File, error)     { return through(t, name, t.tree.Open) }
func (t linkedTree) Stat(name string) (fs.FileInfo, error) { return through(t, name, t.tree.Stat) }
func (t linkedTree) ReadFile(name string) ([]byte, error)  { return through(t, name, t.tree.ReadFile) }
func (t linkedTree) ReadDir(name string) ([]fs.DirEntry, error) {
	return through(t, name, t.tree.ReadDir)
}

// below is fs.Sub that keeps Stat from opening, and so from reading, the file.
type below struct {
	files fs.FS
	dir   string
}

func (b below) Open(name string) (fs.File, error) { return b.files.Open(path.Join(b.dir, name)) }
func (b below) Stat(name string) (fs.FileInfo, error) {
	return fs.Stat(b.files, path.Join(b.dir, name))
}

func (b below) ReadDir(name string) ([]fs.DirEntry, error) {
	return fs.ReadDir(b.files, path.Join(b.dir, name))
}

// preloadFolders reads the folders in dirs in one round trip.
func (s *Snapshot) preloadFolders(dirs ...string) error {
	if s.disk != nil {
		return nil
	}
	var ids []git.ID
	for _, dir := range dirs {
		entry, err := s.tree.Entry(dir)
		if err != nil {
			return err
		}
		if entry.IsDir() && entry.Exists() {
			ids = append(ids, entry.ID)
		}
	}
	return s.repo.Preload(ids)
}
