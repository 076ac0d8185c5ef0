package source_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"git-loopengine/ability/source"
	"git-loopengine/internal/git"
	"git-loopengine/internal/testenv"
)

func TestRelativePathIsRecordedFromTheProject(t *testing.T) {
	w := newWorld(t)
	w.repository("vendor/my orders").commit(orders("1.0.0"))
	f := source.NewFetcher(source.Options{
		Project: w.dir, Cwd: filepath.Join(w.dir, "agents", "support"), Git: git.Remote{},
	})
	defer f.Close()
	for typed, recorded := range map[string]string{
		"../../vendor/my orders/":              "./vendor/my orders",
		"file:../../vendor/my orders":          "file:./vendor/my orders",
		"git+file:../../vendor/my orders#main": "git+file:./vendor/my%20orders#main",
	} {
		p, err := f.Fetch(t.Context(), typed)
		check(t, err)
		equal(t, p.Spec, recorded)
		equal(t, p.Local, true)
		_, err = f.FetchVerified(t.Context(), p.Pin)
		check(t, err)
		again, err := f.FetchRecorded(t.Context(), p.Spec)
		check(t, err)
		equal(t, again.Pin, p.Pin)
	}
}

func TestDigestIsAsDocumented(t *testing.T) {
	w := newWorld(t)
	manifest := orders("1.0.0")["package.json"]
	files{"package.json": manifest, "a/run*": "x"}.write(t, filepath.Join(w.dir, "p"))
	sum := sha256.Sum256(fmt.Appendf(nil, "755 %x a/run\x00644 %x package.json\x00",
		sha256.Sum256([]byte("x")), sha256.Sum256([]byte(manifest))))
	equal(t, w.fetch("./p").Integrity, "sha256-"+base64.StdEncoding.EncodeToString(sum[:]))
}

func TestFolderThatMovesOn(t *testing.T) {
	w := newWorld(t)
	dir := orders("1.0.0").write(t, filepath.Join(w.dir, "p"))
	pin := w.fetch("./p").Pin
	equal(t, w.upgrade(pin), "none")

	files{"tools/a.ts": "changed"}.write(t, dir)
	equal(t, w.upgrade(pin), "1.0.0 ./p")
	equal(t, w.available(pin), source.Available{Wanted: "1.0.0", Latest: "1.0.0", Changed: true})
	equal(t, contents(t, w.pinned(pin)), orders("1.0.0"))
	_, err := w.fetcher().FetchVerified(t.Context(), pin)
	equal(t, errors.Is(err, source.ErrChanged), true)

	orders("0.9.0").write(t, dir)
	equal(t, w.upgrade(pin), "none")

	w.clearCache()
	check(t, os.RemoveAll(dir))
	_, err = w.fetcher().FetchPinned(t.Context(), pin)
	fails(t, err, "does not exist")
	equal(t, errors.Is(err, source.ErrChanged), false)
}

func TestPackageJSON(t *testing.T) {
	w := newWorld(t)
	for content, reason := range map[string]string{
		"{\n\"name\": \"p\",\n}":         "package.json:3: not valid JSON",
		"":                               "package.json:1: not valid JSON",
		"[]":                             "not a JSON object",
		`{"Name":"p","version":"1.0.0"}`: `"name" is missing`,
		"{\n\"name\":\"../p\"}":          `package.json:2: "name" must be`,
		`{"name":"p\nAbility: x","version":"1.0.0"}`:        `"name" must be`,
		`{"name":"p","version":"1.0"}`:                      `"version" must be`,
		`{"name":"p","version":"1.0.0+\nAbility: x"}`:       `"version" must be`,
		`{"name":"p","version":"1.0.0","files":"tools"}`:    `"files" must be a list`,
		strings.Repeat(" ", source.MaxConfigBytes+1) + "{}": "limit of 4 MiB",
	} {
		files{"p/package.json": content}.write(t, w.dir)
		_ = w.refuses("./p", reason)
	}
	files{"p/package.json": "\uFEFF{\r\n" +
		"\"name\":\"Old_Name\",\"version\":\"v1.0.0+7\",\"browser\":{},\"scripts\":null}"}.write(t, w.dir)
	p := w.fetch("./p")
	equal(t, p.Name+" "+p.Version, "Old_Name 1.0.0+7")
}

