package cli

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"git-loopengine/internal/sibling"
	"git-loopengine/internal/testenv"
)

func init() {
	for name, command := range map[string]func(*testscript.TestScript, []string){
		"project": scriptProject, "fixture": scriptFixture, "ability": scriptAbility, "publish": scriptPublish,
		"replace": scriptReplace, "append": scriptAppend, "commit": scriptCommit, "capture": scriptCapture,
		"exits": scriptExits,
		"clean": scriptClean, "snapshot": scriptSnapshot, "unchanged": scriptUnchanged, "tools": scriptTools,
		"typecheck":       scriptTypecheck,
		"without-program": scriptWithoutProgram, "rename-tool": scriptRenameTool,
	} {
		scriptCommands[name] = func(ts *testscript.TestScript, neg bool, args []string) {
			if neg {
				ts.Fatalf("%s cannot be negated", name)
			}
			command(ts, args)
		}
	}
}

func output(ts *testscript.TestScript, program string, args ...string) string {
	ts.Check(ts.Exec(program, args...))
	return ts.ReadFile("stdout")
}

// project DIR [GIT-INIT-OPTION...] makes a repository of the example project, with the agent
// support and whatever DIR holds already, and commits it.
func scriptProject(ts *testscript.TestScript, args []string) {
	scriptFixture(ts, []string{"examples/project", args[0]})
	output(ts, "git", slices.Concat([]string{"init", "-q"}, args[1:], args[:1])...)
	commitAll(ts, args[0], "Start the project")
}

// fixture SOURCE DIR copies a folder of this repository, keeping the files that DIR has already.
func scriptFixture(ts *testscript.TestScript, args []string) {
	source := os.DirFS(filepath.Join(testenv.Root(), args[0]))
	ts.Check(fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if _, exists := os.Stat(ts.MkAbs(filepath.Join(args[1], name))); err != nil || entry.IsDir() || exists == nil {
			return err
		}
		data, err := fs.ReadFile(source, name)
		return errors.Join(err, testenv.WriteFiles(ts.MkAbs(args[1]), map[string]string{name: string(data)}))
	}))
}

// ability DIR NAME VERSION [TOOL | SKILL/]... makes DIR a testenv.Ability.
func scriptAbility(ts *testscript.TestScript, args []string) {
	ability := testenv.Ability{Name: args[1], Version: args[2]}
	for _, part := range args[3:] {
		if skill, ok := strings.CutSuffix(part, "/"); ok {
			ability.Skills = append(ability.Skills, skill)
		} else {
			ability.Tools = append(ability.Tools, part)
		}
	}
	ts.Check(ability.Write(ts.MkAbs(args[0])))
}

// rename-tool DIR OLD NEW renames a one-word tool of what `ability` wrote. Its comments and its rule's name stay.
func scriptRenameTool(ts *testscript.TestScript, args []string) {
	dir, from, to := args[0], args[1], args[2]
	const declares = `%[1]s: ToolDefinition = {\n  name: '%[1]s'`
	ts.Check(os.Rename(ts.MkAbs(dir+"/tools/"+from+".ts"), ts.MkAbs(dir+"/tools/"+to+".ts")))
	scriptReplace(ts, []string{dir + "/tools/" + to + ".ts", fmt.Sprintf(declares, from), fmt.Sprintf(declares, to)})
	scriptReplace(ts, []string{dir + "/loopengine.ability.json", from + ".ts", to + ".ts"})
	scriptReplace(ts, []string{dir + "/rules.yml", "tool: " + from, "tool: " + to})
}

// publish DIR [TAG] commits DIR in a repository of its own, with an annotated tag.
func scriptPublish(ts *testscript.TestScript, args []string) {
	output(ts, "git", "init", "-q", args[0])
	commitAll(ts, args[0], "Release")
	for _, tag := range args[1:] {
		output(ts, "git", "-C", args[0], "tag", "-f", "-m", tag, tag)
	}
}

// unescape reads \n, \r, \t and \xNN in a script's argument.
func unescape(ts *testscript.TestScript, arg string) string {
	unescaped, err := strconv.Unquote(`"` + strings.ReplaceAll(arg, `"`, `\"`) + `"`)
	ts.Check(err)
	return unescaped
}

// replace FILE OLD NEW replaces every OLD, of which there must be one.
func scriptReplace(ts *testscript.TestScript, args []string) {
	content, old := ts.ReadFile(args[0]), unescape(ts, args[1])
	if !strings.Contains(content, old) {
		ts.Fatalf("%s has no %q:\n%s", args[0], old, content)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(content, old, unescape(ts, args[2]))), 0o666))
}

