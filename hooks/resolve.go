package hooks

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"slices"

	"git-loopengine/ability/files"
	"git-loopengine/ability/merging"
	"git-loopengine/ability/text"
	"git-loopengine/gitops"
	"git-loopengine/gitops/git"
)

// Outcome is what became of a file that git left unmerged.
type Outcome string

// The outcomes of Resolve. Only Resolved stages the file.
const (
	Resolved Outcome = "resolved"
	// Clashing files hold markers around what really clashes, and no more.
	Clashing Outcome = "conflict"
	// Edited files may hold the user's work on the conflict, and are left alone.
	Edited Outcome = "edited"
	// Other files are not of a kind that merges by structure.
	Other Outcome = "other"
)

// Resolution is the outcome for one path, relative to the work tree.
type Resolution struct {
	Path      string
	Outcome   Outcome
	Conflicts []string
}

// ResolveOptions configure Resolve.
type ResolveOptions struct {
	// Force also replaces files that were edited since git stopped.
	Force, DryRun bool
}

// Resolve merges by structure the shared files on which git has stopped.
func Resolve(w *gitops.Workspace, options ResolveOptions) ([]Resolution, error) {
	unmerged, err := w.Repo.Unmerged()
	if err != nil {
		return nil, err
	}
	stopped, notOurs := w.Stopped()
	r := resolver{w, options.Force, notOurs == nil && stopped.Action == gitops.Upgrade}
	var resolutions []Resolution
	var writes []func() error
	for _, conflict := range unmerged {
		resolution, write, err := r.plan(conflict)
		if err != nil {
			return nil, err
		}
		resolutions = append(resolutions, resolution)
		if write != nil && !options.DryRun {
			writes = append(writes, write)
		}
	}
	for _, write := range writes {
		if err := write(); err != nil {
			return nil, err
		}
	}
	return resolutions, nil
}

type resolver struct {
	*gitops.Workspace
	force, upgrading bool
}

// plan returns a path's outcome, and what writes it, if anything is to be written.
func (r resolver) plan(conflict git.Conflict) (Resolution, func() error, error) {
	repo := r.Repo
	resolution := Resolution{Path: conflict.Path, Outcome: Other}
	stages := []git.Entry{conflict.Base, conflict.Ours, conflict.Theirs}
	_, _, shared := gitops.SharedFile(conflict.Path)
	// A file that only one side has is unmerged for where it lies, not for what it holds.
	moved := !conflict.Base.Exists() && conflict.Ours.Exists() != conflict.Theirs.Exists() || !conflict.Ours.Exists() && !conflict.Theirs.Exists()
	if !shared || moved || slices.ContainsFunc(stages, func(e git.Entry) bool { return e.Exists() && !e.IsFile() }) {
		return resolution, nil, nil
	}
	var sides merging.Sides
	for i, side := range []*[]byte{&sides.Base, &sides.Ours, &sides.Theirs} {
		if stages[i].Exists() {
			data, err := repo.Blob(stages[i].ID)
			if err != nil {
				return resolution, nil, err
			}
			*side = data
		}
	}
	result, err := mergeFile(repo, conflict.Path, sides, plainLabels)
	if err != nil {
		return resolution, nil, err
	}
	resolution.Outcome, resolution.Conflicts = Resolved, result.Conflicts
	if len(result.Conflicts) > 0 {
		resolution.Outcome = Clashing
	}

	file := repo.Path(conflict.Path)
	current, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return resolution, nil, err
	}
	asGitLeftIt, _ := repo.Read("AUTO_MERGE:" + conflict.Path) // not every command writes that ref
	untouched := sameLines(current, asGitLeftIt.Data) || sameLines(current, result.Text)
	if r.upgrading && !untouched {
		// The upgrade merged it by structure already, and knew which rules are the user's.
		resolution.Outcome = Clashing
		return resolution, nil, nil
	}
	if !r.force && !untouched {
		if resolution.Outcome == Resolved {
			resolution.Outcome = Edited
		}
		return resolution, nil, nil
	}
	return resolution, func() error {
		if err := writeResolved(file, result.Text, text.HasCRLF(current)); err != nil || resolution.Outcome != Resolved {
			return err
		}
		_, err := repo.Output(r.Context(), "update-index", "--add", "--remove", "--", conflict.Path)
		return err
	}, nil
}

func sameLines(a, b []byte) bool { return b != nil && bytes.Equal(text.ToLF(a), text.ToLF(b)) }

// writeResolved keeps the line ends that git chose for the work tree. Nil deletes the file.
func writeResolved(file string, data []byte, crlf bool) error {
	if data == nil {
		return os.RemoveAll(file)
	}
	if crlf && !text.HasCRLF(data) {
		data = text.ToCRLF(data)
	}
	return files.Write(file, data, 0o644)
}
