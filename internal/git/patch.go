package git

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"git-loopengine/internal/text"
)

// sourceIsText keeps one NUL byte in a comment from making a script "binary", and its diff unseen.
const sourceIsText = "*.[jt]s diff\n*.[cm][jt]s diff\n*.[jt]sx diff\n*.json diff\n*.md diff\n*.yml diff\n*.yaml diff\n*.sh diff\n*.py diff\n"

// Patch returns the diff of two trees, with renames, for people to read: control codes in the
// files are spelled out. The trees may be pending. No setting or attribute changes the result.
func (r *Repo) Patch(from, to Tree, colour bool) ([]byte, error) {
	patch, err := r.diffTree(from, to, sourceIsText)
	patch = []byte(text.Printable(strings.ReplaceAll(string(patch), "\r\n", "\n")))
	if colour {
		patch = ColourPatch(patch)
	}
	return patch, err
}

// BinaryPatch is Patch for `git apply` and `git am`: byte for byte, and with binary files.
func (r *Repo) BinaryPatch(from, to Tree) ([]byte, error) {
	return r.diffTree(from, to, "", "--binary")
}

// ColourPatch gives a plain Patch git's usual colours.
func ColourPatch(patch []byte) []byte {
	var out []byte
	inHunk := false
	for line := range bytes.Lines(patch) {
		var code string
		switch {
		case line[0] == '@':
			code, inHunk = "36", true
		case line[0] == 'd' || !inHunk:
			code, inHunk = "1", false
		case line[0] == '+':
			code = "32"
		case line[0] == '-':
			code = "31"
		default:
			out = append(out, line...)
			continue
		}
		out = append(out, "\x1b["+code+"m"+strings.TrimSuffix(string(line), "\n")+"\x1b[0m\n"...)
	}
	return out
}

func (r *Repo) diffTree(from, to Tree, attributes string, options ...string) ([]byte, error) {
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
	runner, err := r.unconfigured(attributes, sides...)
	if err != nil {
		return nil, err
	}
	return runner.Output(r.ctx, slices.Concat([]string{"diff-tree", "-r", "--patch", "--find-renames", "--abbrev=7"}, options,
		[]string{string(sides[0]), string(sides[1])})...)
}

// unconfigured returns a runner in an empty, bare repository that shares only our objects.
// Git has no switch that turns off a repository's own attributes.
func (r *Repo) unconfigured(attributes string, roots ...ID) (Runner, error) {
	runner, err := r.Trial(roots...)
	if err != nil {
		return runner, err
	}
	scratch, err := r.ScratchDir()
	if err != nil {
		return runner, err
	}
	dir, err := os.MkdirTemp(scratch, "bare")
	if err != nil {
		return runner, err
	}
	config := "[core]\nbare = true\nquotePath = false\nattributesFile =\n"
	if r.idBytes == 32 {
		config += "repositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n"
	}
	write := func(name, content string) error {
		return os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)
	}
	err = errors.Join(os.Mkdir(filepath.Join(dir, "refs"), 0o700), os.Mkdir(filepath.Join(dir, "info"), 0o700),
		write("HEAD", "ref: refs/heads/none\n"), write("config", config), write("info/attributes", attributes))

	runner.Dir = dir
	runner.Env = slices.DeleteFunc(slices.Clone(runner.Env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "GIT_") && !strings.Contains(name, "OBJECT_DIRECTOR") && !strings.HasPrefix(name, "GIT_TRACE")
	})
	return runner.WithEnv("GIT_DIR="+dir, "GIT_CONFIG_GLOBAL="+filepath.Join(dir, "none"), "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1"), err
}
