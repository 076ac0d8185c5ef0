package runner

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"git-loopengine/ability/specialist"
	"git-loopengine/internal/runner/nested"
	"git-loopengine/internal/sibling"
	"git-loopengine/internal/testenv"
)

func TestMain(m *testing.M) {
	if err := testenv.Build(sibling.Main, sibling.Runtime); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

const (
	soul     = "You are Sam of support."
	modelKey = "sk-scripted-secret"
	support  = "agents/support/"
	// nowhere stands in for every provider until a test starts its scripted model.
	nowhere = "http://127.0.0.1:1"
)

// project is a committed project with one agent, in which the real programs run.
type project struct {
	testing.TB
	dir string
	env []string
}

func newProject(tb testing.TB, provider string) *project {
	dir, err := filepath.EvalSymlinks(tb.TempDir())
	p := &project{TB: tb, dir: dir, env: testenv.Environ(tb.TempDir())}
	p.check(err)
	p.set("PATH", testenv.BinDir()+string(os.PathListSeparator)+os.Getenv("PATH"))
	p.pointModelsAt(nowhere)
	p.set("ANTHROPIC_API_KEY", modelKey)
	p.set("OPENAI_API_KEY", modelKey)
	p.set("LEDGER_DIR", p.path("ledger"))
	p.write("package.json", `{"name": "shop", "type": "module", "dependencies": {"loopengine": "^0.1.62"}}`)
	p.write(".gitignore", "node_modules\npids\n")
	p.write("ledger/7.txt", "2 + 2 = 5")
	p.write(support+"index.ts", fmt.Sprintf("export const config = { name: 'support', systemPrompt: %q, model: "+
		"{ provider: %q, model: 'scripted' } }\n", soul, provider))
	p.check(os.Symlink(testenv.NodeModules(tb), p.path("node_modules")))
	p.must("git", "init", "-q")
	p.commit()
	return p
}

func (p *project) pointModelsAt(url string) {
	for _, provider := range specialist.Providers {
		p.set(provider.URLVariable(), url)
	}
}

func (p *project) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) set(name, value string) { p.env = append(p.env, name+"="+value) }

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(name, content string) {
	p.check(os.MkdirAll(filepath.Dir(p.path(name)), 0o777))
	p.check(os.WriteFile(p.path(name), []byte(content), 0o666))
}

func (p *project) read(name string) string {
	p.Helper()
	data, err := os.ReadFile(p.path(name))
	p.check(err)
	return string(data)
}

func (p *project) commit() {
	p.must("git", "add", "-A")
	p.must("git", "commit", "-qm", "Work")
}

func (p *project) install(example string) {
	p.must(sibling.Main, "add", filepath.Join(testenv.Root(), "examples", example))
}

// probe commits a specialist of that name whose one server, odd, is testdata/server.mjs.
func (p *project) probe(mode, moreSettings string) {
	script, err := filepath.Abs("testdata/server.mjs")
	p.check(err)
	p.probeWith(fmt.Sprintf("name: odd\ncommand: node\nargs: [%q, %q]\n%s", script, mode, moreSettings))
}

func (p *project) probeWith(server string) {
	p.write(support+"specialists/probe.yml", "name: probe\nmcp_servers: [odd]\n")
	p.write(support+"mcp/odd.yml", server)
	p.commit()
}

func (p *project) command(program string, args ...string) *exec.Cmd {
	if program == sibling.Main {
		program = filepath.Join(testenv.BinDir(), program)
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.dir, p.env, new(bytes.Buffer), new(bytes.Buffer)
	return cmd
}

func (p *project) must(program string, args ...string) string {
	p.Helper()
	return p.finish(p.command(program, args...))
}

func (p *project) finish(cmd *exec.Cmd) string {
	p.Helper()
	if err := cmd.Run(); err != nil {
		p.Fatalf("%v: %v\n%s%s", cmd.Args, err, cmd.Stdout, cmd.Stderr)
	}
	return fmt.Sprint(cmd.Stdout)
}

// run calls a specialist with --json, and checks that the exit status agrees with the report.
func (p *project) run(name string, flags ...string) nested.Result {
	p.Helper()
	cmd := p.command(sibling.Main, append([]string{"run", name, "Check bill 7.", "--json"}, flags...)...)
	_ = cmd.Run()
	return p.report(cmd)
}

func (p *project) report(cmd *exec.Cmd) (result nested.Result) {
	p.Helper()
	if err := json.Unmarshal([]byte(fmt.Sprint(cmd.Stdout)), &result); err != nil {
		p.Fatalf("%v\n%s%s", err, cmd.Stdout, cmd.Stderr)
	}
	if code := cmd.ProcessState.ExitCode(); code != map[bool]int{false: 1}[result.Status == nested.Completed] {
		p.Errorf("exit status %d with %+v", code, result)
	}
	return result
}

func (p *project) ends(result nested.Result, status nested.Status, said ...string) {
	p.Helper()
	if result.Status != status {
		p.Fatalf("want %s, got %+v", status, result)
	}
	p.has(result.Result+result.Error+strings.Join(result.Notes, "\n"), said...)
}

func (p *project) equal(got, want any) {
	p.Helper()
	if !reflect.DeepEqual(got, want) {
		p.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func (p *project) has(whole string, parts ...string) {
	p.Helper()
	for _, part := range parts {
		if !strings.Contains(whole, part) {
			p.Errorf("%q is not in:\n%s", part, whole)
		}
	}
}

func (p *project) lacks(whole string, parts ...string) {
	p.Helper()
	for _, part := range parts {
		if strings.Contains(whole, part) {
			p.Errorf("%q is in:\n%s", part, whole)
		}
	}
}

func eachAPI(t *testing.T, test func(p *project)) {
	t.Parallel()
	for _, provider := range []string{"anthropic", "openai"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			test(newProject(t, provider))
		})
	}
}

func oneAPI(t *testing.T) *project {
	t.Parallel()
	return newProject(t, "anthropic")
}
