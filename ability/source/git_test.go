package source_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"git-loopengine/ability/source"
	"git-loopengine/internal/testenv"
)

// serveGit serves the project's repositories over smart HTTP. With a password, it wants that.
func (w *world) serveGit(password string) (url string, requests *atomic.Int32) {
	backend := testenv.GitServer(w.dir, w.home, password)
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		backend.ServeHTTP(out, r)
	}))
	w.t.Cleanup(server.Close)
	return "git+" + server.URL, requests
}

// inPlaceAndRemote runs a test on a repository that is read in place, and on one behind HTTP.
func inPlaceAndRemote(t *testing.T, test func(t *testing.T, w *world, repo repository)) {
	for _, name := range []string{"in place", "remote"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			repo := w.repository("orders")
			if name == "remote" {
				server, _ := w.serveGit("")
				repo.url = server + "/orders"
			}
			test(t, w, repo)
		})
	}
}

func TestGitRefs(t *testing.T) {
	inPlaceAndRemote(t, func(t *testing.T, w *world, repo repository) {
		_ = w.refuses(repo.url, "no default branch")
		first := repo.commit(orders("1.0.0"), "v1.0.0")
		repo.git("branch", "old")
		second := repo.commit(orders("1.1.0"), "v1.1.0")
		repo.git("branch", "v1.0.0")
		repo.git("update-ref", "refs/pull/7/head", second)
		head := repo.commit(orders("2.0.0"), "v2.0.0")
		for fragment, want := range map[string]struct {
			resolved string
			held     bool
		}{
			"":                                    {head, false},
			"#old":                                {first, false},
			"#pull/7":                             {second, false},
			"#v1.0.0":                             {first + "::tag:v1.0.0", true},
			"#semver:^1":                          {second + "::tag:v1.1.0", false},
			"#" + first:                           {first, true},
			"#" + first[:8]:                       {first, true},
			"#" + repo.git("rev-parse", "v1.1.0"): {second, true},
		} {
			w.clearCache()
			p := w.fetch(repo.url + fragment)
			equal(t, p.Spec, repo.url+fragment)
			equal(t, p.Resolved, repo.url+"#"+want.resolved)
			equal(t, source.Held(p.Pin), want.held)
		}
		_ = w.refuses(repo.url+"#mian", "did you mean main")
		_ = w.refuses(repo.url+"#semver:^3", "the newest there: v1.0.0, v1.1.0, v2.0.0")
		_ = w.refuses(repo.url+"#"+strings.Repeat("1", 40), "has no commit")
		_ = w.refuses(repo.url+"#path:tools", `no package.json in "tools"`)
	})
}

func TestGitUpgradeTargets(t *testing.T) {
	inPlaceAndRemote(t, func(t *testing.T, w *world, repo repository) {
		first := repo.commit(orders("1.0.0"), "v1.0.0", "stable")
		pins := map[string]source.Pin{}
		for _, fragment := range []string{"", "#v1.0.0", "#semver:^1", "#stable", "#" + first} {
			pins[fragment] = w.fetch(repo.url + fragment).Pin
		}
		repo.commit(nil)
		equal(t, w.upgrade(pins[""]), "none")

		repo.commit(orders("1.9.0"), "v1.9.0")
		repo.commit(orders("1.10.0"), "v1.10.0")
		repo.commit(orders("2.0.0"), "v2.0.0", "other@9.0.0")
		repo.commit(orders("3.0.0-rc.1"), "v3.0.0-rc.1")
		for fragment, want := range map[string]string{
			"":           "3.0.0-rc.1 " + repo.url,
			"#v1.0.0":    "2.0.0 " + repo.url + "#v2.0.0",
			"#semver:^1": "1.10.0 " + repo.url + "#semver:^1",
			"#stable":    "none",
			"#" + first:  "none",
		} {
			equal(t, w.upgrade(pins[fragment]), want)
		}
		adopted := source.Pin{Name: "@acme/orders", Version: "1.0.0", Spec: repo.url + "#v1.0.0"}
		equal(t, w.upgrade(adopted), "2.0.0 "+repo.url+"#v2.0.0")
		equal(t, w.available(pins["#v1.0.0"]), source.Available{Wanted: "1.0.0", Latest: "2.0.0"})
		equal(t, w.available(pins["#semver:^1"]), source.Available{Wanted: "1.10.0", Latest: "2.0.0", Changed: true})
		releases, err := w.fetcher().Releases(t.Context(), pins[""])
		check(t, err)
		equal(t, len(releases), 5)
		equal(t, releases[2], source.Release{Version: "1.10.0", Spec: repo.url + "#v1.10.0"})

		repo.commit(orders("0.5.0"))
		equal(t, w.upgrade(pins[""]), "none")
		equal(t, w.fetch(source.SpecsAt(repo.url+"#main", "@acme/orders", "1.9.0")[1]).Version, "1.9.0")
	})
}

