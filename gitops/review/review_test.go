package review

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/ability/source"
	"git-loopengine/internal/git"
	"git-loopengine/internal/testenv"
	"git-loopengine/project"
)

func init() { testenv.SeedProperties() }

type failer interface {
	Helper()
	Fatal(...any)
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newProject returns the folder of a repository with one commit and no agent.
func newProject(tb testing.TB) string {
	return testenv.Repository(tb, map[string]string{"package.json": "{}", "agents/.keep": ""})
}

func open(tb testing.TB, dir string) (*project.Locator, *project.Sources) {
	l := testenv.Must(project.Open(tb.Context(), dir))(tb)
	return l, project.NewSources(l.Repo, source.Options{Offline: true})
}

// pending returns HEAD's tree with more files, in memory only.
func pending(t failer, l *project.Locator, files map[string]string) git.Tree {
	edits := git.Edits{}
	for name, content := range files {
		edits[name] = git.Entry{Mode: git.ModeFile, ID: l.Repo.PutBlob([]byte(content))}
	}
	head, err := l.Repo.HeadTree()
	check(t, err)
	tree, err := head.Edit(edits)
	check(t, err)
	return tree
}

func addTools(files map[string]string, dir string, tools []string) {
	var imports, names []string
	for _, tool := range tools {
		files[dir+"/tools/"+tool+".ts"] = testenv.ToolSource(tool)
		imports, names = append(imports, fmt.Sprintf("import { %s } from './%s.js'\n", agent.Camel(tool), tool)),
			append(names, agent.Camel(tool))
	}
	files[dir+"/index.ts"] = "export const config = { name: '" + filepath.Base(dir) + "' }\n"
	files[dir+"/tools/index.ts"] = strings.Join(imports, "") + "export const tools = [" +
		strings.Join(names, ", ") + "]\n"
}

// model is an agent as the oracle sees it. It shares no code with the rules engine.
type model struct {
	fallback int
	rules    []modelRule
	tools    []string
}

type modelRule struct {
	tenant, environment, tool, when string
	decision                        int
}

var decisionNames = []string{"deny", "ask", "allow"}

func (m model) files() map[string]string {
	rules := "default_decision: " + decisionNames[m.fallback] + "\nrules:\n"
	for _, r := range m.rules {
		when := map[string]string{"p": ", when: {field: p, op: eq, value: 1}",
			"q": ", when: {field: q, op: eq, value: 1}"}[r.when]
		rules += fmt.Sprintf("  - {scope: '%s/%s', tool: %s, decision: %s%s}\n",
			r.tenant, r.environment, r.tool, decisionNames[r.decision], when)
	}
	files := map[string]string{"agents/desk/actauth.yml": rules}
	addTools(files, "agents/desk", m.tools)
	return files
}

type call struct {
	tenant, environment, tool, holding string
}

func (m model) decide(c call) int {
	decision, best := m.fallback, -100
	for _, r := range m.rules {
		if r.tool != c.tool || !strings.Contains(c.holding, r.when) ||
			r.tenant != "*" && r.tenant != c.tenant || r.environment != "*" && r.environment != c.environment {
			continue
		}
		weight := 0
		if r.tenant != "*" {
			weight += 10
		}
		if r.environment != "*" {
			weight += 10
		}
		if weight > best {
			decision, best = r.decision, weight
		}
	}
	return decision
}

func loosensByBruteForce(before, after model, tool string) bool {
	had, has := slices.Contains(before.tools, tool), slices.Contains(after.tools, tool)
	for n := range 3 * 3 * 4 {
		c := call{
			[]string{"t", "u", "other"}[n%3], []string{"e", "f", "other"}[n/3%3], tool,
			[]string{"", "p", "q", "pq"}[n/9%4],
		}
		was, is := before.decide(c), after.decide(c)
		if has && !had {
			was = 0
		}
		if is > was && (has || !had) {
			return true
		}
	}
	return false
}

func TestLooseningExactlyWhenBruteForceFindsOne(t *testing.T) {
	l, sources := open(t, newProject(t))
	defer l.Close()
	pick := func(t *rapid.T, from ...string) string { return rapid.SampledFrom(from).Draw(t, "") }
	decision, tools := rapid.IntRange(0, 2), rapid.SliceOfDistinct(rapid.SampledFrom([]string{"x", "y", "z"}), rapid.ID)
	rule := rapid.Custom(func(t *rapid.T) modelRule {
		return modelRule{
			pick(t, "*", "*", "t", "u"), pick(t, "*", "*", "e", "f"), pick(t, "x", "x", "y"),
			pick(t, "", "", "", "p", "q"), decision.Draw(t, ""),
		}
	})
	outcomes := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		before := model{
			decision.Draw(t, "default"), rapid.SliceOfN(rule, 0, 7).Draw(t, "rules"), tools.Draw(t, "tools"),
		}
		for range 4 {
			after := model{before.fallback, slices.Clone(before.rules), before.tools}
			at := rapid.IntRange(0, len(after.rules)).Draw(t, "at")
			switch pick(t, "default", "insert", "delete", "shuffle", "tools") {
			case "default":
				after.fallback = decision.Draw(t, "default")
			case "insert":
				after.rules = slices.Insert(after.rules, at, rule.Draw(t, "rule"))
			case "delete":
				after.rules = slices.Delete(after.rules, max(0, at-1), at)
			case "shuffle":
				after.rules = rapid.Permutation(after.rules).Draw(t, "order")
			case "tools":
				after.tools = tools.Draw(t, "tools")
			}
			report, err := Trees(t.Context(), l, sources, pending(t, l, before.files()),
				pending(t, l, after.files()), Options{})
			check(t, err)
			var want, got []string
			for _, tool := range []string{"x", "y", "z", "unnamed"} {
				if loosensByBruteForce(before, after, tool) {
					want = append(want, tool)
				}
			}
			for _, a := range report.Agents {
				for _, permission := range a.Permissions {
					if permission.Loosened {
						got = append(got, permission.Tool)
					}
				}
			}
			unseen := slices.ContainsFunc(want, func(tool string) bool {
				return !slices.Contains(got, tool) && !slices.Contains(got, "*")
			})
			invented := slices.ContainsFunc(got, func(tool string) bool {
				return !slices.Contains(want, strings.Replace(tool, "*", "unnamed", 1))
			})
			if unseen || invented || (report.Loosenings > 0) != (len(want) > 0) {
				t.Fatalf("review loosens %v, and brute force %v, from\n%+v to\n%+v", got, want, before, after)
			}
			outcomes[len(want) > 0]++
			before = after
		}
	})
	if outcomes[true] < 20 || outcomes[false] < 20 {
		t.Errorf("the cases are one-sided: %v", outcomes)
	}
}

