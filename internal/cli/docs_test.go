// The commands that README.md and docs/*.md show are tested:
//
//   - Each `git loopengine ...` in a fenced block must be a whole command line that the command tree
//     accepts. In a code span it may lack arguments. A <placeholder> counts as one word.
//   - Blocks marked "console" are run. A page has one bash, which starts in a committed copy of
//     examples/project; the other examples lie beside it, as in ../order-tools/1.0.0, and in $EXAMPLES.
//     A line that starts with "$ " is a command, and the lines below it must be among those that it
//     prints, in their order. Spaces and commit ids may differ, and "..." stands for any text. A command
//     that shows no output must succeed.
//   - A line <!-- run: COMMAND --> is a step of that bash which the reader does not see.

package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"git-loopengine/internal/testenv"
	"git-loopengine/internal/tools/manual"
)

func TestCommandReferenceIsCurrent(t *testing.T) {
	written, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "commands.md"))
	if err != nil || !bytes.Equal(written, testenv.Must(manual.Reference(newRoot(newApp(t.Context()))))(t)) {
		t.Errorf("docs/commands.md is not what the commands' help says; run `make docs` (%v)", err)
	}
}

func TestDocs(t *testing.T) {
	root := os.DirFS(testenv.Root())
	pages, _ := fs.Glob(root, "docs/*.md")
	readmes, _ := fs.Glob(root, "README.md")
	for _, name := range slices.Concat(pages, readmes, []string{"packaging/npm/README.md"}) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			markdown, err := fs.ReadFile(root, name)
			if err != nil {
				t.Fatal(err)
			}
			for _, fault := range pageFaults(t, string(markdown)) {
				t.Errorf("%s:%s", name, fault)
			}
		})
	}
}

func TestDocsFindsFaults(t *testing.T) {
	for page, want := range map[string]string{
		"Run `git loopengine install`.":                                           `1: .*unknown command "install"`,
		"```yaml\n- run: git loopengine list --all\n```":                          `2: .*unknown flag: --all`,
		"```sh\ncd x && git loopengine add \\\n  --json # a spec\n```":            `2: .*missing <spec>`,
		"```console\n$ git loopengine add ../order-tools/1.0.0\nRemoved ...\n```": `2: .*does not print "Removed ..."`,
		"<!-- run: false -->":                                                     `1: .*failed`,
	} {
		if faults := pageFaults(t, page); len(faults) != 1 || !regexp.MustCompile("^"+want).MatchString(faults[0]) {
			t.Errorf("%q has the faults %q, want %s", page, faults, want)
		}
	}
}

const shellWord = `(?:'[^']*'|"(?:\\.|[^"\\])*"|\$\{\{.*?\}\}|\$\([^)]*\)|<[\w-]+>|[^\s'"|;&<>()\x60])+`

var (
	shellWords  = regexp.MustCompile(shellWord)
	commandLine = regexp.MustCompile(
		`(?:^|[$|;&(#]|^\s*-|run:|script:|npx|--|\b(?:if|then|do|exec))\s*git[ -]loopengine((?: +` + shellWord + `)+)`)
	lineEnd    = regexp.MustCompile(` +(#|\d>).*`)
	codeSpan   = regexp.MustCompile("`(git loopengine [^`]*)`")
	hiddenStep = regexp.MustCompile(`^<!-- run: (.*) -->$`)
	commitID   = regexp.MustCompile(`\b[0-9a-f]{7,64}\b`)
)

// step is a command of a page, and the output shown for it.
type step struct {
	line    int
	command string
	shown   []string
}

