package agent

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func nodeReads(t *testing.T, dotenv []byte) map[string]string {
	t.Helper()
	file := filepath.Join(t.TempDir(), ".env")
	if err := os.WriteFile(file, dotenv, 0o600); err != nil {
		t.Fatal(err)
	}
	var env map[string]string
	if err := json.Unmarshal([]byte(node(t, "", "--env-file="+file, "-p", "JSON.stringify(process.env)")), &env); err != nil {
		t.Fatal(err)
	}
	maps.DeleteFunc(env, func(name, _ string) bool { return !strings.HasPrefix(name, "V_") })
	return env
}

func TestDotEnvIsReadAsNodeReadsIt(t *testing.T) {
	const file = "\ufeffV_BOM=lost\n# V_OFF=1\nV_A=1\n\nV_A=2 # why\nexport V_B = two words \nV_C='x\nV_IN=y' # c\n" +
		"V_D=\"a\\nb\\\"\nV_E=`it's \"so\"`\nV_F=\nV_G=$V_A#x\nV_H='a\\nb'\nV_I=a=b"
	for _, source := range []string{file, strings.ReplaceAll(file, "\n", "\r\n")} {
		parsed, got := ParseDotEnv([]byte(source)), map[string]string{}
		for _, a := range parsed {
			if value, set := parsed.Lookup(a.Name); set {
				got[a.Name] = value
			}
		}
		if want := nodeReads(t, []byte(source)); !maps.Equal(got, want) || len(got) != 9 {
			t.Errorf("got %q, Node reads %q", got, want)
		}
		if last := parsed[len(parsed)-1]; last.Line != 14 {
			t.Errorf("the last assignment is on line %d", last.Line)
		}
	}
}

func TestNodeReadsBackWhatIsSet(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "é", " ", "\t", "\n", `\`, `\n`, "'", `"`, "`", "#", "=", "$X", "export "})
	values := rapid.Map(rapid.SliceOfN(piece, 0, 6), func(pieces []string) string { return strings.Join(pieces, "") })
	for _, start := range []string{"V_0=old # note\nV_1='old\nvalue'\nV_0=newer", "\ufeffV_0=old\r\n"} {
		file, want := []byte(start), map[string]string{}
		for i := range 300 {
			name, value := fmt.Sprint("V_", i), values.Example(i)
			if next, err := SetDotEnv(file, name, value); err == nil {
				file, want[name] = next, value
			} else if !strings.Contains(value, "'") || !strings.Contains(value, "`") {
				t.Errorf("%q was refused: %v", value, err)
			}
		}
		got := nodeReads(t, file)
		for name, value := range want {
			if read, set := got[name]; !set || read != value {
				t.Errorf("%s: wrote %q, Node reads %q", name, value, read)
			}
		}
	}
}

func TestSetDotEnv(t *testing.T) {
	got, _ := SetDotEnv([]byte("# keys\nexport A=old # note\nB=1\nA=#x"), "A", "new")
	expectText(t, string(got), "# keys\nexport A=new # note\nB=1\nA=new #x")
	for _, c := range [][3]string{{"", "a-b", "secret"}, {"", "A", "secret\r"}, {"B='open\n", "A", "secret word"}, {"A\x00", "A", "secret"}} {
		if _, err := SetDotEnv([]byte(c[0]), c[1], c[2]); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", c, err)
		}
	}
}

func TestLookupOrder(t *testing.T) {
	project, a := t.TempDir(), Agent{Name: "2nd-desk", Dir: "agents/2nd-desk"}
	if err := os.MkdirAll(filepath.Join(project, a.Dir), 0o700); err != nil {
		t.Fatal(err)
	}
	for dir, content := range map[string]string{".": "V_A=root\n_2ND_DESK_V_B=prefixed\nV_B=root\nV_C=root\nV_D=root\nV_E=root", a.Dir: "V_A="} {
		if err := os.WriteFile(filepath.Join(project, dir, EnvFile), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("V_D", "process")
	env, err := NewEnv(project, a, []EnvVar{{Name: "V_E", Scope: ScopeAgent}, {Name: "V_E"}})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"V_A": "|agents/2nd-desk/.env|true", "V_B": "prefixed|.env as _2ND_DESK_V_B|true",
		"V_C": "root|.env|true", "V_D": "process|environment|true", "V_E": "||false",
	} {
		value, where, set := env.Lookup(name)
		expectText(t, fmt.Sprintf("%s|%s|%v", value, where, set), want)
	}
}

func TestEnvDeclarations(t *testing.T) {
	vars, err := ParseEnvVars(json.RawMessage(`[{"name":"A","perAgent":true},{"name":"A","secret":true}]`))
	if combined := CombineEnvVars(vars); err != nil || len(combined) != 1 || !combined[0].Secret || combined[0].Scope != ScopeOverridable {
		t.Errorf("%+v, %v", combined, err)
	}
	for _, bad := range []string{`{}`, `["A"]`, `[{}]`, `[{"name":"a"}]`, `[{"name":"1A"}]`, `[{"name":"A","scope":"x"}]`, `[{"name":"A","secret":"yes"}]`} {
		if _, err := ParseEnvVars(json.RawMessage(bad)); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}
