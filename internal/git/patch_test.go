package git_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"git-loopengine/internal/git"
	"git-loopengine/internal/testenv"
)

func TestPatchIgnoresSettingsAndAttributes(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			home, dir := testenv.Isolate(t), t.TempDir()
			check := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			for _, command := range []string{"init --object-format=" + format, "config diff.default.binary true",
				"config diff.noprefix true"} {
				testenv.Git(t, dir, strings.Fields(command)...)
			}
			check(testenv.WriteFiles(dir, map[string]string{
				".gitattributes": "* -diff\n", ".git/info/attributes": "* -diff\n",
			}))
			check(testenv.WriteFiles(home, map[string]string{".config/git/attributes": "* -diff\n"}))
			t.Setenv("GIT_DIFF_OPTS", "-u0")
			repo, err := git.Open(t.Context(), dir)
			check(err)
			defer repo.Close()
			tree := func(files map[string]string) git.Tree {
				edits := git.Edits{}
				for name, content := range files {
					edits[name] = git.Entry{Mode: git.ModeFile, ID: repo.PutBlob([]byte(content))}
				}
				tree, err := repo.Tree("").Edit(edits)
				check(err)
				return tree
			}
			from := tree(map[string]string{"notes.txt": "kept\nold\n", "moved.txt": "the same\n"})
			to := tree(map[string]string{
				"notes.txt": "kept\nnew\x1b[2J\n", "there.txt": "the same\n", "tool.ts": "// \x00\nrun()\n",
				"logo.png": "\x00PNG",
			})

			patch, err := repo.Patch(from, to)
			check(err)
			for _, want := range []string{"+++ b/notes.txt\n", "\n kept\n-old\n+new", "rename to there.txt",
				"\n+run()\n", "b/logo.png\nBinary files differ"} {
				if !strings.Contains(patch, want) || strings.Contains(patch, "\x1b") {
					t.Errorf("want %q and no control code in:\n%s", want, patch)
				}
			}

			mail := filepath.Join(home, "patch")
			check(os.WriteFile(mail, testenv.Must(repo.BinaryPatch(repo.Tree(""), to))(t), 0o666))
			testenv.Git(t, dir, "apply", mail)
			if logo, _ := os.ReadFile(repo.Path("logo.png")); string(logo) != "\x00PNG" {
				t.Errorf("applied logo.png is %q", logo)
			}
		})
	}
}
