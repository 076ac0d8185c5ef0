package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Staged is what a commit made now would change.
type Staged struct {
	Edits Edits
	// Unmerged are the paths that still have a conflict. They are not in Edits.
	Unmerged []string
}

// ReadStaged takes one process, and needs neither an open repository nor a first commit.
func ReadStaged(ctx context.Context, dir string) (Staged, error) {
	out, err := Runner{Dir: dir}.Output(ctx, "diff", "--cached", "--raw", "-z", "--no-abbrev", "--no-renames",
		"--no-relative", "--no-color", "--ignore-submodules=none")
	staged := Staged{Edits: Edits{}}
	for fields := Fields(out); err == nil && len(fields) >= 2; fields = fields[2:] {
		// :old-mode new-mode old-id new-id status
		switch change, path := strings.Fields(fields[0]), fields[1]; change[4] {
		case "U":
			staged.Unmerged = append(staged.Unmerged, path)
		case "D":
			staged.Edits[path] = Entry{}
		default:
			staged.Edits[path] = Entry{Mode: canonicalMode(change[1]), ID: ID(change[3])}
		}
	}
	return staged, err
}

// HeadTree returns HEAD's tree, which is empty before the first commit.
func (r *Repo) HeadTree() (Tree, error) {
	head, err := r.Head()
	if errors.Is(err, ErrNoCommit) {
		return r.Tree(""), nil
	}
	return head.Tree, err
}

// Merging returns the commits that are being merged into HEAD.
func (r *Repo) Merging() ([]Commit, error) {
	heads, err := os.ReadFile(filepath.Join(r.GitDir, "MERGE_HEAD"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	ids := strings.Fields(string(heads))
	if len(ids) == 0 {
		// Git runs pre-merge-commit before it writes MERGE_HEAD, but names each head in the environment.
		for _, variable := range os.Environ() {
			if rest, ok := strings.CutPrefix(variable, "GITHEAD_"); ok {
				id, _, _ := strings.Cut(rest, "=")
				ids = append(ids, id)
			}
		}
	}
	var commits []Commit
	for _, id := range ids {
		if commit, err := r.Commit(id); err == nil {
			commits = append(commits, commit)
		} else if !errors.Is(err, ErrMissing) {
			return nil, err
		}
	}
	return commits, nil
}

// InIndex returns those of the files that git tracks.
func (r *Repo) InIndex(files ...string) ([]string, error) {
	out, err := r.Output(r.ctx, append([]string{"ls-files", "-z", "--deduplicate", "--"}, files...)...)
	return Fields(out), err
}

// Stage gives the index a path as the work tree has it, or lacks it.
func (r *Repo) Stage(path string) error {
	_, err := r.Output(r.ctx, "update-index", "--add", "--remove", "--", path)
	return err
}
