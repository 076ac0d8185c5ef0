package source_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"git-loopengine/ability/source"
	"git-loopengine/internal/testenv"
)

// registry publishes @acme/orders below any path. The tests of the command use a real one.
type registry struct {
	*testenv.Registry

	t      testing.TB
	server *httptest.Server
	// intercept may answer a request in the registry's place.
	intercept func(http.ResponseWriter, *http.Request) bool

	mu       sync.Mutex
	requests []string
}

func newRegistry(t testing.TB, versions ...string) *registry {
	r := &registry{t: t, Registry: testenv.NewRegistry("@acme/orders")}
	r.server = httptest.NewServer(r)
	t.Cleanup(r.server.Close)
	for _, version := range versions {
		r.publish(version, orders(version))
	}
	return r
}

// registry starts one and configures it.
func (w *world) registry(versions ...string) *registry {
	r := newRegistry(w.t, versions...)
	w.npmrc("registry=" + r.server.URL)
	return r
}

func (r *registry) publish(version string, content files) {
	r.Publish(r.server.URL, version, content.under("package").tarball(r.t))
}

func (r *registry) ServeHTTP(out http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	r.requests = append(r.requests,
		strings.TrimSpace(request.URL.EscapedPath()+" "+request.Header.Get("Authorization")))
	r.mu.Unlock()
	if r.intercept == nil || !r.intercept(out, request) {
		r.Registry.ServeHTTP(out, request)
	}
}

// asked returns the requests since it was last called.
func (r *registry) asked() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	requests := r.requests
	r.requests = nil
	return requests
}

// key starts a line of .npmrc that holds a credential for the registry.
func (r *registry) key() string {
	return "//" + r.server.Listener.Addr().String() + "/:"
}

const (
	packumentPath = "/@acme%2forders"
	tarballPath   = "/@acme/orders/-/1.0.0.tgz"
)

func TestPickedVersionAgreesWithNpm(t *testing.T) {
	w := newWorld(t)
	r := w.registry("0.9.0", "1.0.0", "1.1.0", "1.2.0", "1.3.0", "2.0.0-rc.1", "2.0.0", "2.1.0")
	r.Versions["1.3.0"].Deprecated, r.Versions["0.9.0"].Deprecated = "broken", "old"
	r.Tags["next"] = "2.1.0"
	type question struct {
		Registry             *registry
		Latest, Want, Before string
	}
	var questions []question
	for _, latest := range []string{"1.1.0", "1.3.0", "2.0.0-rc.1"} {
		for _, before := range []string{"", "2020-01-03"} {
			for _, want := range []string{"*", "latest", "next", "nope", "^1", "~1.2", ">=1.2", "0", "1.3.0", "v2.0.0",
				"^2.0.0-0", "^3", "9.9.9"} {
				questions = append(questions, question{r, latest, want, before})
			}
		}
	}
	answers := testenv.AskNpm[string](t, `q => {
		q.Registry['dist-tags'].latest = q.Latest
		try { return require('npm-pick-manifest')({ name: '@acme/orders', ...q.Registry }, q.Want, { before: q.Before }).version } catch { return '' }
	}`, questions)
	for i, q := range questions {
		r.Tags["latest"] = q.Latest
		w.npmrc("registry="+r.server.URL, "before="+q.Before)
		got := ""
		if p, err := w.fetcher().Fetch(t.Context(), "@acme/orders@"+q.Want); err == nil {
			got = p.Version
		}
		if got != answers[i] {
			t.Errorf("%s with latest %s, before %q: %q; npm picks %q", q.Want, q.Latest, q.Before, got, answers[i])
		}
	}
	w.npmrc("registry=" + r.server.URL)
	equal(t, w.fetch("@acme/orders@1.3.0").Notes, []string{`@acme/orders 1.3.0 is deprecated: "broken"`})
	_ = w.refuses("@acme/odrers", r.server.URL+"/ has no such package")
}

