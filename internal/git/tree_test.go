package git

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"git-loopengine/internal/testenv"
)

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T { return testenv.Must(value, err)(t) }
}

// Trees that we build in memory are those that git builds from the same files, and a flush leaves nothing out.
func TestEditedTreesAreGits(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			dir, output := testenv.Isolate(t), must[[]byte](t)
			output(runner{Dir: dir}.output(t.Context(), "init", "--object-format="+format))
			repo := must[*Repo](t)(Open(t.Context(), dir))
			defer repo.Close()

			random := rand.New(rand.NewPCG(1, 1))
			// These names sort differently as files and as folders.
			names := []string{"a", "a.b", "a-b", "a0", "é b"}
			tree, files := repo.Tree(""), Edits{}
			for round := range 30 {
				edits := Edits{}
				for range 1 + random.IntN(4) {
					at := names[random.IntN(len(names))]
					for range random.IntN(3) {
						at += "/" + names[random.IntN(len(names))]
					}
					for other := range files {
						if strings.HasPrefix(other+"/", at+"/") || strings.HasPrefix(at, other+"/") {
							edits[other] = Entry{}
							delete(files, other)
						}
					}
					if random.IntN(4) > 0 {
						files[at] = Entry{
							Mode: FileMode(random.IntN(2) == 0), ID: repo.PutBlob(fmt.Appendln(nil, random.IntN(40))),
						}
						edits[at] = files[at]
					}
				}
				before := tree
				tree = must[Tree](t)(tree.Edit(edits))

				replayed := must[map[string]Entry](t)(before.Files())
				for _, change := range must[[]Change](t)(before.Diff(tree)) {
					if replayed[change.Path] = change.To; !change.To.Exists() {
						delete(replayed, change.Path)
					}
				}
				if !maps.Equal(replayed, files) {
					t.Fatalf("round %d: the diff leads to %v, want %v", round, replayed, files)
				}
				if round%3 != 2 {
					continue // so that pending trees are edited too
				}
				if err := repo.Flush(tree.ID); err != nil {
					t.Fatal(err)
				}
				output(repo.git.output(t.Context(), "rev-list", "--objects", string(tree.ID)))
				var lines []string
				for at, entry := range files {
					lines = append(lines, repo.Worktree.indexLine(at, entry, 0))
				}
				output(repo.git.output(t.Context(), "read-tree", "--empty"))
				if err := setIndex(t.Context(), repo.git, lines); err != nil {
					t.Fatal(err)
				}
				if gits := must[string](t)(repo.git.line(t.Context(), "write-tree")); gits != string(tree.ID) {
					t.Fatalf("round %d: git makes the tree %s, and we make %s", round, gits, tree.ID)
				}
			}
			output(repo.git.output(t.Context(), "fsck", "--strict", "--full"))
			if err := fstest.TestFS(tree, slices.Collect(maps.Keys(files))...); err != nil {
				t.Fatal(err)
			}
		})
	}
}