func TestTarballKeepsOnlyRegularFilesInside(t *testing.T) {
	w := newWorld(t)
	data := orders("1.0.0").under("anything").tarball(t,
		tar.Header{Name: "anything/link", Typeflag: tar.TypeSymlink, Linkname: "/etc"},
		tar.Header{Name: "anything/hard", Typeflag: tar.TypeLink, Linkname: "anything/package.json"},
		tar.Header{Name: "anything/pipe", Typeflag: tar.TypeFifo},
		tar.Header{Name: "anything/../../out"},
		tar.Header{Name: "/absolute"},
		tar.Header{Name: "anything/empty/", Typeflag: tar.TypeDir},
		tar.Header{Name: "anything/tools/a.ts", Mode: 0o755},
	)
	files{"p.tgz": string(data)}.write(t, w.dir)
	p := w.fetch("p.tgz")
	equal(t, contents(t, p), files{"package.json": orders("1.0.0")["package.json"], "tools/a.ts*": ""})
	equal(t, p.Skipped, []source.Skipped{
		{Path: "link", Reason: source.SkippedLink}, {Path: "hard", Reason: source.SkippedLink}, {
			Path: "pipe", Reason: source.SkippedSpecial,
		},
		{Path: "../../out", Reason: source.SkippedUnsafe}, {Path: "/absolute", Reason: source.SkippedUnsafe},
	})
	equal(t, p.Integrity, testenv.Integrity(data))

	files{
		"cut.tgz":  string(data[:len(data)-5]),
		"page.tgz": "<html>Sign in</html>",
		"both.tgz": string(orders("1.0.0").with("tools", "").under("package").tarball(t)),
	}.write(t, w.dir)
	_ = w.refuses("cut.tgz", "damaged or cut short")
	_ = w.refuses("page.tgz", "neither a tarball nor a zip")
	_ = w.refuses("both.tgz", `"tools" is both a file and a folder`)
}

func (content files) zip(t testing.TB) string {
	var out strings.Builder
	archive := zip.NewWriter(&out)
	for name, text := range content {
		file, err := archive.CreateHeader(&zip.FileHeader{Name: name})
		check(t, err)
		_, err = io.WriteString(file, text)
		check(t, err)
	}
	check(t, archive.Close())
	return out.String()
}

