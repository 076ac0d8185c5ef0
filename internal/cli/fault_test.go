//go:build unix

package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"git-loopengine/internal/testenv"
)

const pingTool = "agents/support/tools/ping.ts"

// faultCase is a command, and what its repository goes through beforehand.
type faultCase struct {
	name string
	// edit is the line of the ping tool that the user changes. Upstream changes line 12.
	edit        int
	uncommitted bool
	// earlier is a command that comes first, and may stop at a conflict.
	earlier, args string
	// prints shows that the command takes the path that the case is named for.
	prints string
}

var faultCases = []faultCase{
	{name: "add", args: "add OTHER", prints: `"form": "fast-forward"`},
	{name: "fast-forward", args: "upgrade kit --spec NEXT", prints: `"form": "fast-forward"`},
	{name: "merge", edit: 1, args: "upgrade kit --spec NEXT", prints: `"form": "merge"`},
	{name: "cherry-pick", edit: 1, args: "upgrade kit --spec NEXT --linear", prints: `"form": "cherry-pick"`},
	{name: "conflict", edit: 12, args: "upgrade kit --spec NEXT", prints: `"conflicts"`},
	{
		name: "autostash", edit: 1, uncommitted: true, args: "upgrade kit --spec NEXT --autostash",
		prints: `"form": "fast-forward"`,
	},
	{name: "abort", edit: 12, earlier: "upgrade kit --spec NEXT", args: "upgrade --abort",
		prints: `"outcome": "unchanged"`},
	{name: "branch", args: "upgrade kit --spec NEXT --branch bot", prints: `"form": "fast-forward"`},
	{name: "remove", args: "remove kit", prints: `"action": "remove"`},
}

// prepare returns a project with the ability kit and with unrelated work, and the command's arguments.
func (c faultCase) prepare(t *testing.T) (faultRepo, []string) {
	r, packages := newFaultRepo(t), t.TempDir()
	kit, next, other := filepath.Join(packages, "kit"), filepath.Join(packages, "next"),
		filepath.Join(packages, "other")
	r.check(testenv.Ability{Name: "kit", Version: "1.0.0", Tools: []string{"ping"},
		Skills: []string{"dropped"}}.Write(kit))
	r.check(testenv.Ability{Name: "kit", Version: "2.0.0", Tools: []string{"ping", "pong"},
		Skills: []string{"notes"}}.Write(next))
	r.check(testenv.Ability{Name: "other", Version: "1.0.0", Tools: []string{"echo"},
		Skills: []string{"notes"}}.Write(other))
	r.check(testenv.WriteFiles(next, map[string]string{"tools/ping.ts": editedPing(12, "theirs")}))
	r.must(faultProgram(), "add", kit)
	if c.edit > 0 {
		r.check(testenv.WriteFiles(r.dir, map[string]string{pingTool: editedPing(c.edit, "mine")}))
		if !c.uncommitted {
			r.must("git", "commit", "-qam", "Edit by hand")
		}
	}
	r.check(testenv.WriteFiles(r.dir, map[string]string{
		"staged.txt": "staged\n", ".gitignore": "unstaged\n", "agents/support/tools/draft.txt": "untracked\n",
	}))
	argsOf := func(command string) []string {
		return mapped(strings.Fields(command+" --json"), strings.NewReplacer("NEXT", next, "OTHER", other).Replace)
	}
	if c.earlier != "" {
		_, _ = r.run(faultProgram(), argsOf(c.earlier)...) // without its effect the command itself fails
	}
	if c.name != "conflict" { // which is refused while anything is staged
		r.must("git", "add", "staged.txt")
	}
	return r, argsOf(c.args)
}

func editedPing(line int, whose string) string {
	return strings.Replace(testenv.ToolSource("ping"), fmt.Sprintf("line %d.", line),
		fmt.Sprintf("line %d, %s.", line, whose), 1)
}

