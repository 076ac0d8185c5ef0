package gitops

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"git-loopengine/internal/git"
	"git-loopengine/internal/text"
)

const branchPrefix = "refs/heads/"

// Land writes the plan's commits and moves HEAD and the work tree to them, in one last step.
// With a conflict, it leaves git's state of a stopped cherry-pick instead.
func (p *Plan) Land() error {
	if len(p.steps) == 0 {
		return nil
	}
	repo, last := p.w.Repo, p.steps[len(p.steps)-1]
	if last.result.Outcome == Conflicted {
		// HEAD stays, so the adoption that came first goes into the commit that resolves the conflict.
		for _, earlier := range p.steps[:len(p.steps)-1] {
			last.result.note(earlier.result.Notes...)
		}
		p.steps, p.Results = []step{last}, []*Result{last.result}
	}
	move := git.Checkout{Reason: "loopengine: " + text.FirstLine(last.message), From: p.w.Head.Tree, To: p.tip}
	if p.options.Branch == "" {
		if err := p.prepareWorkTree(&move, last); err != nil {
			return err
		}
	} else if last.result.Outcome == Conflicted {
		return fmt.Errorf("%s\na conflict cannot go on a branch, so nothing was changed; run this without --branch to resolve it", conflictList(last.result))
	}
	if p.options.DryRun {
		if p.options.Branch != "" {
			return nil
		}
		return repo.CanApply(move)
	}

	tip, vendorTips, err := p.writeCommits()
	if err != nil {
		return err
	}
	if move.Refs, err = p.vendorUpdates(vendorTips); err != nil {
		return err
	}
	var dropped []string
	if p.options.Branch != "" {
		dropped, err = repo.UpdateRefs(move.Reason, append(move.Refs, git.RefUpdate{Name: branchPrefix + p.options.Branch, New: tip}))
	} else {
		if last.result.Outcome == Conflicted {
			if err := p.w.rememberStopped(move, last.result.VendorCommit); err != nil {
				return err
			}
			move.Refs = append(move.Refs, git.RefUpdate{Name: git.CherryPickHead, New: last.result.VendorCommit})
		}
		move.Refs = append(move.Refs, git.RefUpdate{Name: "HEAD", Old: p.w.Head.ID, New: tip})
		dropped, err = repo.Apply(move)
	}
	for _, s := range p.steps {
		if slices.Contains(dropped, branchPrefix+s.vendorBranch) {
			s.withoutVendorBranch("could not be written, since another branch's name or a lock is in its way")
		} else if s.localSource && s.result.Form == CherryPick && s.result.Outcome == Done && s.result.VendorBranch != "" {
			s.result.note("the source is a path on this machine; to keep the base for teammates, run `git push --force origin " + s.vendorBranch + "`")
		}
	}
	return err
}

func conflictList(result *Result) string {
	lines := []string{fmt.Sprintf("%s %s conflicts with your edits:", result.Ability, result.Version)}
	for _, conflict := range result.Conflicts {
		lines = append(lines, fmt.Sprintf("  %s: %s", conflict.Path, strings.Join(conflict.Reasons, "; ")))
	}
	return strings.Join(lines, "\n")
}

func (p *Plan) prepareWorkTree(move *git.Checkout, last step) error {
	if last.result.Outcome != Conflicted {
		if p.options.Autostash {
			return p.w.autostash(move)
		}
		return nil
	}
	// Git's abort destroys what is staged, and it would take carried changes for ours.
	status, err := p.w.Repo.Status()
	if err != nil {
		return err
	}
	var inDanger []string
	for _, file := range status {
		untouched, err := move.From.SameAt(move.To, file.Path)
		if err != nil {
			return err
		}
		if file.Staged || !untouched || slices.ContainsFunc(last.result.Conflicts, func(c Conflict) bool { return c.Path == file.Path }) {
			inDanger = append(inDanger, file.Path)
		}
	}
	// Status passes over a file that is marked assume-unchanged or skip-worktree.
	for _, conflict := range last.result.Conflicts {
		onDisk, err := p.w.Repo.AsOnDisk([]string{conflict.Path})
		if err != nil {
			return err
		}
		committed, _ := move.From.Entry(conflict.Path) // what cannot be read counts as changed
		if now := onDisk[conflict.Path]; committed.IsFile() && now.Exists() && now.ID != committed.ID && !slices.Contains(inDanger, conflict.Path) {
			inDanger = append(inDanger, conflict.Path)
		}
	}
	if len(inDanger) > 0 {
		return fmt.Errorf("%s\nundoing a conflict would destroy these staged or uncommitted changes, so nothing was changed:\n  %s\ncommit or stash them, then run this again",
			conflictList(last.result), strings.Join(inDanger, "\n  "))
	}
	for _, conflict := range last.result.Conflicts {
		if _, err := os.Lstat(p.w.Repo.Path(conflict.Path)); errors.Is(err, os.ErrNotExist) && conflict.stages.Ours.Exists() && conflict.stages.Theirs.Exists() {
			if checkedIn, _ := move.From.Entry(conflict.Path); checkedIn.Exists() {
				return fmt.Errorf("%s\nthat file is not checked out, so nothing was changed\nrun `git sparse-checkout add %s`, then this again", conflictList(last.result), parent(conflict.Path))
			}
		}
		move.Conflicts = append(move.Conflicts, conflict.stages)
	}
	move.Message = last.message
	return nil
}

