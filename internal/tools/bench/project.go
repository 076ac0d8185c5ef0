package main

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// project is a generated repository that cases change and put back.
type project struct {
	folder
	shape
	generated checkpoint
	// settled is the time that settle last gave to files.
	settled time.Time
}

// checkpoint is a state to go back to.
type checkpoint struct {
	Head string
	// GitDir has every file and folder below .git. Content is kept where it can change: not for objects.
	GitDir map[string][]byte
}

// project returns the repository of that shape as it was generated, for the current case.
func (b *bench) project(s shape) *project {
	p := b.projects[s.name]
	if p == nil {
		fixture := b.in(b.fixture(s.name, func(dir string) {
			p := &project{folder: b.in(emptied(filepath.Join(dir, "project"))), shape: s}
			p.generate(filepath.Join(dir, "sources"))
			p.settle(p.git("ls-files", "-z"))
			b.in(dir).write("checkpoint.json", string(must(json.Marshal(p.snapshot()))))
		}))
		p = &project{folder: b.in(fixture.path("project")), shape: s}
		check(json.Unmarshal([]byte(fixture.read("checkpoint.json")), &p.generated))
		b.projects[s.name] = p
		p.restore() // an earlier run may have been interrupted
	}
	b.afterCase(p.restore)
	return p
}

func (p *project) restore() {
	check(os.RemoveAll(p.path(".git/index.lock")))
	p.git("clean", "-fdxq")
	p.rewind(p.generated)
}

// checkpoint records the state that a case has set up.
func (p *project) checkpoint() checkpoint {
	p.settle(p.differing(p.generated))
	return p.snapshot()
}

func (p *project) snapshot() checkpoint {
	c := checkpoint{Head: p.head(), GitDir: map[string][]byte{}}
	p.walkGitDir(func(name string, entry fs.DirEntry) {
		c.GitDir[name] = nil
		if !entry.IsDir() && name != ".git/index" && !strings.HasPrefix(name, ".git/objects/") {
			c.GitDir[name] = []byte(p.read(name))
		}
	})
	return c
}

func (p *project) walkGitDir(visit func(name string, entry fs.DirEntry)) {
	check(fs.WalkDir(os.DirFS(p.dir), ".git", func(name string, entry fs.DirEntry, err error) error {
		if err == nil {
			visit(name, entry)
		}
		return err
	}))
}

// rewind puts back HEAD, the index, the work tree and all else in .git.
func (p *project) rewind(to checkpoint) {
	changed := p.differing(to)
	p.git("reset", "--quiet", "--hard", to.Head)
	p.settle(changed)
	p.forget(to)
}

// forget puts back refs and caches, and deletes newer objects, so that each run has to write its own.
func (p *project) forget(since checkpoint) {
	var newer []string
	p.walkGitDir(func(name string, _ fs.DirEntry) {
		if _, known := since.GitDir[name]; !known {
			newer = append(newer, name)
		}
	})
	for _, name := range newer {
		check(os.RemoveAll(p.path(name)))
	}
	for name, content := range since.GitDir {
		if now, _ := os.ReadFile(p.path(name)); content != nil && string(now) != string(content) {
			p.write(name, string(content))
		}
	}
}

// differing lists the tracked files that are not as in a checkpoint, each ended by NUL.
func (p *project) differing(from checkpoint) string {
	return p.git("diff-index", "--name-only", "-z", from.Head)
}

// settle backdates files that were just written, and refreshes the index. Git does not trust the
// stat data of a file as young as the index, and would read it again in the timed run.
func (p *project) settle(files string) {
	// Never the same second twice, or git would miss an edit that keeps a file's size.
	p.settled = cmp.Or(p.settled, time.Now().Add(-time.Hour)).Add(-time.Second)
	for name := range strings.SplitSeq(files, "\x00") {
		if err := os.Chtimes(p.path(name), p.settled, p.settled); !os.IsNotExist(err) {
			check(err)
		}
	}
	p.git("update-index", "-q", "--refresh")
}

// committing is a command that starts from a checkpoint, and must leave its work committed.
func (p *project) committing(start checkpoint, args []string, verify func()) contender {
	return contender{folder: p.folder, commands: [][]string{args}, reset: func() { p.rewind(start) },
		verify: func(string) {
			verify()
			if p.head() == start.Head {
				failf("%s made no commit", strings.Join(args, " "))
			}
			if left := p.git("status", "--porcelain", "--", "agents", subtreeDir); left != "" {
				failf("%s did not commit:\n%.1000s", strings.Join(args, " "), left)
			}
		}}
}

// reporting is a command of ours that leaves the work tree alone, and must print the texts.
// Each run finds .git, and so the caches in it, as they are now.
func (p *project) reporting(args []string, texts ...string) contender {
	start := p.checkpoint()
	return contender{folder: p.folder, commands: [][]string{loopengine(args...)}, reset: func() {
		p.forget(start)
	}, verify: prints(texts...)}
}

// cold makes each run start with empty download caches.
func (c contender) cold() contender {
	reset := c.reset
	c.reset = func() {
		reset()
		c.emptyCaches()
	}
	return c
}