// pageFaults returns what is wrong with a page's commands, each after its line number.
func pageFaults(t *testing.T, markdown string) (faults []string) {
	var steps []step
	var fence, language string
	lines := strings.Split(markdown, "\n")
	for i := 0; i < len(lines); i++ {
		line, number := strings.TrimSpace(lines[i]), i+1
		for fence != "" && strings.HasSuffix(line, `\`) && i+1 < len(lines) {
			i++
			line = line[:len(line)-1] + lines[i]
		}
		parse := func(pattern *regexp.Regexp, in string) {
			for _, match := range pattern.FindAllStringSubmatch(in, -1) {
				err := parseCommandLine(t.Context(), strings.TrimPrefix(match[1], "git loopengine"), fence != "")
				if err != nil {
					faults = append(faults, fmt.Sprintf("%d: %s: %v", number, strings.TrimSpace(match[0]), err))
				}
			}
		}
		command, isCommand := strings.CutPrefix(line, "$ ")
		switch {
		case fence == "" && strings.HasPrefix(line, "```"):
			language = strings.TrimLeft(line, "`")
			fence = strings.TrimSuffix(line, language)
		case fence == "" && hiddenStep.MatchString(line):
			steps = append(steps, step{line: number, command: hiddenStep.FindStringSubmatch(line)[1]})
		case fence == "":
			parse(codeSpan, line)
		case line == fence:
			fence = ""
		case strings.HasSuffix(line, "[flags]") || strings.Contains(line, "[<"): // a synopsis
		case language != "console":
			parse(commandLine, line)
		case isCommand:
			parse(commandLine, command)
			steps = append(steps, step{line: number, command: command})
		case len(steps) > 0 && line != "":
			steps[len(steps)-1].shown = append(steps[len(steps)-1].shown, line)
		}
	}
	if len(steps) > 0 {
		faults = append(faults, runSteps(t, steps)...)
	}
	return faults
}

// parseCommandLine checks what follows `git loopengine`. What is not whole may be a synopsis, so only its names count.
func parseCommandLine(ctx context.Context, line string, whole bool) error {
	args := shellWords.FindAllString(lineEnd.ReplaceAllString(line, ""), -1)
	for i, arg := range args {
		args[i] = strings.Trim(arg, `'"`)
	}
	if len(args) == 0 || strings.ContainsAny(args[0], "<.[…") {
		return nil
	}
	root := newRoot(newApp(ctx))
	root.InitDefaultHelpCmd()
	cmd, args, err := root.Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	if !whole {
		for _, arg := range args {
			option, _, _ := strings.Cut(strings.Trim(arg, "[]"), "=")
			if name, ok := strings.CutPrefix(option, "--"); ok && name != "" && cmd.Flag(name) == nil {
				return fmt.Errorf("unknown flag: %s", option)
			}
		}
		return nil
	}
	if err := cmd.ParseFlags(args); err != nil || cmd.Flags().Changed("help") {
		return err
	}
	return errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

func runSteps(t *testing.T, steps []step) (faults []string) {
	examples := t.TempDir()
	if err := os.CopyFS(examples, os.DirFS(filepath.Join(testenv.Root(), "examples"))); err != nil {
		t.Fatal(err)
	}
	// After each step comes its status, between two NUL bytes.
	script :=
		`cd "$EXAMPLES/project" && git init -q -b main && git add -A && git commit -q -m 'Start the project' || exit`
	for _, step := range steps {
		script += "\n" + step.command + "\nprintf '\\0%d\\0' $?"
	}
	env := append(testenv.Environ(t.TempDir()), "PATH="+searchPath(t), "EXAMPLES="+examples)
	results := strings.Split(mustRun(t, env, testenv.Program(t, "bash"), "-c", script), "\x00")
	for i, step := range steps {
		printed, status := results[2*i], results[2*i+1]
		if missing := firstMissing(step.shown, printed); missing != "" {
			faults = append(faults,
				fmt.Sprintf("%d: %s does not print %q, but\n%s", step.line, step.command, missing, printed))
		} else if len(step.shown) == 0 && status != "0" {
			faults = append(faults, fmt.Sprintf("%d: %s failed:\n%s", step.line, step.command, printed))
		}
	}
	return faults
}

func firstMissing(shown []string, printed string) string {
	loosen := func(line string) string {
		return commitID.ReplaceAllString(strings.Join(strings.Fields(line), " "), "ID")
	}
	rest := strings.Split(printed, "\n")
	for _, line := range shown {
		if line == "..." {
			continue
		}
		pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(loosen(line)), `\.\.\.`, ".*") + "$")
		at := slices.IndexFunc(rest, func(line string) bool { return pattern.MatchString(loosen(line)) })
		if at < 0 {
			return line
		}
		rest = rest[at+1:]
	}
	return ""
}
