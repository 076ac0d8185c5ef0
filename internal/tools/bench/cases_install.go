package main

import (
	"os"
	"strings"
)

const (
	// subtreeDir is where git subtree keeps its copy of the package.
	subtreeDir = "vendor/ability"

	usualMemory, manyBytesMemory = 64, 128 // MiB
)

// The kinds of work that fetch a package.
const (
	adding          = "add"
	upgradePristine = "upgrade-pristine"
	upgradeEdited   = "upgrade-edited"
)

var sources = map[string]source{"folder": folderSource, "git": gitSource, "registry": registrySource}

// install is an add or an upgrade, beside git subtree and npm pack.
type install struct {
	work, source string
	project      shape
	pkg          pkg
	warm         bool
}

func installCases() (cases []benchCase) {
	all := []string{"git", "folder", "registry"}
	include := func(table, size string, memoryGoal int64, base install, from []string, works ...string) {
		cache := "cold"
		if base.warm {
			cache = "warm"
		}
		for _, base.work = range works {
			for _, base.source = range from {
				cases = append(cases, benchCase{
					table, strings.Join([]string{base.work, size, base.source, cache}, "/"), memoryGoal, base.setUp,
				})
			}
		}
	}
	const cold, warm, big = "Add and upgrade", "Add and upgrade, with a warm cache", "Big packages"
	include(cold, usual.name, usualMemory, install{project: usual, pkg: usualPackage}, all, adding, upgradeEdited,
		upgradePristine)
	include(cold, large.name, 0, install{project: large, pkg: usualPackage}, all, adding, upgradeEdited)
	include(warm, usual.name, usualMemory, install{project: usual, pkg: usualPackage, warm: true}, all, adding,
		upgradeEdited)
	include(big, "5000-files", 0, install{project: usual, pkg: manyFiles}, all, adding)
	include(big, "5000-files", 0, install{project: usual, pkg: manyFiles}, []string{"git"}, upgradeEdited)
	include(big, "200-MiB", manyBytesMemory, install{project: usual, pkg: manyBytes}, all, adding)
	include(big, "200-MiB", manyBytesMemory, install{project: usual, pkg: manyBytes}, []string{"registry"},
		upgradeEdited)
	return cases
}

func (i install) setUp(b *bench) (contender, []peer) {
	p, spec := b.project(i.project), sources[i.source](b, i.pkg)
	subtree := func(action, version string) []string {
		return []string{
			"git", "subtree", action, "--squash", "--message", "Take " + version, "--prefix", subtreeDir,
			b.repositoryURL(i.pkg), "v" + version,
		}
	}
	command, fetched := loopengine("add", spec(oldVersion), "--agent", firstAgent), versions[:1]
	action, packLabel := "add", "`npm pack`"
	if i.work != adding {
		// Both copies are installed, so that we and git subtree start from the very same commit.
		p.run(command...)
		copies := []string{firstDir}
		if i.source == "git" {
			p.run(subtree(action, oldVersion)...)
			copies = append(copies, subtreeDir)
		}
		if i.work == upgradeEdited {
			for _, dir := range copies {
				p.replace(dir+"/"+i.pkg.toolFile(0), unedited, edited)
			}
			p.commit("Wait longer")
		}
		command, fetched = loopengine("upgrade", i.pkg.name(), "--agent", firstAgent), versions
		action, packLabel = "pull", "`npm pack` twice"
		if i.source == "folder" {
			command = append(command, "--spec", spec(newVersion))
		}
	}
	start, version := p.checkpoint(), fetched[len(fetched)-1]
	arrived := func(dir string) {
		i.pkg.installed(p.folder, dir, version)
		if i.work == upgradeEdited {
			p.holds(dir+"/"+i.pkg.toolFile(0), edited)
		}
	}
	ours := p.committing(start, command, func() {
		arrived(firstDir)
		p.holds(firstDir+"/tools/index.ts", i.pkg.tool(0))
		p.holds(firstDir+"/actauth.yml", i.pkg.tool(0))
	})
	pack := b.packing(i.pkg, spec, fetched)
	if !i.warm {
		ours, pack = ours.cold(), pack.cold()
	}
	var peers []peer
	if i.source == "git" {
		theirs := p.committing(start, subtree(action, version), func() { arrived(subtreeDir) })
		peers = append(peers, peer{contender: theirs, label: "`git subtree " + action + "`", goal: i.goal(0.5)})
	}
	return ours, append(peers, peer{contender: pack, label: packLabel, goal: i.goal(0.1)})
}

// goal is set for an add, and an upgrade over an edit, of a usual package with a cold cache.
func (i install) goal(ratio float64) goal {
	if i.warm || i.work == upgradePristine || i.pkg.word != usualPackage.word {
		return goal{}
	}
	return atMost(ratio)
}

// packing is the fetch alone of loopengine's own installer.
func (b *bench) packing(p pkg, spec func(string) string, fetched []string) contender {
	c := contender{folder: b.scratch("packed")}
	for _, version := range fetched {
		c.commands = append(c.commands, npmPack(spec(version)))
	}
	c.reset = func() { emptied(c.dir) }
	c.verify = func(string) {
		for _, version := range fetched {
			must(os.Stat(c.path(p.tarball(version))))
		}
	}
	return c
}
