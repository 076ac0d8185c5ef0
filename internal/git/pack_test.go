package git

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"git-loopengine/internal/testenv"
)

// go-git's parser reads our packs, and builds the very index that we wrote.
func TestGoGitReadsOurPacks(t *testing.T) {
	repo, random := open(t, nil), rand.NewChaCha8([32]byte{1})
	files := map[string]string{}
	// The sizes are those at which an object's header grows by a byte.
	for _, size := range []int{1, 15, 16, 2047, 2048, 262143, 262144} {
		content := make([]byte, size)
		_, _ = random.Read(content)
		files[fmt.Sprint("dir/", size)] = string(content)
	}
	tree := edited(t, repo, repo.Tree(""), files)
	commit := testenv.Must(repo.NewCommit(tree, "Pack\n"))(t)
	testenv.Check(t, repo.Flush(commit))

	packs := testenv.Must(filepath.Glob(filepath.Join(repo.objectsDir, "pack", "*.pack")))(t)
	if len(packs) != 1 {
		t.Fatalf("one flush wrote %v", packs)
	}
	var indexer idxfile.Writer
	scanner := packfile.NewScanner(bytes.NewReader(testenv.Must(os.ReadFile(packs[0]))(t)))
	testenv.Must(testenv.Must(packfile.NewParser(scanner, &indexer))(t).Parse())(t)
	index := testenv.Must(indexer.Index())(t)
	var theirs bytes.Buffer
	testenv.Must(idxfile.NewEncoder(&theirs).Encode(index))(t)
	ours := testenv.Must(os.ReadFile(strings.TrimSuffix(packs[0], "pack") + "idx"))(t)
	if !bytes.Equal(ours, theirs.Bytes()) {
		t.Error("go-git indexes the pack otherwise")
	}
	for name, content := range files {
		if !testenv.Must(index.Contains(plumbing.ComputeHash(plumbing.BlobObject, []byte(content))))(t) {
			t.Errorf("the pack lacks %s", name)
		}
	}
	if count := testenv.Must(index.Count())(t); int(count) != len(files)+3 {
		t.Errorf("the pack has %d objects, want the files, two trees and the commit", count)
	}
}
