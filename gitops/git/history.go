package git

import (
	"context"
	"errors"
	"io"
	"iter"
	"strings"
)

// Changing yields the commits at or before tip that changed a path, newest first. Git stops
// walking when the caller stops.
func (r *Repo) Changing(tip ID, path string) iter.Seq2[Commit, error] {
	return func(yield func(Commit, error) bool) {
		ctx, stop := context.WithCancel(r.ctx)
		defer stop()
		walk, err := r.start(ctx, "rev-list", string(tip), "--", path)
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
		deleting, err := r.Line(r.ctx, "rev-list", "-1", string(tip.ID), "--", path)
		if err != nil || deleting == "" {
			return "", err
		}
		out, err := r.Output(r.ctx, "diff-tree", "-r", "-z", "-M", "--no-commit-id", "--name-status", "--diff-filter=R", deleting)
		if err != nil {
			return "", err
		}
		from := path
		path = ""
		for fields := Fields(out); len(fields) >= 3; fields = fields[3:] {
			if fields[1] == from {
				path = fields[2]
			}
		}
	}
	return "", nil
}