// writeCommits returns the new tip, and each vendor branch's. An empty one deletes the branch.
func (p *Plan) writeCommits() (tip git.ID, vendorTips map[string]git.ID, err error) {
	repo := p.w.Repo
	// commit does nothing after an error, which is looked at once for each step.
	commit := func(landing bool, tree git.Tree, message string, parents ...git.ID) (id git.ID) {
		if err == nil && landing && !p.options.NoVerify {
			message, err = repo.CheckMessage(message)
		}
		if err == nil {
			id, err = repo.NewCommit(tree, message, parents...)
		}
		return id
	}
	tip, vendorTips = p.w.Head.ID, map[string]git.ID{}
	for _, s := range p.steps {
		var vendor git.ID
		switch s.result.Form {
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
			if s.result.Outcome != Conflicted {
				tip = commit(true, s.tree, s.message, tip)
			}
		}
		if err != nil {
			return "", nil, err
		}
		if s.result.Outcome != Conflicted {
			s.result.Commit = tip
		}
		// A removal on a side branch leaves the ability on this one.
		if s.vendorBranch != "" && (vendor != "" || p.options.Branch == "") {
			s.result.VendorCommit, s.result.VendorBranch = vendor, s.vendorBranch
			vendorTips[branchPrefix+s.vendorBranch] = vendor
		}
	}
	return tip, vendorTips, nil
}

// vendorUpdates leaves out a branch that the user made or has checked out.
func (p *Plan) vendorUpdates(tips map[string]git.ID) ([]git.RefUpdate, error) {
	refs := slices.Sorted(maps.Keys(tips))
	branches, err := p.w.Repo.Branches(refs...)
	if err != nil {
		return nil, err
	}
	var updates []git.RefUpdate
	for _, ref := range refs {
		branch := branches[ref]
		mine := slices.DeleteFunc(slices.Clone(p.steps), func(s step) bool { return branchPrefix+s.vendorBranch != ref })
		why := ""
		if branch.CheckedOut {
			why = "is checked out, so it was left as it is"
		} else if ref == branchPrefix+p.options.Branch {
			why = "is the branch that takes the result"
		} else if branch.Tip != "" {
			tip, err := p.w.Repo.Commit(string(branch.Tip))
			if err != nil {
				return nil, err
			}
			workedOn, err := p.w.Repo.WorkedOn(ref)
			if err != nil {
				return nil, err
			}
			if made, ours := ReadProvenance(tip.Message); workedOn || !ours || made.Name != "" && made.Name != mine[0].result.Ability {
				why = "has commits of your own, so it was left as it is"
			}
		}
		if why == "" && branch.Tip != "" && tips[ref] == "" {
			needing, err := p.w.Repo.BranchesWith(mine[len(mine)-1].removedTrailers)
			if err != nil {
				return nil, err
			}
			if i := slices.IndexFunc(needing, func(name string) bool { return !strings.HasPrefix(name, vendorPrefix+"/") }); i >= 0 {
				removal := mine[len(mine)-1].result
				removal.VendorBranch = ""
				removal.note(fmt.Sprintf("the vendor branch %s stays, since the branch %s still has the ability", mine[0].vendorBranch, needing[i]))
				continue
			}
		}
		if why != "" {
			for _, s := range mine {
				s.withoutVendorBranch(why)
			}
		} else if branch.Tip != tips[ref] {
			updates = append(updates, git.RefUpdate{Name: ref, Old: branch.Tip, New: tips[ref], Optional: true})
		}
	}
	return updates, nil
}

func (s step) withoutVendorBranch(why string) {
	s.result.VendorBranch = ""
	s.result.note(fmt.Sprintf("the vendor branch %s %s; nothing depends on it", s.vendorBranch, why))
}
