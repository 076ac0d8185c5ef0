package source_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"git-loopengine/ability/source"
	"git-loopengine/internal/git"
	"git-loopengine/internal/testenv"
)

// files maps a path to its content. As in `ls -F`, a final * marks an executable and a final @ a link.
type files map[string]string

func orders(version string) files {
	return files{
		"package.json": fmt.Sprintf(`{"name":"@acme/orders","version":%q}`, version), "tools/a.ts": "// " + version,
	}
}

func (content files) with(name, text string) files {
	content[name] = text
	return content
}

func (content files) under(dir string) files {
	moved := files{}
	for name, text := range content {
		moved[dir+"/"+name] = text
	}
	return moved
}

func (content files) write(t testing.TB, dir string) string {
	t.Helper()
	for name, text := range content {
		target := filepath.Join(dir, strings.TrimRight(name, "*@"))
		check(t, os.MkdirAll(filepath.Dir(target), 0o755))
		switch name[len(name)-1] {
		case '@':
			check(t, os.Symlink(text, target))
		case '*':
			check(t, os.WriteFile(target, []byte(text), 0o755))
		default:
			check(t, os.WriteFile(target, []byte(text), 0o644))
		}
	}
	return dir
}

// tarball packs the files under the names given, followed by the extra entries.
func (content files) tarball(t testing.TB, extra ...tar.Header) []byte {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	for _, name := range slices.Sorted(maps.Keys(content)) {
		check(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content[name]))}))
		_, err := archive.Write([]byte(content[name]))
		check(t, err)
	}
	for _, header := range extra {
		check(t, archive.WriteHeader(&header))
	}
	_ = archive.Close() // an extra entry may announce content that it does not have
	check(t, compressed.Close())
	return out.Bytes()
}

// world is a project with a home, a cache and a temporary folder of its own.
type world struct {
	t                testing.TB
	dir, home, cache string
	offline          bool
	// notices are what the user was told while waiting.
	notices []string
}

func newWorld(t testing.TB) *world {
	w := &world{t: t, home: testenv.Isolate(t), dir: t.TempDir()}
	w.cache = os.Getenv("LOOPENGINE_CACHE")
	t.Setenv("npm_config_registry", "")
	w.npmrc("registry=http://127.0.0.1:1/")
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	// Every test thereby shows that nothing temporary outlives its fetchers.
	t.Cleanup(func() {
		for _, dir := range []string{temp, filepath.Join(w.cache, "v1", "tmp")} {
			if left, _ := filepath.Glob(filepath.Join(dir, "git-loopengine-*")); left != nil {
				t.Errorf("left behind: %q", left)
			}
		}
	})
	return w
}

func (w *world) npmrc(lines ...string) {
	files{".npmrc": strings.Join(lines, "\n")}.write(w.t, w.dir)
}

// fetcher stands for one run of the program.
func (w *world) fetcher() *source.Fetcher {
	f := source.NewFetcher(source.Options{
		Project: w.dir, Cwd: w.dir, Offline: w.offline, Git: git.Remote{}, Notify: func(notice string) {
			w.notices = append(w.notices, notice)
		},
	})
	w.t.Cleanup(func() { check(w.t, f.Close()) })
	return f
}

func (w *world) fetch(spec string) *source.Package {
	w.t.Helper()
	p, err := w.fetcher().Fetch(w.t.Context(), spec)
	check(w.t, err)
	return p
}

func (w *world) refuses(spec, reason string) error {
	w.t.Helper()
	_, err := w.fetcher().Fetch(w.t.Context(), spec)
	fails(w.t, err, reason)
	return err
}

func (w *world) pinned(pin source.Pin) *source.Package {
	w.t.Helper()
	p, err := w.fetcher().FetchPinned(w.t.Context(), pin)
	check(w.t, err)
	equal(w.t, p.Pin, pin)
	return p
}

// upgrade describes the upgrade of a pin as "version spec", or as "none".
func (w *world) upgrade(pin source.Pin) string {
	w.t.Helper()
	p, err := w.fetcher().FetchUpgrade(w.t.Context(), pin)
	check(w.t, err)
	if p == nil {
		return "none"
	}
	return strings.Join(append([]string{p.Version, p.Spec}, p.Notes...), " ")
}

func (w *world) available(pin source.Pin) source.Available {
	w.t.Helper()
	offer, err := w.fetcher().Available(w.t.Context(), pin)
	check(w.t, err)
	return offer
}

func (w *world) clearCache() {
	check(w.t, os.RemoveAll(w.cache))
}

// keepsSecret looks for the secret in the cache and in what would be recorded or shown.
func (w *world) keepsSecret(secret string, shown ...any) {
	w.t.Helper()
	if text := fmt.Sprint(shown...); strings.Contains(text, secret) {
		w.t.Errorf("the secret is in %s", text)
	}
	_ = filepath.WalkDir(w.cache, func(name string, _ fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(name); strings.Contains(name+string(data), secret) {
			w.t.Errorf("the secret is in %s", name)
		}
		return nil
	})
}

type repository struct {
	t        testing.TB
	dir, url string
}

func (w *world) repository(name string, initOptions ...string) repository {
	r := repository{t: w.t, dir: filepath.Join(w.dir, name)}
	r.url = "git+file://" + filepath.ToSlash(r.dir)
	check(w.t, os.MkdirAll(r.dir, 0o755))
	r.git(append([]string{"init", "-b", "main"}, initOptions...)...)
	return r
}

func (r repository) git(args ...string) string {
	r.t.Helper()
	out, err := exec.Command("git", append([]string{"-C", r.dir}, args...)...).CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// commit returns the id of a new commit, on which it puts annotated tags.
func (r repository) commit(content files, tags ...string) string {
	r.t.Helper()
	content.write(r.t, r.dir)
	r.git("add", "-A")
	r.git("commit", "--allow-empty", "-m", "release")
	for _, tag := range tags {
		r.git("tag", "-f", "-m", tag, tag)
	}
	return r.git("rev-parse", "HEAD")
}

func paths(p *source.Package) (all []string) {
	for _, file := range p.Files {
		all = append(all, file.Path)
	}
	return all
}

func contents(t testing.TB, p *source.Package) files {
	t.Helper()
	content := files{}
	for _, file := range p.Files {
		data, err := file.Bytes()
		check(t, err)
		if file.Executable {
			file.Path += "*"
		}
		content[file.Path] = string(data)
	}
	return content
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fails(t testing.TB, err error, reason string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), reason) {
		t.Errorf("got the error %v, want one with %q", err, reason)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}