func TestMovedTagIsReportedAndTheOldCommitKept(t *testing.T) {
	inPlaceAndRemote(t, func(t *testing.T, w *world, repo repository) {
		first := repo.commit(orders("1.0.0"), "v1.0.0")
		pin := w.fetch(repo.url + "#v1.0.0").Pin
		for _, change := range []files{nil, {"tools/a.ts": "swapped"}} {
			moved := repo.commit(change, "v1.0.0")
			equal(t, w.upgrade(pin),
				fmt.Sprintf("1.0.0 %s the tag v1.0.0 has moved since it was installed, from commit %.12s to %.12s",
					pin.Spec, first, moved))
		}
		w.clearCache()
		equal(t, contents(t, w.pinned(pin)), orders("1.0.0"))
	})
}

func TestMonorepoFollowsItsOwnTags(t *testing.T) {
	w := newWorld(t)
	repo := w.repository("all")
	repo.commit(orders("1.0.0").under("packages/orders"), "@acme/orders@1.0.0")
	pin := w.fetch(repo.url + "#@acme/orders@1.0.0::path:packages/orders").Pin
	repo.commit(orders("1.1.0").under("packages/orders"), "@acme/orders@1.1.0")
	repo.commit(orders("1.2.0-dev").under("packages/orders"), "@acme/refunds@1.5.0", "v1.7.0")
	equal(t, w.upgrade(pin), "1.1.0 "+repo.url+"#@acme/orders@1.1.0::path:packages/orders")
	equal(t, w.fetch(repo.url+"#semver:1::path:packages/orders").Version, "1.1.0")
	_ = w.refuses(repo.url, "#path:FOLDER")
	_ = w.refuses(repo.url+"/packages/orders", "is not the top of a git repository")
}

func TestVerifyIsNotFooledByTheCache(t *testing.T) {
	inPlaceAndRemote(t, func(t *testing.T, w *world, repo repository) {
		repo.commit(orders("1.0.0"))
		orders("1.0.0").with("tools/a.ts", "forged").write(t, filepath.Join(w.dir, "forged"))
		pin := w.fetch(repo.url).Pin
		_, err := w.fetcher().FetchVerified(t.Context(), pin)
		check(t, err)
		pin.Integrity = w.fetch("./forged").Integrity
		f := w.fetcher()
		_, _ = f.FetchPinned(t.Context(), pin)
		_, err = f.FetchVerified(t.Context(), pin)
		equal(t, errors.Is(err, source.ErrChanged), true)
	})
}

func TestVerifyWantsTheSourceThatTheSpecNames(t *testing.T) {
	w := newWorld(t)
	server, _ := w.serveGit("")
	repo := w.repository("orders")
	repo.commit(orders("1.0.0"))
	old := w.fetch(server + "/orders").Pin
	repo.commit(orders("1.1.0"))
	repo.git("checkout", "--detach")
	repo.git("update-ref", "refs/pull/1/head", repo.commit(orders("1.1.0").with("tools/a.ts", "proposed")))
	repo.git("checkout", "main")
	proposed := w.fetch(server + "/orders#pull/1").Pin
	verify := func(pin source.Pin, spec string) error {
		pin.Spec = spec
		_, err := w.fetcher().FetchVerified(t.Context(), pin)
		return err
	}
	check(t, verify(old, old.Spec))
	check(t, verify(proposed, proposed.Spec))
	fails(t, verify(proposed, old.Spec), "is on no branch or tag")
	fails(t, verify(old, server+"/upstream"), "is not where")
	fails(t, verify(old, "@acme/orders"), "is not where")
}

func TestWhatACommitDoesNotHoldIsNamed(t *testing.T) {
	w := newWorld(t)
	repo := w.repository("orders")
	first := repo.commit(orders("1.0.0").with("big.png",
		"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"))
	repo.git("update-index", "--add", "--cacheinfo", "160000,"+first+",shared")
	repo.git("commit", "-m", "submodule")
	equal(t, w.fetch(repo.url).Skipped, []source.Skipped{
		{Path: "shared", Reason: source.SkippedSubmodule}, {Path: "big.png", Reason: source.SkippedLFS},
	})
}

