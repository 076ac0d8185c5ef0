package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"git-loopengine/internal/finding"
	"git-loopengine/internal/testenv"
	"git-loopengine/project"
)

// TestCommandsAgree makes random projects, asks every command the same questions about them,
// and compares each answer with what was done to the project.
func TestCommandsAgree(t *testing.T) {
	eachSequence(t, func(s *sequence) {
		projects := s.plantProjects()
		installed := strings.TrimSpace(s.git(0, "rev-parse", "HEAD"))
		want := answers{}
		for _, a := range projects {
			want.add("agent", a.key())
			for _, name := range a.abilities {
				s.tamper(a, name, want)
			}
			want.add("tool", a.key(), "opening_hours")
		}
		s.git(0, "add", "-A")
		s.git(0, "commit", "--allow-empty", "-qm", "Tamper")

		for command, got := range s.ask(installed) {
			for question, answer := range got {
				if slices.Sort(answer); !slices.Equal(slices.Compact(answer),
					slices.Sorted(slices.Values(want[question]))) {
					s.t.Errorf("%s, asked for each %s, says\n%q, want\n%q", command, question, answer, want[question])
				}
			}
		}
	})
}

// answers maps a question, such as "edited ability", to the things for which it holds.
type answers map[string][]string

func asking(questions ...string) answers {
	a := answers{}
	for _, question := range questions {
		a[question] = nil
	}
	return a
}

func (a answers) add(question string, thing ...string) {
	a[question] = append(a[question], strings.Join(thing, " "))
}

type plantedAgent struct {
	Project, Agent string
	abilities      []string
}

func (a plantedAgent) key() string { return path.Join(a.Project, "agents", a.Agent) }

// plantProjects replaces the repository's content with projects in awkward places, and installs abilities.
func (s *sequence) plantProjects() (agents []plantedAgent) {
	s.git(0, "rm", "-rq", ".")
	top, example := s.dir, filepath.Join(testenv.Root(), "examples", "project")
	for _, name := range []string{"alpha", "beta"} {
		kit := testenv.Ability{Name: name, Version: "1.0.0", Tools: []string{name}, Skills: []string{name}}
		s.check(errors.Join(kit.Write(filepath.Join(s.root, name)), kit.Write(filepath.Join(s.root, "copy", name))))
	}
	places := []string{"shop", "shop/inner", ".tools/bot", "apps/a b"}
	for _, i := range s.random.Perm(len(places))[:1+s.random.IntN(2)] {
		s.dir = filepath.Join(top, places[i])
		s.check(os.CopyFS(s.dir, os.DirFS(example)))
		ids := []string{"support", "desk", "support/subagents/helper"}[:1+s.random.IntN(3)]
		for _, id := range ids[1:] {
			s.check(os.CopyFS(filepath.Join(s.dir, "agents", id),
				os.DirFS(filepath.Join(example, "agents", "support"))))
			s.rewrite("agents/"+id+"/index.ts", "'support'", "'"+path.Base(id)+"'")
		}
		s.git(0, "add", "-A")
		s.git(0, "commit", "-qm", "Plant a project")
		for _, id := range ids {
			a := plantedAgent{places[i], id, []string{"alpha", "beta"}[:1+s.random.IntN(2)]}
			for _, name := range a.abilities {
				s.step(0, "loopengine", "add", filepath.Join(s.root, name), "--agent", id)
			}
			agents = append(agents, a)
		}
	}
	s.dir = top
	return agents
}

func (s *sequence) rewrite(file, old, new string) {
	s.t.Helper()
	content := string(testenv.Must(os.ReadFile(filepath.Join(s.dir, file)))(s.t))
	if !strings.Contains(content, old) {
		s.t.Fatalf("%s has no %q:\n%s", file, old, content)
	}
	s.check(testenv.WriteFiles(s.dir, map[string]string{file: strings.ReplaceAll(content, old, new)}))
}

