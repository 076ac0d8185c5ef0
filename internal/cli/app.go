package cli

import (
	"context"
	"io"
	"os"

	"golang.org/x/term"

	"git-loopengine/ability/source"
	"git-loopengine/gitops"
	"git-loopengine/internal/git"
	"git-loopengine/internal/render"
	"git-loopengine/project"
)

// app is what every command is given: its streams, the shared flags and the repository.
type app struct {
	ctx            context.Context
	stdin          *os.File
	stdout, stderr io.Writer
	// The styles are plain unless the stream is a terminal.
	style, errStyle render.Style

	offline, json bool
	started       bool
	// in is nil until the repository has been opened.
	in    *gitops.Installer
	pager io.Closer
}

func newApp(ctx context.Context) *app {
	return &app{
		ctx: ctx, stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, style: styleFor(os.Stdout),
		errStyle: styleFor(os.Stderr),
	}
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd()))
}

// open finds the repository around the user's folder, once, and repairs what an interrupted command left.
func (a *app) open() error {
	if a.in != nil {
		return nil
	}
	l, err := project.Open(a.ctx, ".")
	if err != nil {
		return err
	} else if l.Repo == nil {
		return git.ErrNoRepository
	}
	options := source.Options{Offline: a.offline, Notify: a.note}
	if isTerminal(os.Stderr) {
		options.Progress = os.Stderr
	}
	sources := project.NewSources(l.Repo, options)
	a.in = &gitops.Installer{
		Locator: l, Sources: sources, Formatter: project.Formatter{Sources: sources, Notify: a.note},
	}
	return a.noteRepair(l.Repo.Worktree.Repair())
}

// lock opens the repository, and keeps other commands from changing its work tree until this one ends.
func (a *app) lock() error {
	if err := a.open(); err != nil {
		return err
	}
	return a.noteRepair(a.in.Locator.Repo.Worktree.Lock())
}

func (a *app) noteRepair(repaired string, err error) error {
	if repaired != "" {
		a.note(repaired)
	}
	return err
}

// head opens the repository, and returns the commit that is checked out.
func (a *app) head() (*project.Snapshot, error) {
	if err := a.open(); err != nil {
		return nil, err
	}
	return a.in.Locator.Head()
}

// workTree is head with the uncommitted changes of tracked files.
func (a *app) workTree() (*project.Snapshot, error) {
	head, err := a.head()
	if err != nil {
		return nil, err
	}
	return a.in.Locator.WorkTree(head)
}

// abilities returns those of some names, or all, that a report covers in head or workTree.
func (a *app) abilities(
	snapshot func() (*project.Snapshot, error), agentID string, names []string,
) ([]project.Ability, error) {
	s, err := snapshot()
	if err != nil {
		return nil, err
	}
	return a.in.Locator.Abilities(s, agentID, names...)
}

// shown returns a path of the open repository as the user would type it.
func (a *app) shown(at string) string { return a.in.Locator.Shown(at) }

func (a *app) close() {
	a.endPaging()
	if a.in != nil {
		a.in.Locator.Close()
		a.in.Sources.Close()
	}
}
