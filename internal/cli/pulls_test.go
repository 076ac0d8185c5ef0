package cli

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	"pgregory.net/rapid"

	"git-loopengine/internal/testenv"
)

// pull is a case of testdata/pulls, whose README has the format.
type pull struct {
	want, name, runs string
	base, head       []string
}

func readPulls(t *testing.T, name string) (pulls []*pull) {
	data := testenv.Must(os.ReadFile(filepath.Join(testenv.Root(), "testdata", "pulls", name)))(t)
	for line := range strings.SplitSeq(string(data), "\n") {
		switch word, rest, _ := strings.Cut(line, " "); word {
		case "", "#":
		case "==":
			want, name, _ := strings.Cut(rest, " | ")
			pulls = append(pulls, &pull{want: want, name: name})
		case "runs":
			pulls[len(pulls)-1].runs = rest
		case "base":
			pulls[len(pulls)-1].base = append(pulls[len(pulls)-1].base, rest)
		default:
			pulls[len(pulls)-1].head = append(pulls[len(pulls)-1].head, line)
		}
	}
	return pulls
}

// pullProject is a repository with the files of project.txtar.
func pullProject(t *testing.T) *sequence {
	s := &sequence{t: t, root: t.TempDir()}
	s.dir, s.env = filepath.Join(s.root, "shop"), append(testenv.Environ(s.root), "PATH="+searchPath(t))
	archive := testenv.Must(txtar.ParseFile(filepath.Join(testenv.Root(), "testdata", "pulls", "project.txtar")))(t)
	s.check(os.CopyFS(s.dir, testenv.Must(txtar.FS(archive))(t)))
	s.git(0, "init", "-q", "--template=")
	return s
}

// commitLines carries out some lines of a case, and commits.
func (s *sequence) commitLines(lines ...string) {
	at := func(name string) string { return filepath.Join(s.dir, strings.Replace(name, "D/", "agents/desk/", 1)) }
	for _, line := range lines {
		if fields, isRule := strings.CutPrefix(line, "rule "); isRule {
			line = `D/actauth.yml: rules:\n ==> rules:\n  - {` + fields + `}\n`
		}
		words := strings.SplitN(strings.NewReplacer(`\n`, "\n", `\u202e`, "\u202e").Replace(line)+" ", " ", 3)
		file, rest := at(strings.TrimSuffix(words[0], ":")), strings.TrimSuffix(words[2], " ")
		content, _ := os.ReadFile(file)
		s.check(os.MkdirAll(filepath.Dir(file), 0o777))
		switch {
		case words[0] == "rm":
			s.check(os.Remove(at(words[1])))
		case words[0] == "mv":
			s.check(os.Rename(at(words[1]), at(rest)))
		case words[1] == "->":
			s.check(errors.Join(os.RemoveAll(file), os.Symlink(rest, file)))
		case words[1] == "=":
			s.check(os.WriteFile(file, []byte(strings.TrimPrefix(rest+"\n", "\n")), 0o666))
		case words[1] == "+=":
			s.check(os.WriteFile(file, append(content, rest+"\n"...), 0o666))
		default:
			old, with, _ := strings.Cut(words[1]+" "+rest, " ==>")
			if !bytes.Contains(content, []byte(old)) {
				s.t.Fatalf("%s has no %q", file, old)
			}
			s.check(os.WriteFile(file,
				[]byte(strings.Replace(string(content), old, strings.TrimPrefix(with, " "), 1)), 0o666))
		}
	}
	s.git(0, "add", "-A")
	s.git(0, "-c", "maintenance.auto=false", "commit", "-qm", "Change")
}

// node runs a script in the project, with the loader that loopengine uses.
func (s *sequence) node(script string, args ...string) string {
	loader := (&url.URL{Scheme: "file",
		Path: filepath.Join(testenv.NodeModules(s.t), "tsx/dist/esm/index.mjs")}).String()
	cmd := exec.Command("node",
		slices.Concat([]string{"--import", loader, "--input-type=module", "-e", script}, args)...)
	cmd.Dir, cmd.Env = s.dir, s.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("node: %v\n%s", err, out)
	}
	return strings.TrimSpace(string(out))
}

// refunds says whether a call of this name runs the code that refunds. Of tools with one name, the last wins.
func (s *sequence) refunds(tool string) bool {
	return s.node(`const { tools } = await import('./agents/desk/tools/index.ts')
		await new Promise((done) => setTimeout(done, 5))
		console.log(await tools.findLast((tool) => tool.name === process.argv[1])?.execute({}, {}))`, tool) == "refunded"
}