// append FILE TEXT creates FILE and its folders if need be.
func scriptAppend(ts *testscript.TestScript, args []string) {
	file := ts.MkAbs(args[0])
	content, _ := os.ReadFile(file)
	ts.Check(testenv.WriteFiles(filepath.Dir(file), map[string]string{
		filepath.Base(file): string(content) + unescape(ts, args[1]),
	}))
}

// commit [MESSAGE] commits everything.
func scriptCommit(ts *testscript.TestScript, args []string) {
	commitAll(ts, ".", append(args, "Edit by hand")[0])
}

func commitAll(ts *testscript.TestScript, dir, message string) {
	output(ts, "git", "-C", dir, "add", "-A")
	output(ts, "git", "-C", dir, "commit", "-q", "-m", message)
}

// capture VARIABLE PROGRAM ARG... sets a variable to what a program prints.
func scriptCapture(ts *testscript.TestScript, args []string) {
	ts.Setenv(args[0], strings.TrimSpace(output(ts, args[1], args[2:]...)))
}

// exits STATUS PROGRAM ARG... is exec with an exact status.
func scriptExits(ts *testscript.TestScript, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// clean asserts that nothing is uncommitted and that git fsck finds no fault.
func scriptClean(ts *testscript.TestScript, _ []string) {
	if status := output(ts, "git", "status", "--porcelain"); status != "" {
		ts.Fatalf("the work tree is not clean:\n%s", status)
	}
	output(ts, "git", "fsck", "--no-dangling")
}

// snapshot notes HEAD, the refs, the index and every file below the current folder;
// unchanged asserts that they are the same.
func scriptSnapshot(ts *testscript.TestScript, _ []string) {
	ts.Setenv("SNAPSHOT", repositoryState(ts))
}

func scriptUnchanged(ts *testscript.TestScript, _ []string) {
	if now := repositoryState(ts); now != ts.Getenv("SNAPSHOT") {
		ts.Fatalf("the repository has changed from\n%s\nto\n%s", ts.Getenv("SNAPSHOT"), now)
	}
}

func repositoryState(ts *testscript.TestScript) string {
	state := output(ts, "git", "show-ref", "--head") + output(ts, "git", "ls-files", "--stage")
	if ts.Exec("git", "rev-parse", "--quiet", "--verify", "CHERRY_PICK_HEAD") == nil {
		state += "a cherry-pick is under way\n"
	}
	files := os.DirFS(ts.MkAbs("."))
	ts.Check(fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		data, _ := fs.ReadFile(files, name) // a folder has none
		state += fmt.Sprintf("%s %.8x\n", name, sha256.Sum256(data))
		return err
	}))
	return state
}

// tools AGENT NAME... asserts that real Node gets exactly these tools, in any order, from the agent's index.
func scriptTools(ts *testscript.TestScript, args []string) {
	const script = `const { tools } = await import(url.pathToFileURL(process.argv[1])); console.log(tools.map((tool) => tool.name).join(' '))`
	loader := "file:///" +
		strings.TrimPrefix(filepath.ToSlash(filepath.Join(testenv.Root(),
			"testdata/node/node_modules/tsx/dist/esm/index.mjs")), "/")
	got := strings.Fields(output(ts, "node", "--import", loader, "--input-type=module", "-e",
		"import url from 'node:url';"+script, ts.MkAbs("agents/"+args[0]+"/tools/index.ts")))
	if want := slices.Sorted(slices.Values(args[1:])); !slices.Equal(slices.Sorted(slices.Values(got)), want) {
		ts.Fatalf("the agent has the tools %v, want %v", got, want)
	}
}

// typecheck runs tsc --noEmit on the agents of the project in the current folder.
func scriptTypecheck(ts *testscript.TestScript, _ []string) {
	testdata := filepath.ToSlash(filepath.Join(testenv.Root(), "testdata"))
	config := fmt.Sprintf(`{
  "compilerOptions": {"strict": true, "skipLibCheck": true, "module": "nodenext", "target": "es2022", "lib": ["es2022"], "types": ["node"],
    "typeRoots": [%q], "paths": {"loopengine": [%q]}},
  "include": [%q]
}`, testdata+"/node/node_modules/@types", testdata+"/loopengine/index.d.ts", filepath.ToSlash(ts.MkAbs("agents")))
	ts.Check(testenv.WriteFiles(ts.Getenv("HOME"), map[string]string{"tsconfig.json": config}))
	output(ts, "tsc", "--noEmit", "--project", ts.Getenv("HOME"))
}

// without-program leaves a PATH like that of a teammate who has not installed this tool.
func scriptWithoutProgram(ts *testscript.TestScript, _ []string) {
	dirs := slices.DeleteFunc(filepath.SplitList(ts.Getenv("PATH")), func(dir string) bool {
		_, err := exec.LookPath(filepath.Join(dir, sibling.Main))
		return err == nil
	})
	ts.Setenv("PATH", strings.Join(dirs, string(os.PathListSeparator)))
}