func TestRegistryUpgradeTargets(t *testing.T) {
	w := newWorld(t)
	r := w.registry("1.0.0")
	r.Tags["lts"] = "1.0.0"
	pins := map[string]source.Pin{}
	for _, spec := range []string{"@acme/orders", "@acme/orders@1.0.0", "@acme/orders@^1", "@acme/orders@lts",
		"mine@npm:@acme/orders@1.0.0"} {
		pins[spec] = w.fetch(spec).Pin
		equal(t, pins[spec].Resolved, "registry+"+r.server.URL+"/#@acme/orders@1.0.0")
		equal(t, source.Held(pins[spec]), strings.HasSuffix(spec, "1.0.0"))
	}
	w.clearCache()
	r.asked()
	equal(t, w.upgrade(pins["@acme/orders"]), "none")
	equal(t, r.asked(), []string{packumentPath})

	for _, version := range []string{"1.1.0", "1.2.0", "2.0.0"} {
		r.publish(version, orders(version))
	}
	r.Tags["lts"] = "1.1.0"
	other := w.registry("1.1.0", "9.0.0")
	for spec, want := range map[string]string{
		"@acme/orders":                "2.0.0 @acme/orders",
		"@acme/orders@1.0.0":          "2.0.0 @acme/orders@2.0.0",
		"@acme/orders@^1":             "1.2.0 @acme/orders@^1",
		"@acme/orders@lts":            "1.1.0 @acme/orders@lts",
		"mine@npm:@acme/orders@1.0.0": "2.0.0 mine@npm:@acme/orders@2.0.0",
	} {
		equal(t, w.upgrade(pins[spec]), want)
	}
	equal(t, w.available(pins["@acme/orders@1.0.0"]), source.Available{Wanted: "1.0.0", Latest: "2.0.0"})
	equal(t, w.available(pins["@acme/orders@^1"]), source.Available{Wanted: "1.2.0", Latest: "2.0.0", Changed: true})
	releases, err := w.fetcher().Releases(t.Context(), pins["@acme/orders"])
	check(t, err)
	equal(t, len(releases), 4)
	equal(t, w.fetch(releases[1].Spec).Version, "1.1.0")
	verified, err := w.fetcher().FetchVerified(t.Context(), pins["@acme/orders"])
	check(t, err)
	equal(t, []string{verified.Origin, verified.UsualRegistry}, []string{r.server.URL + "/", other.server.URL + "/"})
	equal(t, other.asked(), nil)
	_, err = w.fetcher().FetchUpgrade(t.Context(), source.Pin{Name: "@acme/orders", Version: "1.0.0"})
	fails(t, err, "may be a stranger's")

	r.publish("0.1.0", orders("0.1.0"))
	equal(t, w.upgrade(pins["@acme/orders"]), "none")
	r.publish("1.0.0", orders("1.0.0").with("tools/a.ts", "republished"))
	_, err = w.fetcher().FetchUpgrade(t.Context(), pins["@acme/orders"])
	fails(t, err, "does not have the installed version's content")
	w.clearCache()
	_, err = w.fetcher().FetchPinned(t.Context(), pins["@acme/orders"])
	equal(t, errors.Is(err, source.ErrChanged), true)
}

func TestAVersionComesFromTheInstalledRegistry(t *testing.T) {
	w := newWorld(t)
	w.registry("1.0.0", "1.1.0", "2.0.0")
	pin := w.fetch("@acme/orders").Pin
	other := w.registry("1.0.0", "1.2.0")
	for want, version := range map[string]string{"1.0.0": "1.0.0", "^1": "1.1.0"} {
		p, err := w.fetcher().FetchVersion(t.Context(), pin, want)
		check(t, err)
		equal(t, []string{p.Version, p.Spec}, []string{version, "@acme/orders@" + want})
	}
	equal(t, other.asked(), nil)
}

func TestATokenInTheUsersRegistryPathIsNotRecorded(t *testing.T) {
	w := newWorld(t)
	r := newRegistry(t, "1.0.0")
	w.npmrc()
	t.Setenv("npm_config_registry", r.server.URL+"/hunter2/")
	p := w.fetch("@acme/orders")
	r.publish("1.1.0", orders("1.1.0"))
	equal(t, w.upgrade(p.Pin), "1.1.0 @acme/orders")
	equal(t, r.asked()[0], "/hunter2"+packumentPath)
	w.keepsSecret("hunter2", p.Pin, p.Origin, w.refuses("@acme/none", "no such package"))
}

func TestAGuessedPathThatAnswersWithAPageIsPassedOver(t *testing.T) {
	w := newWorld(t)
	r, storage := w.registry("1.0.0"), newRegistry(t, "1.0.0")
	w.npmrc("registry="+r.server.URL, "fetch-retries=0")
	r.Versions["1.0.0"].Dist["tarball"] = storage.server.URL + tarballPath
	r.intercept = func(out http.ResponseWriter, request *http.Request) bool {
		if request.URL.Path == tarballPath {
			_, _ = io.WriteString(out, "<html>Sign in</html>")
		}
		return request.URL.Path == tarballPath
	}
	equal(t, w.fetch("@acme/orders").Version, "1.0.0")
	equal(t, storage.asked(), []string{tarballPath})
}

func TestATarballWithAContentEncoding(t *testing.T) {
	for _, twice := range []bool{true, false} {
		w := newWorld(t)
		r := w.registry("1.0.0")
		tarball := r.Versions["1.0.0"].Tarball
		r.intercept = func(out http.ResponseWriter, request *http.Request) bool {
			if request.URL.Path != tarballPath {
				return false
			}
			out.Header().Set("Content-Encoding", "gzip")
			if !twice {
				_, _ = out.Write(tarball)
				return true
			}
			compressed := gzip.NewWriter(out)
			_, _ = compressed.Write(tarball)
			return compressed.Close() == nil
		}
		equal(t, w.fetch("@acme/orders").Integrity, testenv.Integrity(tarball))
	}
}