func TestFaultAtEveryGitCall(t *testing.T) {
	for _, c := range faultCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			start, args := c.prepare(t)
			whole := start.copy()
			calls, out := whole.strike(noFault, 0, args)
			if !strings.Contains(out, c.prints) {
				t.Fatalf("want %s in\n%s", c.prints, out)
			}
			before, after := start.state(), whole.state()
			if before == after {
				t.Fatalf("the command changed nothing:\n%s", out)
			}
			interrupted := 0
			for n, call := range calls {
				writes := slices.Contains([]string{"update-ref", "read-tree", "update-index", "stash"}, call)
				faults := []fault{killBefore, killAfter, interruptAfter}
				if writes {
					faults = append(faults, killDuring, killGitDuring, interruptDuring, fullDisk)
				}
				if call == "read-tree" {
					faults = append(faults, killUsAfter)
				}
				for _, f := range faults {
					r := start.copy()
					_, out := r.strike(f, n+1, args)
					if slices.ContainsFunc(r.leftovers(),
						func(name string) bool { return strings.HasSuffix(name, ".lock") }) {
						interrupted++
					}
					if problem := r.recoversFrom(f, args, before, after); problem != "" {
						t.Errorf("%s at call %d (%s): %s\nit printed:\n%s", f, n+1, call, problem, out)
					}
				}
			}
			if interrupted == 0 {
				t.Errorf("no fault struck in the middle of the move, in the calls %v", calls)
			}
		})
	}
}

// recoversFrom returns what is wrong with a repository that a fault has struck.
func (r faultRepo) recoversFrom(f fault, args []string, before, after string) (problem string) {
	struck, left := r.state(), r.leftovers()
	whole := struck == before || struck == after
	if whole && len(left) == 0 {
		return ""
	}
	if f == interruptDuring || f == interruptAfter {
		return fmt.Sprintf("Ctrl-C left %v and\n%s", left, struck)
	}
	said, err := r.run(faultProgram(), "list")
	switch repaired := r.state(); {
	case err != nil:
		return "the next command failed: " + said
	case !whole && !strings.Contains(said, "was interrupted"):
		return "the next command did not mention a repair: " + said
	case repaired != before && repaired != after:
		return fmt.Sprintf("after %q the repository is\n%s\nand neither\n%s\nnor\n%s", said, repaired, before, after)
	case len(r.leftovers()) > 0:
		return fmt.Sprintf("after %q these are left: %v", said, r.leftovers())
	case !whole && repaired == before:
		if again, _ := r.run(faultProgram(), args...); r.state() != after {
			return "running it again gives another result: " + again
		}
	}
	return ""
}

// What the user does between a crash and the next command is kept.
func TestFaultThenWorkByHand(t *testing.T) {
	start, args := faultCases[1].prepare(t)
	calls, _ := start.copy().strike(noFault, 0, args)

	t.Run("edit", func(t *testing.T) {
		r := start.copy()
		r.strike(killAfter, lastReadTree(calls), args)
		// This edit looks most like a write that was cut short.
		shortened := strings.TrimSuffix(editedPing(12, "theirs"), "}\n")
		r.check(testenv.WriteFiles(r.dir, map[string]string{pingTool: shortened}))
		said := r.must(faultProgram(), "list")
		now, _ := os.ReadFile(filepath.Join(r.dir, pingTool))
		if string(now) != shortened || !strings.Contains(said, pingTool) {
			t.Errorf("the edit is not kept and named:\n%s\n%s", said, now)
		}
	})
	t.Run("reset", func(t *testing.T) {
		r := start.copy()
		r.strike(killBeforeRefs, slices.Index(calls, "update-ref")+1, args)
		locks, _ := filepath.Glob(filepath.Join(r.dir, ".git", "*.lock"))
		r.must("rm", append(locks, ".git/refs/heads/main.lock")...)
		r.must("git", "reset", "--hard")
		head := r.must("git", "rev-parse", "HEAD")
		if said := r.must(faultProgram(), "list"); r.must("git", "rev-parse", "HEAD") != head ||
			!strings.Contains(said, "was interrupted") {
			t.Errorf("an upgrade that the user had reset was committed: %s", said)
		}
	})
	t.Run("index.lock deleted", func(t *testing.T) {
		r := start.copy()
		r.strike(killBeforeRefs, slices.Index(calls, "update-ref")+1, args)
		r.must("rm", ".git/index.lock") // as git advises
		if said := r.must(faultProgram(), "list"); len(r.leftovers()) > 0 {
			t.Errorf("after %q these are left: %v", said, r.leftovers())
		}
	})
	t.Run("nothing", func(t *testing.T) {
		r := start.copy()
		r.strike(killBeforeRefs, slices.Index(calls, "update-ref")+1, args)
		if said := r.must(faultProgram(), "list"); !strings.Contains(said, "has now been finished") ||
			!strings.Contains(said, "2.0.0") || len(r.leftovers()) > 0 {
			t.Errorf("the upgrade was not finished: %s%v", said, r.leftovers())
		}
	})
}

