package git

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Changing yields the commits at or before tip that changed any of the paths, newest first. Git stops
// walking when the caller stops.
func (r *Repo) Changing(tip ID, paths ...string) iter.Seq2[Commit, error] {
	return func(yield func(Commit, error) bool) {
		ctx, stop := context.WithCancel(r.ctx)
		defer stop()
		walk, err := r.git.start(ctx, append([]string{"rev-list", string(tip), "--"}, paths...)...)
		if err != nil {
			yield(Commit{}, err)
			return
		}
		for {
			line, err := walk.out.ReadString('\n')
			if err != nil {
				if err := walk.broken(err); !errors.Is(err, io.EOF) {
					yield(Commit{}, err)
				}
				return
			}
			if !yield(r.Commit(strings.TrimSpace(line))) {
				stop()
				_ = walk.end()
				return
			}
		}
	}
}

// MovedTo returns where history says that a file missing from tip has gone, or "".
func (r *Repo) MovedTo(tip Commit, path string) (string, error) {
	for seen := map[string]bool{}; path != "" && !seen[path]; {
		seen[path] = true
		if entry, err := tip.Tree.Entry(path); err != nil || entry.IsFile() {
			return path, err
		}
		deleting, err := r.git.line(r.ctx, "rev-list", "-1", string(tip.ID), "--", path)
		if err != nil || deleting == "" {
			return "", err
		}
		renames, err := r.renames(r.git, deleting)
		if err != nil {
			return "", err
		}
		path = renames[path]
	}
	return "", nil
}

// Renames maps the paths of one tree that git sees renamed in another to their new ones.
func (r *Repo) Renames(from, to Tree) (map[string]string, error) {
	trial, err := r.trial(from.ID, to.ID)
	if err != nil {
		return nil, err
	}
	return r.renames(trial, string(from.ID), string(to.ID))
}

func (r *Repo) renames(git runner, sides ...string) (map[string]string, error) {
	out, err := git.output(r.ctx,
		append([]string{"diff-tree", "-r", "-z", "-M", "--no-commit-id", "--name-status", "--diff-filter=R"},
			sides...)...)
	renames := map[string]string{}
	for fields := splitNUL(out); len(fields) >= 3; fields = fields[3:] {
		renames[fields[1]] = fields[2]
	}
	return renames, err
}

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
	out, err := r.git.withEnv("GIT_FLUSH=0").output(r.ctx, slices.Concat(args, []string{"--"}, walk.Paths)...)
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
	_, err := r.git.output(r.ctx, "merge-base", "--is-ancestor", string(commit), string(tip))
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
	ident, err := r.git.line(r.ctx, "var", "GIT_AUTHOR_IDENT")
	return parseSignature(ident), err
}

// MergeBase returns the commit at which head left base, or "" if this clone's history shows none.
func (r *Repo) MergeBase(base, head Commit) (ID, error) {
	// A shallow clone hides a commit's parents from git, but not from us.
	if base.ID == head.ID || slices.Contains(head.Parents, base.ID) {
		return base.ID, nil
	}
	id, err := r.git.line(r.ctx, "merge-base", string(base.ID), string(head.ID))
	if ExitCode(err) == 1 {
		return "", nil
	}
	return ID(id), err
}

// IsShallow says whether the clone lacks older history.
func (r *Repo) IsShallow() bool { return exists(filepath.Join(r.CommonDir, "shallow")) }

// Blame returns the commit of each line of a file in the work tree. A line that is not
// committed has the empty ID, and a file that is not has no lines.
func (r *Repo) Blame(path string) ([]ID, error) {
	head, err := r.HeadTree()
	if err != nil {
		return nil, err
	}
	if entry, err := head.Entry(path); err != nil || !entry.IsFile() {
		return nil, err
	}
	out, err := r.git.output(r.ctx, "blame", "--porcelain", "-w", "--", path)
	if err != nil {
		return nil, errors.Join(errors.New("cannot tell which commits wrote "+path), err)
	}
	// Each line's record starts with its commit and ends with the line itself, after a tab.
	var ids []ID
	starts := true
	for line := range strings.Lines(string(out)) {
		if id, _, _ := strings.Cut(line, " "); starts && strings.Trim(id, "0") == "" {
			ids = append(ids, "")
		} else if starts {
			ids = append(ids, ID(id))
		}
		starts = line[0] == '\t'
	}
	return ids, nil
}
