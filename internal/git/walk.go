package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Walk selects the commits that Tip leads to and Since, if set, does not.
type Walk struct {
	Tip, Since ID
	// FirstParent leaves out the branches that were merged in.
	FirstParent bool
	// Paths, if any, keep only the commits that differ there from a parent.
	Paths []string
}

// Walk lists commits, each before its parents. No log.* setting has a say.
func (r *Repo) Walk(walk Walk) ([]ID, error) {
	args := []string{"rev-list", "--topo-order", "--full-history", string(walk.Tip)}
	if walk.Since != "" {
		args = append(args, "^"+string(walk.Since))
	}
	if walk.FirstParent {
		args = append(args, "--first-parent")
	}
	out, err := r.WithEnv("GIT_FLUSH=0").Output(r.ctx, slices.Concat(args, []string{"--"}, walk.Paths)...)
	return parseIDs(out), err
}

func parseIDs(out []byte) (ids []ID) {
	for id := range strings.FieldsSeq(string(out)) {
		ids = append(ids, ID(id))
	}
	return ids
}

// IsAncestor says whether tip leads to a commit.
func (r *Repo) IsAncestor(commit, tip ID) (bool, error) {
	_, err := r.Output(r.ctx, "merge-base", "--is-ancestor", string(commit), string(tip))
	if ExitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}

// Shallow returns the commits whose parents this clone lacks.
func (r *Repo) Shallow() ([]ID, error) {
	shallow, err := os.ReadFile(filepath.Join(r.CommonDir, "shallow"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return parseIDs(shallow), err
}

// Author returns who the user is, and the time.
func (r *Repo) Author() (Signature, error) {
	ident, err := r.Line(r.ctx, "var", "GIT_AUTHOR_IDENT")
	return parseSignature(ident), err
}
