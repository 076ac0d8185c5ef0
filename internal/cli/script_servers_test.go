package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"git-loopengine/internal/sibling"
	"git-loopengine/internal/testenv"
)

func init() {
	scriptCommands["serve-git"] = scriptServeGit
	scriptCommands["serve-package"] = scriptServePackage
	scriptCommands["serve-buckets"] = scriptServeBuckets
	scriptCommands["serve-verdaccio"] = scriptServeVerdaccio
	scriptCommands["serve-stall"] = scriptServeStall
	scriptCommands["await-stall"] = scriptAwaitStall
}

// serveOnLoopback sets $SERVER to the URL of a server that lives as long as the script.
func serveOnLoopback(ts *testscript.TestScript, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	ts.Defer(func() {
		server.CloseClientConnections()
		server.Close()
	})
	ts.Setenv("SERVER", server.URL)
	return server
}

func serveLogged(ts *testscript.TestScript, handler http.Handler) {
	log := filepath.Join(ts.Getenv("WORK"), "requests")
	serveOnLoopback(ts, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if file, err := os.OpenFile(log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666); err == nil {
			fmt.Fprintln(file, strings.TrimSpace(r.URL.Path+" "+r.Header.Get("Authorization")))
			file.Close()
		}
		handler.ServeHTTP(out, r)
	}))
}

// serve-git PASSWORD serves the repositories in $WORK at $SERVER.
func scriptServeGit(ts *testscript.TestScript, _ bool, args []string) {
	serveOnLoopback(ts, testenv.GitServer(ts.Getenv("WORK"), ts.Getenv("HOME"), args[0]))
}

// serve-package DIR... starts a registry at $SERVER with these versions of one package. It logs to $WORK/requests.
func scriptServePackage(ts *testscript.TestScript, _ bool, dirs []string) {
	registry := testenv.NewRegistry("")
	serveLogged(ts, registry)
	for _, dir := range dirs {
		var manifest struct{ Name, Version string }
		ts.Check(json.Unmarshal([]byte(ts.ReadFile(dir+"/package.json")), &manifest))
		registry.Name = manifest.Name
		registry.Publish(ts.Getenv("SERVER"), manifest.Version, tarballOf(ts, ts.MkAbs(dir)))
	}
}

// serve-buckets KEY-ID serves the folders in $WORK as buckets, and points every address that the cloud SDKs
// know at that server. The bucket "private" wants an S3 signature with that key.
func scriptServeBuckets(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(testenv.Build(sibling.Fetch))
	objects := http.FileServer(http.Dir(ts.Getenv("WORK")))
	server := serveOnLoopback(ts, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		signature := r.Header.Get("Authorization")
		if strings.HasPrefix(r.URL.Path, "/private/") && !strings.Contains(signature, "Credential="+args[0]+"/") {
			out.WriteHeader(http.StatusForbidden)
			fmt.Fprintf(out, "<Error><Code>InvalidAccessKeyId</Code><Message>%s</Message></Error>", signature)
			return
		}
		objects.ServeHTTP(out, r)
	}))
	for _, name := range []string{"STORAGE_EMULATOR_HOST", "GCE_METADATA_HOST", "HTTP_PROXY", "HTTPS_PROXY"} {
		ts.Setenv(name, server.Listener.Addr().String())
	}
}

// serve-verdaccio starts a real private registry with no uplinks.
// It sets $REGISTRY, and $TOKEN for the .npmrc key $TOKEN_KEY.
func scriptServeVerdaccio(ts *testscript.TestScript, _ bool, _ []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	address, dir := listener.Addr().String(), filepath.Join(ts.Getenv("HOME"), "verdaccio")
	ts.Check(listener.Close())
	ts.Check(testenv.WriteFiles(dir, map[string]string{"config.yaml": `
storage: ./storage
auth: {htpasswd: {file: ./htpasswd}}
uplinks: {}
max_body_size: 200mb
packages: {'**': {access: $authenticated, publish: $authenticated}}
web: {enable: false}
log: {type: stdout, level: fatal}`}))
	verdaccio := exec.Command("node",
		filepath.Join(testenv.Root(), "testdata/node/node_modules/verdaccio/bin/verdaccio"),
		"--config", filepath.Join(dir, "config.yaml"), "--listen", address)
	verdaccio.Env = testenv.Environ(ts.Getenv("HOME"))
	ts.Check(verdaccio.Start())
	ts.Defer(func() {
		_ = verdaccio.Process.Kill()
		_ = verdaccio.Wait()
	})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		token, err := signUpAt("http://" + address)
		if err == nil {
			ts.Setenv("REGISTRY", "http://"+address+"/")
			ts.Setenv("TOKEN_KEY", "//"+address+"/:_authToken")
			ts.Setenv("TOKEN", token)
			return
		}
		if time.Now().After(deadline) {
			ts.Fatalf("verdaccio did not start: %v", err)
		}
	}
}

func signUpAt(registry string) (token string, err error) {
	request, err := http.NewRequest(http.MethodPut, registry+"/-/user/org.couchdb.user:test",
		strings.NewReader(`{"name":"test","password":"password"}`))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	var account struct{ Token string }
	if err != nil || json.Unmarshal(body, &account) != nil || account.Token == "" {
		return "", fmt.Errorf("%s: %s", response.Status, body)
	}
	return account.Token, nil
}

// serve-stall starts a server at $SERVER that never finishes an answer. /arrived and /left answer once a client has.
func scriptServeStall(ts *testscript.TestScript, _ bool, _ []string) {
	stall, routes := testenv.NewStallingServer(), http.NewServeMux()
	routes.Handle("/", stall)
	for path, event := range map[string]chan struct{}{"/arrived": stall.Arrived, "/left": stall.Left} {
		routes.HandleFunc(path, func(_ http.ResponseWriter, r *http.Request) {
			select {
			case <-event:
			case <-r.Context().Done():
			}
		})
	}
	serveOnLoopback(ts, routes)
}

// await-stall arrived|left waits until a client of serve-stall has done so.
func scriptAwaitStall(ts *testscript.TestScript, _ bool, args []string) {
	response, err := (&http.Client{Timeout: time.Minute}).Get(ts.Getenv("SERVER") + "/" + args[0])
	ts.Check(err)
	ts.Check(response.Body.Close())
}