func TestAutostashOutlivesACrashAndGarbageCollection(t *testing.T) {
	start, args := faultCases[5].prepare(t)
	calls, _ := start.copy().strike(noFault, 0, args)
	r := start.copy()
	r.strike(killAfter, lastReadTree(calls), args)
	r.must("find", ".git", "-name", "*.lock", "-delete") // as git advises
	r.must("git", "gc", "--quiet", "--prune=now")
	if stashed := r.must("git", "show", "stash:"+pingTool); stashed != editedPing(1, "mine") {
		t.Errorf("the stash holds\n%s", stashed)
	}
	said := r.must(faultProgram(), "list")
	now, _ := os.ReadFile(filepath.Join(r.dir, pingTool))
	if string(now) != editedPing(1, "mine") || len(r.leftovers()) > 0 {
		t.Errorf("after %q, %v are left, and the file is\n%s", said, r.leftovers(), now)
	}
}

// lastReadTree is the call that writes the files. A copied work tree looks touched, so there is one before it.
func lastReadTree(calls []string) int {
	n := len(calls)
	for calls[n-1] != "read-tree" {
		n--
	}
	return n
}

// The limit holds for this program's own writes as well as git's.
func TestFaultFileSizeLimit(t *testing.T) {
	start, args := faultCases[2].prepare(t)
	whole := start.copy()
	whole.must(faultProgram(), args...)
	before, after := start.state(), whole.state()
	for blocks := range 6 {
		r := start.copy()
		out, err := r.run("sh",
			append([]string{"-c", fmt.Sprintf(`trap '' XFSZ; ulimit -f %d; exec "$0" "$@"`, blocks), faultProgram()},
				args...)...)
		if (err == nil) != (r.state() == after) || blocks == 0 && err == nil {
			t.Errorf("%d blocks: the status is %v, and it printed %s", blocks, err, out)
		}
		if problem := r.recoversFrom(fullDisk, args, before, after); problem != "" {
			t.Errorf("%d blocks: %s\nit printed:\n%s", blocks, problem, out)
		}
	}
}

func TestFaultCommandsAtOnce(t *testing.T) {
	r, packages := newFaultRepo(t), t.TempDir()
	names := []string{"one", "two", "three", "four"}
	var running sync.WaitGroup
	for _, name := range names {
		r.check(testenv.Ability{Name: name, Version: "1.0.0",
			Tools: []string{name}}.Write(filepath.Join(packages, name)))
		for _, args := range [][]string{{"add", filepath.Join(packages, name)}, {"list"}} {
			running.Go(func() {
				if out, err := r.run(faultProgram(), args...); err != nil || strings.Contains(out, "interrupted") {
					t.Errorf("%v: %v\n%s", args, err, out)
				}
			})
		}
	}
	running.Wait()
	if listed := r.must(faultProgram(), "list"); strings.Count(listed, "pristine") != len(names) {
		t.Errorf("not all are installed:\n%s", listed)
	}
	if status := r.must("git", "status", "--porcelain"); status != "" || len(r.leftovers()) > 0 {
		t.Errorf("left behind: %s%v", status, r.leftovers())
	}
}
