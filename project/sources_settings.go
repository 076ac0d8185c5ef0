package project

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"git-loopengine/internal/files"
	"git-loopengine/internal/git"
)

// SettingsFrom makes the fetchers take the package managers' settings from base and the user, and never
// from a branch: the one under review, or the one that is checked out. It must come before the first fetch.
func (s *Sources) SettingsFrom(base, reviewed, checkedOut git.Tree) {
	var read func(name string, links int) ([]byte, error)
	read = func(name string, links int) ([]byte, error) {
		relative, _ := filepath.Rel(s.repo.Top, name)
		if !filepath.IsLocal(relative) {
			return os.ReadFile(name)
		}
		at := filepath.ToSlash(relative)
		entry, err := base.Entry(at)
		switch {
		case err != nil:
			return nil, err
		case entry.Mode == git.ModeLink && links < maxLinks:
			target, err := s.repo.Blob(entry.ID)
			if err != nil {
				return nil, err
			} else if filepath.IsAbs(string(target)) {
				return read(string(target), links+1)
			}
			return read(filepath.Join(filepath.Dir(name), string(target)), links+1)
		case hasOnly(reviewed, at, entry) && hasOnly(checkedOut, at, entry):
			return os.ReadFile(name) // whatever differs there is the user's own, such as a token that CI wrote
		case entry.IsFile():
			return s.repo.Blob(entry.ID)
		}
		return nil, fs.ErrNotExist
	}
	s.options.ReadFile = func(name string) ([]byte, error) { return read(name, 0) }
}

// hasOnly says whether a checkout of a tree has entry at a path, and cannot have
// anything else there by a link or another spelling.
func hasOnly(tree git.Tree, at string, entry git.Entry) bool {
	first, rest, nested := strings.Cut(at, "/")
	entries, err := tree.List()
	var found git.Entry
	for _, other := range entries {
		if other.Name == first {
			found = other.Entry
		} else if files.Fold(other.Name) == files.Fold(first) {
			return false
		}
	}
	if err != nil || !nested || !found.Exists() {
		return err == nil && found == entry
	}
	below, err := tree.Subtree(first)
	return err == nil && found.IsDir() && hasOnly(below, rest, entry)
}
