package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/ability/toolindex"
	"git-loopengine/internal/testenv"
	"git-loopengine/project"
)

const stepsPerSequence = 16

// TestRandomSequences takes random steps through the real binary and plain git, and compares the
// repository with a model after each. LOOPENGINE_SEQUENCES sets how many; a subtest's name is its seed.
func TestRandomSequences(t *testing.T) {
	eachSequence(t, func(s *sequence) {
		s.walk(stepsPerSequence, s.verify, s.add, s.add, s.edit, s.edit, s.edit, s.upgrade, s.upgrade, s.upgrade,
			s.remove, s.revert, s.rebase, s.squash, s.reclone)
	})
}

func eachSequence(t *testing.T, run func(*sequence)) {
	sequences, err := strconv.Atoi(cmp.Or(os.Getenv("LOOPENGINE_SEQUENCES"), "12"))
	if err != nil {
		t.Fatal(err)
	}
	for seed := range sequences {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			run(newSequence(t, uint64(seed)))
		})
	}
}

func (s *sequence) walk(count int, verify func(), steps ...func() bool) {
	for taken := 0; taken < count; {
		if steps[s.random.IntN(len(steps))]() {
			verify()
			taken++
		}
	}
}

// sequence is one run. A step returns false if it cannot be taken now.
type sequence struct {
	t         *testing.T
	random    *rand.Rand
	root, dir string
	env       []string
	releases  map[string][]release

	// now is HEAD's model; parent is that of its first parent, if known.
	now, parent model
	// ahead says that HEAD has commits which trunk has not.
	ahead  bool
	serial int
}

func newSequence(t *testing.T, seed uint64) *sequence {
	s := &sequence{
		t: t, random: rand.New(rand.NewPCG(seed, 1)), root: t.TempDir(), releases: map[string][]release{}, now: model{},
	}
	s.dir, s.env = filepath.Join(s.root, "shop"), append(testenv.Environ(s.root), "PATH="+searchPath(t))
	s.check(testenv.WriteFiles(s.root, map[string]string{
		".gitconfig": "[maintenance]\n\tauto = false\n[core]\n\teditor = true\n",
	}))
	s.check(os.CopyFS(s.dir, os.DirFS(filepath.Join(testenv.Root(), "examples", "project"))))
	s.git(0, "init", "-q", "-b", "work")
	s.git(0, "add", "-A")
	s.git(0, "commit", "-qm", "Start")
	s.git(0, "branch", "trunk")
	return s
}

func (s *sequence) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *sequence) try(args ...string) (status int, output string) {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	out, _ := cmd.CombinedOutput()
	return cmd.ProcessState.ExitCode(), string(out)
}

func (s *sequence) git(status int, args ...string) string {
	s.t.Helper()
	got, out := s.try(args...)
	if got != status {
		s.t.Fatalf("git %s: status %d, want %d\n%s", strings.Join(args, " "), got, status, out)
	}
	return out
}

// step is git for the calls that tell the story of a failure.
func (s *sequence) step(status int, args ...string) {
	s.t.Helper()
	s.t.Log("git", strings.Join(args, " "))
	s.git(status, args...)
}

func (s *sequence) committed(next model) bool {
	s.now, s.parent, s.ahead = next, s.now, true
	return true
}

func (s *sequence) pick(names []string) string {
	slices.Sort(names)
	return names[s.random.IntN(len(names))]
}

func (s *sequence) pickInstalled() (string, bool) {
	if len(s.now) == 0 {
		return "", false
	}
	return s.pick(slices.Collect(maps.Keys(s.now))), true
}

func (s *sequence) publish(name string) (version int) {
	version = len(s.releases[name])
	var last release
	if version > 0 {
		last = s.releases[name][version-1]
	}
	s.releases[name] = append(s.releases[name], nextRelease(s.random, last, version))
	s.check(testenv.WriteFiles(filepath.Join(s.dir, specOf(name, version)),
		s.releases[name][version].files(name, version)))
	return version
}

func specOf(name string, version int) string {
	return fmt.Sprintf("../%s-%d", name, version)
}

func (s *sequence) add() bool {
	name := s.pick([]string{"a", "b", "c"})
	if _, installed := s.now[name]; installed {
		return false
	}
	version := s.publish(name)
	s.step(0, "loopengine", "add", specOf(name, version))
	return s.committed(s.now.with(name, s.now.upgrade(name, nil, s.releases[name][version], version).merged))
}

