package runner

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"

	"git-loopengine/internal/runner/nested"
)

const everything = "node_modules/@modelcontextprotocol/server-everything/dist/index.js"

func TestALocalServerGetsOnlyItsOwnEnvironment(t *testing.T) {
	eachAPI(t, func(p *project) {
		p.set("CALLERS_SECRET", "not declared")
		p.write(".env", "REGION=declared\nALIAS="+modelKey+"\n")
		p.probeWith("name: odd\ncommand: node\nargs: [" + everything +
			", stdio]\nenv: {GIVEN: 'is ${REGION}'}\ntools: [get-env, get-tiny-image]")
		m := p.script(use("odd_get_env", "{}", "odd_get_tiny_image", "{}", "odd_echo", `{"message": "hi"}`),
			say("Seen."))
		p.ends(p.run("probe"), nested.Completed)
		got := m.received()[1]
		p.equal(got.tools, append(memoryTools, "odd_get_env", "odd_get_tiny_image"))
		var env map[string]string
		p.check(json.Unmarshal([]byte(got.messages[1]), &env))
		p.equal(env["GIVEN"], "is declared")
		maps.DeleteFunc(env, func(name, _ string) bool {
			return slices.Contains([]string{"TMPDIR", "TEMP", "__CF_USER_TEXT_ENCODING"}, name)
		})
		p.equal(slices.Sorted(maps.Keys(env)), []string{
			"GIVEN", "HOME", "LOOPENGINE_NESTED_RUN", "PATH", "USERPROFILE",
		})
		p.has(got.messages[2], "[image/png image, not shown]")
		p.has(got.messages[3], "there is no tool")

		p.probe("", "env: {GIVEN: '${ALIAS}'}")
		p.ends(p.run("probe"), nested.Failed, "${ALIAS} holds a model's key")
		p.probe("", "env: {GIVEN: '${UNSET}'}")
		p.ends(p.run("probe"), nested.Failed, "agents/support/mcp/odd.yml", "it needs UNSET")
	})
}

func TestSecretsStayWhereTheyBelong(t *testing.T) {
	p := oneAPI(t)
	const otherKey = "sk-another-providers"
	p.set("XAI_API_KEY", otherKey)
	p.probe("", "env: {TOKEN: '${TOKEN}'}")
	for _, value := range []string{"Bearer " + modelKey, otherKey} {
		p.set("TOKEN", value)
		p.ends(p.run("probe"), nested.Failed, "${TOKEN} holds a model's key")
	}

	p.set("TOKEN", "a-long-secret")
	p.set("OPENAI_API_KEY", "anything") // a local server's, which is no secret
	p.set("A_PREFIX", "a-long-s")
	p.probe("", "env: {TOKEN: '${TOKEN}', DIR: '${LEDGER_DIR}'}")
	m := p.script(use("odd_fail", fmt.Sprintf(`{"why": %q}`, "a-long-secret cannot open "+p.path("ledger")), "odd_echo",
		`{"read":"anything a-long-secret `+modelKey+`"}`), say("Done."))
	p.ends(p.run("probe"), nested.Completed)
	p.equal(m.received()[1].messages[1:], []string{
		"Error: ${TOKEN} cannot open " + p.path("ledger"), `{"read":"anything ${TOKEN} ***"}`,
	})

	p.probe("crash", "env: {TOKEN: '${TOKEN}', A: '${A_PREFIX}'}")
	p.ends(p.run("probe"), nested.Failed, "cannot log in with ${TOKEN}")
}