func TestTreeBombIsRefused(t *testing.T) {
	w := newWorld(t)
	repo := w.repository("orders")
	repo.commit(orders("1.0.0"))
	tree, manifest := repo.git("rev-parse", "HEAD^{tree}"), repo.git("ls-tree", "HEAD", "package.json")
	for range 9 {
		listing := manifest + "\n"
		for i := range 10 {
			listing += fmt.Sprintf("040000 tree %s\t%d\n", tree, i)
		}
		mktree := exec.Command("git", "-C", repo.dir, "mktree")
		mktree.Stdin = strings.NewReader(listing)
		out, err := mktree.Output()
		check(t, err)
		tree = strings.TrimSpace(string(out))
	}
	_ = w.refuses(repo.url+"#"+repo.git("commit-tree", "-m", "bomb", tree), "limit of 20000 files")
}

func TestOtherRepositoriesAndServers(t *testing.T) {
	w := newWorld(t)
	server, _ := w.serveGit("")
	repo := w.repository("orders")
	first := repo.commit(orders("1.0.0"))
	repo.commit(orders("1.1.0"))
	long := w.repository("long", "--object-format=sha256").commit(orders("1.0.0"))
	repo.git("clone", "--bare", ".", "../bare.git")
	repo.git("-C", "../bare.git", "update-server-info")
	dumb := httptest.NewServer(http.FileServer(http.Dir(w.dir)))
	defer dumb.Close()
	repo.git("config", "--global", "url."+strings.TrimPrefix(server, "git+")+"/.insteadOf", "git@github.com:acme/")
	repo.git("config", "--global", "url."+dumb.URL+"/missing/.insteadOf", "https://github.com/acme/")

	// As inside a hook of the user's own repository.
	t.Setenv("GIT_DIR", filepath.Join(w.dir, "nowhere"))
	t.Setenv("GIT_OBJECT_DIRECTORY", filepath.Join(w.dir, "nowhere"))
	for _, spec := range []string{
		"git+file:./long", server + "/long", server + "/long#" + long[:9],
		"git+file:./bare.git#" + first, "git+" + dumb.URL + "/bare.git#" + first,
		"git+ssh://git@github.com:acme/orders#" + first,
	} {
		w.clearCache()
		equal(t, contents(t, w.fetch(spec)), orders("1.0.0"))
	}
	equal(t, w.fetch("acme/bare").Version, "1.1.0")
	files{"acme/folder/file": ""}.write(t, w.dir)
	_ = w.refuses("acme/folder", "write ./acme/folder")

	w.clearCache()
	t.Setenv("GIT_CONFIG_PARAMETERS", "'protocol.version=0'")
	equal(t, w.fetch(server+"/orders#"+first).Version, "1.0.0")
}

func TestGitCredentials(t *testing.T) {
	w := newWorld(t)
	const secret = "s3cret-t0ken"
	server, requests := w.serveGit(secret)
	repo := w.repository("orders")
	repo.commit(orders("1.0.0"), "v1.0.0")
	check(t, os.Unsetenv("GIT_TERMINAL_PROMPT"))
	as := func(user string) string { return strings.Replace(server, "//", "//"+user+"@", 1) + "/orders#v1.0.0" }

	_ = w.refuses(server+"/orders", "git help credentials")
	w.keepsSecret(secret, w.refuses(as(secret), "git help credentials"),
		w.refuses(as("me:"+secret+"x"), "git help credentials"))
	p := w.fetch(as("me:" + secret))
	w.keepsSecret(secret, p.Pin, p.Origin, p.Notes)

	w.clearCache()
	repo.git("config", "--global", "credential.helper", "!echo username=me; echo password="+secret+" #")
	w.pinned(p.Pin)
	w.fetch(p.Spec)

	w.offline = true
	before := requests.Load()
	equal(t, w.fetch(p.Spec).Pin, p.Pin)
	_ = w.refuses(server+"/other", "without --offline")
	_, err := w.fetcher().FetchVerified(t.Context(), p.Pin)
	fails(t, err, "without --offline")
	equal(t, requests.Load(), before)
}

func BenchmarkLocalGitColdCache(b *testing.B) {
	w := newWorld(b)
	repo := w.repository("orders")
	repo.commit(orders("1.0.0").with("tools/b.ts", "").with("skills/s/SKILL.md", "").with("actauth/rules.yml", ""),
		"v1.0.0")
	for b.Loop() {
		b.StopTimer()
		w.clearCache()
		b.StartTimer()
		w.fetch(repo.url + "#v1.0.0")
	}
}