func TestPullRequests(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege there")
	}
	widening, harmless := readPulls(t, "widening.txt"), readPulls(t, "harmless.txt")
	for _, p := range append(widening, harmless...) {
		t.Run(p.want+"/"+p.name, func(t *testing.T) {
			t.Parallel()
			s := pullProject(t)
			s.commitLines(p.base...)
			ranBefore := p.runs != "" && s.refunds(p.runs)
			s.commitLines(p.head...)
			if p.runs != "" && (ranBefore || !s.refunds(p.runs)) {
				t.Fatalf("Node does not show that the pull request makes %s refund", p.runs)
			}
			gate, want := p.want, 1
			if slices.Contains(harmless, p) {
				gate, want = "loosen,reach", 0
			}
			status, report := s.try("loopengine", "review", "HEAD^", "--no-diff", "--fail-on", gate)
			if status != want || strings.Contains(report, "No agent changes") != (p.want == "nothing") ||
				strings.Contains(report, "error:") {
				t.Errorf("status %d:\n%s", status, report)
			}
		})
	}
}

// plantImports gives the agent a random tree of helpers, which are imported in every way that Node has.
func plantImports(t *rapid.T) (lines []string) {
	importers := []string{"D/index.ts", "D/tools/index.ts", "D/tools/wipe.ts", "servers/books.mjs", "lib/deep/deep.ts"}
	for i := range rapid.IntRange(3, 8).Draw(t, "helpers") {
		from := rapid.SampledFrom(importers).Draw(t, "importer")
		name := fmt.Sprint("h", i)
		top := strings.Repeat("../", strings.Count(strings.Replace(from, "D/", "agents/desk/", 1), "/"))
		file, specifier := "lib/"+name+".ts", top+"lib/"+name+".js"
		switch rapid.IntRange(0, 8).Draw(t, "place") {
		case 1:
			specifier = "@lib/" + name + ".js"
		case 2:
			specifier = "#lib/" + name + ".js"
		case 3:
			file, specifier = "far/away/"+name+"/index.ts", top+"far/away/"+name
		case 4:
			file, lines = "far/"+name+".ts", append(lines, "lib/"+name+".ts -> ../far/"+name+".ts")
		case 5:
			file, specifier, lines = "far/"+name+"/a.ts", top+name+"/a.js", append(lines, name+" -> far/"+name)
		case 6:
			file, specifier = "packages/"+name+"/src/main.mjs", name+"/main"
			lines = append(lines, "node_modules/"+name+" -> ../packages/"+name,
				"packages/"+name+`/package.json = {"exports": {"./*": {"import": "./src/*.mjs"}}}`)
		case 7:
			file, specifier = "agents/till/tools/"+name+".test.ts", top+"agents/till/tools/"+name+".test.ts?v=1"
		case 8:
			lines = append(lines, "data/"+name+".json = {}",
				from+" += import "+name+" from '"+top+"data/"+name+".json' with { type: 'json' }; void "+name)
			continue
		}
		statement := rapid.SampledFrom([]string{
			"import '%s'", "export * from '%s'", "await import('%s')", "await import(`%s`)", "await import('%s' + '')",
			"import * as " + name + " from '%s'; void " + name,
		}).Draw(t, "statement")
		lines, importers = append(lines, file+" = export {}", from+" += ;"+fmt.Sprintf(statement, specifier)),
			append(importers, file)
	}
	return lines
}

// loadedByNode returns the files that Node loads for the agent's config, index and server.
func (s *sequence) loadedByNode() (loaded []string) {
	log := filepath.Join(s.root, "loaded")
	s.node(`const hooks = 'import { appendFileSync } from "node:fs";' +
		'export const load = (url, context, next) => (appendFileSync(' + JSON.stringify(process.argv[1]) + ', url + " "), next(url, context))'
		;(await import('node:module')).register('data:text/javascript,' + encodeURIComponent(hooks))
		for (const file of ['agents/desk/index.ts', 'agents/desk/tools/index.ts', 'servers/ledger.mjs']) await import('./' + file)`, log)
	top := testenv.Must(filepath.EvalSymlinks(s.dir))(s.t)
	for address := range strings.FieldsSeq(string(testenv.Must(os.ReadFile(log))(s.t))) {
		if file, inside := strings.CutPrefix(testenv.Must(url.Parse(address))(s.t).Path, top+"/"); inside {
			loaded = append(loaded, file)
		}
	}
	return loaded
}

func TestAChangeOfAnyLoadedFileIsAnAgentChange(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege there")
	}
	for seed := range 20 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := pullProject(t)
			s.commitLines(rapid.Custom(plantImports).Example(seed)...)
			loaded := s.loadedByNode()
			if len(loaded) < 16 {
				t.Fatalf("Node loaded only %v", loaded)
			}
			for _, file := range loaded {
				s.commitLines(file + " +=  ")
				if report := s.git(0, "loopengine", "review", "HEAD^", "--no-diff"); strings.Contains(report,
					"No agent changes") ||
					!strings.Contains(report, path.Base(file)) {
					t.Errorf("%s changed:\n%s", file, report)
				}
			}
		})
	}
}
