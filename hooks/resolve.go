package hooks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"git-loopengine/ability/agent"
	"git-loopengine/gitops"
	"git-loopengine/gitops/merge"
	"git-loopengine/internal/files"
	"git-loopengine/internal/git"
	"git-loopengine/internal/merging"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
	"git-loopengine/project"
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
	// Keep is the side whose version of an ability wins. Without it the higher one does.
	Keep gitops.Side
}

// Resolve settles two versions of one ability, and merges by structure the shared files on which
// git has stopped. The notes say which versions were kept.
// The work tree must be locked.
func Resolve(
	ctx context.Context, in *gitops.Installer, options ResolveOptions,
) (resolutions []Resolution, notes []string, err error) {
	repo := in.Locator.Repo
	unmerged, err := repo.Worktree.Unmerged()
	if err != nil {
		return nil, nil, err
	}
	settlement, err := gitops.SettleVersions(ctx, in, unmerged, options.Keep)
	if err != nil {
		return nil, nil, err
	}
	var writes []func() error
	if len(settlement.Files) > 0 {
		if resolutions, err = settled(in.Locator, settlement, unmerged, options.Force); err != nil {
			return nil, nil, err
		}
		writes = append(writes, settlement.Apply)
	}
	stopped, notOurs := gitops.Stopped(repo)
	r := resolver{repo, options.Force, notOurs == nil && stopped.Action == gitops.Upgrade}
	for _, conflict := range unmerged {
		if _, done := settlement.Files[conflict.Path]; done {
			continue
		} else if why := settlement.Unsettled[conflict.Path]; why != "" {
			resolutions = append(resolutions, Resolution{
				Path: conflict.Path, Outcome: Clashing, Conflicts: strings.Split(why, "\n"),
			})
			continue
		}
		resolution, write, err := r.plan(conflict)
		if err != nil {
			return nil, nil, err
		}
		// Leave the agent's files as git left them, so that a later settlement can still work.
		_, agentDir, shared := agent.SharedFile(conflict.Path)
		if shared && slices.ContainsFunc(sets.SortedKeys(settlement.Unsettled),
			func(at string) bool { return files.Within(at, agentDir) }) {
			resolution.Outcome, write = Clashing, nil
		}
		if resolutions = append(resolutions, resolution); write != nil {
			writes = append(writes, write)
		}
	}
	for i := 0; i < len(writes) && !options.DryRun && err == nil; i++ {
		err = writes[i]()
	}
	return resolutions, settlement.Notes, err
}

// settled returns the outcome of each file of a settlement that was unmerged, or now is.
func settled(l *project.Locator, s *gitops.Settlement, unmerged []git.Stages, force bool) ([]Resolution, error) {
	edited, err := s.Edited()
	if err != nil {
		return nil, err
	}
	if len(edited) > 0 && !force {
		for i, at := range edited {
			edited[i] = l.Shown(at)
		}
		return nil, fmt.Errorf("settling two versions of an ability would replace these files, "+
			"which may hold your edits, so nothing was changed:\n  %s\n"+
			"keep a copy of what you need, then pass --force", strings.Join(edited, "\n  "))
	}
	outcomes := map[string]Resolution{}
	for _, conflict := range unmerged {
		if _, done := s.Files[conflict.Path]; done {
			outcomes[conflict.Path] = Resolution{Path: conflict.Path, Outcome: Resolved}
		}
	}
	for _, conflict := range s.Conflicts {
		outcomes[conflict.Path] = Resolution{Path: conflict.Path, Outcome: Clashing, Conflicts: conflict.Reasons}
	}
	return slices.SortedFunc(maps.Values(outcomes), func(a, b Resolution) int {
		return strings.Compare(a.Path, b.Path)
	}), nil
}

type resolver struct {
	repo             *git.Repo
	force, upgrading bool
}

// plan returns a path's outcome, and what writes it, if anything is to be written.
func (r resolver) plan(conflict git.Stages) (Resolution, func() error, error) {
	repo := r.repo
	resolution := Resolution{Path: conflict.Path, Outcome: Other}
	stages := []git.Entry{conflict.Base, conflict.Ours, conflict.Theirs}
	_, _, shared := agent.SharedFile(conflict.Path)
	// Only one side has this file. The conflict is about its place, not its content.
	moved := !conflict.Base.Exists() && conflict.Ours.Exists() != conflict.Theirs.Exists() ||
		!conflict.Ours.Exists() && !conflict.Theirs.Exists()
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
	result, err := mergeFile(repo, conflict.Path, sides, merge.PlainLabels)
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
		if err := writeResolved(file, result.Text, text.HasCRLF(current)); err != nil ||
			resolution.Outcome != Resolved {
			return err
		}
		return repo.Worktree.Stage(conflict.Path)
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