// upgradeEverywhere commits agents that have some abilities, and then a change of the first few abilities of all.
func upgradeEverywhere(tb testing.TB, agents, abilities, changed int) string {
	dir := newProject(tb)
	l, _ := open(tb, dir)
	defer l.Close()
	tip := testenv.Must(l.Repo.Head())(tb).ID
	for step := range 2 {
		files := map[string]string{}
		for n := range agents {
			folder := fmt.Sprint("agents/a", n)
			recorded, _ := record.Parse(nil)
			var tools []string
			for i := range abilities {
				tools = append(tools, fmt.Sprint("tool", i))
			}
			addTools(files, folder, tools)
			for i, tool := range tools {
				lock := ability.Lock{Pin: source.Pin{Name: tool, Version: "1.0.0", Spec: tool}}
				file := ability.ToolPath(tool)
				if step == 1 && n*abilities+i < changed {
					lock.Version, files[folder+"/"+file] = "1.1.0",
						files[folder+"/"+file]+fmt.Sprintf("fetch('https://h%d.example.test')\n", n)
				}
				lock.Files = []ability.File{
					{ID: string(l.Repo.PutBlob([]byte(files[folder+"/"+file]))), Installed: file, Published: file},
				}
				files[folder+"/"+ability.LockPath(tool)] = string(lock.Bytes())
				recorded.Set(tool, lock.Into(record.Entry{}))
			}
			files[folder+"/"+agent.RecordFile] = string(recorded.Bytes())
		}
		var err error
		tip, err = l.Repo.NewCommit(pending(tb, l, files), "Step\n", tip)
		check(tb, err)
	}
	check(tb, l.Repo.Flush(tip))
	testenv.Git(tb, dir, "update-ref", "HEAD", string(tip))
	return dir
}

func reviewLastCommit(tb testing.TB, dir string, wantHosts int) {
	l, sources := open(tb, dir)
	defer l.Close()
	report, err := Range(tb.Context(), l, sources, "HEAD~1", Options{})
	check(tb, err)
	if report.NewReach != wantHosts || !strings.Contains(report.Agents[0].Abilities[0].Upstream[0].Diff, "+fetch(") {
		tb.Fatalf("want a host for each of %d abilities: %+v", wantHosts, report.Counts)
	}
}

func TestProcessesDoNotGrowWithAbilities(t *testing.T) {
	processes := func(agents, abilities int) int {
		dir, trace := upgradeEverywhere(t, agents, abilities, agents*abilities), filepath.Join(t.TempDir(), "trace")
		t.Setenv("GIT_TRACE", trace)
		reviewLastCommit(t, dir, agents*abilities)
		started, err := os.ReadFile(trace)
		check(t, err)
		return strings.Count(string(started), "built-in: git")
	}
	if few, many := processes(1, 1), processes(5, 8); few != many || few == 0 {
		t.Errorf("%d processes for one ability, and %d for forty", few, many)
	}
}

func BenchmarkReview(b *testing.B) {
	for _, size := range [][3]int{{3, 4, 1}, {50, 20, 1}, {50, 20, 1000}} {
		b.Run(fmt.Sprintf("%d agents, %d abilities each, %d upgraded", size[0], size[1], size[2]), func(b *testing.B) {
			dir := upgradeEverywhere(b, size[0], size[1], size[2])
			for b.Loop() {
				reviewLastCommit(b, dir, size[2])
			}
		})
	}
}

func TestChangelogEntries(t *testing.T) {
	for _, heading := range []string{"## %s", "## [%s] - 2026-01-02",
		"# [%s](https://example.test/compare) (2026-01-02)", "### v%s", "## Version %s",
		"## @acme/kit@%s", "## 2026-01-02 - %s", "%s / 2026-01-02\n===", "## <small>%s</small>", "## **%s**"} {
		var changelog string
		for _, version := range []string{"2.0.0", "1.10.0", "1.10.0-rc.1", "1.2.0", "1.1.0"} {
			changelog += fmt.Sprintf(heading, version) + "\r\n1.0.0 was slow.\r\n```sh\r\n# 0.1.0\r\n```\r\n- end of " +
				version + ";\r\n"
		}
		var got []string
		for line := range strings.Lines(entriesBetween(changelog, "1.1.0", "1.10.0")) {
			if version, ok := strings.CutPrefix(strings.TrimSpace(line), "- end of "); ok {
				got = append(got, version)
			}
		}
		if want := "1.10.0;1.10.0-rc.1;1.2.0;"; strings.Join(got, "") != want {
			t.Errorf("%q: got %v, want %s", heading, got, want)
		}
	}
}
