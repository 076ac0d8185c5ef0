package git

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// Mode is a tree entry's mode. It is 0 where there is no entry.
type Mode = filemode.FileMode

// The modes that git stores.
const (
	ModeFile       = filemode.Regular
	ModeExecutable = filemode.Executable
	ModeLink       = filemode.Symlink
	ModeDir        = filemode.Dir
	ModeSubmodule  = filemode.Submodule
)

// FileMode returns the mode of a regular file.
func FileMode(executable bool) Mode {
	if executable {
		return ModeExecutable
	}
	return ModeFile
}

// Entry is what a tree has at a path. The zero Entry is nothing.
type Entry struct {
	Mode Mode
	ID   ID
}

// Exists says whether there is anything.
func (e Entry) Exists() bool { return e.ID != "" }

// IsDir says whether it is a folder.
func (e Entry) IsDir() bool { return e.Mode == ModeDir }

// IsFile says whether it is a regular file.
func (e Entry) IsFile() bool { return e.Mode == ModeFile || e.Mode == ModeExecutable }

// NamedEntry is an entry with its name in its folder.
type NamedEntry struct {
	Name string
	Entry
}

// Tree is a folder in the repository. Paths are slash-separated; "" and "." are the tree itself.
// A Tree with no ID is empty.
type Tree struct {
	ID      ID
	objects *Objects
}

// Tree returns the tree with that id. "" gives the empty tree.
func (o *Objects) Tree(id ID) Tree {
	return Tree{ID: id, objects: o}
}

// List returns the tree's own entries, sorted by name. Callers must not change the list.
func (t Tree) List() ([]NamedEntry, error) {
	if t.ID == "" {
		return nil, nil
	}
	t.objects.mu.Lock()
	entries, parsed := t.objects.trees[t.ID]
	t.objects.mu.Unlock()
	if parsed {
		return entries, nil
	}
	object, err := t.objects.Read(string(t.ID))
	if err != nil {
		return nil, err
	}
	if entries, err = parseTree(object); err != nil {
		return nil, err
	}
	t.objects.mu.Lock()
	t.objects.trees[t.ID] = entries
	t.objects.mu.Unlock()
	return entries, nil
}

