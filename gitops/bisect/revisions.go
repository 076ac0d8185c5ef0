package bisect

import (
	"fmt"
	"slices"
	"strings"

	"git-loopengine/ability/agent"
	"git-loopengine/gitops/history"
	"git-loopengine/internal/git"
)

// line is a good commit, and the first parents that lead from it to the bad one. A vendor commit
// that was merged in carries an older project, so it is never tried.
type line struct {
	commits []git.ID
	// changes are what each position did to the abilities that the user suspects.
	changes map[int][]history.AbilityChange
}

func (s *search) revisions(good, bad git.Commit) error {
	if older, err := s.repo.IsAncestor(good.ID, bad.ID); err != nil {
		return err
	} else if !older || good.ID == bad.ID {
		return fmt.Errorf("the good commit %s does not come before the bad one, %s\n"+
			"choose a --good from `git log %[2]s`", good.ID.Short(), bad.ID.Short())
	}
	l, err := s.readLine(good, bad)
	if err != nil {
		return err
	}
	if err := s.confirm(stateAt(good), stateAt(bad)); err != nil {
		return err
	}
	if found, err := s.undoOnlyJump(l, bad); found || err != nil {
		return err
	}

	likely := map[int]bool{}
	for position := range l.changes {
		likely[position-1], likely[position] = true, true
	}
	before, after, err := s.among(len(l.commits)-1, likely, func(position int) (state, error) {
		return s.stateOf(l, position)
	})
	if err != nil || s.Cause == Undecided {
		return err
	}
	parent, err := s.stateOf(l, before)
	if err != nil {
		return err
	}
	guilty, err := s.stateOf(l, after)
	if err != nil {
		return err
	}
	return s.insideCommit(parent, guilty)
}

func (s *search) stateOf(l line, position int) (state, error) {
	commit, err := s.repo.Commit(string(l.commits[position]))
	return stateAt(commit), err
}

func (s *search) readLine(good, bad git.Commit) (l line, err error) {
	walk := git.Walk{Tip: bad.ID, Since: good.ID, FirstParent: true}
	if l.commits, err = s.repo.Walk(walk); err != nil {
		return l, err
	}
	// The good commit may be on a branch that was merged. As for git, all that leads to it is good too.
	oldest, err := s.repo.Commit(string(l.commits[len(l.commits)-1]))
	if err != nil {
		return l, err
	}
	l.commits = append(l.commits, append(oldest.Parents, good.ID)[0])
	slices.Reverse(l.commits)
	walk.Paths = s.differ.Dirs()
	touching, err := s.repo.Walk(walk)
	if err != nil {
		return l, err
	}
	touches := map[git.ID]bool{}
	for _, id := range touching {
		touches[id] = true
	}
	l.changes = map[int][]history.AbilityChange{}
	for position, id := range l.commits {
		if !touches[id] {
			continue
		}
		changes, err := s.changesAt(l, position)
		if err != nil {
			return l, err
		}
		changes = slices.DeleteFunc(changes, func(change history.AbilityChange) bool { return !s.suspects(change) })
		if len(changes) > 0 {
			l.changes[position] = changes
		}
	}
	if len(l.changes) == 0 && s.Ability+s.Agent != "" {
		// A name that no commit of the range has changed may be mistyped.
		_, err = s.in.Locator.Abilities(s.differ.Head, s.Agent, strings.Fields(s.Ability)...)
	}
	return l, err
}

func (s *search) changesAt(l line, position int) ([]history.AbilityChange, error) {
	before, err := s.stateOf(l, position-1)
	if err != nil {
		return nil, err
	}
	after, err := s.stateOf(l, position)
	if err != nil {
		return nil, err
	}
	return s.differ.Between(before.tree, after.tree)
}

// suspects says whether a change is of the ability and the agent that the user named, if any.
func (s *search) suspects(change history.AbilityChange) bool {
	id := agent.TypedID(s.Agent)
	return (s.Ability == "" || change.Ability == s.Ability) && (id == "" || change.Agent == id)
}

// undoOnlyJump settles the usual case in one run, however many commits there are: one upgrade
// jumped several versions, and the bad commit passes with that upgrade undone.
func (s *search) undoOnlyJump(l line, bad git.Commit) (found bool, err error) {
	var upgrades []history.AbilityChange
	position := 0
	for at, changes := range l.changes {
		for _, change := range changes {
			if change.ChangesVersion() {
				upgrades, position = append(upgrades, change), at
			}
		}
	}
	if len(upgrades) != 1 || len(l.commits) <= 3 {
		return false, nil
	}
	parent, err := s.stateOf(l, position-1)
	if err != nil {
		return false, err
	}
	old, errOld := s.installedIn(parent.tree, upgrades[0].Subject)
	now, errNow := s.installedIn(bad.Tree, upgrades[0].Subject)
	if errOld != nil || errNow != nil || old.Lock == nil || now.Lock == nil {
		return false, s.ctx.Err() // the commits themselves can still be tried
	}
	v := s.versionsOf(now, bad)
	if len(v.between(old.Lock.Version, now.Lock.Version)) == 0 {
		return false, nil
	}
	undone := v.pinned(old.Lock.Pin)
	if undone.unmakeable != "" {
		return false, nil
	}
	if verdict, err := s.try(undone); verdict != Good {
		return false, err
	}
	guilty, err := s.stateOf(l, position)
	if err != nil {
		return false, err
	}
	s.blame(guilty.commit, &upgrades[0])
	return true, v.search(bound{old.Lock.Pin, undone}, bound{now.Lock.Pin, v.installedState()})
}

func (s *search) blame(commit git.Commit, change *history.AbilityChange) {
	described := history.Describe(commit)
	s.Commit, s.Change = &described, change
}
