package bisect

import (
	"fmt"
	"path"
	"slices"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/gitops/history"
	"git-loopengine/gitops/merge"
	"git-loopengine/internal/git"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

// step is a commit's parent with some of the commit's changes applied. Change is the last of them.
// It is nil for the step that applies everything outside the abilities.
type step struct {
	state
	change *history.AbilityChange
}

// insideCommit finds which part of the first bad commit is guilty. A squash or a merge may hold
// several changes of abilities, and others besides.
func (s *search) insideCommit(parent, guilty state) error {
	s.blame(guilty.commit, nil)
	changes, err := s.differ.Between(parent.tree, guilty.tree)
	if err != nil {
		return err
	}
	// These two leave the ability's content as it is.
	changes = slices.DeleteFunc(changes, func(c history.AbilityChange) bool {
		return c.Action == history.Adopt || c.Action == history.Move
	})
	steps, err := s.steps(parent, guilty, changes)
	if err != nil {
		s.note("the commit cannot be taken apart: %s", text.FirstLine(err.Error()))
		s.Cause = Undecided
		for _, change := range changes {
			s.Suspects = append(s.Suspects, describe(change))
		}
		s.Suspects = append(s.Suspects, "the rest of "+guilty.label)
		return s.ctx.Err()
	}
	good, bad, err := s.among(len(steps)-1, nil, func(position int) (state, error) {
		return steps[position].state, nil
	})
	if err != nil || s.Cause == Undecided {
		return err
	}
	if len(steps) == 2 {
		s.GoBack = revertCommand(guilty.commit)
	}
	switch s.Change = steps[bad].change; {
	case s.Change == nil:
		s.Cause = Other
	case s.Change.Action == history.Edit:
		s.Cause = Edit
	case s.Change.ChangesVersion():
		old, err := s.installedIn(steps[good].tree, s.Change.Subject)
		if err != nil {
			return err
		}
		return s.versionsOf(old, parent.commit).search(bound{old.Lock.Pin, steps[good].state},
			bound{s.Change.Pin(), steps[bad].state})
	default:
		s.Cause = Install
	}
	return nil
}

func revertCommand(commit git.Commit) string {
	if len(commit.Parents) > 1 {
		return "git revert -m 1 " + commit.ID.Short()
	}
	return "git revert " + commit.ID.Short()
}

func describe(change history.AbilityChange) string {
	return fmt.Sprintf("the %s of %s %s in %s", change.Action, change.Ability, change.Version, change.Agent)
}

// steps leads from the parent to the commit, one change at a time.
func (s *search) steps(parent, guilty state, changes []history.AbilityChange) ([]step, error) {
	steps := []step{{state: parent}}
	for i, change := range changes {
		was, err := s.installedIn(steps[len(steps)-1].tree, change.Subject)
		if err != nil {
			return nil, err
		}
		now, err := s.installedIn(guilty.tree, change.Subject)
		if err != nil {
			return nil, err
		}
		next := state{label: parent.commit.ID.Short() + " with " + describe(change), commit: parent.commit}
		// If the same commit also edits the ability, that edit gets the next step.
		switch editFollows := i+1 < len(changes) && changes[i+1].Subject == change.Subject; {
		case !editFollows:
			next.tree, err = transplant(s.repo, was, now, change)
		case change.ChangesVersion():
			next.tree = s.versionsOf(was, parent.commit).pinned(now.Lock.Pin).tree
		}
		// An add has no earlier edits to keep. If an upgrade conflicts with earlier edits, it is tried without them.
		if next.tree.ID == "" && err == nil {
			var published *project.Agent
			entry := *now.Entry
			entry.MCP, now.Entry = now.Lock.MCP, &entry
			if published, err = merge.Replace(was.Agent, was.Lock, now.Lock, now.Entry); err == nil {
				next.tree, err = published.Tree(), s.in.Sources.RestoreBase(s.ctx, now, "")
			}
		}
		if err != nil {
			return nil, err
		}
		steps = append(steps, step{next, &changes[i]})
	}
	if last := &steps[len(steps)-1]; last.change != nil {
		if same, err := sameInEffect(s.repo, last.tree, guilty.tree); same || err != nil {
			last.tree = guilty.tree
			return steps, err
		}
	}
	guilty.label = "the rest of " + guilty.label
	return append(steps, step{state: guilty}), nil
}

// sameInEffect says that two trees differ at most in locks, and in how the same rules are written.
func sameInEffect(repo *git.Repo, a, b git.Tree) (bool, error) {
	differences, err := a.Diff(b)
	for _, difference := range differences {
		if path.Ext(difference.Path) == ability.LockSuffix {
			continue
		}
		file, _, _ := agent.SharedFile(difference.Path)
		if file != agent.RulesFile || !difference.From.IsFile() || !difference.To.IsFile() {
			return false, nil
		}
		var sides [2]*actauth.File
		for i, entry := range []git.Entry{difference.From, difference.To} {
			data, err := repo.Blob(entry.ID)
			if err != nil {
				return false, err
			}
			sides[i] = actauth.Parse(data)
		}
		if sides[0].Default != sides[1].Default ||
			!slices.EqualFunc(sides[0].Rules, sides[1].Rules, actauth.Rule.Equal) {
			return false, nil
		}
	}
	return err == nil, err
}
