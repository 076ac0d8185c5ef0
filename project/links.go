package project

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/files"
	"git-loopengine/internal/git"
)

// Links maps the links that stand for an agent's folder, or for one of its shared files, to their targets.
// Git does not look through a link, so a caller that asks git for changes must name the targets too.
type Links map[string]string

// AgentLinks finds the Links in some agents/ folders of a tree. On the way it reads those folders and their
// bookkeeping, in a few round trips rather than in thousands.
func (s *Snapshot) AgentLinks(dirs []string) (Links, error) {
	var ids []git.ID
	links := Links{}
	for _, dir := range dirs {
		folder, errFolder := s.Tree.Subtree(dir)
		inside, err := folder.Files()
		if err = cmp.Or(errFolder, err); err != nil {
			return nil, err
		}
		for file, entry := range inside {
			if IsBookkeeping(file) {
				ids = append(ids, entry.ID)
			}
			if entry.Mode != git.ModeLink || !agent.ValidID(file) && !IsBookkeeping(file) {
				continue
			}
			// A second name for another agent's folder is no agent of its own.
			target, found, _ := s.Resolve(path.Join(dir, file))
			if found.IsFile() || found.IsDir() && !files.Within(target, dir) && !files.Within(dir, target) {
				links[path.Join(dir, file)] = target
			}
		}
	}
	return links, s.Repo.Preload(ids)
}

// Targets returns the paths that the links lead to.
func (l Links) Targets() []string { return slices.Sorted(maps.Values(l)) }

// Followed returns a snapshot in which each of the links is replaced by what it leads to there.
func (l Links) Followed(s *Snapshot) (*Snapshot, error) {
	edits := git.Edits{}
	for link := range l {
		if target, entry, _ := s.Resolve(link); entry.Exists() && target != link {
			edits[link] = entry
		}
	}
	if len(edits) == 0 {
		return s, nil
	}
	return s.Edit(edits)
}
