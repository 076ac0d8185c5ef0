package gitops

import (
	"fmt"
	"slices"
	"strings"

	"git-loopengine/internal/files"
	"git-loopengine/internal/git"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
)

// Land writes the plan's commits, moves HEAD and the work tree to them in one last step, and returns what it did.
// With a conflict, it leaves git's state of a stopped cherry-pick instead.
func (p *Plan) Land() ([]Result, error) {
	steps := slices.Clone(p.steps)
	var committing []*step
	for i := range steps {
		if steps[i].result.Form = steps[i].form; steps[i].message != "" {
			committing = append(committing, &steps[i])
		}
	}
	if n := len(committing); n > 0 && len(committing[n-1].conflicts) > 0 {
		// HEAD stays, so the adoption that came first goes into the commit that resolves the conflict.
		for _, earlier := range committing[:n-1] {
			committing[n-1].result.note(earlier.result.Notes...)
		}
		steps = []step{*committing[n-1]}
		committing = []*step{&steps[0]}
	}
	var err error
	if len(committing) > 0 {
		err = p.land(committing)
	}
	results := make([]Result, len(steps))
	for i, s := range steps {
		results[i] = s.assessed()
	}
	return results, err
}

// land adds to each step's result what was written for it.
func (p *Plan) land(steps []*step) error {
	last := steps[len(steps)-1]
	checkout := git.Checkout{Reason: "loopengine: " + text.FirstLine(last.message), From: p.head.Tree, To: p.Tip.Tree}
	var err error
	switch conflicted, onBranch := len(last.conflicts) > 0, p.options.Branch != ""; {
	case conflicted && onBranch:
		err = fmt.Errorf("%s\na conflict cannot go on a branch, so nothing was changed; "+
			"run this without --branch to resolve it", conflictList(*last))
	case conflicted:
		err = prepareConflict(p.repo, &checkout, *last)
	case !onBranch && p.options.Autostash:
		err = autostash(p.Tip, p.head, &checkout)
	}
	if err != nil || p.options.DryRun && p.options.Branch != "" {
		return err
	} else if p.options.DryRun {
		return p.repo.Worktree.CanApply(checkout)
	}

	tip, vendorTips, err := p.writeCommits(steps)
	if err != nil {
		return err
	}
	if checkout.Refs, err = vendorUpdates(p.repo, steps, vendorTips, p.options.Branch); err != nil {
		return err
	}
	dropped, err := p.moveRefs(checkout, tip, vendorTips[last.vendorRef()])
	for _, s := range steps {
		if slices.Contains(dropped, s.vendorRef()) {
			s.withoutVendorBranch("could not be written, since another branch's name or a lock is in its way")
		} else if s.localSource && s.form == CherryPick && len(s.conflicts) == 0 &&
			slices.ContainsFunc(checkout.Refs, func(u git.RefUpdate) bool { return u.Name == s.vendorRef() }) {
			s.result.note("the source is a path on this machine; to keep the base for teammates, " +
				"run `git push --force origin " + s.ability.VendorBranch() + "`")
		}
	}
	return err
}

// moveRefs is the one step that changes what the user sees. It returns the vendor branches that it could not write.
func (p *Plan) moveRefs(checkout git.Checkout, tip, lastVendor git.ID) (dropped []string, err error) {
	if p.options.Branch != "" {
		return p.repo.Worktree.UpdateRefs(checkout.Reason, append(checkout.Refs, git.RefUpdate{
			Name: git.BranchRef(p.options.Branch), New: tip,
		}))
	}
	if len(checkout.Conflicts) > 0 {
		if err := rememberStopped(p.repo, checkout, lastVendor); err != nil {
			return nil, err
		}
		checkout.Refs = append(checkout.Refs, git.RefUpdate{Name: git.CherryPickHead, New: lastVendor})
	}
	checkout.Refs = append(checkout.Refs, git.RefUpdate{Name: "HEAD", Old: p.head.ID, New: tip})
	return p.repo.Worktree.Apply(checkout)
}

