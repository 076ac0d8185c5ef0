package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"git-loopengine/internal/sibling"
	"git-loopengine/internal/testenv"
)

func TestMain(m *testing.M) {
	var err error
	switch role := os.Args[min(1, len(os.Args)-1)]; role {
	case launchRole, mcpRole:
		err = dispatch(os.Args[1:])
	default:
		if err = testenv.Build(sibling.Main, sibling.Runtime); err == nil {
			os.Exit(m.Run())
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// The figures are ignored here: this shows that the cases still fit the commands, and that verifying can fail.
func TestCasesVerifyTheirWork(t *testing.T) {
	b := newBench(t.Context(), testenv.BinDir(), "")
	defer b.close()
	for _, c := range casesMatching(
		regexp.MustCompile(`^(upgrade-edited/usual/registry/cold|(remove|check-staged|run)/usual)$`)) {
		alone := func(instead ...string) benchCase {
			return benchCase{setUp: func(b *bench) (contender, []peer) {
				ours, _ := c.setUp(b)
				if instead != nil {
					ours.commands = [][]string{instead}
				}
				return ours, nil
			}}
		}
		if err := attempt(func() { b.measure(alone(), 1) }); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
		if attempt(func() { b.measure(alone("git", "--version"), 1) }) == nil {
			t.Errorf("%s accepts a command that does nothing", c.name)
		}
	}
}

func TestReportJudgesRatiosOfMedians(t *testing.T) {
	const ms = time.Millisecond
	got := report([]result{{
		benchCase: benchCase{table: "Table", name: "case", memoryGoal: 64},
		ours:      samples{[]time.Duration{900 * ms, 10 * ms, 30 * ms, 5 * ms}, 64 * mib, 5},
		peers:     []peer{{label: "even", goal: atMost(0.5), capsProcesses: true}, {label: "quick", goal: below(1)}},
		theirs:    []samples{{times: []time.Duration{40 * ms}, gitProcesses: 4}, {times: []time.Duration{16 * ms}}},
	}})
	for _, want := range []string{
		"| case | 4 | 20.0 ms | even | 40.0 ms | 0.5 | ≤ 0.5 met | 64 | < 64 **missed** by 0% | 5 | ≤ 4 **missed** " +
			"by 25% |",
		"| quick | 16.0 ms | 1.25 | < 1 **missed** by 25% |",
		"Goals met: 1 of 4.",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}
