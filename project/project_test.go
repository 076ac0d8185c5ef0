package project

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/testenv"
)

const config = "export const config = { name: 'desk' }\n"

// locate opens a new repository from one of its folders.
func locate(t *testing.T, top, dir string) *Locator {
	t.Helper()
	l := testenv.Must(Open(t.Context(), filepath.Join(top, dir)))(t)
	t.Cleanup(l.Close)
	return l
}

// snapshots returns the same files on disk and as committed.
func snapshots(t *testing.T, l *Locator) map[string]*Snapshot {
	return map[string]*Snapshot{"disk": l.Disk, "commit": testenv.Must(l.Head())(t)}
}

// A tree resolves random links just as the file system does.
func TestLinksResolveInATreeAsOnDisk(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege there")
	}
	paths := []string{
		"a/f", "a/b/f", "c/f", "l0", "l1", "a/l2", "a/b/l3", "l0/f", "l1/b/f", "a/l2/f", "a/b/l3/f", "l0/l2",
	}
	targets := []string{
		"f", "a", "a/b", "b", "../c", "../l0", "l1", "l0/b", "missing", "..", "../f", "l0/../f", "l1/../c",
	}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		top := testenv.Repository(t, map[string]string{"f": "0", "a/f": "1", "a/b/f": "2", "c/f": "3"})
		var links []string
		for _, link := range paths[3:7] {
			target := targets[random.IntN(len(targets))]
			if !strings.Contains(link, "/") {
				target = strings.TrimPrefix(strings.TrimPrefix(target, ".."), "/") // stay inside the repository
			}
			links = append(links, link+" -> "+target)
			testenv.Check(t, os.Symlink(cmp.Or(target, "."), filepath.Join(top, link)))
		}
		testenv.Commit(t, top, nil)
		both := snapshots(t, locate(t, top, ""))
		for _, name := range paths {
			onDisk, inTree := testenv.Must(both["disk"].Read(name))(t), testenv.Must(both["commit"].Read(name))(t)
			if !bytes.Equal(onDisk, inTree) {
				t.Errorf("with %q, %s is %q on disk and %q in the tree", links, name, onDisk, inTree)
			}
		}
	}
}

func TestWhichProjectsAndAgentsAreMeant(t *testing.T) {
	files := map[string]string{"notes/agents/x/index.ts": config, "shop/agents/flat.ts": config, "shop/src/main.ts": ""}
	for _, project := range []string{"shop", "shop/inner", ".tools/bot", "shop/node_modules/kit"} {
		files[project+"/package.json"], files[project+"/agents/desk/index.ts"] = "{}", config
	}
	files["shop/agents/desk/subagents/helper/index.ts"] = config
	top := testenv.Repository(t, files)
	for _, c := range []struct{ dir, id, want string }{
		{"", "", ".tools/bot:desk shop:desk shop:desk/subagents/helper shop:flat shop/inner:desk"},
		{"", "desk", ".tools/bot:desk shop:desk shop/inner:desk"},
		{"shop/src", "", "shop:desk shop:desk/subagents/helper shop:flat"},
		{"shop", "agents/desk/", "shop:desk"},
		{"shop/inner", "", "shop/inner:desk"},
		{"shop/agents/desk/subagents/helper", "", "shop:desk/subagents/helper"},
	} {
		l := locate(t, top, c.dir)
		for kind, s := range snapshots(t, l) {
			var got []string
			for _, a := range testenv.Must(l.Meant(s, c.id))(t) {
				got = append(got, a.Project+":"+a.ID)
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("in %q with --agent %q, the %s has %v, want %s", c.dir, c.id, kind, got, c.want)
			}
		}
	}

	l := locate(t, top, "shop")
	if _, err := l.Agent(l.Disk, ""); !errors.As(err, new(*AmbiguousError)) {
		t.Errorf("of several agents: %v", err)
	}
	if _, err := l.Agent(l.Disk, "dsek"); err == nil || !strings.Contains(err.Error(), "desk") {
		t.Errorf("a slip in the name: %v", err)
	}
	if l = locate(t, top, "notes"); !errors.Is(second(l.Projects(l.Disk)), ErrNoProject) {
		t.Error("a folder without package.json is taken for a project")
	}
}

