package cli

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"
)

const (
	indexFile = "tools/index.ts"
	rulesFile = "actauth.yml"
)

// TestRandomSequencesOfSharedText writes into the index and the rules as people do, committed or not and on
// parallel branches. Each piece of text has a mark of its own, and the oracle only counts those marks.
func TestRandomSequencesOfSharedText(t *testing.T) {
	eachSequence(t, func(s *sequence) {
		w := &writer{sequence: s, marks: map[string]int{}}
		if s.random.IntN(3) > 0 {
			s.step(0, "loopengine", "hooks", "install")
			s.git(0, "config", "core.hooksPath", "none") // the text need not compile
		}
		w.change()
		s.walk(stepsPerSequence, w.hasEveryMark, w.write, w.write, w.commit, w.change, w.change, w.change,
			w.branchAndJoin)
	})
}

// shape is a way to write into a file: one match of pattern becomes result, with a new mark for MARK.
type shape struct {
	file, pattern, result string
	// edits says that the text is inside an entry or a rule.
	edits bool
}

var shapes = []shape{
	{indexFile, `(?m)^(import \{ .*'\./.*')$`, "$1 // MARK", true},
	{indexFile, `(?m)^(import \{ [^}]*)( \} from '\./.*)`, "$1, type MARK$2", true},
	{indexFile, `(?m)^(import \{ )(.*)`, "$1/* MARK */ $2", true},
	{indexFile, `(?m)^(const .*name: '\w+')`, "$1, description: 'MARK'", true},
	{indexFile, `(, [a-zA-Z]+)([,\]])`, "$1 /* MARK */$2", true},
	{indexFile, `(, [a-zA-Z]+)([,\]])`, "$1 as MARK$2", true},
	{indexFile, `(?ms)^import \{ ([a-z]+) \}(.*?[\[ ])([a-z]+)\]`, "import { $1 as MARK }${2}MARK]", true},
	{indexFile, `(?m)^(import \{|export)`, "// MARK\n$1", false},
	{indexFile, `(?m)^(export)`, "import 'MARK'\n$1", false},
	{rulesFile, `(?m)^(    (tool|decision): \w+)$`, "$1 # MARK", true},
	{rulesFile, `(?m)^(  - name: [\w-]+)$`, "$1 # MARK", true},
	{rulesFile, `(?m)^(    decision: )`, "    # MARK\n$1", true},
	{rulesFile, `(?m)^(    scope: )"`, `$1&MARK "`, true},
	{rulesFile, `(?m)^(    decision: )`, "    reason: MARK\n$1", true},
	{rulesFile, `(?m)^(  - name: )`, "  # MARK\n$1", false},
}

type writer struct {
	*sequence
	// marks counts how often each was written.
	marks map[string]int
}

func (w *writer) sharedText() string {
	return string(w.read(indexFile)) + string(w.read(rulesFile))
}

func (w *writer) hasEveryMark() {
	w.t.Helper()
	text := w.sharedText()
	for mark, count := range w.marks {
		if got := strings.Count(text, mark); got < count || got > count && !strings.Contains(text, "<<<<<<<") {
			w.t.Fatalf("%s was written %d times, and is there %d times:\n%s", mark, count, got, text)
		}
	}
}

func (w *writer) write() bool {
	shape := shapes[w.random.IntN(len(shapes))]
	pattern, text := regexp.MustCompile(shape.pattern), string(w.read(shape.file))
	matches := pattern.FindAllStringSubmatchIndex(text, -1)
	if matches == nil {
		return false
	}
	at := matches[w.random.IntN(len(matches))]
	if part := func(n int) string { return text[at[2*n]:at[2*n+1]] }; pattern.NumSubexp() == 3 && part(1) != part(3) {
		return false // an alias must be listed in place of its own name
	}
	rule := text[max(0, strings.LastIndex(text[:at[1]], "- name:")):at[1]]
	if strings.Contains(shape.result, "reason") && strings.Contains(rule, "reason") {
		return false
	}
	w.serial++
	mark := fmt.Sprintf("mine%dx", w.serial)
	written := strings.ReplaceAll(string(pattern.ExpandString(nil, shape.result, text, at)), "MARK", mark)
	w.t.Logf("write %q", written)
	w.check(os.WriteFile(w.agentFile(shape.file), []byte(text[:at[0]]+written+text[at[1]:]), 0o666))
	w.marks[mark] = strings.Count(written, mark)
	isOwn := strings.Contains(written, "openingHours") || shape.file == rulesFile && strings.Contains(rule, "hours-ok")
	if listed := w.git(0, "loopengine", "list"); shape.edits && !isOwn && !strings.Contains(listed, "edited") {
		w.t.Fatalf("nothing counts as edited:\n%s%s", listed, w.sharedText())
	}
	return true
}

func (w *writer) commit() bool {
	status, _ := w.try("commit", "-qam", "Write by hand")
	return status == 0
}

// change runs a command that may go through, conflict or refuse. After the last two, nothing may differ.
func (w *writer) change() bool {
	name := w.pick([]string{"a", "b"})
	args := []string{"loopengine", "remove", name, "--autostash"}
	if _, err := os.Stat(w.agentFile(".loopengine/" + name + ".trailers")); err != nil {
		args = []string{"loopengine", "add", specOf(name, w.publish(name)), "--autostash"}
	} else if w.random.IntN(4) > 0 {
		args = []string{"loopengine", "upgrade", name, "--spec", specOf(name, w.publish(name)), "--autostash"}
	}
	before := w.sharedText() + w.git(0, "status", "--porcelain")
	status, out := w.try(args...)
	w.t.Logf("git %s: %d\n%s", strings.Join(args, " "), status, out)
	w.hasEveryMark()
	if w.stopped() {
		w.step(0, "loopengine", "upgrade", "--abort")
	}
	if after := w.sharedText() + w.git(0, "status", "--porcelain"); status > 1 || status == 1 && after != before {
		w.t.Fatalf("the status is %d, and\n%s\nhas become\n%s", status, before, after)
	}
	return true
}

func (w *writer) stopped() bool { return w.git(0, "ls-files", "--unmerged") != "" }

// branchAndJoin works on two branches, and merges one into the other.
func (w *writer) branchAndJoin() bool {
	work := func() map[string]int {
		w.walk(2, w.hasEveryMark, w.write, w.write, w.change)
		w.commit()
		return maps.Clone(w.marks)
	}
	w.commit()
	start := maps.Clone(w.marks)
	w.step(0, "switch", "-qC", "side")
	theirs := work()
	w.step(0, "switch", "-q", "work")
	w.marks = start
	ours := work()
	maps.Copy(w.marks, theirs)
	if status, out := w.try("merge", "--no-edit", "side"); status != 0 {
		w.t.Log(out)
		w.hasEveryMark()
		status, out = w.try("loopengine", "resolve")
		w.t.Log(out)
		w.hasEveryMark()
		if status == 0 {
			w.step(0, "merge", "--continue")
		} else {
			w.step(0, "merge", "--abort")
			w.marks = ours
		}
	}
	return true
}
