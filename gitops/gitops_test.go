package gitops

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"git-loopengine/ability/source"
	"git-loopengine/internal/git"
	"git-loopengine/internal/testenv"
	"git-loopengine/project"
)

const tool = "agents/support/tools/ping.ts"

// shop is the example project, and beside it the ability kit.
type shop struct {
	*testing.T
	top, kit string
}

func newShop(t *testing.T) shop {
	s := shop{t, testenv.Repository(t, nil), t.TempDir()}
	testenv.Check(t, os.CopyFS(s.top, os.DirFS(filepath.Join(testenv.Root(), "examples", "project"))))
	testenv.Commit(t, s.top, nil)
	s.publish("1.0.0", "", "")
	return s
}

// publish writes a version of kit, with one replacement in its tool.
func (s shop) publish(version, old, new string) {
	testenv.Check(s, testenv.Ability{Name: "kit", Version: version, Tools: []string{"ping"}}.Write(s.kit))
	source := strings.Replace(testenv.ToolSource("ping"), old, new, 1)
	testenv.Check(s, testenv.WriteFiles(s.kit, map[string]string{"tools/ping.ts": source}))
}

func (s shop) edit(old, new string) {
	testenv.Commit(s, s.top, map[string]string{tool: strings.Replace(s.tool(), old, new, 1)})
}

func (s shop) tool() string {
	return string(testenv.Must(os.ReadFile(filepath.Join(s.top, tool)))(s))
}

func (s shop) git(args ...string) string { return testenv.Git(s, s.top, args...) }

// state is all that a user can see of the repository.
func (s shop) state() string {
	return s.git("show-ref", "--head") + s.git("status", "--porcelain") + s.git("count-objects", "-v")
}

type action func(context.Context, *Plan, project.Ability) error

func add(specs ...string) action {
	return func(ctx context.Context, p *Plan, kit project.Ability) error {
		return p.Add(ctx, kit.Agent, specs, InstallOptions{})
	}
}

func upgrade(ctx context.Context, p *Plan, kit project.Ability) error {
	return p.Upgrade(ctx, kit, UpgradeOptions{})
}

func remove(ctx context.Context, p *Plan, kit project.Ability) error {
	return p.Remove(ctx, kit, RemoveOptions{})
}

// try plans an action as a command does, and lands it.
func (s shop) try(options LandOptions, act action) ([]Result, error) {
	l := testenv.Must(project.Open(s.Context(), s.top))(s)
	defer l.Close()
	sources := project.NewSources(l.Repo, source.Options{})
	defer sources.Close()
	testenv.Must(l.Repo.Worktree.Lock())(s)
	plan := testenv.Must(NewPlan(&Installer{Locator: l, Sources: sources,
		Formatter: project.Formatter{Sources: sources}}, options))(s)
	err := act(s.Context(), plan, testenv.Must(testenv.Must(l.Agent(plan.Tip, ""))(s).Ability("kit"))(s))
	if err != nil {
		return nil, err
	}
	return plan.Land()
}

func (s shop) land(options LandOptions, act action) Result {
	s.Helper()
	return testenv.Must(s.try(options, act))(s)[0]
}

func TestTheFormOfAnUpgrade(t *testing.T) {
	for name, c := range map[string]struct {
		edit    string
		options LandOptions
		form    Form
		parents int
	}{
		"pristine": {"", LandOptions{}, FastForward, 1},
		"edited":   {"line 1.", LandOptions{}, Merge, 2},
		"linear":   {"line 1.", LandOptions{Linear: true}, CherryPick, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			s.land(LandOptions{}, add(s.kit))
			if c.edit != "" {
				s.edit(c.edit, "mine")
			}
			s.publish("1.1.0", "line 12.", "theirs")
			result := s.land(c.options, upgrade)

			if parents := len(strings.Fields(s.git("rev-parse", "HEAD^@"))); result.Form != c.form ||
				parents != c.parents {
				t.Errorf("a %s with %d parents", result.Form, parents)
			}
			refs := s.git("rev-parse", "HEAD", result.VendorBranch)
			if refs != string(result.Commit+"\n"+result.VendorCommit) {
				t.Errorf("the result names %s and %s, and the refs are\n%s", result.Commit, result.VendorCommit, refs)
			}
			now := s.tool()
			if !strings.Contains(now, "theirs") || strings.Contains(now, "mine") != (c.edit != "") {
				t.Errorf("the tool is\n%s", now)
			}
			if vendored := s.git("show", result.VendorBranch+":"+tool); strings.Contains(vendored, "mine") {
				t.Error("the vendor branch has the edit")
			}
			if trailers, _ := ReadTrailers(s.git("log", "-1", "--format=%B")); trailers.Version != "1.1.0" {
				t.Errorf("the trailers are %+v", trailers)
			}
		})
	}
}

func TestAPlanLandsWholeOrNotAtAll(t *testing.T) {
	s := newShop(t)
	broken := t.TempDir()
	testenv.Check(t, testenv.Ability{Name: "broken", Version: "1.0.0", Tools: []string{"pong"}}.Write(broken))
	testenv.Check(t, testenv.WriteFiles(broken, map[string]string{"tools/pong.ts": "export const pong = {"}))
	before := s.state()

	if _, err := s.try(LandOptions{}, add(s.kit, broken)); !errors.As(err, new(*PackageError)) {
		t.Errorf("the error is %v", err)
	}
	if dry := s.land(LandOptions{DryRun: true}, add(s.kit)); dry.Commit != "" || len(dry.Tools) != 1 {
		t.Errorf("a dry run gives %+v", dry)
	}
	if after := s.state(); after != before {
		t.Errorf("the repository went from\n%s\nto\n%s", before, after)
	}
}

func TestAConflictLeavesHeadAndCanBeAborted(t *testing.T) {
	s := newShop(t)
	s.land(LandOptions{}, add(s.kit))
	s.edit("line 1.", "mine")
	s.publish("1.1.0", "line 1.", "theirs")
	refs, head := s.git("show-ref", "--head"), s.git("rev-parse", "HEAD")

	result := s.land(LandOptions{}, upgrade)
	if result.Outcome != Conflicted || s.git("rev-parse", "HEAD") != head ||
		!strings.Contains(s.tool(), "<<<<<<<") {
		t.Fatalf("%+v leaves\n%s", result, s.tool())
	}
	repo := testenv.Must(git.Open(t.Context(), s.top))(t)
	defer repo.Close()
	testenv.Must(repo.Worktree.Lock())(t)
	testenv.Must(Abort(repo))(t)
	if now := s.git("show-ref", "--head") + s.git("status", "--porcelain"); now != refs {
		t.Errorf("the abort leaves\n%s", now)
	}
}

func TestRemoveUndoesAddButDropsNoEdit(t *testing.T) {
	s := newShop(t)
	start := s.git("rev-parse", "HEAD^{tree}")
	s.land(LandOptions{}, add(s.kit))
	s.edit("line 1.", "mine")
	if _, err := s.try(LandOptions{}, remove); err == nil || !strings.Contains(err.Error(), "tools/ping.ts") {
		t.Errorf("removing an edited ability: %v", err)
	}
	s.edit("mine", "line 1.")
	if result := s.land(LandOptions{}, remove); result.Form != Revert || s.git("rev-parse", "HEAD^{tree}") != start {
		t.Errorf("%+v leaves\n%s", result, s.git("diff", start, "HEAD"))
	}
}