func TestWhatCountsAsAnAgent(t *testing.T) {
	files := map[string]string{}
	for file := range strings.FieldsSeq(`a/index.ts a/index.js a/subagents/b/index.js a/subagents/flat.ts
		a/subagents/b/subagents/c/index.ts a/subagents/ruled/actauth.yml a-b/index.ts flat.ts flat/actauth.yml
		flat/subagents/d/index.ts types.d.ts flat.test.ts lib/util.ts README.md .hidden/index.ts`) {
		files["agents/"+file] = ""
	}
	top := testenv.Repository(t, files)
	if runtime.GOOS != "windows" {
		testenv.Check(t, os.Symlink("a", filepath.Join(top, "agents", "alias")))
		testenv.Check(t, os.Symlink("..", filepath.Join(top, "agents", "a-b", "subagents")))
		testenv.Commit(t, top, nil)
	}
	for kind, s := range snapshots(t, locate(t, top, "")) {
		var found []string
		for _, a := range testenv.Must(s.Agents(""))(t) {
			found = append(found, strings.TrimPrefix(cmp.Or(a.Entry, a.Dir), "agents/"))
		}
		testenv.ExpectText(t, kind+" "+strings.Join(found, " "), kind+" a/index.ts a/subagents/b/index.js "+
			"a/subagents/b/subagents/c/index.ts a/subagents/ruled a-b/index.ts flat.ts flat/subagents/d/index.ts")
		for _, id := range []string{"", "lib", "../agents/a", "a/", "a/subagents", "types.d"} {
			if _, exists := s.Agent("", id); exists {
				t.Errorf("the %s has the agent %q", kind, id)
			}
		}
	}
}

func second[T any](_ T, err error) error { return err }

func TestFaultsComeBesideWhatCanBeRead(t *testing.T) {
	top := testenv.Repository(t, map[string]string{
		"package.json": "{}", "agents/desk/index.ts": config, "agents/desk/actauth.yml": "rules:\n  - [\n",
		"agents/desk/.loopengine-abilities.json":  `{"kit": {"version": "1.0.0"}}`,
		"agents/desk/.loopengine/broken.trailers": "nonsense",
	})
	for kind, s := range snapshots(t, locate(t, top, "")) {
		a, _ := s.Agent("", "desk")
		abilities, err := a.Abilities()
		faults, _ := finding.Split(finding.Join(err, second(a.Rules())))
		if len(abilities) != 1 || abilities[0].State() != NotAdopted {
			t.Errorf("the %s has the abilities %v", kind, abilities)
		}
		if len(faults) != 2 || faults[0].File != a.Path(".loopengine/broken.trailers") ||
			faults[1].File != a.Path("actauth.yml") {
			t.Errorf("the %s has the faults %v", kind, faults)
		}
	}
}

func TestAContentIsParsedOnce(t *testing.T) {
	const rules = "default_decision: ask\n"
	top := testenv.Repository(t, map[string]string{"agents/a/actauth.yml": rules, "agents/b/actauth.yml": rules})
	head := testenv.Must(locate(t, top, "").Head())(t)
	a, _ := head.Agent("", "a")
	b, _ := head.At(head.Tree).Agent("", "b")
	file := testenv.Must(a.Rules())(t)
	if file != testenv.Must(b.Rules())(t) || file != head.ParseRules([]byte(rules)) {
		t.Error("the same rules were parsed twice")
	}
}

func TestCompare(t *testing.T) {
	file := func(id git.ID) Value { return Value{File: git.Entry{Mode: git.ModeFile, ID: id}} }
	from := Content{
		{FilePart, "same"}: file("1"), {FilePart, "edited"}: file("1"), {FilePart, "styled"}: file("1"),
		{IndexPart, "gone"}: {Listing: Wired}, {RulePart, "unknown"}: {Rule: &actauth.Rule{}},
	}
	to := Content{
		{FilePart, "same"}: file("1"), {FilePart, "edited"}: file("2"), {FilePart, "styled"}: file("2"),
		{FilePart, "new"}: file("1"), {RulePart, "unknown"}: {Unreadable: true},
	}
	style := func(name string, _, _ git.Entry) (bool, error) { return name == "styled", nil }
	const rest = "{{file edited} modified} {{file new} added} %s{{index entry gone} deleted}"
	for want, ignore := range map[string]Ignore{"": style, "{{file styled} modified} ": Exactly} {
		if got := fmt.Sprint(testenv.Must(Compare(from, to, ignore))(t)); got != "["+fmt.Sprintf(rest, want)+"]" {
			t.Errorf("the differences are %s", got)
		}
	}
}

func TestEveryVendorBranchIsAValidName(t *testing.T) {
	top, random := testenv.Repository(t, nil), rand.New(rand.NewPCG(1, 1))
	pieces := []string{"a", ".", "..", ".lock", " ", "@", "{", "~", "\\", "é", "-", "*"}
	word := func() string {
		return pieces[random.IntN(len(pieces))] + "x"[:random.IntN(2)] + pieces[random.IntN(len(pieces))]
	}
	for range 60 {
		a := Ability{
			Agent: &Agent{Project: "p" + word(), Location: agent.Location{ID: word() + "a"}}, Name: "n" + word(),
		}
		testenv.Git(t, top, "check-ref-format", git.BranchRef(a.VendorBranch()))
	}
}
