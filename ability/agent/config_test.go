package agent

import (
	"fmt"
	"reflect"
	"testing"

	"git-loopengine/internal/testenv"
)

func TestReadConfig(t *testing.T) {
	got := ReadConfig([]byte(`const name = "desk", LIMIT = 1_000
const model = { provider: 'openai', model: ` + "`m-${name}`" + `, maxTokens: LIMIT } as const
const base = { maxTurns: 3 }
const systemPrompt = ['It\'s', "\u00e9\ud83d\ude00"].join('\n') +
  ` + "` up to ${LIMIT} `.trim()" + `
export const config = { ...base, name, model, systemPrompt,
  // rules: [],
  'tools': [], nested: { skillsDirs: [] },
} satisfies AgentConfig`))
	want := Config{
		Name: "desk", SystemPrompt: "It's\né😀up to 1000", SystemPromptKnown: true,
		Provider: "openai", Model: "m-desk", MaxTokens: 1000, MaxTurns: 3, Overrides: []Override{{"tools", 8, 3}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%+v", got)
	}
}

func TestConfigValuesAreReadOrMarkedComputed(t *testing.T) {
	for written, want := range map[string]Value{
		"":                                     {},
		"baseURL: 'https://a.test'":            {Text: "https://a.test"},
		"baseURL: process.env.GATEWAY!":        {Variable: "GATEWAY"},
		"baseURL: process.env['GATEWAY'] ?? x": {Variable: "GATEWAY", Text: "local"},
		"baseURL: process.env.GATEWAY + '/v1'": {Computed: true},
		"baseURL: gateway()":                   {Computed: true},
		"...imported":                          {Computed: true},
	} {
		got := ReadConfig([]byte("const x = 'local'\nexport const config = { model: { provider: 'xai', " + written +
			" } }")).BaseURL
		if got != want {
			t.Errorf("%s: %+v, want %+v", written, got, want)
		}
	}
}

func TestOnlyAConfigThatIsSeenWholeHasNoTenants(t *testing.T) {
	for config, want := range map[string]bool{
		"{ name: 'a' }": false, "{ tenantFor: (r) => r.org }": true, "{ tenantFor(r) { return r.org } }": true,
		"{ ...shared }": true, "build()": true,
	} {
		if got := ReadConfig([]byte("export const config = " + config)).MayHaveTenants; got != want {
			t.Errorf("%s: %t", config, got)
		}
	}
}

func TestComputedPromptIsNotGuessed(t *testing.T) {
	doubling := "const s0 = 'xx'\n"
	for i := range 40 {
		doubling += fmt.Sprintf("const s%d = s%d + s%d\n", i+1, i, i)
	}
	for _, prompt := range []string{"read('p.md')", "'a' + b", "`a ${Date.now()}`", "x ? 'a' : 'b'", "'a'.repeat(2)",
		"loop", "s40", "'a', ...rest", "changing", "1 + 2 + 'a'"} {
		source := doubling +
			"const loop = loop + 'a'\nlet changing = 'a'\nchanging += 'b'\nexport const config = { systemPrompt: " +
			prompt + " }"
		if got := ReadConfig([]byte(source)); got.SystemPromptKnown {
			t.Errorf("%s was read as %.20q", prompt, got.SystemPrompt)
		}
	}
}

func TestNames(t *testing.T) {
	testenv.ExpectText(t, Camel("acme__get_x")+" "+Camel("a_1_")+" "+Camel("a"), "acme_GetX a1_ a")
	for name, valid := range map[string]bool{"a_1": true, "": false, "1a": false, "_a": false, "aB": false,
		"a-b": false, "a\n": false} {
		if ValidToolName(name) != valid {
			t.Errorf("ValidToolName(%q) != %v", name, valid)
		}
	}
}