func conflictList(s step) string {
	lines := []string{fmt.Sprintf("%s %s conflicts with your edits:", s.ability.Name, s.result.Version)}
	for _, conflict := range s.conflicts {
		lines = append(lines, fmt.Sprintf("  %s: %s", conflict.Path, strings.Join(conflict.Reasons, "; ")))
	}
	return strings.Join(lines, "\n")
}

// prepareConflict refuses while undoing the conflict would cost uncommitted work.
// Git's own abort destroys all that is staged.
func prepareConflict(repo *git.Repo, checkout *git.Checkout, s step) error {
	status, err := repo.Worktree.Status()
	if err != nil {
		return err
	}
	inDanger, inConflict := map[string]bool{}, map[string]bool{}
	for _, conflict := range s.conflicts {
		inConflict[conflict.Path], checkout.Conflicts = true, append(checkout.Conflicts, conflict.Stages)
	}
	for _, file := range status {
		if untouched, err := checkout.From.SameAt(checkout.To, file.Path); err != nil {
			return err
		} else if file.Staged || !untouched || inConflict[file.Path] {
			inDanger[file.Path] = true
		}
	}
	// Status passes over a file that is marked assume-unchanged or skip-worktree.
	onDisk, err := repo.Worktree.AsOnDisk(sets.SortedKeys(inConflict))
	if err != nil {
		return err
	}
	for _, stages := range checkout.Conflicts {
		committed, _ := checkout.From.Entry(stages.Path) // the merge has read it
		switch now := onDisk[stages.Path]; {
		case !committed.IsFile() || inDanger[stages.Path]:
		case now.Exists() && now.ID != committed.ID:
			inDanger[stages.Path] = true
		case !now.Exists() && stages.Ours.Exists() && stages.Theirs.Exists():
			return fmt.Errorf("%s\nthat file is not checked out, so nothing was changed\n"+
				"run `git sparse-checkout add %s`, then this again",
				conflictList(s), files.Parent(stages.Path))
		}
	}
	if checkout.Message = s.message; len(inDanger) == 0 {
		return nil
	}
	return fmt.Errorf("%s\nundoing a conflict would destroy these staged or uncommitted changes, "+
		"so nothing was changed:\n"+
		"  %s\ncommit or stash them, then run this again",
		conflictList(s), strings.Join(sets.SortedKeys(inDanger), "\n  "))
}

// writeCommits returns the new tip, and each vendor branch's. An empty one deletes the branch.
func (p *Plan) writeCommits(steps []*step) (tip git.ID, vendorTips map[string]git.ID, err error) {
	// commit does nothing once err is set, so the loop checks err only once for each step.
	commit := func(landing bool, tree git.Tree, message string, parents ...git.ID) (id git.ID) {
		if err == nil && landing && !p.options.NoVerify {
			message, err = p.repo.CheckMessage(message)
		}
		if err == nil {
			id, err = p.repo.NewCommit(tree, message, parents...)
		}
		return id
	}
	tip, vendorTips = p.head.ID, map[string]git.ID{}
	for _, s := range steps {
		var vendor git.ID
		switch s.form {
		case FastForward:
			tip = commit(true, s.tree, s.message, tip)
			vendor = tip
		case Merge:
			vendor = commit(true, s.vendor, s.vendorMessage, s.pristine)
			tip = commit(true, s.tree, s.message, tip, vendor)
		case CherryPick:
			var parents []git.ID
			if s.base.ID != "" {
				parents = []git.ID{commit(false, s.base, s.baseMessage)}
			}
			vendor = commit(false, s.vendor, s.vendorMessage, parents...)
			fallthrough
		default:
			if len(s.conflicts) == 0 {
				tip = commit(true, s.tree, s.message, tip)
			}
		}
		if err != nil {
			return "", nil, err
		}
		if len(s.conflicts) == 0 {
			s.result.Commit = tip
		}
		// A removal on a side branch leaves the ability on this one.
		if s.ability.Name != "" && (vendor != "" || p.options.Branch == "") {
			s.result.VendorCommit, s.result.VendorBranch = vendor, s.ability.VendorBranch()
			vendorTips[s.vendorRef()] = vendor
		}
	}
	return tip, vendorTips, nil
}