func (s *sequence) edit() bool {
	name, ok := s.pickInstalled()
	if !ok {
		return false
	}
	edited := s.now[name]
	edited.ours = maps.Clone(edited.ours)
	part := s.pick(slices.Collect(maps.Keys(edited.ours)))
	content, slot := edited.ours[part], s.random.IntN(len(slots{}))
	s.serial++
	if slot < decisionSlot {
		content[slot] = fmt.Sprintf(" mine %d", s.serial)
		s.check(os.WriteFile(s.agentFile(partPath(part, edited.names[part])), []byte(partText(part, content)), 0o666))
	} else if part != skillPart && content[slot] != "deny" {
		rule := func(decision string) string {
			return strings.ReplaceAll(strings.TrimSpace(ruleText(name, part, edited.names[part], decision)),
				"\n", "\n  ")
		}
		s.check(os.WriteFile(s.agentFile(agent.RulesFile),
			[]byte(strings.Replace(string(s.read(agent.RulesFile)), rule(content[slot]), rule("deny"), 1)), 0o666))
		content[slot] = "deny"
	} else {
		return false
	}
	edited.ours[part] = content
	s.step(0, "commit", "-qam", fmt.Sprintf("Edit slot %d of %s in %s", slot, part, name))
	return s.committed(s.now.with(name, edited))
}

func (s *sequence) upgrade() bool {
	name, ok := s.pickInstalled()
	if !ok {
		return false
	}
	before := s.now[name]
	version := s.random.IntN(len(s.releases[name]))
	if version == before.version || s.random.IntN(3) > 0 {
		version = s.publish(name)
	}
	theirs := s.releases[name][version]
	outcome := s.now.upgrade(name, s.releases[name][before.version], theirs, version)
	args := []string{
		"loopengine", "upgrade", name, "--spec", specOf(name, version),
		"--linear=" + strconv.FormatBool(s.random.IntN(6) == 0),
	}
	if !outcome.ruleConflict && len(outcome.fileConflicts) == 0 {
		s.step(0, args...)
		return s.committed(s.now.with(name, outcome.merged))
	}
	s.step(1, args...)
	if outcome.ruleConflict || s.random.IntN(3) == 0 {
		s.step(0, [][]string{{"loopengine", "upgrade", "--abort"}, {"cherry-pick", "--abort"}}[s.random.IntN(2)]...)
		return true
	}
	for _, part := range outcome.fileConflicts {
		file := s.agentFile(partPath(part, before.names[part]))
		if _, stays := theirs[part]; !stays {
			s.step(0, "rm", "-q", file)
			continue
		}
		kept := before.ours[part]
		kept[decisionSlot] = outcome.merged.ours[part][decisionSlot]
		outcome.merged.ours[part] = kept
		s.step(0, "checkout", "--ours", file)
		s.git(0, "add", file)
	}
	s.step(0, [][]string{{"loopengine", "upgrade", "--continue"}, {"commit", "-q"}}[s.random.IntN(2)]...)
	return s.committed(s.now.with(name, outcome.merged))
}

func (s *sequence) edited(name string) bool {
	return !maps.Equal(s.now[name].ours, s.releases[name][s.now[name].version])
}

func (s *sequence) remove() bool {
	name, ok := s.pickInstalled()
	if !ok {
		return false
	}
	if s.edited(name) {
		s.step(1, "loopengine", "remove", name)
		s.verify()
	}
	s.step(0, "loopengine", "remove", name, "--force="+strconv.FormatBool(s.edited(name)))
	next := maps.Clone(s.now)
	delete(next, name)
	return s.committed(next)
}

func (s *sequence) revert() bool {
	if s.parent == nil {
		return false
	}
	s.step(0, "revert", "--no-edit", "-m", "1", "HEAD")
	return s.committed(s.parent)
}

// rebase moves trunk on and replays the work, without the merge driver.
func (s *sequence) rebase() bool {
	if !s.ahead {
		return false
	}
	s.serial++
	s.git(0, "switch", "-q", "trunk")
	s.check(os.WriteFile(filepath.Join(s.dir, "README.md"), fmt.Appendln(nil, s.serial), 0o666))
	s.git(0, "add", "README.md")
	s.git(0, "commit", "-qm", "Move on")
	s.step(0, "rebase", "-q", "trunk", "work")
	s.parent = nil
	return true
}

