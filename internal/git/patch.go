package git

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// BinaryPatch returns the diff of two trees for `git apply` and `git am`: byte for byte, and with binary files,
// which go-git does not write. No setting or attribute changes the result.
func (r *Repo) BinaryPatch(from, to Tree) ([]byte, error) {
	changes, err := from.Diff(to)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	var blobs []string
	for _, change := range changes {
		for _, side := range []Entry{change.From, change.To} {
			if side.Exists() && side.Mode != ModeSubmodule {
				blobs = append(blobs, string(side.ID))
			}
		}
	}
	// A partial clone fetches them now: the repository that makes the diff has no remote.
	if _, err := r.Headers(blobs...); err != nil {
		return nil, err
	}
	sides := []ID{from.ID, to.ID}
	if i := slices.Index(sides, ""); i >= 0 {
		sides[i] = r.put(KindTree, nil, nil)
	}
	git, err := r.unconfigured(sides...)
	if err != nil {
		return nil, err
	}
	return git.output(r.ctx, "diff-tree", "-r", "--patch", "--find-renames", "--binary", string(sides[0]),
		string(sides[1]))
}

// unconfigured returns a runner in an empty, bare repository that shares only our objects.
// Git has no switch that turns off a repository's own attributes.
func (r *Repo) unconfigured(roots ...ID) (runner, error) {
	git, err := r.trial(roots...)
	if err != nil {
		return git, err
	}
	scratch, err := r.ScratchDir()
	if err != nil {
		return git, err
	}
	dir, err := os.MkdirTemp(scratch, "bare")
	if err != nil {
		return git, err
	}
	config := "[core]\nbare = true\nquotePath = false\nattributesFile =\n"
	if r.idBytes == 32 {
		config += "repositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n"
	}
	write := func(name, content string) error {
		return os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)
	}
	err = errors.Join(os.Mkdir(filepath.Join(dir, "refs"), 0o700), write("HEAD", "ref: refs/heads/none\n"),
		write("config", config))

	git.Dir = dir
	git.Env = slices.DeleteFunc(slices.Clone(git.Env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "GIT_") && !strings.Contains(name, "OBJECT_DIRECTOR") &&
			!strings.HasPrefix(name, "GIT_TRACE")
	})
	return git.withEnv("GIT_DIR="+dir, "GIT_CONFIG_GLOBAL="+filepath.Join(dir, "none"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_ATTR_NOSYSTEM=1"), err
}
