package agent

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"git-loopengine/internal/dotenv"
	"git-loopengine/internal/testenv"
)

func TestLookupOrder(t *testing.T) {
	project, a := t.TempDir(), Location{Name: "2nd-desk", Dir: "agents/2nd-desk"}
	if err := os.MkdirAll(filepath.Join(project, a.Dir), 0o700); err != nil {
		t.Fatal(err)
	}
	for dir, content := range map[string]string{".": "V_A=root\n_2ND_DESK_V_B=prefixed\nV_B=root\nV_C=root\n" +
		"V_D=root\nV_E=root", a.Dir: "V_A="} {
		if err := os.WriteFile(filepath.Join(project, dir, dotenv.Name), []byte(content), 0o600); err != nil {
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
		testenv.ExpectText(t, fmt.Sprintf("%s|%s|%v", value, where, set), want)
	}
}

func TestEnvDeclarations(t *testing.T) {
	vars, err := ParseEnvVars(json.RawMessage(`[{"name":"A","perAgent":true},{"name":"A","secret":true}]`))
	combined := CombineEnvVars(vars)
	if err != nil || len(combined) != 1 || !combined[0].Secret || combined[0].Scope != ScopeOverridable {
		t.Errorf("%+v, %v", combined, err)
	}
	for _, bad := range []string{`{}`, `["A"]`, `[{}]`, `[{"name":"a"}]`, `[{"name":"1A"}]`,
		`[{"name":"A","scope":"x"}]`, `[{"name":"A","secret":"yes"}]`} {
		if _, err := ParseEnvVars(json.RawMessage(bad)); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}
