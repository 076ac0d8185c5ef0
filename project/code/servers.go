package code

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/files"
	"git-loopengine/internal/program"
	"git-loopengine/internal/typescript"
)

func (c *Code) addServers(servers []specialist.Server) {
	add := func(name, cwd string, words ...string) {
		start := &edges{}
		c.addCommand(start, path.Join(c.Project, cwd), words, true)
		c.Parts[Part{Server, name}] = c.closure(start, nil)
	}
	for _, s := range servers {
		add(s.Name, s.Cwd, s.Words()...)
	}
	recorded, _ := c.Record() // one that does not parse is reported as such
	for _, name := range recorded.Names() {
		if entry, _ := recorded.Get(name); entry.MCP != nil {
			add("of "+name, "", ability.ServerOf(entry.MCP).Words()...)
		}
	}
	if gateway, _ := c.Gateway(); len(gateway.Programs) > 0 {
		add("of the gateway", "", gateway.Programs...)
	}
}

// entryFiles mark a folder as a program. Any other folder among a server's arguments is what it serves.
var entryFiles = strings.Fields("package.json index.js index.ts index.mjs pyproject.toml __main__.py main.py go.mod " +
	"main.go Cargo.toml")

// addCommand adds what the words of a command line may run, from a folder.
func (c *Code) addCommand(start *edges, dir string, words []string, withScripts bool) {
	home, manifest := c.Snapshot.NearestManifest(dir)
	for i, word := range words {
		paths := append(files.PathsIn(word), word)
		if i > 0 && words[i-1] == "-m" {
			paths = program.PythonFiles(word)
			for _, each := range paths {
				paths = append(paths, "src/"+each)
			}
		}
		named := &edges{}
		c.addNamed(named, dir, paths)
		start.certain = append(start.certain, named.named...)
		if at := path.Join(dir, word); len(named.named) == 0 && fs.ValidPath(at) && word != "" {
			start.certain = append(start.certain, c.sourcesOf(at)...)
		}
		if manifest.Specs(word) != nil {
			start.packages = append(start.packages, Package{word, home})
		}
		script := manifest.Scripts[word]
		if script != "" && withScripts && slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, words[0]) {
			c.addCommand(start, home, strings.Fields(script), false)
		}
	}
}

// sourcesOf returns the code of a program that is a folder, or that is built and so not committed.
func (c *Code) sourcesOf(at string) []string {
	isProgram := func(dir string) bool {
		return !files.Within(c.Path(""), dir) &&
			slices.ContainsFunc(entryFiles, func(name string) bool { return c.Snapshot.Has(path.Join(dir, name)) })
	}
	if !typescript.IsScript(at) {
		if isProgram(at) {
			return c.codeAt(at)
		}
		return nil
	}
	dirs := files.Upward(files.Parent(at))
	if i := slices.IndexFunc(dirs, isProgram); i >= 0 {
		return c.codeAt(dirs[i])
	}
	stem := func(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }
	return slices.DeleteFunc(c.codeAt(c.Project), func(name string) bool {
		return stem(name) != stem(at) || files.Within(name, path.Join(c.Project, agent.AgentsDir)) ||
			strings.Contains(at, "node_modules")
	})
}