func parseTree(object Object) ([]NamedEntry, error) {
	idBytes := len(object.ID) / 2
	entries := make([]NamedEntry, 0, len(object.Data)/(idBytes+len("40000 agents\x00")))
	for data := object.Data; len(data) > 0; {
		head, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, ok := strings.Cut(string(head), " ")
		if !ok || len(rest) < idBytes || object.Kind != KindTree {
			return nil, fmt.Errorf("object %s is not a well-formed tree; run `git fsck`", object.ID)
		}
		entry := Entry{Mode: canonicalMode(mode), ID: ID(hex.EncodeToString(rest[:idBytes]))}
		entries, data = append(entries, NamedEntry{name, entry}), rest[idBytes:]
	}
	slices.SortFunc(entries, func(a, b NamedEntry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

// canonicalMode reads the spellings that old gits wrote as git does today.
func canonicalMode(mode string) Mode {
	parsed, _ := filemode.New(mode) // what is no mode counts as nothing
	if parsed == filemode.Deprecated {
		return ModeFile
	}
	return parsed
}

func findEntry(entries []NamedEntry, name string) Entry {
	i, found := slices.BinarySearchFunc(entries, name, func(e NamedEntry, name string) int {
		return strings.Compare(e.Name, name)
	})
	if !found {
		return Entry{}
	}
	return entries[i].Entry
}

// Entry returns what is at a path.
func (t Tree) Entry(at string) (Entry, error) {
	entry, _, err := t.Lookup(at)
	return entry, err
}

// Lookup is Entry, and also says whether the way there meets no link and no submodule.
func (t Tree) Lookup(at string) (entry Entry, direct bool, _ error) {
	entry = Entry{Mode: ModeDir, ID: t.ID}
	for rest := at; rest != "" && at != "."; {
		if !entry.IsDir() {
			return Entry{}, entry.Mode != ModeLink && entry.Mode != ModeSubmodule, nil
		}
		entries, err := t.folder(entry).List()
		if err != nil {
			return Entry{}, false, err
		}
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		entry = findEntry(entries, name)
	}
	return entry, entry.Mode != ModeLink, nil
}

// FilesAt returns what is at each of the paths. A folder counts as nothing.
func (t Tree) FilesAt(paths []string) (Edits, error) {
	files := Edits{}
	for _, at := range paths {
		entry, err := t.Entry(at)
		if err != nil {
			return nil, err
		}
		files[at] = unlessDir(entry)
	}
	return files, nil
}

// SameAt says whether two trees have the same thing at a path, or both nothing.
func (t Tree) SameAt(other Tree, at string) (bool, error) {
	here, err := t.Entry(at)
	if err != nil {
		return false, err
	}
	there, err := other.Entry(at)
	return err == nil && here == there, err
}

// folder returns the tree of an entry: empty, unless the entry is a folder.
func (t Tree) folder(entry Entry) Tree {
	if !entry.IsDir() {
		return t.objects.Tree("")
	}
	return t.objects.Tree(entry.ID)
}

// Subtree returns the folder at a path, which is empty when there is none.
func (t Tree) Subtree(dir string) (Tree, error) {
	entry, err := t.Entry(dir)
	return t.folder(entry), err
}

// Content returns the file at a path, or nil when there is nothing. An empty file is not nil.
func (t Tree) Content(at string) ([]byte, error) {
	entry, err := t.Entry(at)
	if err != nil || !entry.Exists() {
		return nil, err
	}
	if !entry.IsFile() {
		return nil, fmt.Errorf("%s is a link or a folder, where a regular file is needed", at)
	}
	return t.objects.Blob(entry.ID)
}

// Files returns everything below the tree but folders, by path. It takes one round trip a level.
func (t Tree) Files() (map[string]Entry, error) {
	files := map[string]Entry{}
	level := []NamedEntry{{Entry: Entry{Mode: ModeDir, ID: t.ID}}}
	for t.ID != "" && len(level) > 0 {
		ids := make([]ID, len(level))
		for i, dir := range level {
			ids[i] = dir.ID
		}
		if err := t.objects.Preload(ids); err != nil {
			return nil, err
		}
		var below []NamedEntry
		for _, dir := range level {
			entries, err := t.folder(dir.Entry).List()
			if err != nil {
				return nil, err
			}
			for _, entry := range entries {
				if dir.Name != "" {
					entry.Name = dir.Name + "/" + entry.Name
				}
				if entry.IsDir() {
					below = append(below, entry)
				} else {
					files[entry.Name] = entry.Entry
				}
			}
		}
		level = below
	}
	return files, nil
}

// Change is a path that is not a folder and differs between two trees.
type Change struct {
	Path     string
	From, To Entry
}

// Diff lists what differs from t to other, reading only the folders that differ.
func (t Tree) Diff(other Tree) ([]Change, error) {
	return t.appendDiff(nil, "", other)
}

func (t Tree) appendDiff(changes []Change, dir string, other Tree) ([]Change, error) {
	err := t.eachDifference(other, func(name string, from, to Entry) (err error) {
		at := path.Join(dir, name)
		if change := (Change{at, unlessDir(from), unlessDir(to)}); change.From != change.To {
			changes = append(changes, change)
		}
		changes, err = t.folder(from).appendDiff(changes, at, t.folder(to))
		return err
	})
	return changes, err
}

// eachDifference visits the two trees' own entries that differ.
func (t Tree) eachDifference(other Tree, visit func(name string, from, to Entry) error) error {
	if t.ID == other.ID {
		return nil
	}
	from, err := t.List()
	if err != nil {
		return err
	}
	to, err := other.List()
	if err != nil {
		return err
	}
	for len(from) > 0 || len(to) > 0 {
		var a, b NamedEntry
		takeFrom := len(to) == 0 || len(from) > 0 && from[0].Name <= to[0].Name
		takeTo := len(from) == 0 || len(to) > 0 && to[0].Name <= from[0].Name
		if takeFrom {
			a, from = from[0], from[1:]
		}
		if takeTo {
			b, to = to[0], to[1:]
		}
		if a == b {
			continue
		}
		if err := visit(max(a.Name, b.Name), a.Entry, b.Entry); err != nil {
			return err
		}
	}
	return nil
}

func unlessDir(entry Entry) Entry {
	if entry.IsDir() {
		return Entry{}
	}
	return entry
}
