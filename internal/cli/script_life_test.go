package cli

import (
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	scriptCommands["life"] = scriptLife
}

// life takes an ability through add, an upgrade of each form, a conflict that is
// aborted and one that is resolved, and remove, in the project of the current folder.
func scriptLife(ts *testscript.TestScript, _ bool, _ []string) {
	kit, ping := ts.Getenv("WORK")+"/kit", "agents/support/tools/ping.ts"
	run := func(status, want, command string) {
		scriptExits(ts, append([]string{status, "git", "loopengine"}, strings.Fields(command)...))
		if printed := ts.ReadFile("stdout"); !strings.Contains(printed, want) {
			ts.Fatalf("want %s", want)
		}
	}
	change := func(file, line, whose string) {
		scriptReplace(ts, []string{file, "line " + line + ".", "line " + line + ", " + whose + "."})
	}
	start := output(ts, "git", "rev-parse", "HEAD^{tree}")
	scriptAbility(ts, []string{kit, "kit", "1.0.0", "ping", "notes/"})
	scriptAppend(ts, []string{kit + "/skills/notes/süß und 甘い.txt", "sweet\\n"})
	ts.Check(os.Chmod(kit+"/skills/notes/notes.txt", 0o755))
	output(ts, "git", "loopengine", "add", kit)
	run("0", "pristine", "list")

	change(kit+"/tools/ping.ts", "12", "theirs")
	run("0", `"form": "fast-forward"`, "upgrade kit --json")
	change(ping, "1", "mine")
	run("0", "ping.ts", "status")
	scriptCommit(ts, []string{"fix: edit by hand"})
	change(kit+"/tools/ping.ts", "10", "theirs")
	run("0", `"form": "merge"`, "upgrade kit --json")
	change(kit+"/tools/ping.ts", "8", "theirs")
	run("0", `"form": "cherry-pick"`, "upgrade kit --json --linear")
	scriptClean(ts, nil)
	merged := ts.ReadFile(ping)
	if strings.Count(merged, "mine") != 1 || strings.Count(merged, "theirs") != 3 {
		ts.Fatalf("a change is lost:\n%s", merged)
	}

	change(kit+"/tools/ping.ts", "1", "theirs")
	run("1", "", "upgrade kit")
	run("0", "", "upgrade --abort")
	scriptClean(ts, nil)
	run("1", "", "upgrade kit")
	if !strings.Contains(ts.ReadFile(ping), "<<<<<<< HEAD") {
		ts.Fatalf("no conflict markers:\n%s", ts.ReadFile(ping))
	}
	ts.Check(os.WriteFile(ts.MkAbs(ping), []byte(merged), 0o666))
	output(ts, "git", "add", ping)
	run("0", "kit", "upgrade --continue")
	run("0", "\n+// ping line 1, mine.", "diff kit")
	run("0", "1.0.0", "log kit")

	run("0", "Removed kit", "remove kit --force")
	scriptClean(ts, nil)
	if output(ts, "git", "rev-parse", "HEAD^{tree}") != start {
		ts.Fatalf("remove has not restored the project")
	}
}
