package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"git-loopengine/internal/testenv"
)

// shape is the size of a generated project.
type shape struct {
	name           string
	files, commits int
	// agents has each agent's abilities, in the order of their installs.
	agents [][]pkg
}

var (
	stock = stockPackages("billing", "calendar", "contacts", "coupons", "delivery", "email", "inventory", "invoices",
		"leads", "loyalty",
		"payments", "pricing", "quotes", "refunds", "reports", "returns", "reviews", "search", "surveys", "tickets")
	usual = shape{"usual", 300, 200, [][]pkg{stock[:4], stock[4:7], stock[7:10]}}
	large = shape{"large", 50_000, 20_000, slices.Repeat([][]pkg{stock}, 50)}

	// oldest is the first install in either project. It is edited in firstAgent, and it alone has a newer version.
	oldest     = stock[0]
	firstAgent = agentName(0)
	firstDir   = agentDir(0)
)

func stockPackages(words ...string) (packages []pkg) {
	for i, word := range words {
		packages = append(packages, pkg{word, 4 + i%3, []int{2000}})
	}
	return packages
}

func agentName(i int) string { return fmt.Sprintf("desk-%02d", i) }
func agentDir(i int) string  { return "agents/" + agentName(i) }

// lastAgent returns the number of the last agent, and its newest ability.
func (s shape) lastAgent() (int, pkg) {
	last := len(s.agents) - 1
	return last, s.agents[last][len(s.agents[last])-1]
}

// change is a commit to be made.
type change struct {
	message string
	files   map[string]string
	// branch, if any, is left at the commit.
	branch string
}

// seedAgent is the example project's agent, under a name that no path or text has by chance.
// Every generated agent is a copy of it.
const seedAgent = "seed-agent"

// forAgent turns a change of the seed agent into the same change of another.
func (c change) forAgent(i int) change {
	rename := strings.NewReplacer(seedAgent, agentName(i)).Replace
	moved := change{rename(c.message), map[string]string{}, rename(c.branch)}
	for name, content := range c.files {
		moved.files[rename(name)] = rename(content)
	}
	return moved
}

// recordInstalls really adds the abilities to the example project, and returns its commits, the first one included.
func (b *bench) recordInstalls(sources string, abilities []pkg) []change {
	seed := b.scratch("seed")
	check(os.CopyFS(seed.dir, os.DirFS(filepath.Join(testenv.Root(), "examples", "project"))))
	seed.replace("agents/support/index.ts", "'support'", "'"+seedAgent+"'")
	check(os.Rename(seed.path("agents/support"), seed.path("agents/"+seedAgent)))
	seed.git("init", "--quiet")
	seed.commit("Add the agent " + seedAgent)
	changes := []change{seed.lastChange("")}
	for _, p := range abilities {
		dir := filepath.Join(sources, p.word)
		b.publish(p, dir, oldVersion)
		seed.loopengine("add", "git+"+fileURL(dir))
		changes = append(changes, seed.lastChange("loopengine/"+seedAgent+"/"+p.name()))
	}
	return changes
}

func (f folder) lastChange(branch string) change {
	c := change{f.git("log", "-1", "--format=%B") + "\n", map[string]string{}, branch}
	for _, name := range strings.Fields(f.git("diff-tree", "-r", "--root", "--name-only", "--no-commit-id", "HEAD")) {
		c.files[name] = f.read(name)
	}
	return c
}

// agentChanges returns the agents' history: abilities arrive in turns, and one in five is then edited.
func (p *project) agentChanges(sources string) (changes []change) {
	recorded := map[string][]change{} // agents that start with the same ability have the same ones
	for step := range len(p.agents[0]) + 1 {
		for i, abilities := range p.agents {
			if step > len(abilities) {
				continue
			}
			if recorded[abilities[0].word] == nil {
				recorded[abilities[0].word] = p.recordInstalls(sources, abilities)
			}
			install := recorded[abilities[0].word][step].forAgent(i)
			changes = append(changes, install)
			if step > 0 && (i+step)%5 == 1 {
				file := agentDir(i) + "/" + abilities[step-1].toolFile(0)
				content := strings.Replace(install.files[file], unedited, edited+" // for "+agentName(i), 1)
				changes = append(changes, change{
					message: "Wait longer in " + agentName(i), files: map[string]string{file: content},
				})
			}
		}
	}
	return changes
}

func sourceFile(n, revision int) (name, content string) {
	return fmt.Sprintf("src/area-%d/module-%d/file-%d.ts", n/1000, n/25%40, n),
		fmt.Sprintf("export const revision%d = %d\n/*\n%s*/\n", n, revision, prose(fmt.Sprint("file ", n), 500))
}

// generate makes the repository, with the agents' commits spread evenly among others. It ends up
// as a fresh clone would be: one pack, packed refs, no commit-graph.
func (p *project) generate(sources string) {
	changes := p.agentChanges(sources)
	p.publish(oldest, filepath.Join(sources, oldest.word), newVersion)
	agentFiles := map[string]string{}
	for _, c := range changes {
		maps.Copy(agentFiles, c.files)
	}
	otherFiles := p.files - len(agentFiles)
	first := change{message: "Start the project", files: map[string]string{}}
	for n := range otherFiles {
		name, content := sourceFile(n, 0)
		first.files[name] = content
	}
	var stream bytes.Buffer
	first.writeTo(&stream, 0)
	for n, next := 1, 0; n < p.commits; n++ {
		if next*p.commits < n*len(changes) {
			changes[next].writeTo(&stream, n)
			next++
		} else {
			name, content := sourceFile(n*7919%otherFiles, n)
			change{message: "Revise " + name, files: map[string]string{name: content}}.writeTo(&stream, n)
		}
	}
	p.git("init", "--quiet")
	importer := p.command("git", "fast-import", "--quiet")
	importer.Stdin = &stream
	output(importer)
	p.git("repack", "-adfq")
	p.git("pack-refs", "--all")
	p.git("reset", "--quiet", "--hard")
}

// writeTo writes the change as the nth commit of a fast-import stream.
func (c change) writeTo(stream *bytes.Buffer, n int) {
	const start, hour = 1_600_000_000, 3600
	fmt.Fprintf(stream, "commit refs/heads/main\nmark :%d\ncommitter Test <test@example.test> %d +0000\ndata %d\n%s\n",
		n+1, start+n*hour, len(c.message), c.message)
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		fmt.Fprintf(stream, "M 100644 inline %s\ndata %d\n%s\n", name, len(c.files[name]), c.files[name])
	}
	if c.branch != "" {
		fmt.Fprintf(stream, "reset refs/heads/%s\nfrom :%d\n", c.branch, n+1)
	}
}
