package git

import (
	"context"
	"errors"
	"io"
	"iter"
	"strings"
)

// Changing yields the commits at or before tip that changed any of the paths, newest first. Git stops
// walking when the caller stops.
func (r *Repo) Changing(tip ID, paths ...string) iter.Seq2[Commit, error] {
	return func(yield func(Commit, error) bool) {
		ctx, stop := context.WithCancel(r.ctx)
		defer stop()
		walk, err := r.start(ctx, append([]string{"rev-list", string(tip), "--"}, paths...)...)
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
		renames, err := r.renames(r.Runner, deleting)
		if err != nil {
			return "", err
		}
		path = renames[path]
	}
	return "", nil
}

// Renames maps the paths of one tree that git sees renamed in another to their new ones.
func (r *Repo) Renames(from, to Tree) (map[string]string, error) {
	trial, err := r.Trial(from.ID, to.ID)
	if err != nil {
		return nil, err
	}
	return r.renames(trial, string(from.ID), string(to.ID))
}

func (r *Repo) renames(git Runner, sides ...string) (map[string]string, error) {
	out, err := git.Output(r.ctx, append([]string{"diff-tree", "-r", "-z", "-M", "--no-commit-id", "--name-status", "--diff-filter=R"}, sides...)...)
	renames := map[string]string{}
	for fields := Fields(out); len(fields) >= 3; fields = fields[3:] {
		renames[fields[1]] = fields[2]
	}
	return renames, err
}
