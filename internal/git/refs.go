package git

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// RefUpdate moves a ref from Old to New. An empty Old means that the ref must not exist, and
// an empty New deletes it.
type RefUpdate struct {
	Name     string
	Old, New ID
	// Optional updates are dropped if git cannot make them.
	Optional bool
}

// Branch is a branch, and whether any work tree has it checked out.
type Branch struct {
	Tip        ID
	CheckedOut bool
}

// BranchRef returns the full name of a branch.
func BranchRef(name string) string { return plumbing.NewBranchReferenceName(name).String() }

// Branches returns those of the full ref names that exist.
func (r *Repo) Branches(refs ...string) (map[string]Branch, error) {
	headers, err := r.Headers(refs...)
	if err != nil {
		return nil, err
	}
	// Without linked work trees, the only branch that can be checked out is the one in HEAD's file.
	head, _ := os.ReadFile(filepath.Join(r.GitDir, "HEAD"))
	plain := !exists(filepath.Join(r.CommonDir, "worktrees")) && !exists(filepath.Join(r.CommonDir, "reftable"))
	branches := map[string]Branch{}
	for i, header := range headers {
		if header.ID != "" {
			branches[refs[i]] = Branch{Tip: header.ID, CheckedOut: strings.TrimSpace(string(head)) == "ref: "+refs[i]}
		}
	}
	if plain || len(branches) == 0 {
		return branches, nil
	}
	out, err := r.git.output(r.ctx,
		append([]string{"for-each-ref", "--format=%(refname) %(objectname) %(worktreepath)"}, refs...)...)
	for line := range strings.Lines(string(out)) {
		if fields := strings.Fields(line); len(fields) >= 2 {
			branches[fields[0]] = Branch{Tip: ID(fields[1]), CheckedOut: len(fields) > 2}
		}
	}
	return branches, err
}

// BranchesWith returns the local branches, but the one that is checked out here, that have a file.
func (r *Repo) BranchesWith(file string) ([]string, error) {
	out, err := r.git.output(r.ctx, "for-each-ref", "--format=%(HEAD)%(refname)", "refs/heads/")
	var refs, names []string
	for line := range strings.Lines(string(out)) {
		if ref, other := strings.CutPrefix(strings.TrimSuffix(line, "\n"), " "); other {
			refs, names = append(refs, ref), append(names, ref+":"+file)
		}
	}
	if err != nil {
		return nil, err
	}
	headers, err := r.Headers(names...)
	var found []string
	for i, header := range headers {
		if header.ID != "" {
			found = append(found, strings.TrimPrefix(refs[i], BranchRef("")))
		}
	}
	return found, err
}

// WorkedOn says whether the reflog shows a commit, merge or rebase that was made on a branch by hand.
func (r *Repo) WorkedOn(ref string) (bool, error) {
	log, _ := os.ReadFile(filepath.Join(r.CommonDir, "logs", filepath.FromSlash(ref)))
	var err error
	if exists(filepath.Join(r.CommonDir, "reftable")) {
		log, err = r.git.output(r.ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%x09%gs", ref, "--")
	}
	return slices.ContainsFunc([]string{"commit", "merge", "rebase", "cherry-pick", "revert", "am"},
		func(action string) bool {
			return bytes.Contains(log, []byte("\t"+action))
		}), err
}

// CheckNewBranch refuses a name that is taken, or that git does not allow.
func (r *Repo) CheckNewBranch(name string) error {
	ref := plumbing.NewBranchReferenceName(name)
	if ref.Validate() != nil || name == "HEAD" {
		return fmt.Errorf("%q is not a valid branch name\nchoose another with --branch", name)
	}
	existing, err := r.Headers(ref.String())
	if err == nil && existing[0].ID != "" {
		return fmt.Errorf("the branch %s exists, so nothing was changed\n"+
			"choose another name, or delete it with `git branch -D %[1]s`", name)
	}
	return err
}

// refTransaction holds the locks of refs that git has found it can update.
type refTransaction struct {
	*process
	reason string
	// failed is set, and there is no process, if git could not be started.
	failed error
}

// beginRefs starts git, which locks nothing until it is told the updates.
func (r *Repo) beginRefs(ctx context.Context, reason string) *refTransaction {
	process, err := r.git.start(ctx, "update-ref", "-m", reason, "--stdin", "-z")
	return &refTransaction{process: process, reason: reason, failed: err}
}

func (r *Repo) lockRefs(
	ctx context.Context, begun *refTransaction, updates []RefUpdate,
) (transaction *refTransaction, dropped []string, err error) {
	if transaction, err = r.prepare(begun, updates); err == nil || wasKilled(err) {
		return transaction, nil, err
	}
	var possible []RefUpdate
	for _, update := range updates {
		if update.Optional {
			alone, err := r.prepare(r.beginRefs(ctx, begun.reason), []RefUpdate{update})
			if err != nil {
				dropped = append(dropped, update.Name)
				continue
			}
			alone.abort()
		}
		possible = append(possible, update)
	}
	if len(dropped) == 0 {
		return nil, nil, err
	}
	transaction, err = r.prepare(r.beginRefs(ctx, begun.reason), possible)
	return transaction, dropped, err
}

func (r *Repo) prepare(process *refTransaction, updates []RefUpdate) (*refTransaction, error) {
	if process.failed != nil {
		return nil, process.failed
	}
	orZero := func(id ID) string {
		if id == "" {
			return strings.Repeat("00", r.idBytes)
		}
		return string(id)
	}
	script := "start\x00"
	for _, update := range updates {
		if update.Old == update.New {
			script += fmt.Sprintf("verify %s\x00%s\x00", update.Name, orZero(update.Old))
		} else {
			script += fmt.Sprintf("update %s\x00%s\x00%s\x00", update.Name, orZero(update.New), orZero(update.Old))
		}
	}
	_, err := io.WriteString(process.in, script+"prepare\x00")
	for line := ""; err == nil && line != "prepare: ok\n"; {
		line, err = process.out.ReadString('\n')
	}
	if err != nil {
		return nil, process.broken(err)
	}
	return process, nil
}

func (t *refTransaction) commit() error {
	if _, err := io.WriteString(t.in, "commit\x00"); err != nil {
		return t.broken(err)
	}
	return t.end()
}

// abort does nothing after commit. Git aborts a transaction whose input ends.
func (t *refTransaction) abort() {
	if t.failed == nil {
		_ = t.end()
	}
}
