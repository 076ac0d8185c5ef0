package gitops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/gitops/merge"
	"git-loopengine/internal/files"
	"git-loopengine/internal/git"
	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/internal/sets"
	"git-loopengine/project"
)

// Side is one of the two that git merges.
type Side string

// The sides, as git names them.
const (
	Ours   Side = "ours"
	Theirs Side = "theirs"

	askForSide Side = "ask"
)

// Settlement redoes a stopped merge in which the two sides have different versions of an ability.
// It brings all three sides to one version first. Git would keep a tool that only the other version has.
type Settlement struct {
	// Notes say which version each ability gets.
	Notes []string
	// Unsettled maps the lock of each ability that is left as it is to the reason.
	Unsettled map[string]string
	// Files are the results, by path. Those in Conflicts have not merged.
	Files     git.Edits
	Conflicts []merge.Conflict

	ctx  context.Context
	in   *Installer
	repo *git.Repo
	// raw are the sides as git merged them, and aligned the same at the chosen versions.
	raw, aligned git.TreeSides
	// tangled are the files that a side's edits kept from being aligned.
	tangled map[string][]string
}

// SettleVersions works out the settlement for the locks among unmerged. With no side to keep, the higher version wins.
func SettleVersions(ctx context.Context, in *Installer, unmerged []git.Stages, keep Side) (*Settlement, error) {
	repo := in.Locator.Repo
	sides, known, err := repo.Worktree.Interrupted()
	if err != nil {
		return nil, err
	}
	if operation, _ := repo.Worktree.UnderWay(); operation == "revert" && keep == "" {
		keep = askForSide // the higher version would undo the revert
	}
	s := &Settlement{
		ctx: ctx, in: in, repo: repo, raw: sides, aligned: sides, Unsettled: map[string]string{}, Files: git.Edits{},
		tangled: map[string][]string{},
	}
	for _, conflict := range unmerged {
		a, name := lockOwner(in.Locator, conflict.Path)
		if a == nil {
			continue
		}
		if !known {
			s.Unsettled[conflict.Path] = "git has kept no record of what it merged; run a plain `git merge`, which does"
		} else if err := s.align(a, name, keep); err != nil {
			s.Unsettled[conflict.Path] = err.Error()
		}
	}
	if len(s.Notes) == 0 {
		return s, ctx.Err()
	}
	if err := s.merge(); err != nil {
		return nil, err
	}
	return s, s.stopAtStrandedImports()
}

// lockOwner returns the agent of HEAD and the ability that a path is the lock of, or nil.
func lockOwner(l *project.Locator, at string) (*project.Agent, string) {
	dir, file, _ := strings.Cut(at, "/"+agent.LockDir+"/")
	name, isLock := strings.CutSuffix(file, ability.LockSuffix)
	head, err := l.Head()
	for _, above := range files.Upward(dir) {
		if id, below := strings.CutPrefix(dir, path.Join(above, agent.AgentsDir)+"/"); isLock && below && err == nil {
			if a, exists := head.Agent(above, id); exists {
				return a, name
			}
		}
	}
	return nil, ""
}

// align upgrades the base and one side to what the other side has of an ability.
func (s *Settlement) align(a *project.Agent, name string, keep Side) error {
	aligned, tangled := s.aligned, maps.Clone(s.tangled)
	trees := []*git.Tree{&aligned.Base, &aligned.Ours, &aligned.Theirs}
	var versions [3]project.Ability
	for i, tree := range trees {
		found, err := a.At(*tree).Ability(name)
		if err != nil {
			return err
		} else if (found.Lock == nil) != (found.Entry == nil) {
			return fmt.Errorf("on one side another installer has changed %s; run `git loopengine adopt` there, "+
				"and merge again", name)
		}
		versions[i] = found
	}
	winner, err := chooseVersion(versions[1], versions[2], keep)
	if err == nil && winner.Lock != nil {
		err = s.in.Sources.RestoreBase(s.ctx, winner, "")
	}
	for i := 0; err == nil && i < len(versions); i++ {
		var same bool
		if same, err = trees[i].SameAt(winner.Agent.Tree(), a.Path(ability.LockPath(name))); same || err != nil {
			continue
		}
		var merged merge.Result
		if merged, err = s.upgrade(versions[i], winner); err == nil {
			*trees[i] = merged.Agent.Tree()
			for _, conflict := range merged.Conflicts {
				tangled[conflict.Path] = conflict.Reasons
			}
		}
	}
	if err != nil {
		return err
	}
	s.aligned, s.tangled = aligned, tangled
	note := fmt.Sprintf("%s stays removed from %s", name, a.ID)
	if winner.Lock != nil {
		note = fmt.Sprintf("%s keeps %s %s, with the edits of both sides", a.ID, name, winner.Lock.Version)
	}
	s.Notes = append(s.Notes, note)
	return nil
}

