package source_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"git-loopengine/ability/source"
	"git-loopengine/internal/testenv"
)

var (
	packingPaths = strings.Fields(`README.md readme.md~ LICENSE CHANGELOG.md index.js m.js .env .npmrc .DS_Store a.orig yarn.lock package-lock.json
		lib/a.js lib/a.test.js lib/README.md lib/deep/b.js lib/deep/c.md lib/deep/lib/d.js lib/.npmrc lib/node_modules/x/i.js
		Docs/guide.MD Docs/.hidden tools/t.ts tools/t.test.ts tools/._t.ts skills/s/SKILL.md skills/s/assets/p.png skills/s/.svn/e
		node_modules/y/i.js build/config.gypi build/out.js bin/cli.js`)
	packingPatterns = strings.Fields(`* ** *.md *.js **/*.js **/*.test.* /*.js lib lib/ /lib lib/* lib/** lib/*.js lib/a.js ./lib/a.js ./lib lib/deep lib/deep/b.js
		lib/**/*.md deep deep/ **/deep a.js b.js docs DOCS/* tools tools/*.ts tools/t.ts skills skills/*/SKILL.md skills/**/assets s assets/ *.{js,ts}
		{lib,tools}/*.?s {lib/deep,bin} [a-c].js [!a].js .* .env .npmrc README.md node_modules yarn.lock build a.orig */ */* tools/!(*.test).ts lib/@(a|b).js **/+(a|b).js`)
)

// randomPackage mixes "files", ignore files at several depths, and the fields that force a file in.
func randomPackage(random *rand.Rand) files {
	patterns := func() []string {
		list := make([]string, 1+random.IntN(4))
		for i := range list {
			if list[i] = packingPatterns[random.IntN(len(packingPatterns))]; random.IntN(4) == 0 {
				list[i] = "!" + list[i]
			}
		}
		return list
	}
	content := files{}
	for _, name := range packingPaths {
		content[name] = ""
	}
	for _, dir := range []string{".", "lib", "lib/deep", "skills/s"} {
		for _, name := range []string{".npmignore", ".gitignore"} {
			if random.IntN(4) == 0 {
				content[path.Join(dir, name)] = "# comment\r\n" + strings.Join(patterns(), " \r\n")
			}
		}
	}
	fields := []string{"", `,"main":"m.js"`, `,"bin":"./bin/cli.js"`,
		`,"bin":{"x":"lib/deep/b.js"},"browser":"index.js"`}[random.IntN(4)]
	if random.IntN(2) == 0 {
		list, _ := json.Marshal(patterns())
		fields += `,"files":` + string(list)
	}
	content["package.json"] = `{"name":"p","version":"1.0.0"` + fields + `}`
	return content
}

func TestPackedFilesAgreeWithNpm(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var packages []files
	var dirs []string
	for i := range 100 {
		packages = append(packages, randomPackage(random))
		dirs = append(dirs, packages[i].write(t, t.TempDir()))
	}
	answers := testenv.AskNpm[[]string](t,
		`async path => require('npm-packlist')(await new (require('@npmcli/arborist'))({ path }).loadActual(), { path })`, dirs)
	for i, dir := range dirs {
		p, err := source.PackFolder(dir)
		if err != nil {
			t.Fatal(err)
		}
		got, want := paths(p), answers[i]
		if slices.Sort(want); !slices.Equal(got, want) {
			var rules []string
			for name, content := range packages[i] {
				if content != "" {
					rules = append(rules, name+": "+strconv.Quote(content))
				}
			}
			t.Errorf("%s\nonly we pack %q\nonly npm packs %q",
				strings.Join(rules, "\n"), without(got, want), without(want, got))
		}
	}
}

func without(all, others []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(others, s) })
}

func TestFolderGitAndNpmsTarballGiveTheSameFiles(t *testing.T) {
	w := newWorld(t)
	repo := w.repository("orders")
	repo.commit(files{
		"package.json":     `{"name":"@acme/orders","version":"1.0.0","files":["tools"],"bin":"cli.js","scripts":{"prepack":"exit 1"}}`,
		"tools/a.ts":       "a\r\n",
		"tools/run.sh*":    "#!/bin/sh",
		"tools/ü b.png":    "\x89PNG\x00\xff",
		"tools/link@":      "a.ts",
		"tools/.npmignore": "*.log",
		"tools/debug.log":  "",
		"cli.js":           "",
		"notes/todo.md":    "",
	})
	pack := exec.Command(testenv.Program(t, "npm"), "pack", "--ignore-scripts", "./orders")
	pack.Dir = w.dir
	if out, err := pack.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	tarball, folder, commit := w.fetch("acme-orders-1.0.0.tgz"), w.fetch("./orders"), w.fetch(repo.url)
	for _, p := range []*source.Package{folder, commit} {
		equal(t, contents(t, p), contents(t, tarball))
		equal(t, p.BuildScript, "prepack")
		equal(t, fmt.Sprint(p.Skipped[len(p.Skipped)-1]), "{tools/link is a link}")
		if !slices.Contains(p.Skipped, source.Skipped{Path: "notes", Reason: source.SkippedIgnored}) {
			t.Errorf("notes is not among %v", p.Skipped)
		}
	}
	equal(t, commit.Integrity, folder.Integrity)
}
