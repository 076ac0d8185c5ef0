package history

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability"
	"git-loopengine/gitops"
	"git-loopengine/internal/files"
	"git-loopengine/internal/git"
)

// memoFormat changes whenever the same commits would give other events.
const memoFormat = 3

// batchSize is how many commits are read together. Git unpacks one batch while another is compared.
const batchSize = 100

// memo is the events that lead up to one commit. Walking a long history costs git far more than
// all else that `log` does, so the last walk is kept. Losing it only makes the next one slower.
type memo struct {
	// Key holds all that the events depend on, but for the commit.
	Key    string  `json:"key"`
	Tip    git.ID  `json:"tip"`
	Events []Event `json:"events"`
}

// history returns the events that lead up to tip, newest first.
func (r *Reader) history(tip git.ID) ([]Event, error) {
	grafts, err := r.repo.Grafts()
	if err != nil {
		return nil, err
	}
	file, key := r.repo.StateFile("log.json"), fmt.Sprintf("%d %q %q", memoFormat, r.projects, grafts)
	var last memo
	if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &last) != nil || last.Key != key || !r.continues(last.Tip, tip) {
		last = memo{}
	}
	if last.Tip == tip {
		return last.Events, nil
	}
	commits, err := r.repo.Walk(git.Walk{Tip: tip, Since: last.Tip, Paths: r.Dirs()})
	if err != nil {
		return nil, err
	}
	byCommit := make([][]Event, len(commits))
	var reading errgroup.Group
	reading.SetLimit(runtime.NumCPU() + 1)
	for start := 0; start < len(commits); start += batchSize {
		reading.Go(func() error {
			batch := commits[start:min(start+batchSize, len(commits))]
			err := r.readAhead(batch)
			for i := 0; i < len(batch) && err == nil; i++ {
				byCommit[start+i], err = r.eventsOf(batch[i], slices.Contains(grafts.Shallow, batch[i]))
			}
			return err
		})
	}
	if err := reading.Wait(); err != nil {
		return nil, err
	}
	events := append(slices.Concat(byCommit...), last.Events...)
	if data, err := json.Marshal(memo{key, tip, events}); err == nil {
		_ = r.repo.WriteState("log.json", data) // without it the next run is only slower
	}
	return events, nil
}

// readAhead loads what the commits changed in one round trip a level, where each commit would take a dozen.
func (r *Reader) readAhead(ids []git.ID) error {
	if err := r.repo.Preload(ids); err != nil {
		return err
	}
	var commits []git.Commit
	var parents []git.ID
	for _, id := range ids {
		commit, err := r.repo.Commit(string(id))
		if err != nil {
			return err
		}
		commits, parents = append(commits, commit), append(parents, commit.Parents...)
	}
	if err := r.repo.Preload(parents); err != nil {
		return err
	}
	var steps [][2]git.Tree
	for _, commit := range commits {
		for _, id := range commit.Parents {
			if parent, err := r.repo.Commit(string(id)); err == nil { // a shallow clone lacks some
				steps = append(steps, [2]git.Tree{parent.Tree, commit.Tree})
			}
		}
	}
	dirs := r.Dirs()
	return r.repo.PreloadChanges(steps, func(at string, isDir bool) bool {
		if isDir {
			return slices.ContainsFunc(dirs, func(dir string) bool { return files.Within(at, dir) || files.Within(dir, at) })
		}
		_, _, shared := gitops.SharedFile(at)
		return shared || path.Ext(at) == ability.LockSuffix
	})
}

// continues says whether tip's first parents lead to old. Only then does old's history end tip's, in the same order.
func (r *Reader) continues(old, tip git.ID) bool {
	if old == tip {
		return true
	}
	newer, err := r.repo.Walk(git.Walk{Tip: tip, Since: old, FirstParent: true})
	if err != nil || len(newer) == 0 {
		return false
	}
	oldest, err := r.repo.Commit(string(newer[len(newer)-1]))
	return err == nil && slices.Index(oldest.Parents, old) == 0
}

// eventsOf returns what one commit did, last things first.
func (r *Reader) eventsOf(id git.ID, shallow bool) ([]Event, error) {
	commit, err := r.repo.Commit(string(id))
	if err != nil {
		return nil, err
	}
	if shallow {
		commit.Parents = nil
	}
	changes, err := r.ownChanges(commit)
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

// ownChanges leaves out of a merge what its parents brought.
func (r *Reader) ownChanges(commit git.Commit) ([]Change, error) {
	if len(commit.Parents) == 0 {
		return r.Between(r.repo.Tree(""), commit.Tree)
	}
	var own []Change
	var first git.Tree
	for i, id := range commit.Parents {
		parent, err := r.repo.Commit(string(id))
		if err != nil {
			return nil, err
		}
		changes, err := r.Between(parent.Tree, commit.Tree)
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
		between, err := r.Between(first, parent.Tree)
		if err != nil {
			return nil, err
		}
		own = withoutEditsTo(own, between)
	}
	return own, nil
}

// alsoIn keeps the changes that others have too, and of an edit the parts that they have.
func alsoIn(changes, others []Change) (kept []Change) {
	for _, change := range changes {
		i := slices.IndexFunc(others, func(other Change) bool {
			return other.Subject == change.Subject && (other.Action == change.Action || other.ChangesVersion() && change.ChangesVersion())
		})
		if i < 0 {
			continue
		}
		if change.Action == Edit {
			shared := partSet(others[i : i+1])[change.Subject]
			change.Parts = slices.DeleteFunc(change.Parts, func(part gitops.Edit) bool { return !shared[partName{part.Kind, part.Name}] })
		}
		kept = append(kept, change)
	}
	return kept
}

// withoutEditsTo drops the edits of the parts that others change.
func withoutEditsTo(changes, others []Change) (kept []Change) {
	changed := partSet(others)
	for _, change := range changes {
		if change.Action == Edit {
			change.Parts = slices.DeleteFunc(change.Parts, func(part gitops.Edit) bool { return changed[change.Subject][partName{part.Kind, part.Name}] })
		}
		if change.Action != Edit || len(change.Parts) > 0 {
			kept = append(kept, change)
		}
	}
	return kept
}

func partSet(changes []Change) map[Subject]map[partName]bool {
	set := map[Subject]map[partName]bool{}
	for _, change := range changes {
		if set[change.Subject] == nil {
			set[change.Subject] = map[partName]bool{}
		}
		for _, part := range change.Parts {
			set[change.Subject][partName{part.Kind, part.Name}] = true
		}
	}
	return set
}
