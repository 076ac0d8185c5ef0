package gitops

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"git-loopengine/internal/git"
	"git-loopengine/internal/sets"
	"git-loopengine/project"
)

// vendorRef is "" for a commit that is not about an ability.
func (s *step) vendorRef() string {
	if s.ability.Name == "" {
		return ""
	}
	return git.BranchRef(s.ability.VendorBranch())
}

// vendorUpdates moves each vendor branch to its tip, but for one that is not ours to move.
// target is the branch that takes the result, or "".
func vendorUpdates(repo *git.Repo, steps []*step, tips map[string]git.ID, target string) ([]git.RefUpdate, error) {
	refs := sets.SortedKeys(tips)
	branches, err := repo.Branches(refs...)
	if err != nil {
		return nil, err
	}
	var updates []git.RefUpdate
	for _, ref := range refs {
		branch := branches[ref]
		mine := slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { return s.vendorRef() != ref })
		why := "is the branch that takes the result"
		if ref != git.BranchRef(target) {
			if why, err = whyLeftAlone(repo, mine[0].ability, branch, tips[ref]); err != nil {
				return nil, err
			}
		}
		if why == "" && branch.Tip != tips[ref] {
			updates = append(updates, git.RefUpdate{Name: ref, Old: branch.Tip, New: tips[ref], Optional: true})
		}
		for i := 0; why != "" && i < len(mine); i++ {
			mine[i].withoutVendorBranch(why)
		}
	}
	return updates, nil
}

// whyLeftAlone returns "" if an ability's vendor branch may go to tip. An empty tip deletes it.
func whyLeftAlone(repo *git.Repo, installed project.Ability, branch git.Branch, tip git.ID) (string, error) {
	if branch.CheckedOut {
		return "is checked out, so it was left as it is", nil
	} else if branch.Tip == "" {
		return "", nil
	}
	old, errTip := repo.Commit(string(branch.Tip))
	workedOn, err := repo.WorkedOn(git.BranchRef(installed.VendorBranch()))
	if made, ours := ReadTrailers(old.Message); workedOn || !ours || made.Name != "" && made.Name != installed.Name {
		return "has commits of your own, so it was left as it is", cmp.Or(errTip, err)
	} else if tip != "" {
		return "", err
	}
	needing, err := repo.BranchesWith(installed.LockFile())
	for _, name := range needing {
		if !strings.HasPrefix(name, project.VendorPrefix+"/") {
			return "stays, since the branch " + name + " still has the ability", err
		}
	}
	return "", err
}

func (s *step) withoutVendorBranch(why string) {
	s.result.VendorBranch = ""
	s.result.note(fmt.Sprintf("the vendor branch %s %s; nothing depends on it", s.ability.VendorBranch(), why))
}
