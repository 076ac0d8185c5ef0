package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

const mib = 1 << 20

// goal bounds a figure. The zero value is no goal.
type goal struct {
	limit  float64
	strict bool
}

func atMost(limit float64) goal { return goal{limit, false} }
func below(limit float64) goal  { return goal{limit, true} }

// tally judges figures, and counts the verdicts.
type tally struct{ goals, met int }

// judge returns a table's cell: the goal, and whether or by how much it is missed.
func (t *tally) judge(g goal, figure float64) string {
	if g == (goal{}) {
		return ""
	}
	t.goals++
	bound := fmt.Sprint("≤ ", g.limit)
	if g.strict {
		bound = fmt.Sprint("< ", g.limit)
	}
	if figure > g.limit || g.strict && figure == g.limit {
		return fmt.Sprintf("%s **missed** by %.0f%%", bound, (figure/g.limit-1)*100)
	}
	t.met++
	return bound + " met"
}

// report writes the results as Markdown, with a table for each group of cases.
func report(results []result) string {
	var out strings.Builder
	var verdicts tally
	for len(results) > 0 {
		end := slices.IndexFunc(results, func(r result) bool { return r.table != results[0].table })
		if end < 0 {
			end = len(results)
		}
		rows := [][]string{
			{"Case", "Runs", "Ours", "Beside", "Theirs", "Ratio", "Goal", "Peak MiB", "Memory goal", "Git processes",
				"Process goal"},
		}
		for _, r := range results[:end] {
			rows = append(rows, r.rows(&verdicts)...)
		}
		fmt.Fprintf(&out, "\n### %s\n\n%s", results[0].table, markdownTable(rows))
		results = results[end:]
	}
	fmt.Fprintf(&out, "\nGoals met: %d of %d.\n", verdicts.met, verdicts.goals)
	return out.String()
}

// rows has one row for each peer. Our own figures stand in the first.
func (r result) rows(verdicts *tally) [][]string {
	own := []string{r.name, strconv.Itoa(len(r.ours.times)), milliseconds(r.ours.median())}
	cost := []string{"", "", strconv.Itoa(r.ours.gitProcesses), ""}
	if peak := float64(r.ours.peakBytes) / mib; peak > 0 {
		cost[0], cost[1] = fmt.Sprintf("%.0f", peak), verdicts.judge(r.memoryBound(), peak)
	}
	if len(r.peers) == 0 {
		return [][]string{slices.Concat(own, make([]string, 4), cost)}
	}
	var rows [][]string
	for i, p := range r.peers {
		theirs := r.theirs[i]
		if p.capsProcesses {
			cost[3] = verdicts.judge(atMost(float64(theirs.gitProcesses)), float64(r.ours.gitProcesses))
		}
		ratio := float64(r.ours.median()) / float64(theirs.median())
		rows = append(rows,
			slices.Concat(own, []string{p.label, milliseconds(theirs.median()), fmt.Sprintf("%.3g", ratio),
				verdicts.judge(p.goal, ratio)}, cost))
		own, cost = make([]string, len(own)), make([]string, len(cost))
	}
	return rows
}

func (c benchCase) memoryBound() goal {
	if c.memoryGoal == 0 {
		return goal{}
	}
	return below(float64(c.memoryGoal))
}

func milliseconds(d time.Duration) string {
	if d < 100*time.Millisecond {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%d ms", d.Milliseconds())
}

// markdownTable leaves out the columns that have only their heading.
func markdownTable(rows [][]string) string {
	lines := slices.Repeat([]string{"|"}, len(rows))
	rule := "|"
	for column := range rows[0] {
		if slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != "" }) {
			rule += "---|"
			for i, row := range rows {
				lines[i] += " " + row[column] + " |"
			}
		}
	}
	return strings.Join(slices.Insert(lines, 1, rule), "\n") + "\n"
}

func (b *bench) describeMachine() string {
	machine := fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	cpus, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	if model := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(cpus); model != nil {
		machine += fmt.Sprintf(" (%s)", model[1])
	}
	home := b.in(b.home)
	return fmt.Sprintf("Machine: %s.\nVersions: %s, %s, Node %s, npm %s.\n",
		machine, home.loopengine("--version"), home.git("--version"), home.run("node", "--version"),
		home.run("npm", "--version"))
}
