package main

import "git-loopengine/ability"

// otherCases has the commands that have no peer, so that a slow one shows.
func otherCases() (cases []benchCase) {
	include := func(command string, j job, shapes ...shape) {
		for _, s := range shapes {
			cases = append(cases, newCase("Other commands", command, s, func(b *bench) (contender, []peer) {
				return j(b.project(s)), nil
			}))
		}
	}
	printing := func(args string, texts ...string) job {
		return func(p *project) contender { return p.reporting(words(args), texts...).cold() }
	}
	inFirst := " --agent " + firstAgent
	include("version", printing("--version", "loopengine"), usual)
	include("list", listJob, large)
	include("upgrade-oldest", upgradeJob(upgradeOldest(), 1), usual, large)
	include("remove", removeJob, usual, large)
	include("adopt", adoptJob, usual, large)
	include("diff", printing("diff "+oldest.name()+inFirst, edited), usual, large)
	include("diff-upstream", printing("diff --upstream "+oldest.name()+inFirst, oldest.newTool()), usual, large)
	include("patch", printing("patch "+oldest.name()+inFirst, edited, "a/"+oldest.toolFile(0)), usual, large)
	include("outdated", printing("outdated", oldest.name(), newVersion), usual, large)
	include("explain", printing("explain "+oldest.tool(0)+inFirst, "allow", oldest.name()), usual, large)
	include("explain-table", printing("explain"+inFirst, oldest.tool(0), "ask"), usual, large)
	include("env", printing("env", oldest.variable()), usual, large)
	include("check", checkJob("check", true), usual)
	include("review", reviewJob, usual)
	include("log", logJob, usual)
	include("bisect", bisectJob, usual)
	include("env-set", envSetJob, usual)
	include("hooks-install", hooksJob, usual)
	include("merge-driver", mergeJob, usual)
	include("resolve", resolveJob, usual)
	include("memory-recall", recallJob, usual)
	include("new", newJob, usual)
	include("grant", grantJob, usual)
	include("revoke", revokeJob, usual)
	return cases
}

func removeJob(p *project) contender {
	pristine := p.agents[0][1]
	return p.committing(p.generated, loopengine("remove", pristine.name(), "--agent", firstAgent), func() {
		p.lacks(firstDir + "/" + pristine.toolFile(0))
	})
}

func adoptJob(p *project) contender {
	trailers := firstDir + "/" + ability.LockPath(oldest.name())
	p.git("rm", "--quiet", trailers)
	p.commit("Leave an ability as another installer would")
	return p.committing(p.checkpoint(), loopengine("adopt", oldest.name(), "--agent", firstAgent), func() {
		p.holds(trailers, oldest.toolFile(0))
		p.holds(firstDir+"/"+oldest.toolFile(0), edited)
	}).cold()
}

// bisectJob looks for the upgrade that brought a tool, with a test that costs one git process.
func bisectJob(p *project) contender {
	p.run(upgradeOldest()...)
	test := []string{"git", "grep", "--quiet", "found in " + oldVersion, "--", firstDir + "/" + oldest.toolFile(0)}
	return p.reporting(append([]string{"bisect", "--good", p.generated.Head, "--"}, test...), oldest.name(), newVersion)
}

// writing is a command that makes a file which git does not track yet.
func (p *project) writing(args, file, text string) contender {
	return contender{
		folder: p.folder, commands: [][]string{loopengine(words(args)...)}, reset: p.restore, verify: func(string) {
			p.holds(file, text)
		},
	}
}

func envSetJob(p *project) contender {
	const value = "a-token"
	c := p.writing("env set "+oldest.variable()+" --agent "+firstAgent, ".env", value)
	c.stdin = value + "\n"
	return c
}

func hooksJob(p *project) contender {
	return p.writing("hooks install", ".git/hooks/pre-commit", "loopengine")
}

// diverge adds one ability here and one on the branch "side", and returns what verifies their merge.
func (p *project) diverge() (verify func()) {
	theirs, ours := stock[len(stock)-1], stock[len(stock)-2]
	p.loopengine("add", folderSource(p.bench, theirs)(oldVersion), "--agent", firstAgent, "--branch", "side")
	p.loopengine("add", folderSource(p.bench, ours)(oldVersion), "--agent", firstAgent)
	return func() { p.holds(firstDir+"/tools/index.ts", theirs.tool(0), ours.tool(0)) }
}

var mergeSide = words("git merge --no-edit side")

// mergeJob is a plain merge, in which git calls the driver for three files, and then the hook.
func mergeJob(p *project) contender {
	merged := p.diverge()
	p.loopengine("hooks", "install")
	return p.committing(p.checkpoint(), mergeSide, merged)
}

func resolveJob(p *project) contender {
	merged, start := p.diverge(), p.checkpoint()
	return contender{folder: p.folder, commands: [][]string{loopengine("resolve")},
		reset: func() {
			p.rewind(start)
			if p.command(mergeSide...).Run() == nil {
				failf("the merge had no conflict to resolve")
			}
		},
		verify: func(string) {
			p.git("commit", "--no-edit") // refuses while a path is unmerged
			merged()
		},
	}
}

func recallJob(p *project) contender {
	const fact = "Tax is a fifth."
	p.loopengine("memory", "save", fact, "--agent", firstAgent)
	return p.reporting(words("memory recall --agent "+firstAgent), fact)
}

func newJob(p *project) contender {
	return p.writing("new parcels", "parcels/package.json", "parcels")
}

func grantJob(p *project) contender {
	p.addSpecialist()
	return p.committing(p.checkpoint(), grantCommand("grant"), func() { p.holds(grantsFile, specialistScope) })
}

func revokeJob(p *project) contender {
	p.addSpecialist()
	p.run(grantCommand("grant")...)
	return p.committing(p.checkpoint(), grantCommand("revoke"), func() {
		contains("the commit", p.git("show", "--format=", "--", grantsFile), "\n-", specialistScope)
	})
}
