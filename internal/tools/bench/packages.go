package main

import (
	_ "embed"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"git-loopengine/internal/testenv"
)

//go:embed tool.ts.tmpl
var toolTemplate string

const (
	oldVersion = "1.0.0"
	newVersion = "1.1.0"
	// A hand edit is near the top of a tool, and upstream's change near the bottom.
	unedited, edited = "TIMEOUT_MS = 5000", "TIMEOUT_MS = 9000"
)

var versions = []string{oldVersion, newVersion}

// pkg is a generated ability. Its new version changes two tools and the skill, and adds a tool.
type pkg struct {
	// word is the ability's short name, and starts the name of each tool.
	word  string
	tools int
	// assets are the sizes of the skill's other files. Those of a MiB or more do not compress.
	assets []int
}

var (
	usualPackage = pkg{"orders", 5, []int{2000}}
	manyFiles    = pkg{"manuals", 5, slices.Repeat([]int{2000}, 5000)}
	manyBytes    = pkg{"catalogue", 5, append(slices.Repeat([]int{4 * mib}, 25), 100*mib)}
)

func (p pkg) name() string     { return "@acme/" + p.word }
func (p pkg) variable() string { return strings.ToUpper(p.word) + "_TOKEN" }

var verbs = []string{"find", "list", "create", "update", "cancel", "export", "archive"}

func (p pkg) tool(i int) string     { return p.word + "_" + verbs[i] }
func (p pkg) toolFile(i int) string { return "tools/" + p.tool(i) + ".ts" }
func (p pkg) newTool() string       { return p.tool(p.tools) }

func (p pkg) assetFile(i int) string {
	if p.assets[i] >= mib {
		return fmt.Sprintf("skills/%s/data/%d.bin", p.word, i)
	}
	return fmt.Sprintf("skills/%s/part-%d/page-%d.md", p.word, i/100, i)
}

// write puts one version into dir, over any older one.
func (p pkg) write(dir, version string) {
	files := map[string]string{
		"package.json": fmt.Sprintf("{\n  \"name\": %q,\n  \"version\": %q,\n"+
			"  \"type\": \"module\"\n}\n", p.name(), version),
		"skills/" + p.word + "/SKILL.md": fmt.Sprintf("---\ndescription: How to work with %s %s.\n---\n\n%s",
			p.word, version, prose(p.word, 2000)),
	}
	count := p.tools
	if version == newVersion {
		count++
	}
	var paths []string
	for i := range count {
		changedIn := oldVersion
		if i < 2 {
			changedIn = version
		}
		paths = append(paths, `"`+p.toolFile(i)+`"`)
		files[p.toolFile(i)] = strings.NewReplacer("@NAME@", p.tool(i), "@VARIABLE@", p.variable(),
			"@VERSION@", changedIn,
			"@EXPORT@", p.word+strings.ToUpper(verbs[i][:1])+verbs[i][1:]).Replace(toolTemplate)
		files["rules.yml"] += fmt.Sprintf("- name: %s-%s\n  scope: \"*/*\"\n  tool: %s\n  decision: %s\n",
			p.word, verbs[i], p.tool(i), []string{"allow", "ask"}[i%2])
	}
	files["loopengine.ability.json"] = fmt.Sprintf(`{
  "loopengineVersion": ">=0.1.62 <1.0.0",
  "tools": [%s],
  "skills": ["skills/%s"],
  "actauth": "rules.yml",
  "env": [{ "name": %q, "description": "Token of the API", "secret": true }]
}
`, strings.Join(paths, ", "), p.word, p.variable())
	noise := rand.NewChaCha8([32]byte{})
	for i, size := range p.assets {
		if size >= mib {
			files[p.assetFile(i)] = string(must(io.ReadAll(io.LimitReader(noise, int64(size)))))
		} else {
			files[p.assetFile(i)] = prose(p.assetFile(i), size)
		}
	}
	check(testenv.WriteFiles(dir, files))
}

func prose(subject string, size int) string {
	var text strings.Builder
	for step := 1; text.Len() < size; step++ {
		fmt.Fprintf(&text, "%d. Ask the customer what %s should do, then say what happens next.\n", step, subject)
	}
	return text.String()[:size-1] + "\n"
}

// publish commits and tags a version in the repository at dir.
func (b *bench) publish(p pkg, dir, version string) {
	p.write(dir, version)
	repo := b.in(dir)
	repo.git("init", "--quiet")
	repo.commit("Release " + version)
	repo.git("tag", "v"+version)
	repo.git("repack", "-adq")
}

func fileURL(dir string) string {
	return "file:///" + strings.TrimPrefix(filepath.ToSlash(dir), "/")
}

// source makes both versions of a package available, and returns how to name each.
type source func(*bench, pkg) (spec func(version string) string)

func folderSource(b *bench, p pkg) func(string) string {
	dir := b.fixture(p.word+"-folders", func(dir string) {
		for _, version := range versions {
			p.write(filepath.Join(dir, version), version)
		}
	})
	return func(version string) string { return filepath.Join(dir, version) }
}

func (b *bench) repositoryURL(p pkg) string {
	return fileURL(filepath.Join(b.fixture(p.word+"-git", func(dir string) {
		for _, version := range versions {
			b.publish(p, filepath.Join(dir, "repository"), version)
		}
	}), "repository"))
}

func gitSource(b *bench, p pkg) func(string) string {
	url := b.repositoryURL(p)
	return func(version string) string { return "git+" + url + "#v" + version }
}

func (p pkg) tarball(version string) string { return "acme-" + p.word + "-" + version + ".tgz" }

func registrySource(b *bench, p pkg) func(string) string {
	dir := b.fixture(p.word+"-tarballs", func(dir string) {
		for _, version := range versions {
			b.in(dir).run(npmPack(folderSource(b, p)(version))...)
		}
	})
	registry := testenv.NewRegistry(p.name())
	url := b.serve(registry)
	for _, version := range versions {
		registry.Publish(url, version, must(os.ReadFile(filepath.Join(dir, p.tarball(version)))))
	}
	b.setenv("npm_config_registry", url)
	return func(version string) string { return p.name() + "@" + version }
}

func npmPack(spec string) []string { return []string{"npm", "pack", "--ignore-scripts", spec} }

// installed verifies that a version of the package is whole in a folder of the project.
func (p pkg) installed(in folder, dir, version string) {
	in.holds(dir+"/"+p.toolFile(0), "found in "+version)
	if version == newVersion {
		in.holds(dir+"/"+p.toolFile(p.tools), p.newTool())
	}
	for i, size := range p.assets {
		if got := must(os.Stat(in.path(dir + "/" + p.assetFile(i)))).Size(); got != int64(size) {
			failf("%s has %d bytes, not %d", p.assetFile(i), got, size)
		}
	}
}
