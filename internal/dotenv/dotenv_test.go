package dotenv

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"git-loopengine/internal/testenv"
)

func init() { testenv.SeedProperties() }

func nodeReads(t *testing.T, dotenv []byte) map[string]string {
	t.Helper()
	file := filepath.Join(t.TempDir(), ".env")
	if err := os.WriteFile(file, dotenv, 0o600); err != nil {
		t.Fatal(err)
	}
	var env map[string]string
	if err := json.Unmarshal([]byte(testenv.Node(t, "", "--env-file="+file, "-p", "JSON.stringify(process.env)")),
		&env); err != nil {
		t.Fatal(err)
	}
	maps.DeleteFunc(env, func(name, _ string) bool { return !strings.HasPrefix(name, "V_") })
	return env
}

func TestDotEnvIsReadAsNodeReadsIt(t *testing.T) {
	const file = "\ufeffV_BOM=lost\n# V_OFF=1\nV_A=1\n\nV_A=2 # why\nexport V_B = two words \nV_C='x\nV_IN=y' # c\n" +
		"V_D=\"a\\nb\\\"\nV_E=`it's \"so\"`\nV_F=\nV_G=$V_A#x\nV_H='a\\nb'\nV_I=a=b"
	for _, source := range []string{file, strings.ReplaceAll(file, "\n", "\r\n")} {
		parsed, got := Parse([]byte(source)), map[string]string{}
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
			if next, err := Set(file, name, value); err == nil {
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
	got, _ := Set([]byte("# keys\nexport A=old # note\nB=1\nA=#x"), "A", "new")
	testenv.ExpectText(t, string(got), "# keys\nexport A=new # note\nB=1\nA=new #x")
	for _, c := range [][3]string{{"", "a-b", "secret"}, {"", "A", "secret\r"}, {"B='open\n", "A", "secret word"},
		{"A\x00", "A", "secret"}} {
		if _, err := Set([]byte(c[0]), c[1], c[2]); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", c, err)
		}
	}
}
