package history

import (
	"cmp"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"git-loopengine/internal/files"
	"git-loopengine/internal/git"
	"git-loopengine/project"
)

// batchSize is how many commits are read together. Git unpacks one batch while another is compared.
const batchSize = 100

// events returns those that lead up to tip, newest first.
func (d *Differ) events(tip git.ID) ([]Event, error) {
	shallow, errShallow := d.Head.Repo.Shallow()
	commits, err := d.Head.Repo.Walk(git.Walk{Tip: tip, Paths: d.Dirs()})
	if err = cmp.Or(errShallow, err); err != nil {
		return nil, err
	}
	byCommit := make([][]Event, len(commits))
	var reading errgroup.Group
	reading.SetLimit(runtime.NumCPU() + 1)
	for start := 0; start < len(commits); start += batchSize {
		reading.Go(func() error {
			batch := commits[start:min(start+batchSize, len(commits))]
			err := d.readAhead(batch)
			for i := 0; i < len(batch) && err == nil; i++ {
				byCommit[start+i], err = d.eventsOf(batch[i], slices.Contains(shallow, batch[i]))
			}
			return err
		})
	}
	err = reading.Wait()
	return slices.Concat(byCommit...), err
}

// readAhead loads what the commits changed in one round trip a level, where each commit would take a dozen.
func (d *Differ) readAhead(ids []git.ID) error {
	if err := d.Head.Repo.Preload(ids); err != nil {
		return err
	}
	var commits []git.Commit
	var parents []git.ID
	for _, id := range ids {
		commit, err := d.Head.Repo.Commit(string(id))
		if err != nil {
			return err
		}
		commits, parents = append(commits, commit), append(parents, commit.Parents...)
	}
	if err := d.Head.Repo.Preload(parents); err != nil {
		return err
	}
	var steps [][2]git.Tree
	for _, commit := range commits {
		for _, id := range commit.Parents {
			if parent, err := d.Head.Repo.Commit(string(id)); err == nil { // a shallow clone lacks some
				steps = append(steps, [2]git.Tree{parent.Tree, commit.Tree})
			}
		}
	}
	dirs := d.Dirs()
	return d.Head.Repo.PreloadChanges(steps, func(at string, isDir bool) bool {
		if isDir {
			return slices.ContainsFunc(dirs, func(dir string) bool {
				return files.Within(at, dir) || files.Within(dir, at)
			})
		}
		return project.IsBookkeeping(at)
	})
}

// eventsOf returns what one commit did, last things first.
func (d *Differ) eventsOf(id git.ID, shallow bool) ([]Event, error) {
	commit, err := d.Head.Repo.Commit(string(id))
	if err != nil {
		return nil, err
	}
	if shallow {
		commit.Parents = nil
	}
	changes, err := d.ownChanges(commit)
	var events []Event
	for _, change := range slices.Backward(changes) {
		if shallow && change.Action == Edit {
			continue // whoever made it, the clone does not show
		} else if shallow {
			change.Action = Present
		}
		events = append(events, Event{change, Describe(commit)})
	}
	return events, err
}

// ownChanges returns what a merge commit changed beyond what its parents brought.
func (d *Differ) ownChanges(commit git.Commit) ([]AbilityChange, error) {
	if len(commit.Parents) == 0 {
		return d.Between(d.Head.Repo.Tree(""), commit.Tree)
	}
	var own []AbilityChange
	var first git.Tree
	for i, id := range commit.Parents {
		parent, err := d.Head.Repo.Commit(string(id))
		if err != nil {
			return nil, err
		}
		changes, err := d.Between(parent.Tree, commit.Tree)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			own, first = changes, parent.Tree
			continue
		}
		if own = alsoIn(own, changes); len(own) == 0 {
			break
		}
		// Where the parents differ, the merge had to write something of its own.
		between, err := d.Between(first, parent.Tree)
		if err != nil {
			return nil, err
		}
		own = withoutEditsTo(own, between)
	}
	return own, nil
}

// alsoIn keeps the changes that others also has. Of an edit it keeps the parts that others also edits.
func alsoIn(changes, others []AbilityChange) (kept []AbilityChange) {
	for _, change := range changes {
		i := slices.IndexFunc(others, func(other AbilityChange) bool {
			return other.Subject == change.Subject &&
				(other.Action == change.Action || other.ChangesVersion() && change.ChangesVersion())
		})
		if i < 0 {
			continue
		}
		if change.Action == Edit {
			shared := partsOf(others[i].Parts)
			change.Parts = slices.DeleteFunc(change.Parts, func(part project.Difference) bool {
				return !shared[part.Part]
			})
		}
		kept = append(kept, change)
	}
	return kept
}

// withoutEditsTo drops the edits of the parts that others change.
func withoutEditsTo(changes, others []AbilityChange) (kept []AbilityChange) {
	changed := map[Subject][]project.Difference{}
	for _, other := range others {
		changed[other.Subject] = append(changed[other.Subject], other.Parts...)
	}
	for _, change := range changes {
		if change.Action == Edit {
			theirs := partsOf(changed[change.Subject])
			change.Parts = slices.DeleteFunc(change.Parts, func(part project.Difference) bool {
				return theirs[part.Part]
			})
		}
		if change.Action != Edit || len(change.Parts) > 0 {
			kept = append(kept, change)
		}
	}
	return kept
}
