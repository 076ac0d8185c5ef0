//go:build unix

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
	"syscall"
	"testing"
	"time"

	"git-loopengine/internal/sibling"
	"git-loopengine/internal/testenv"
)

// fault is what testdata/faults/git does to one call.
type fault string

const (
	noFault         fault = "none"
	killBefore      fault = "kill-before"
	killDuring      fault = "kill-during"
	killAfter       fault = "kill-after"
	killGitDuring   fault = "kill-git-during"
	killUsAfter     fault = "kill-us-after"
	killBeforeRefs  fault = "kill-before-refs"
	interruptDuring fault = "interrupt-during"
	interruptAfter  fault = "interrupt-after"
	fullDisk        fault = "full-disk"
)

// faultRepo is a project in which the same command always makes the same commits.
type faultRepo struct {
	t *testing.T
	// base holds the repository in dir, and its temporary folder.
	base, dir string
	env       []string
}

func faultProgram() string {
	return filepath.Join(testenv.BinDir(), sibling.Main)
}

func faultRepoFrom(t *testing.T, source string) faultRepo {
	base := t.TempDir()
	r := faultRepo{t: t, base: base, dir: filepath.Join(base, "shop")}
	r.env = append(testenv.Environ(base), "TMPDIR="+filepath.Join(base, "tmp"), "GIT_AUTHOR_DATE=1700000000 +0000",
		"GIT_COMMITTER_DATE=1700000000 +0000")
	r.check(errors.Join(os.CopyFS(r.dir, os.DirFS(source)), os.Mkdir(filepath.Join(base, "tmp"), 0o777)))
	return r
}

func newFaultRepo(t *testing.T) faultRepo {
	r := faultRepoFrom(t, filepath.Join(testenv.Root(), "examples", "project"))
	r.must("git", "init", "-q", "--template=", "--initial-branch=main")
	r.must("git", "config", "maintenance.auto", "false")
	r.must("git", "add", "-A")
	r.must("git", "commit", "-qm", "Start the project")
	return r
}

func (r faultRepo) copy() faultRepo {
	return faultRepoFrom(r.t, r.dir)
}

func (r faultRepo) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r faultRepo) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = r.dir, r.env
	return cmd
}

func (r faultRepo) run(program string, args ...string) (string, error) {
	out, err := r.command(program, args...).CombinedOutput()
	return string(out), err
}

func (r faultRepo) must(program string, args ...string) string {
	r.t.Helper()
	out, err := r.run(program, args...)
	if err != nil {
		r.t.Fatalf("%s %v: %v\n%s", program, args, err, out)
	}
	return out
}

// strike runs the command with a fault at its nth git call, and returns the names of the calls that it began.
func (r faultRepo) strike(f fault, n int, args []string) (calls []string, output string) {
	faults, log := filepath.Join(testenv.Root(), "testdata", "faults"), filepath.Join(r.base, "calls")
	// Every process inherits this pipe, so its end is the end of them all.
	ended, running, err := os.Pipe()
	r.check(errors.Join(err, os.Mkdir(log, 0o777)))
	defer ended.Close()
	cmd := r.command(faultProgram(), args...)
	cmd.Env = slices.Concat(r.env, []string{
		"PATH=" + faults + ":" + os.Getenv("PATH"), "FAULT_GIT=" + testenv.Program(r.t, "git"),
		"FAULT=" + string(f), "FAULT_AT=" + strconv.Itoa(n), "FAULT_LOG=" + log,
	})
	// The stand-in signals its process group, which must hold nothing but the command.
	cmd.SysProcAttr, cmd.ExtraFiles = &syscall.SysProcAttr{Setpgid: true}, []*os.File{running}
	out, _ := cmd.CombinedOutput()
	r.check(errors.Join(running.Close(), ended.SetReadDeadline(time.Now().Add(30*time.Second))))
	if _, err := ended.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
		r.t.Fatalf("%s at call %d leaves a process running", f, n)
	}
	for {
		name, err := os.ReadFile(filepath.Join(log, strconv.Itoa(len(calls)+1)))
		if err != nil {
			break
		}
		calls = append(calls, strings.TrimSpace(string(name)))
	}
	return calls, string(out)
}

// state describes the index, the refs, a stopped cherry-pick and every file and folder.
func (r faultRepo) state() string {
	state := r.must("git", "ls-files", "--stage")
	r.walk(func(name string, entry fs.DirEntry) {
		inGit, isGit := strings.CutPrefix(name, "shop/.git/")
		isRef := strings.HasPrefix(inGit, "refs/") && !entry.IsDir() && !strings.HasSuffix(name, ".lock")
		if strings.HasPrefix(name, "shop/") && !isGit || isRef ||
			slices.Contains([]string{"HEAD", "CHERRY_PICK_HEAD", "MERGE_MSG"}, inGit) {
			data, _ := os.ReadFile(filepath.Join(r.base, name)) // a folder has none
			state += fmt.Sprintf("%s %.6x\n", name, sha256.Sum256(data))
		}
	})
	return state
}

// leftovers lists locks and temporary files.
func (r faultRepo) leftovers() (names []string) {
	r.walk(func(name string, _ fs.DirEntry) {
		if strings.HasSuffix(name, ".lock") || strings.HasPrefix(name, "tmp/") || name == "shop/.git/loopengine/work" {
			names = append(names, name)
		}
	})
	return names
}

func (r faultRepo) walk(visit func(name string, entry fs.DirEntry)) {
	r.check(fs.WalkDir(os.DirFS(r.base), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name == "shop/.git/objects" || name == "calls" {
			return fs.SkipDir
		}
		visit(name, entry)
		return nil
	}))
}
