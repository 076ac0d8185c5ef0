package git

import (
	"io"
	"strings"
	"testing"

	"git-loopengine/internal/testenv"
)

// checkoutOf prepares a commit on HEAD with some files changed, and locks the work tree.
func checkoutOf(t *testing.T, repo *Repo, files map[string]string) Checkout {
	t.Helper()
	head := testenv.Must(repo.Head())(t)
	to := edited(t, repo, head.Tree, files)
	commit := testenv.Must(repo.NewCommit(to, "Next\n", head.ID))(t)
	testenv.Must(repo.Worktree.Lock())(t)
	return Checkout{
		Reason: "test", From: head.Tree, To: to, Refs: []RefUpdate{{Name: "HEAD", Old: head.ID, New: commit}},
	}
}

func TestApplyLeavesOtherWorkAlone(t *testing.T) {
	repo := open(t, map[string]string{"changed": "1", "gone": "1", "staged": "1", "edited": "1"})
	testenv.Check(t, testenv.WriteFiles(repo.Top, map[string]string{"staged": "2", "edited": "2"}))
	testenv.Git(t, repo.Top, "add", "staged")
	checkout := checkoutOf(t, repo, map[string]string{"changed": "2", "gone": "", "new/file": "1"})
	testenv.Must(repo.Worktree.Apply(checkout))(t)

	if tree := testenv.Git(t, repo.Top, "rev-parse", "HEAD^{tree}"); tree != string(checkout.To.ID) {
		t.Errorf("HEAD has the tree %s", tree)
	}
	if status := testenv.Git(t, repo.Top, "status", "--porcelain"); status != " M edited\nM  staged" {
		t.Errorf("the status is\n%s", status)
	}
}

func TestApplyChangesNothingWhenItRefuses(t *testing.T) {
	for name, obstacle := range map[string]struct {
		files map[string]string
		says  string
	}{
		"an edit":         {map[string]string{"changed": "mine"}, "changed"},
		"an untracked":    {map[string]string{"new/file": "mine"}, "new/file"},
		"an ignored file": {map[string]string{"new": "mine", ".git/info/exclude": "new\n"}, "new"},
		"a locked branch": {map[string]string{".git/refs/heads/main.lock": ""}, "main"},
	} {
		t.Run(name, func(t *testing.T) {
			repo := open(t, map[string]string{"changed": "1", "other": "1"})
			testenv.Check(t, testenv.WriteFiles(repo.Top, obstacle.files))
			state := func() string {
				return testenv.Git(t, repo.Top, "status", "--porcelain=2", "--branch", "--ignored") +
					testenv.Git(t, repo.Top, "diff")
			}
			before := state()
			_, err := repo.Worktree.Apply(checkoutOf(t, repo, map[string]string{
				"changed": "2", "other": "2", "new/file": "1",
			}))
			if err == nil || !strings.Contains(err.Error(), obstacle.says) {
				t.Errorf("the error is %v, want one about %s", err, obstacle.says)
			}
			if after := state(); after != before {
				t.Errorf("the repository went from\n%s\nto\n%s", before, after)
			}
		})
	}
}

func TestStoreAndStatusSeeFilesAsGitDoes(t *testing.T) {
	repo := open(t, map[string]string{".gitattributes": "*.txt text\n", "hidden": "1"})
	for name, stored := range map[string]string{"a.txt": "x\n", "a.bin": "x\r\n"} {
		open := func() io.Reader { return strings.NewReader("x\r\n") }
		ids := testenv.Must(repo.Worktree.Store([]Incoming{{Path: name, Size: 3, Open: open}}))(t)
		if ids[0] != repo.BlobID([]byte(stored)) {
			t.Errorf("%s is not stored as %q", name, stored)
		}
	}
	testenv.Git(t, repo.Top, "update-index", "--assume-unchanged", "hidden")
	testenv.Check(t, testenv.WriteFiles(repo.Top, map[string]string{"hidden": "2"}))
	edits := testenv.Must(repo.Worktree.OnDisk(testenv.Must(repo.Worktree.Unwatched("."))(t)))(t)
	if edits["hidden"].ID != repo.BlobID([]byte("2")) {
		t.Errorf("the edit of a file that git does not watch is missed: %v", edits)
	}
}