func (s *Settlement) upgrade(installed, to project.Ability) (merge.Result, error) {
	if installed.Lock != nil {
		if err := s.in.Sources.RestoreBase(s.ctx, installed, ""); err != nil {
			return merge.Result{}, err
		}
	}
	sides, err := merge.SidesOf(installed, to.Lock, to.Entry)
	if err != nil {
		return merge.Result{}, err
	}
	return merge.Run(sides, s.in.Formatter)
}

func chooseVersion(ours, theirs project.Ability, keep Side) (project.Ability, error) {
	order := map[Side]int{Ours: 1, Theirs: -1}[keep]
	if keep == "" && ours.Lock != nil && theirs.Lock != nil {
		order = npmrange.Compare(ours.Lock.Version, theirs.Lock.Version)
	}
	switch {
	case order > 0:
		return ours, nil
	case order < 0:
		return theirs, nil
	}
	return ours, fmt.Errorf("ours is %s, and theirs %s; choose with `git loopengine resolve --keep ours` or "+
		"`--keep theirs`",
		merge.Label(ours.Name, ours.Lock), merge.Label(ours.Name, theirs.Lock))
}

// merge merges again each file that align changed on any side.
func (s *Settlement) merge() error {
	paths := sets.Of(slices.Collect(maps.Keys(s.tangled)))
	for _, pair := range [][2]git.Tree{{s.raw.Base, s.aligned.Base}, {s.raw.Ours, s.aligned.Ours},
		{s.raw.Theirs, s.aligned.Theirs}} {
		changes, err := pair[0].Diff(pair[1])
		if err != nil {
			return err
		}
		for _, change := range changes {
			paths[change.Path] = true
		}
	}
	for _, at := range sets.SortedKeys(paths) {
		trees := s.aligned
		if s.tangled[at] != nil {
			trees = s.raw
		}
		stages, err := merge.StagesAt(trees, at)
		if err != nil {
			return err
		}
		var reasons []string
		if s.Files[at], reasons, err = merge.File(s.in.Locator.Disk, stages); err != nil {
			return err
		}
		// An edit that the base has too was settled when the chosen version came in.
		if reasons == nil && (!stages.Base.Exists() || stages.Ours != stages.Base && stages.Theirs != stages.Base) {
			reasons = s.tangled[at]
		}
		if len(reasons) > 0 {
			s.Conflicts = append(s.Conflicts, merge.Conflict{Path: at, Reasons: reasons, Stages: stages})
		}
	}
	return nil
}

// stopAtStrandedImports makes a conflict of each file that imports a tool which only the other version has.
func (s *Settlement) stopAtStrandedImports() error {
	asItIs, err := s.repo.Worktree.AsOnDisk(sets.SortedKeys(s.Files))
	if err != nil {
		return err
	}
	before, errBefore := s.raw.Ours.Edit(asItIs)
	after, errAfter := s.raw.Ours.Edit(s.Files)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return err
	}
	inOurs, onDisk, err := strandedImports(s.in.Locator.Disk.At(before), s.in.Locator.Disk.At(after))
	for _, f := range append(inOurs, onDisk...) {
		stages, errStages := merge.StagesAt(s.raw, f.File)
		now, errNow := s.repo.Worktree.AsOnDisk([]string{f.File})
		err = errors.Join(err, errStages, errNow)
		if slices.ContainsFunc(s.Conflicts, func(c merge.Conflict) bool { return c.Path == f.File }) {
			continue
		}
		s.Files[f.File] = cmp.Or(s.Files[f.File], now[f.File])
		stages.Ours = cmp.Or(stages.Ours, s.Files[f.File])
		s.Conflicts = append(s.Conflicts, merge.Conflict{
			Path: f.File, Reasons: []string{fmt.Sprintf("line %d: %s", f.Line, f.Message)}, Stages: stages,
		})
	}
	return err
}

// Edited returns the settlement's files that the user has changed since git stopped.
func (s *Settlement) Edited() ([]string, error) {
	paths := sets.SortedKeys(s.Files)
	left, errLeft := s.repo.Worktree.AsGitLeftIt()
	onDisk, err := s.repo.Worktree.AsOnDisk(paths)
	return slices.DeleteFunc(paths, func(at string) bool {
		was, _ := left.Entry(at) // what cannot be read counts as edited
		return onDisk[at].ID == was.ID || onDisk[at].ID == s.Files[at].ID
	}), errors.Join(errLeft, err)
}

// Apply writes the files, and stages those that merged. The work tree must be locked.
func (s *Settlement) Apply() error {
	checkout := git.Checkout{Reason: "loopengine: resolve"}
	for _, conflict := range s.Conflicts {
		checkout.Conflicts = append(checkout.Conflicts, conflict.Stages)
	}
	checkout, err := s.repo.Worktree.Overwrite(checkout, s.Files)
	if err == nil {
		_, err = s.repo.Worktree.Apply(checkout)
	}
	return err
}
