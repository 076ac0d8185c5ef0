package testenv

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// AskNpm runs a JavaScript function on each question, with the libraries of the machine's npm
// at hand through require, and returns its answers. One Node process serves them all.
func AskNpm[Answer, Question any](tb testing.TB, function string, questions []Question) []Answer {
	tb.Helper()
	npm, err := filepath.EvalSymlinks(Program(tb, "npm"))
	if err != nil {
		tb.Fatal(err)
	}
	input, err := json.Marshal(questions)
	if err != nil {
		tb.Fatal(err)
	}
	// On Windows npm is a script beside the folder that holds it.
	script := `require = require('module').createRequire(process.argv[1])
		try { require('semver') }
		catch { require = require('module').createRequire(require.resolve('npm/package.json')) }
		const ask = ` + function + `;
		(async () => {
			const answers = []
			for (const question of JSON.parse(require('fs').readFileSync(0, 'utf8'))) answers.push(await ask(question))
			console.log(JSON.stringify(answers))
		})()`
	var stderr bytes.Buffer
	node := exec.Command(Program(tb, "node"), "-e", script, npm)
	node.Env, node.Stdin, node.Stderr = Environ(tb.TempDir()), bytes.NewReader(input), &stderr
	out, err := node.Output()
	var answers []Answer
	if err != nil || json.Unmarshal(out, &answers) != nil || len(answers) != len(questions) {
		tb.Fatalf("node: %v\n%s\n%.500s", err, &stderr, out)
	}
	return answers
}

// Node runs real Node, and returns what it prints.
func Node(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	run := exec.Command("node", args...)
	run.Stdin, run.Env = strings.NewReader(stdin), Environ(t.TempDir())
	out, err := run.CombinedOutput()
	if err != nil {
		t.Fatalf("node: %v\n%s", err, out)
	}
	return string(out)
}

// ExpectText shows both texts whole if they differ.
func ExpectText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s\n%q", got, want, got)
	}
}
