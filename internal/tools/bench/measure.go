package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// A case is repeated for caseBudget, within minRuns and maxRuns.
	caseBudget       = 2500 * time.Millisecond
	minRuns, maxRuns = 3, 31
	// A round of slowRound or more gains nothing from a warm-up, and by default is the only one.
	slowRound = 8 * time.Second
)

// benchCase is one piece of work, done by us and by each peer.
type benchCase struct {
	table, name string
	// memoryGoal is in MiB, or 0 for none.
	memoryGoal int64
	setUp      func(*bench) (ours contender, peers []peer)
}

// contender is one way to do a case's work.
type contender struct {
	folder
	// commands run one after the other, and their times add up.
	commands [][]string
	stdin    string
	// reset, if any, comes before each run, and verify after it. Neither is timed.
	reset  func()
	verify func(stdout string)
}

// peer is what our time is divided by.
type peer struct {
	contender
	label string
	goal  goal
	// capsProcesses says that we may start no more git processes than the peer does.
	capsProcesses bool
}

// samples is what was measured of one contender.
type samples struct {
	times        []time.Duration
	peakBytes    int64
	gitProcesses int
}

func (s samples) median() time.Duration {
	sorted := slices.Sorted(slices.Values(s.times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

type result struct {
	benchCase
	ours   samples
	peers  []peer
	theirs []samples
}

// measure runs a case in rounds, in which each contender runs once. The first round warms up,
// and counts git processes.
func (b *bench) measure(c benchCase, runs int) result {
	defer b.endCase()
	b.emptyCaches()
	ours, peers := c.setUp(b)
	contenders := []contender{ours}
	for _, p := range peers {
		contenders = append(contenders, p.contender)
	}
	all := make([]samples, len(contenders))
	started := time.Now()
	for i, next := range contenders {
		trace := b.scratch("trace").dir
		all[i].add(next.once("GIT_TRACE2=" + trace)) // one file for each process
		all[i].gitProcesses = len(must(os.ReadDir(trace)))
	}
	if runs > 0 || time.Since(started) < slowRound {
		for i := range all {
			all[i].times = nil
		}
		started = time.Now()
		for round := 0; wantsRound(round, runs, time.Since(started)); round++ {
			for turn := range contenders {
				i := (round + turn) % len(contenders) // nobody is always first
				all[i].add(contenders[i].once())
			}
		}
	}
	return result{c, all[0], peers, all[1:]}
}

func wantsRound(done, runs int, spent time.Duration) bool {
	if runs > 0 {
		return done < runs
	}
	return done < minRuns || done < maxRuns && spent < caseBudget
}

func (s *samples) add(run usage) {
	s.times, s.peakBytes = append(s.times, run.Elapsed), max(s.peakBytes, run.PeakBytes)
}

// once does the work one time, and fails unless it was really done.
func (c contender) once(env ...string) (total usage) {
	if c.reset != nil {
		c.reset()
	}
	file := filepath.Join(c.temp, "usage.json")
	var stdout strings.Builder
	for _, args := range c.commands {
		cmd := c.command(append([]string{must(os.Executable()), launchRole, file}, args...)...)
		cmd.Env, cmd.Stdin = slices.Concat(cmd.Env, env), strings.NewReader(c.stdin)
		stdout.WriteString(output(cmd))
		var run usage
		check(json.Unmarshal(must(os.ReadFile(file)), &run))
		total = usage{total.Elapsed + run.Elapsed, max(total.PeakBytes, run.PeakBytes)}
	}
	c.verify(stdout.String())
	return total
}

// prints verifies a command whose work is its output.
func prints(texts ...string) func(string) {
	return func(stdout string) { contains("the output", stdout, texts...) }
}

// nodeStart is the least that any Node program costs.
func (b *bench) nodeStart(g goal) peer {
	return peer{
		label: "`node -e 0`", goal: g, contender: contender{
			folder: b.in(b.home), commands: [][]string{{"node", "-e", "0"}}, verify: prints(),
		},
	}
}