func TestTooManyRequestsIsWaitedOutAloud(t *testing.T) {
	w := newWorld(t)
	r := w.registry("1.0.0")
	var refused atomic.Bool
	r.intercept = func(out http.ResponseWriter, _ *http.Request) bool {
		if refused.Swap(true) {
			return false
		}
		out.WriteHeader(http.StatusTooManyRequests)
		return true
	}
	w.npmrc("registry="+r.server.URL, "fetch-retry-maxtimeout=1000")
	equal(t, w.fetch("@acme/orders").Version, "1.0.0")
	if len(w.notices) != 1 || !strings.HasSuffix(w.notices[0], "waiting 1s to try again") {
		t.Errorf("the user was told %q", w.notices)
	}
}

func TestURLs(t *testing.T) {
	w := newWorld(t)
	r := w.registry("1.0.0")
	p := w.fetch(r.server.URL + tarballPath + "?v=1;token=hunter2")
	w.keepsSecret("hunter2", p.Pin, p.Origin, p.Notes)
	w.npmrc("allow-remote=none")
	_ = w.refuses(r.server.URL+tarballPath, "allow-remote=none")
}

func TestAPlainTarThatIsCutBetweenEntriesIsRefused(t *testing.T) {
	w := newWorld(t)
	unpacked, err := gzip.NewReader(bytes.NewReader(orders("1.0.0").under("package").tarball(t)))
	check(t, err)
	whole, err := io.ReadAll(unpacked)
	check(t, err)
	files{"whole.tar": string(whole), "cut.tar": string(whole[:1024])}.write(t, w.dir)
	equal(t, len(w.fetch("./whole.tar").Files), 2)
	_ = w.refuses("./cut.tar", "damaged")
}

func TestSpecsAt(t *testing.T) {
	for spec, want := range map[string][]string{
		"":                           {"orders@1.2.0"},
		"orders@^1":                  {"orders@1.2.0"},
		"../orders":                  {"../orders"},
		"not a spec":                 {"not a spec"},
		"acme/all#main::path:o":      {"acme/all#main::path:o", "acme/all#semver:1.2.0::path:o"},
		"https://example.test/o.tgz": {"https://example.test/o.tgz"},
	} {
		equal(t, source.SpecsAt(spec, "orders", "1.2.0"), want)
	}
}

func TestEachSourceIsAskedOnceAndOfflineNever(t *testing.T) {
	w := newWorld(t)
	r := w.registry("0.9.0", "1.0.0")
	f := w.fetcher()
	var all sync.WaitGroup
	for _, want := range []string{"", "@^1", "@latest", "@1.0.0"} {
		all.Go(func() {
			p, err := f.Fetch(t.Context(), "@acme/orders"+want)
			check(t, err)
			equal(t, p.Spec, "@acme/orders"+want)
		})
	}
	all.Wait()
	equal(t, r.asked(), []string{packumentPath, tarballPath})
	pin := w.fetch("@acme/orders").Pin
	w.pinned(pin)
	equal(t, r.asked(), []string{packumentPath})
	w.fetch(r.server.URL + tarballPath)
	r.asked()

	w.offline = true
	equal(t, w.fetch("@acme/orders").Pin, pin)
	equal(t, w.fetch(r.server.URL+tarballPath).Integrity, pin.Integrity)
	for _, spec := range []string{"@acme/orders@0.9.0", "@acme/other", r.server.URL + "/other.tgz",
		"s3::" + r.server.URL + "/bucket/o.tgz"} {
		_ = w.refuses(spec, "without --offline")
	}
	equal(t, r.asked(), nil)
}

func TestTarballMustBeWhatTheRegistryLists(t *testing.T) {
	w := newWorld(t)
	r := w.registry("1.0.0")
	published := r.Versions["1.0.0"]
	genuine := published.Tarball
	published.Tarball = orders("1.0.0").with("tools/a.ts", "swapped").under("package").tarball(t)
	w.npmrc("registry="+r.server.URL, "fetch-retries=0")
	_ = w.refuses("@acme/orders", "does not match its checksum: its sha512")
	delete(published.Dist, "integrity")
	_ = w.refuses("@acme/orders", "does not match its checksum: its sha1")
	published.Tarball = genuine
	equal(t, w.fetch("@acme/orders").Integrity, testenv.Integrity(genuine))

	r.publish("1.1.0", orders("6.6.6"))
	_ = w.refuses("@acme/orders", "its tarball holds @acme/orders 6.6.6")
}

func TestNpmIsAskedOnceForItsBuiltInRegistry(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for npm is a shell script")
	}
	w := newWorld(t)
	r := newRegistry(t, "1.0.0")
	w.npmrc()
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	_ = w.refuses("@acme/orders", "put registry=URL in .npmrc")
	files{"npm*": "#!/bin/sh\necho " + r.server.URL}.write(t, bin)
	equal(t, w.fetch("@acme/orders").Origin, r.server.URL+"/")
	check(t, os.Remove(filepath.Join(bin, "npm")))
	equal(t, w.fetch("@acme/orders").Origin, r.server.URL+"/")
}
