package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability/actauth"
	"git-loopengine/internal/testenv"
)

// ruleDraw makes random rules for the tool pay.
type ruleDraw struct {
	*rand.Rand
	agent string
}

func (d ruleDraw) one(of string) string {
	words := strings.Fields(of)
	return words[d.IntN(len(words))]
}

func (d ruleDraw) when(depth int) string {
	switch n := d.IntN(10); {
	case n < 2 && depth > 0:
		parts := make([]string, d.IntN(4))
		for i := range parts {
			parts[i] = d.when(depth - 1)
		}
		return fmt.Sprintf("{%s: [%s]}", d.one("all any"), strings.Join(parts, ", "))
	case n < 7:
		return fmt.Sprintf("{field: amount, op: %s, value: %s}", d.one("gt gte lt lte eq ne"), d.one("100 500 100.5"))
	case n < 9:
		return "{field: to.country, op: " +
			strings.Replace(d.one("eq=de ne=de in=[de,fr] in=[ru] in=defr"), "=", ", value: ", 1) + "}"
	}
	return "{field: note, op: contains, value: " + d.one("gift urgent") + "}"
}

func (d ruleDraw) rule() string {
	scope := d.one("* * * acme acme* trial-* *e* ?eta [ab]* **") + "/" + d.one("* * * production prod* staging *ing")
	if d.IntN(8) == 0 {
		scope = d.one("* acme* *production acme?prod */" + d.agent + " acme/*/" + d.agent)
	}
	when := ""
	if d.IntN(2) == 0 {
		when = ", when: " + d.when(2)
	}
	return fmt.Sprintf("  - {scope: %q, tool: pay, decision: %s%s}\n", scope, d.one("allow ask deny"), when)
}

// files returns a rules file, and the same with a change or two.
func (d ruleDraw) files() (files [2]string) {
	head, rules := "default_decision: "+d.one("deny deny ask")+"\nrules:\n", make([]string, 2+d.IntN(5))
	for i := range rules {
		rules[i] = d.rule()
	}
	files[0] = head + strings.Join(rules, "")
	for range 1 + d.IntN(2) {
		switch i, j := d.IntN(len(rules)), d.IntN(len(rules)); d.IntN(4) {
		case 0:
			rules[i], rules[j] = rules[j], rules[i]
		case 1:
			rules = slices.Insert(rules, i, d.rule())
		case 2:
			rules[i] = strings.NewReplacer("100", "500", "500", "100", "gt,", "gte,", "all:", "any:").Replace(rules[i])
		default:
			rules[i] = ""
		}
	}
	files[1] = head + strings.Join(append(rules, "  - {scope: x/y, tool: pay, decision: deny}\n"), "")
	return files
}

type actauthQuestion struct {
	Agent string         `json:"agent"`
	Files []string       `json:"files"`
	Calls []actauth.Call `json:"calls"`
	// texts are the two files, and claims what we say of each call: its decisions after, or before and after.
	texts  [2]string
	claims [][]string
}

// mayDiffer says whether the port may decide a call otherwise than the library.
func (q actauthQuestion) mayDiffer(call actauth.Call) bool {
	_, isNumber := call.Arguments["amount"].(float64)
	return strings.Contains(q.texts[0]+q.texts[1], "[ab]") || !isNumber && call.Arguments["amount"] != nil
}