func (s *sequence) squash() bool {
	if !s.ahead {
		return false
	}
	s.step(0, "reset", "-q", "--soft", "trunk")
	s.git(0, "commit", "-qm", "Squash", "--allow-empty")
	s.git(0, "branch", "-f", "trunk")
	s.parent, s.ahead = nil, false
	return true
}

// reclone leaves the vendor branches and the cache behind, and half of the time history too.
func (s *sequence) reclone() bool {
	s.serial++
	args := []string{"clone", "-q", "--no-local", "--single-branch", ".", fmt.Sprintf("../clone-%d", s.serial)}
	if s.random.IntN(2) == 0 {
		args, s.parent = append(args, "--depth=1"), nil
	}
	s.step(0, args...)
	s.dir = filepath.Join(s.dir, args[5])
	s.check(os.RemoveAll(filepath.Join(s.root, ".cache")))
	s.git(0, "branch", "trunk")
	s.ahead = false
	return true
}

func (s *sequence) agentFile(name string) string {
	return filepath.Join(s.dir, "agents", "support", name)
}

func (s *sequence) read(name string) []byte {
	data, _ := os.ReadFile(s.agentFile(name)) // a missing file fails the comparison that follows
	return data
}

func (s *sequence) same(what string, got, want []string) {
	s.t.Helper()
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		s.t.Fatalf("%s:\n got %q\nwant %q", what, got, slices.Sorted(slices.Values(want)))
	}
}

func (s *sequence) verify() {
	s.t.Helper()
	s.same("git status and fsck",
		strings.Fields(s.git(0, "status", "--porcelain")+s.git(0, "fsck", "--no-dangling", "--no-progress")), nil)
	files := []string{"tools/index.ts", "tools/opening_hours.ts", "skills/tone/SKILL.md"}
	tools, rules := []string{"opening_hours"}, []string{"hours-ok opening_hours allow"}
	var states []string
	record, err := record.Parse(s.read(agent.RecordFile))
	s.check(err)
	for name, installed := range s.now {
		files = append(files, ability.LockPath(name))
		states = append(states,
			fmt.Sprintf("%s 1.%d.0 %s edited=%t", name, installed.version, project.Managed, s.edited(name)))
		var ownFiles []string
		for part, content := range installed.ours {
			file := partPath(part, installed.names[part])
			s.same(file, []string{string(s.read(file))}, []string{partText(part, content)})
			ownFiles = append(ownFiles, file)
			if part != skillPart {
				tools, rules = append(tools, installed.names[part]),
					append(rules, fmt.Sprintf("%s-%s %s %s", name, part, installed.names[part], content[decisionSlot]))
			}
		}
		entry, _ := record.Get(name)
		s.same("the record's files", ability.HashedPaths(entry), ownFiles)
		files = append(files, ownFiles...)
	}
	s.same("files",
		strings.Fields(s.git(0, "-C", s.agentFile(""), "ls-files", "tools", "skills", agent.LockDir)), files)

	index, err := toolindex.Parse(s.read(agent.IndexFile))
	s.check(err)
	s.same("the index", mapped(index.Tools(), func(tool toolindex.Element) string { return tool.Name }), tools)
	ruleFile := actauth.Parse(s.read(agent.RulesFile))
	findings := ruleFile.Faults
	s.check(findings.Err())
	s.same("the rules", mapped(ruleFile.Rules, func(r actauth.Rule) string {
		return fmt.Sprint(r.Name, " ", r.Tool, " ", r.Decision)
	}), rules)

	// "managed" says that the trailer file agrees with the record, and "edited" compares it with everything else.
	var status struct{ Abilities []project.Status }
	s.check(json.Unmarshal([]byte(s.git(0, "loopengine", "status", "--json")), &status))
	s.same("status", mapped(status.Abilities, func(a project.Status) string {
		return fmt.Sprintf("%s %s %s edited=%t", a.Name, a.Version, a.State, a.Edited)
	}), states)
}

func mapped[T any](items []T, describe func(T) string) []string {
	described := make([]string, len(items))
	for i, item := range items {
		described[i] = describe(item)
	}
	return described
}
