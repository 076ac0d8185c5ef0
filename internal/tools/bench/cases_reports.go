package main

import "strings"

// job sets a command up in a project.
type job func(*project) contender

func words(line string) []string { return strings.Fields(line) }

func listJob(p *project) contender {
	last, newest := p.lastAgent()
	return p.reporting(words("list"), agentName(last), newest.name(), "edited")
}

func statusJob(p *project) contender {
	last, newest := p.lastAgent()
	file := agentDir(last) + "/" + newest.toolFile(1)
	p.replace(file, unedited, edited)
	return p.reporting(words("status"), firstDir+"/"+oldest.toolFile(0), file)
}

// checkJob changes one tool of the last agent so that it earns a warning, and stages it. If again
// is set, check has seen the project before that change, as it has wherever the hook is installed.
func checkJob(args string, again bool) job {
	return func(p *project) contender {
		if again {
			// With --new and nothing staged it would read no agent.
			p.loopengine(words(strings.TrimSuffix(args, " --new"))...)
		}
		const variable = "UNDECLARED_TIMEOUT"
		last, newest := p.lastAgent()
		file := agentDir(last) + "/" + newest.toolFile(1)
		p.replace(file, unedited, "TIMEOUT_MS = Number(process.env."+variable+")")
		p.git("add", file)
		return p.reporting(words(args), variable)
	}
}

func reviewJob(p *project) contender {
	p.run(upgradeOldest()...)
	return p.reporting([]string{"review", p.generated.Head + "..HEAD"}, oldest.newTool(), newVersion)
}

func logJob(p *project) contender {
	_, newest := p.lastAgent()
	return p.reporting(words("log"), oldest.name(), newest.name())
}

func logOneJob(p *project) contender {
	return p.reporting([]string{"log", oldest.name(), "--agent", firstAgent}, oldVersion)
}

func upgradeOldest() []string { return loopengine("upgrade", oldest.name(), "--agent", firstAgent) }

// upgradeJob upgrades the oldest install, which the first few agents must then have, edit and all.
func upgradeJob(command []string, agents int) job {
	return func(p *project) contender {
		return p.committing(p.generated, command, func() {
			for i := range agents {
				oldest.installed(p.folder, agentDir(i), newVersion)
			}
			p.holds(firstDir+"/"+oldest.toolFile(0), edited)
		}).cold()
	}
}

// newCase names a case after its command and its project.
func newCase(table, command string, s shape, setUp func(*bench) (contender, []peer)) benchCase {
	c := benchCase{table: table, name: command + "/" + s.name, setUp: setUp}
	if s.name == usual.name {
		c.memoryGoal = usualMemory
	}
	return c
}

func everydayCases() []benchCase {
	besideNode := func(command string, s shape, j job, g goal) benchCase {
		return newCase("Everyday commands", command, s, func(b *bench) (contender, []peer) {
			return j(b.project(s)), []peer{b.nodeStart(g)}
		})
	}
	return []benchCase{
		besideNode("list", usual, listJob, below(1)),
		besideNode("status", usual, statusJob, below(1)),
		besideNode("check-staged", usual, checkJob("check --staged", true), below(1)),
		besideNode("check-staged-first", usual, checkJob("check --staged", false), below(1)),
		besideNode("check-staged", large, checkJob("check --staged", true), atMost(2)),
		besideNode("check-staged-first", large, checkJob("check --staged", false), goal{}),
		besideNode("check-hook", usual, checkJob("check --staged --new", true), below(1)),
		besideNode("check-hook-first", usual, checkJob("check --staged --new", false), below(1)),
		besideNode("check-hook", large, checkJob("check --staged --new", true), atMost(2)),
		besideNode("check-hook-first", large, checkJob("check --staged --new", false), goal{}),
	}
}

func scaleCases() []benchCase {
	const table = "Large against usual"
	besideUsual := func(command string, j job) benchCase {
		return newCase(table, command, large, func(b *bench) (contender, []peer) {
			return j(b.project(large)), []peer{{j(b.project(usual)), "the usual project", atMost(10), true}}
		})
	}
	besideOne := func(command string, args ...string) benchCase {
		return newCase(table, command, large, func(b *bench) (contender, []peer) {
			p := b.project(large)
			one := peer{contender: upgradeJob(upgradeOldest(), 1)(p), label: "one upgrade", goal: atMost(10)}
			return upgradeJob(loopengine(args...), len(p.agents))(p), []peer{one}
		})
	}
	return []benchCase{
		besideUsual("status", statusJob),
		besideUsual("check", checkJob("check", true)),
		besideUsual("check-first", checkJob("check", false)),
		besideUsual("review", reviewJob),
		besideUsual("log", logJob),
		besideUsual("log-ability", logOneJob),
		besideOne("upgrade-all", "upgrade", "--all"),
		besideOne("upgrade-all-named", "upgrade", "--all", oldest.name()),
	}
}
