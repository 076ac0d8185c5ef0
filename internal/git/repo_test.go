package git

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"git-loopengine/internal/merging"
	"git-loopengine/internal/testenv"
)

// open returns a new repository whose one commit has the files.
func open(t *testing.T, files map[string]string) *Repo {
	t.Helper()
	return reopen(t, testenv.Repository(t, files))
}

func reopen(t *testing.T, dir string) *Repo {
	t.Helper()
	repo := testenv.Must(Open(t.Context(), dir))(t)
	t.Cleanup(repo.Close)
	return repo
}

// edited returns a tree with some files changed. "" deletes one.
func edited(t *testing.T, repo *Repo, tree Tree, files map[string]string) Tree {
	t.Helper()
	edits := Edits{}
	for name, content := range files {
		if edits[name] = (Entry{}); content != "" {
			edits[name] = Entry{Mode: ModeFile, ID: repo.PutBlob([]byte(content))}
		}
	}
	return testenv.Must(tree.Edit(edits))(t)
}

func TestOpenFromASubfolderAndOutside(t *testing.T) {
	top := testenv.Repository(t, map[string]string{"a/b c/file": "x"})
	if repo := reopen(t, filepath.Join(top, "a", "b c")); repo.Top != top || repo.Prefix != "a/b c" {
		t.Errorf("top %q and prefix %q", repo.Top, repo.Prefix)
	}
	outside := t.TempDir()
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(outside))
	if _, err := Open(t.Context(), outside); !errors.Is(err, ErrNoRepository) {
		t.Errorf("outside a repository: %v", err)
	}
	testenv.Git(t, outside, "init")
	if _, err := reopen(t, outside).Head(); !errors.Is(err, ErrNoCommit) {
		t.Errorf("before the first commit: %v", err)
	}
}

// Whenever we spell an identity ourselves, it is the one that git would write.
func TestIdentityIsGits(t *testing.T) {
	dir, own := testenv.Repository(t, nil), 0
	for _, name := range []string{"Al", "山田 太郎", "A. B. Cole", "Al Jr.", " Al", "Al <x>", `"Al"`, "O'Neil",
		"Al, B", "Al\\"} {
		t.Setenv("GIT_AUTHOR_NAME", name)
		ours, _, _ := strings.Cut(Config{}.identity("author"), ">")
		if gits, _, _ := strings.Cut(testenv.Git(t, dir, "var", "GIT_AUTHOR_IDENT"), ">"); ours != "" && ours != gits {
			t.Errorf("%q: we write %q, and git %q", name, ours, gits)
		} else if ours != "" {
			own++
		}
	}
	if own != 5 {
		t.Errorf("we spell %d of the identities ourselves, want the 5 plain ones", own)
	}
}

func TestHistoryQuestions(t *testing.T) {
	long := strings.Repeat("a line that stays\n", 20)
	dir := testenv.Repository(t, map[string]string{"tool.ts": long, "other": "1"})
	first := ID(testenv.Git(t, dir, "rev-parse", "HEAD"))
	testenv.Commit(t, dir, map[string]string{"other": "2"})
	testenv.Git(t, dir, "mv", "tool.ts", "moved.ts")
	testenv.Commit(t, dir, map[string]string{"moved.ts": long + "one more\n"})
	repo := reopen(t, dir)
	head := testenv.Must(repo.Head())(t)

	if to := testenv.Must(repo.MovedTo(head, "tool.ts"))(t); to != "moved.ts" {
		t.Errorf("tool.ts moved to %q", to)
	}
	var changing []ID
	for commit, err := range repo.Changing(head.ID, "tool.ts") {
		testenv.Check(t, err)
		changing = append(changing, commit.ID)
	}
	if !slices.Equal(changing, []ID{head.ID, first}) {
		t.Errorf("tool.ts changed in %v", changing)
	}
	if blame := testenv.Must(repo.Blame("moved.ts"))(t); len(blame) != 21 || blame[0] != first || blame[20] != head.ID {
		t.Errorf("blame gives %v", blame)
	}
	if !testenv.Must(repo.IsAncestor(first, head.ID))(t) || testenv.Must(repo.IsAncestor(head.ID, first))(t) {
		t.Error("the first commit is not the ancestor")
	}
}

func TestTrialMergesLeaveNothingBehind(t *testing.T) {
	repo := open(t, map[string]string{"f": "1\n2\n3\n4\n5\n"})
	base := testenv.Must(repo.Head())(t).Tree
	with := func(content string) Tree { return edited(t, repo, base, map[string]string{"f": content}) }
	before := testenv.Git(t, repo.Top, "count-objects", "-v")

	sides := TreeSides{Base: base, Ours: with("one\n2\n3\n4\n5\n"), Theirs: with("1\n2\n3\n4\nfive\n")}
	if merged := testenv.Must(repo.PlainMerge(sides))(t); merged != with("one\n2\n3\n4\nfive\n").ID {
		t.Errorf("the merge gives the tree %q", merged)
	}
	sides.Theirs = with("uno\n2\n3\n4\n5\n")
	merged, conflicts, err := repo.MergeTrees(sides, merging.Labels{Ours: "mine", Base: "old", Theirs: "new"})
	testenv.Check(t, err)
	const want = "<<<<<<< mine\none\n||||||| old\n1\n=======\nuno\n>>>>>>> new\n2\n3\n4\n5\n"
	if content := testenv.Must(merged.Content("f"))(t); len(conflicts) != 1 || string(content) != want {
		t.Errorf("%d conflicts in\n%s", len(conflicts), content)
	}
	if after := testenv.Git(t, repo.Top, "count-objects", "-v"); after != before {
		t.Errorf("the objects went from\n%s\nto\n%s", before, after)
	}
}

// Git can apply the diffs that go-git writes for us.
func TestShownDiffsApply(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lines := func() string {
		var content strings.Builder
		for range 1 + random.IntN(30) {
			fmt.Fprintf(&content, "line %d\n", random.IntN(6))
		}
		return strings.TrimSuffix(content.String(), []string{"", "\n"}[random.IntN(2)])
	}
	repo := open(t, map[string]string{"a": lines(), "b": lines()})
	from := testenv.Must(repo.Head())(t).Tree
	for range 25 {
		to := edited(t, repo, from, map[string]string{"a": lines(), "b": []string{"", lines()}[random.IntN(2)]})
		patch, file := testenv.Must(repo.Patch(from, to))(t), filepath.Join(t.TempDir(), "patch")
		testenv.Check(t, os.WriteFile(file, []byte(patch), 0o666))
		testenv.Git(t, repo.Top, "apply", "--cached", file)
		if got := testenv.Git(t, repo.Top, "write-tree"); got != string(to.ID) {
			t.Fatalf("this leads to another tree:\n%s", patch)
		}
		from = to
	}
}