func TestZipSubfolderAndChecksum(t *testing.T) {
	w := newWorld(t)
	want, nested := orders("1.0.0"),
		orders("1.0.0").under("repo-main/packages/orders").with("repo-main/package.json", "{}")
	flat := want.zip(t)
	files{
		"flat.zip":   flat,
		"rotten.zip": strings.Replace(flat, "// 1.0.0", "// 6.6.6", 1),
		"mac.zip":    want.under("orders").with("__MACOSX/orders/._package.json", "").zip(t),
		"windows.zip": files{`o\package.json`: want["package.json"], `o\tools\`: "",
			`o\tools\a.ts`: want["tools/a.ts"]}.zip(t),
		"repo.zip": nested.zip(t),
		"repo.tgz": string(nested.tarball(t)),
		"two.zip":  want.under("a").with("b/package.json", "").zip(t),
	}.write(t, w.dir)
	checked := fmt.Sprintf("./flat.zip?checksum=sha256:%x", sha256.Sum256([]byte(flat)))
	for _, spec := range []string{"./flat.zip", checked, "./mac.zip", "./windows.zip", "./repo.zip//packages/orders",
		"./repo.tgz//repo-*/packages/orders", "./two.zip//a"} {
		p := w.fetch(spec)
		equal(t, p.Spec, spec)
		equal(t, contents(t, p), want)
		equal(t, source.Held(p.Pin), spec == checked)
		w.clearCache()
		w.pinned(p.Pin)
	}
	_ = w.refuses("./rotten.zip", "damaged")
	_ = w.refuses("./two.zip", "hold a package")
	_ = w.refuses("./repo.zip//nowhere", `no package.json in "nowhere"`)
	_ = w.refuses(strings.Replace(checked, "flat", "mac", 1), "does not match its checksum")
	_ = w.refuses("./flat.zip?checksum=sha256:00", "the checksum must be")
}

// allocated returns the bytes that run allocates, which bounds the memory that it holds.
func allocated(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestLimits(t *testing.T) {
	w := newWorld(t)
	valid := orders("1.0.0").under("package")
	many := make([]tar.Header, source.MaxFiles)
	for i := range many {
		many[i].Name = fmt.Sprint("package/", i)
	}
	var zeros, bombZip bytes.Buffer
	compressed := gzip.NewWriter(&zeros)
	_, _ = compressed.Write(make([]byte, 1<<20))
	check(t, compressed.Close())
	archive := zip.NewWriter(&bombZip)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "big", Method: zip.Deflate, UncompressedSize64: 1 << 63})
	check(t, errors.Join(err, archive.Close()))
	files{
		"big.tgz":     string(valid.tarball(t, tar.Header{Name: "package/big", Size: 1 << 40})),
		"padding.tgz": string(valid.tarball(t)) + strings.Repeat(zeros.String(), 4096),
		"many.tgz":    string(valid.tarball(t, many...)),
		"long.tgz":    string(valid.tarball(t, tar.Header{Name: strings.Repeat("a/", 600) + "a"})),
		"big.zip":     bombZip.String(),
	}.write(t, w.dir)
	orders("1.0.0").with("big", "").write(t, filepath.Join(w.dir, "big"))
	check(t, os.Truncate(filepath.Join(w.dir, "big", "big"), source.MaxUnpackedBytes))
	orders("1.0.0").with(".npmignore", strings.Repeat("{a,b}", 40)).write(t, filepath.Join(w.dir, "braces"))

	for spec, reason := range map[string]string{
		"big.tgz": "256 MiB", "padding.tgz": "256 MiB", "./big.zip": "256 MiB", "./big": "256 MiB",
		"many.tgz": "20000 files", "long.tgz": "1024 bytes", "./braces": "1024 alternatives",
	} {
		if used := allocated(func() { _ = w.refuses(spec, reason) }); used > 48<<20 {
			t.Errorf("refusing %s allocated %d MiB", spec, used>>20)
		}
	}
}

func TestLargeFileIsStreamed(t *testing.T) {
	w := newWorld(t)
	repo := w.repository("p")
	repo.commit(orders("1.0.0").with("big", strings.Repeat("x", 24<<20)))
	for _, spec := range []string{"./p", repo.url} {
		if used := allocated(func() { w.pinned(w.fetch(spec).Pin) }); used > 4<<20 {
			t.Errorf("%s allocated %d MiB", spec, used>>20)
		}
	}
}

func TestDamagedCacheHealsAndSaysSo(t *testing.T) {
	w := newWorld(t)
	orders("1.0.0").write(t, filepath.Join(w.dir, "p"))
	pin := w.fetch("./p").Pin
	entries, _ := filepath.Glob(filepath.Join(w.cache, "v1", "package-*"))
	intact, err := os.ReadFile(entries[0])
	check(t, err)
	damages := [][]byte{nil, intact[:len(intact)/2]}
	for at := 0; at < len(intact); at += 7 {
		flipped := bytes.Clone(intact)
		flipped[at] ^= 1
		damages = append(damages, flipped)
	}
	for _, damaged := range damages {
		check(t, os.WriteFile(entries[0], damaged, 0o600))
		p := w.pinned(pin)
		equal(t, contents(t, p), orders("1.0.0"))
		equal(t, p.Notes, []string{"the cached copy of @acme/orders 1.0.0 was damaged, so it was fetched again"})
		equal(t, w.pinned(pin).Notes, nil)
	}
}

func TestCacheIsPrivateAndOptional(t *testing.T) {
	w := newWorld(t)
	orders("1.0.0").write(t, filepath.Join(w.dir, "p"))
	w.fetch("./p")
	if info, err := os.Stat(w.cache); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
		t.Errorf("the cache is %v, %v", info, err)
	}
	t.Setenv("LOOPENGINE_CACHE", filepath.Join(w.dir, "p", "package.json", "cannot exist"))
	equal(t, contents(t, w.fetch("./p")), orders("1.0.0"))
}

func TestFetchersShareACache(t *testing.T) {
	w := newWorld(t)
	want := orders("1.0.0")
	// The same files, laid out differently, compete for one entry.
	specs := []string{"./p", "./p.zip", "./p.tgz//p"}
	want.under("p").with("p.zip", want.zip(t)).with("p.tgz",
		string(want.under("p").with("outside", "padding").tarball(t))).write(t, w.dir)
	for range 10 {
		w.clearCache()
		var all sync.WaitGroup
		for i := range 6 {
			all.Go(func() {
				p := w.fetch(specs[i%len(specs)])
				equal(t, contents(t, p), want)
				equal(t, p.Notes, nil)
			})
		}
		all.Wait()
	}
}

func BenchmarkManyFiles(b *testing.B) {
	w := newWorld(b)
	content := orders("1.0.0")
	for i := range 5000 {
		content[fmt.Sprintf("skills/s/assets/%d/%d.md", i/100, i)] = strings.Repeat(fmt.Sprintln("line", i), 100)
	}
	w.repository("p").commit(content)
	files{"p.tgz": string(content.under("package").tarball(b))}.write(b, w.dir)
	for name, spec := range map[string]string{"folder": "./p", "git": "git+file:./p", "tarball": "p.tgz"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				w.clearCache()
				w.fetch(spec)
			}
		})
	}
}