// tamper does one thing to an ability, and notes what must then be said of it.
func (s *sequence) tamper(a plantedAgent, name string, want answers) {
	dir, edit, listed := a.key()+"/", "", true
	switch s.random.IntN(8) {
	case 1:
		s.rewrite(dir+"tools/"+name+".ts", "\n", "\r\n")
	case 2:
		s.rewrite(dir+"tools/"+name+".ts", "line 3.", "line three.")
		edit = "file tools/" + name + ".ts"
	case 3:
		s.check(os.Remove(filepath.Join(s.dir, dir, "skills", name, "notes.txt")))
		edit = "file skills/" + name + "/notes.txt"
	case 4:
		s.rewrite(dir+"actauth.yml", "tool: "+name+"\n    decision: allow", "tool: "+name+"\n    decision: ask")
		edit = "rule " + name + "-ok"
	case 5:
		s.rewrite(dir+"tools/index.ts", ", "+name, "")
		s.rewrite(dir+"tools/index.ts", "import { "+name+" } from './"+name+".js'\n", "")
		edit, listed = "index entry "+name, false
	case 6:
		s.rewrite(dir+".loopengine-abilities.json", "/"+name+`"`, "/copy/"+name+`"`)
		want.add("ability that is not adopted", a.key(), name)
	case 7:
		s.rewrite(dir+"actauth.yml", "name: "+name+"-ok", `name: "`+name+`-ok"`)
	}
	want.add("ability", a.key(), name)
	if listed {
		want.add("tool", a.key(), name)
	}
	if edit != "" {
		want.add("edited ability", a.key(), name)
		want.add("edit", a.key(), name, edit)
	}
}

// report has the keys of every command's JSON that the questions are about.
type report struct {
	Abilities, Events []reportedAbility
	Findings          finding.List
}

type reportedAbility struct {
	plantedAgent
	Name, Ability, State, Action, Change string
	Edits, Parts                         []project.Difference
}

func reportOf[T any](s *sequence, args ...string) (document T) {
	cmd := exec.Command("git", slices.Concat([]string{"loopengine"}, args, []string{"--json"})...)
	cmd.Dir, cmd.Env = s.dir, s.env
	out, err := cmd.Output()
	if err != nil || json.Unmarshal(out, &document) != nil {
		s.t.Fatalf("%v: %v\n%s", args, err, out)
	}
	return document
}

// ask returns each command's answers. installed is the commit before the tampering.
func (s *sequence) ask(installed string) map[string]answers {
	all := map[string]answers{
		"list":     asking("ability", "edited ability", "edit", "ability that is not adopted"),
		"status":   asking("ability", "edited ability", "edit", "ability that is not adopted"),
		"diff":     asking("edited ability", "edit"),
		"outdated": asking("ability"),
		"log":      asking("ability", "edited ability", "edit"),
		"review":   asking("agent", "ability", "edited ability"),
		"explain":  asking("agent", "tool"),
		"check":    asking("ability that is not adopted"),
	}
	for _, command := range []string{"list", "status", "diff", "outdated", "log"} {
		got, document := answers{}, reportOf[report](s, command)
		for _, a := range append(document.Abilities, document.Events...) {
			name := cmp.Or(a.Name, a.Ability)
			got.add("ability", a.key(), name)
			if a.State == string(project.NotAdopted) {
				got.add("ability that is not adopted", a.key(), name)
			}
			if a.Action == "edit" {
				a.Edits = a.Parts
			}
			for _, edit := range a.Edits {
				got.add("edited ability", a.key(), name)
				got.add("edit", a.key(), name, string(edit.Kind), edit.Name)
			}
		}
		for question := range all[command] {
			all[command][question] = got[question]
		}
	}

	type agents struct {
		Agents []struct {
			plantedAgent
			Abilities []struct{ Name, Change string }
			Tools     []struct{ Tool, Kind string }
		}
	}
	for _, a := range reportOf[agents](s, "review", "trunk").Agents {
		if a.Project != "" { // the project that trunk has was removed
			all["review"].add("agent", a.key())
		}
		for _, ability := range a.Abilities {
			all["review"].add("ability", a.key(), ability.Name)
		}
	}
	for _, a := range reportOf[agents](s, "review", installed).Agents {
		for _, ability := range a.Abilities {
			if ability.Change == "edited" {
				all["review"].add("edited ability", a.key(), ability.Name)
			}
		}
	}
	for _, a := range reportOf[agents](s, "explain").Agents {
		all["explain"].add("agent", a.key())
		for _, tool := range a.Tools {
			if tool.Kind == string(project.FileTool) {
				all["explain"].add("tool", a.key(), tool.Tool)
			}
		}
	}
	for _, f := range reportOf[report](s, "check").Findings {
		if f.ID == "record-moved-on" {
			all["check"].add("ability that is not adopted", path.Dir(f.File),
				regexp.MustCompile("alpha|beta").FindString(f.Message))
		}
	}
	return all
}