func TestExplainAndReviewAgreeWithActauth(t *testing.T) {
	python := testenv.Program(t, "python-with-actauth")
	t.Parallel()
	const files, explained = 3000, 2000
	s := &sequence{t: t, root: t.TempDir()}
	s.dir, s.env = filepath.Join(s.root, "shop"), append(testenv.Environ(s.root), "PATH="+searchPath(t))
	random, questions := rand.New(rand.NewPCG(1, 2)), make([]actauthQuestion, files)
	sides := [2]map[string]string{{"package.json": "{}"}, {"package.json": "{}"}}
	dirs := []string{filepath.Join(s.root, "before"), s.dir}
	for i := range questions {
		q := &questions[i]
		q.Agent = fmt.Sprint("a", i)
		q.texts, q.Calls = ruleDraw{random, q.Agent}.files(), []actauth.Call{}
		for side, dir := range dirs {
			file := "agents/" + q.Agent + "/actauth.yml"
			sides[side][file], q.Files = q.texts[side], append(q.Files, filepath.Join(dir, file))
		}
	}
	s.check(testenv.WriteFiles(dirs[0], sides[0]))
	s.check(testenv.WriteFiles(s.dir, sides[0]))
	s.git(0, "init", "-q", "--template=")
	s.commitLines()
	s.check(testenv.WriteFiles(s.dir, sides[1]))
	s.commitLines()

	var report struct {
		Agents []struct {
			Agent       string
			Permissions []struct {
				Before, After []string
				Loosened      bool
				Call          *actauth.Call
			}
		}
	}
	s.check(json.Unmarshal([]byte(s.git(0, "loopengine", "review", "HEAD^", "--json", "--no-diff")), &report))
	loosened, unproven := map[string]bool{}, 0
	for _, a := range report.Agents {
		q := &questions[testenv.Must(strconv.Atoi(a.Agent[1:]))(t)]
		for _, p := range a.Permissions {
			if loosened[a.Agent] = loosened[a.Agent] || p.Loosened; p.Call == nil {
				unproven++
			} else {
				q.Calls, q.claims = append(q.Calls, *p.Call), append(q.claims, []string{p.Before[0], p.After[0]})
			}
		}
	}
	possible := make([][]string, explained)
	var explaining errgroup.Group
	explaining.SetLimit(runtime.NumCPU())
	for i := range explained {
		q, d := &questions[i], ruleDraw{Rand: random}
		scope := d.one("acme acme-eu trial-1 beta zed") + "/" + d.one("production prod staging")
		arguments := fmt.Sprintf(`{"amount":%s,"to":{"country":%s},"note":%s}`,
			d.one(`null 0 100 100.5 101 500 900 "900"`),
			d.one(`null "de" "fr" "ru"`), d.one(`null "gift" "urgent!" ["gift","urgent"]`))
		q.Calls = append(q.Calls,
			actauth.Call{Scope: scope, Arguments: testenv.Must(actauth.ParseArguments([]byte(arguments)))(t)})
		explaining.Go(func() error {
			// Outside a repository no history is looked up.
			cmd := exec.Command("git", "loopengine", "explain", "pay", "--json", "--agent", q.Agent, "--scope", scope,
				"--args", arguments)
			cmd.Dir, cmd.Env = dirs[0], s.env
			var call struct{ Decisions []string }
			out, err := cmd.Output()
			err = errors.Join(err, json.Unmarshal(out, &call))
			possible[i] = call.Decisions
			return err
		})
	}
	s.check(explaining.Wait())

	cmd := exec.Command(python, "-B", filepath.Join(testenv.Root(), "testdata", "actauth", "decide.py"))
	cmd.Stdin, cmd.Stderr = bytes.NewReader(testenv.Must(json.Marshal(questions))(t)), os.Stderr
	var answers []struct {
		Decisions [][]string
		Loosens   bool
	}
	s.check(json.Unmarshal(testenv.Must(cmd.Output())(t), &answers))
	loosenings, shown := 0, 0
	for i, q := range questions {
		if answers[i].Loosens && !loosened[q.Agent] {
			t.Errorf("review passes a loosening from\n%sto\n%s", q.texts[0], q.texts[1])
		} else if answers[i].Loosens {
			loosenings++
		}
		for j, claim := range q.claims {
			if got := answers[i].Decisions[j]; slices.Equal(got, claim) {
				shown++
			} else if !q.mayDiffer(q.Calls[j]) {
				t.Errorf("%+v is %v, and review says %v, from\n%sto\n%s",
					q.Calls[j], got, claim, q.texts[0], q.texts[1])
			}
		}
		if last := len(q.Calls) - 1; i < explained {
			if got := answers[i].Decisions[last][0]; !slices.Contains(possible[i], got) ||
				len(possible[i]) > 1 && !q.mayDiffer(q.Calls[last]) {
				t.Errorf("%+v is %s, and explain says %v, in\n%s", q.Calls[last], got, possible[i], q.texts[0])
			}
		}
	}
	t.Logf("%d of %d changes loosen; the library confirms %d calls", loosenings, files, shown)
	if loosenings < files/10 || shown < loosenings || unproven > 0 {
		t.Errorf("%d loosenings, %d calls confirmed, %d rows without a call", loosenings, shown, unproven)
	}
}
