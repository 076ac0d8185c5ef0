// Package source turns a spec into a package, as `npm pack --ignore-scripts` would, and caches it.
package source

import (
	"io"
	"slices"
	"strings"
)

// Limits on one package.
const (
	MaxUnpackedBytes = 256 << 20
	MaxFiles         = 20_000
	// MaxConfigBytes bounds package.json, the manifest and the rules file.
	MaxConfigBytes = 4 << 20

	maxPathBytes = 1024
	// maxEntries counts folders and what is left out, too.
	maxEntries = 5 * MaxFiles
	// maxArchiveBytes leaves room for the headers of the entries.
	maxArchiveBytes = MaxUnpackedBytes + 64<<20
	// maxRepositoryBytes is higher because the package may be one folder of a large repository.
	maxRepositoryBytes = 2 << 30
	maxPackumentBytes  = 64 << 20
)

// Pin names one immutable package. No field holds a credential or an absolute path that the user did not type.
type Pin struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Spec is what the user asked for. A relative path in it is relative to the project.
	Spec string `json:"spec"`
	// Resolved names the source so that it cannot move: a commit id, or an exact version and its registry.
	Resolved string `json:"resolved"`
	// Integrity is the digest of what was fetched.
	Integrity string `json:"integrity"`
}

// Package is a fetched package. Its files stay readable until the Fetcher is closed.
type Package struct {
	Pin
	// Origin is the registry, URL or folder that was used, for people to read.
	Origin string
	// Tarball is the address that a registry lists for it, if the spec named that
	// registry and the address can hold no secret.
	Tarball string
	// Local says that the source is a path on this machine, which teammates may not have.
	Local bool
	// Files are the regular files, sorted by path.
	Files []File
	// Skipped are the entries that the source has and the package does not.
	Skipped []Skipped
	// BuildScript names the script with which a folder or repository builds itself, if any. It was not run.
	BuildScript string
	// UsualRegistry is set by FetchVerified if the package is from another registry than npm's configuration names.
	UsualRegistry string
	// Notes are things the user should hear, such as a tag that has moved.
	Notes []string
}

// File is a regular file of a package.
type File struct {
	// Path is clean, relative and slash-separated.
	Path       string
	Executable bool
	Size       int64
	// Content may be read from many goroutines.
	Content io.ReaderAt
}

// Skipped is an entry left out of a package. A folder stands for everything below it.
type Skipped struct {
	Path   string
	Reason SkipReason
}

// SkipReason completes the sentence "the path ...".
type SkipReason string

// The reasons for which an entry is left out.
const (
	SkippedLink      SkipReason = "is a link"
	SkippedSpecial   SkipReason = "is not a regular file"
	SkippedUnsafe    SkipReason = "leads outside the package"
	SkippedName      SkipReason = "has a name that is not UTF-8"
	SkippedSubmodule SkipReason = "is a git submodule, and those are not fetched"
	SkippedLFS       SkipReason = "is kept in Git LFS, which is not fetched"
	SkippedIgnored   SkipReason = "is left out by npm's packing rules (\"files\" in package.json, " +
		".npmignore or .gitignore)"
)

// Open returns a reader of the file's content.
func (f File) Open() io.Reader {
	return io.NewSectionReader(f.Content, 0, f.Size)
}

// Bytes returns the file's whole content.
func (f File) Bytes() ([]byte, error) {
	data := make([]byte, f.Size)
	_, err := io.ReadFull(f.Open(), data)
	return data, err
}

// File returns the file at path.
func (p *Package) File(path string) (File, bool) {
	i, found := slices.BinarySearchFunc(p.Files, path, func(f File, path string) int {
		return strings.Compare(f.Path, path)
	})
	if !found {
		return File{}, false
	}
	return p.Files[i], true
}
