//go:build unix

package runner

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"git-loopengine/internal/runner/nested"
	"git-loopengine/internal/sibling"
)

func (p *project) eventually(what string, holds func() bool) {
	p.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("still waiting until %s", what)
		}
	}
}

// hungProcesses waits for the tool odd_hang, and returns the server's process and its child.
func (p *project) hungProcesses() []string {
	p.Helper()
	p.eventually("the tool hangs", func() bool {
		pids, _ := os.ReadFile(p.path("pids"))
		return strings.HasSuffix(string(pids), "\n")
	})
	return strings.Fields(p.read("pids"))
}

func (p *project) noProcessIsLeft() {
	p.Helper()
	for _, pid := range p.hungProcesses() {
		p.eventually("process "+pid+" ends", func() bool {
			// In a container nothing may collect an orphan, which then stays as a zombie.
			stat, _ := os.ReadFile("/proc/" + pid + "/stat")
			id, _ := strconv.Atoi(pid)
			return syscall.Kill(id, 0) != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}

func hangingProject(t *testing.T) (*project, *scriptedModel) {
	p := oneAPI(t)
	p.probe("", "")
	return p, p.script(use("odd_hang", "{}"), say("Gave up."))
}

func (p *project) startHanging(cmd *exec.Cmd) {
	p.check(cmd.Start())
	p.hungProcesses()
}

func TestAHangingToolTimesOut(t *testing.T) {
	p, m := hangingProject(t)
	p.ends(p.run("probe", "--tool-timeout", "4s"), nested.Completed, "odd_hang gave no answer within 4s")
	p.has(m.received()[1].last(), "Error: odd_hang gave no answer")
	p.noProcessIsLeft()
}

func TestASignalStopsTheServers(t *testing.T) {
	p, _ := hangingProject(t)
	cmd := p.command(sibling.Main, "run", "probe", "Go.", "--json")
	p.startHanging(cmd)
	p.check(cmd.Process.Signal(syscall.SIGTERM))
	_ = cmd.Wait()
	p.ends(p.report(cmd), nested.Cancelled)
	p.noProcessIsLeft()
}

func TestTheCallersEndStopsTheServers(t *testing.T) {
	p, _ := hangingProject(t)
	cmd := p.command(sibling.Main, "run", "probe", "--from-tool")
	stdin, err := cmd.StdinPipe()
	p.check(err)
	_, err = stdin.Write([]byte(`{"task": "Go."}`))
	p.check(err)
	p.startHanging(cmd)
	p.check(stdin.Close())
	p.equal(cmd.Wait() != nil, true)
	p.noProcessIsLeft()
}

func TestAHostStopsTheServers(t *testing.T) {
	t.Parallel()
	for _, scenario := range []string{"cancel", "hangup"} {
		t.Run(scenario, func(t *testing.T) {
			p, _ := hangingProject(t)
			p.host(scenario)
			p.noProcessIsLeft()
		})
	}
}
