package project

import (
	"bytes"
	"cmp"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability"
	"git-loopengine/internal/git"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
)

// Difference is one part in which two contents differ.
type Difference struct {
	Part
	Change ChangeKind `json:"change"`
}

// ChangeKind says how a part differs.
type ChangeKind string

// The ways in which a part can differ.
const (
	Modified ChangeKind = "modified"
	Deleted  ChangeKind = "deleted"
	Added    ChangeKind = "added"
)

// Ignore says whether two versions of a file, given by its path in the agent's folder, differ only in style.
type Ignore func(file string, from, to git.Entry) (bool, error)

// Exactly is the Ignore that ignores nothing.
func Exactly(string, git.Entry, git.Entry) (bool, error) { return false, nil }

// Compare lists the parts in which two contents differ. It passes over those that cannot be read.
func Compare(from, to Content, ignore Ignore) ([]Difference, error) {
	var found []Difference
	for part, was := range from {
		if now, stays := to[part]; !stays && !was.Unreadable {
			found = append(found, Difference{part, Deleted})
		} else if !was.Unreadable && !now.Unreadable && !was.Equal(now) {
			found = append(found, Difference{part, Modified})
		}
	}
	for part, now := range to {
		if _, existed := from[part]; !existed && !now.Unreadable {
			found = append(found, Difference{part, Added})
		}
	}
	slices.SortFunc(found, func(a, b Difference) int {
		return cmp.Or(slices.Index(PartKinds, a.Kind)-slices.Index(PartKinds, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	// ignore may start a formatter for each file.
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i, difference := range found {
		if was, now := from[difference.Part].File, to[difference.Part].File; was.IsFile() && was.Mode == now.Mode {
			group.Go(func() error {
				same, err := ignore(difference.Name, was, now)
				if same {
					found[i] = Difference{}
				}
				return err
			})
		}
	}
	err := group.Wait()
	return slices.DeleteFunc(found, func(difference Difference) bool { return difference == Difference{} }), err
}

// Edits returns the ways in which an ability differs from what was published.
func (a Ability) Edits(ignore Ignore) ([]Difference, error) {
	if !a.HasLock() {
		return a.editsByRecord()
	}
	published, errPublished := a.Published(PartKinds...)
	actual, errActual := a.Actual(PartKinds...)
	if err := errors.Join(errPublished, errActual); err != nil {
		return nil, err
	}
	edits, err := Compare(published, actual, ignore)
	// A shared file in conflict is an edit of the whole file, and no reason to show nothing.
	unreadable := map[string]bool{}
	for part, value := range actual {
		if value.Unreadable && part.Kind != MCPPart {
			unreadable[part.File()] = true
		}
	}
	for _, file := range sets.SortedKeys(unreadable) {
		edits = append(edits, Difference{Part{FilePart, file}, Modified})
	}
	return edits, err
}

// editsByRecord finds what the record's hashes can show: edits of tools and of each SKILL.md.
func (a Ability) editsByRecord() ([]Difference, error) {
	var edits []Difference
	for _, hash := range a.Entry.ContentHashes {
		switch content, err := a.Agent.Read(hash.Path); {
		case err != nil:
			return nil, err
		case content == nil:
			edits = append(edits, Difference{Part{FilePart, hash.Path}, Deleted})
		case !HasHash(content, hash.SHA256):
			edits = append(edits, Difference{Part{FilePart, hash.Path}, Modified})
		}
	}
	return edits, nil
}

// HasHash checks a file against the record's hash. Git may have dropped its carriage returns since.
func HasHash(content []byte, recorded string) bool {
	for _, candidate := range [][]byte{content, text.ToCRLF(content)} {
		if sum, _ := ability.RecordHash(bytes.NewReader(candidate)); sum == recorded {
			return true
		}
	}
	return false
}