// startEverything runs MCP's server-everything over HTTP, behind a proxy that demands a header.
func (p *project) startEverything(transport string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	p.check(err)
	address := listener.Addr().(*net.TCPAddr)
	p.check(listener.Close())
	cmd := p.command("node", everything, transport)
	cmd.Env, cmd.Stderr = append(slices.Clone(cmd.Env), fmt.Sprint("PORT=", address.Port)), nil
	stderr, err := cmd.StderrPipe()
	p.check(err)
	p.check(cmd.Start())
	p.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	for lines := bufio.NewScanner(stderr); !strings.Contains(lines.Text(), fmt.Sprint("on port ", address.Port)); {
		if !lines.Scan() {
			p.Fatal("the server did not start")
		}
	}
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address.String()})
	forward.ErrorLog = log.New(io.Discard, "", 0)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer right-token":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "http://"+address.String()+"/mcp", http.StatusTemporaryRedirect)
		default:
			forward.ServeHTTP(w, r)
		}
	}))
	p.Cleanup(proxy.Close)
	return proxy.URL
}

func (p *project) probeOverHTTP(settings string) {
	p.Helper()
	p.set("TOKEN", "right-token")
	p.probeWith("name: odd\nheaders: {Authorization: 'Bearer ${TOKEN}'}\n" + settings)
	m := p.script(use("odd_get_sum", `{"a": 2, "b": 3}`), say("Five."))
	p.ends(p.run("probe"), nested.Completed)
	p.has(m.received()[1].last(), "is 5")
}

func TestAServerOverHTTP(t *testing.T) {
	eachAPI(t, func(p *project) {
		p.set("HOST", p.startEverything("streamableHttp"))
		p.set("PLACE", "mcp")
		p.probeOverHTTP("url: ${HOST}/${PLACE}?key=${TOKEN}")
		p.set("PLACE", "moved")
		result := p.run("probe")
		p.ends(result, nested.Failed, "not followed")
		p.lacks(result.Error, "right-token")
		p.set("TOKEN", "wrong-token")
		p.ends(p.run("probe"), nested.Failed, "mcp/odd.yml", "Unauthorized")
	})
}

func TestAServerOverSSE(t *testing.T) {
	p := oneAPI(t)
	p.probeOverHTTP("transport: sse\nurl: " + p.startEverything("sse") + "/sse")
}

func TestToolTroubleGoesBackToTheModel(t *testing.T) {
	p := oneAPI(t)
	p.probe("", "")
	m := p.script(use("odd_fail", "{}", "odd_big", "{}", "odd_echo", `{"n": 1}`, "odd_die", "{}", "odd_echo", "{}"),
		say("Partly."))
	p.ends(p.run("probe", "--max-output", "300"), nested.Completed, "odd_big passed the limit of 300 characters")
	got := m.received()[1]
	// Three pages.
	p.equal(got.tools, append(memoryTools, "odd_echo", "odd_big", "odd_fail", "odd_die", "odd_hang", "odd_shell"))
	p.equal(got.messages[1], "Error: no such bill")
	p.has(got.messages[2], "Error: ", "was cut")
	p.equal(strings.Count(got.messages[2], "é"), 300)
	p.equal(got.messages[3], `{"n":1}`)
	p.has(got.messages[4], "Error: the server odd failed", "exit status 7")
	p.has(got.messages[5], "Error: the server odd failed")

	m = p.script(use("odd_big", `{"size": 9000000}`), say("Too much."))
	p.ends(p.run("probe"), nested.Completed)
	p.has(m.received()[1].last(), "Error: ", "past the limit of 16 MiB")

	p.script(use("odd_big", "{}", "odd_big", "{}"))
	p.ends(p.run("probe", "--max-output", "300"), nested.OutputLimit)
}

func TestAServerThatDoesNotStart(t *testing.T) {
	p := oneAPI(t)
	m := p.script()
	p.set("TOKEN", "a-long-secret")
	p.probe("crash", "env: {TOKEN: '${TOKEN}'}")
	p.ends(p.run("probe"), nested.Failed, "mcp/odd.yml", "exit status 3", "cannot log in with ${TOKEN}")
	p.probe("mute", "")
	p.ends(p.run("probe", "--tool-timeout", "200ms"), nested.Failed, "no answer within 200ms")
	p.probe("endless", "")
	p.ends(p.run("probe"), nested.Failed, "did not end")
	p.probeWith("name: odd\ncommand: no-such-program")
	p.ends(p.run("probe"), nested.Failed, "no-such-program", "not found")
	m.received()
}
