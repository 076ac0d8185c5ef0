package source

import (
	"os"
	"path/filepath"
	"strings"

	"git-loopengine/internal/npm/npmspec"
)

func isRelative(path string) bool {
	return path != "" && path[0] != '/' && !filepath.IsAbs(path) && path != "~" && !strings.HasPrefix(path, "~/")
}

// locate returns the absolute form of a recorded path.
func (f *Fetcher) locate(path string) (string, error) {
	if isRelative(path) {
		return filepath.Join(f.options.Project, path), nil
	}
	if rest, ok := strings.CutPrefix(path, "~"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	return filepath.Abs(path)
}

// Portable returns a recorded spec as it works in every clone.
func (f *Fetcher) Portable(spec string) string {
	s, err := npmspec.Parse(spec)
	if portable := f.portable(s); err == nil && portable.Path != s.Path {
		return portable.String()
	}
	return spec
}

// consoleCopies is the project's folder into which loopengine's console copies private abilities.
const consoleCopies = "abilities"

// portable makes an absolute path inside the repository relative to the project.
func (f *Fetcher) portable(s npmspec.Spec) npmspec.Spec {
	if !s.Local() || isRelative(s.Path) || f.options.Repository == "" {
		return s
	}
	place, _ := f.locate(s.Path) // its error comes again with the fetch
	physical, err := filepath.EvalSymlinks(place)
	if err != nil && filepath.Base(filepath.Dir(place)) == consoleCopies {
		// The console recorded its copy in a teammate's clone.
		place = filepath.Join(f.options.Project, consoleCopies, filepath.Base(place))
		physical, err = filepath.EvalSymlinks(place)
	}
	for _, candidate := range []string{place, physical} {
		if inside, _ := filepath.Rel(f.options.Repository, candidate); err == nil && filepath.IsLocal(inside) {
			relative, _ := filepath.Rel(f.options.Project, candidate) // both are absolute
			return s.WithPath(filepath.ToSlash(relative))
		}
	}
	return s
}
