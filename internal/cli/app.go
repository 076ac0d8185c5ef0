package cli

import (
	"context"
	"io"
	"os"

	"golang.org/x/term"

	"git-loopengine/gitops"
)

// app is what every command is given: its streams, the shared flags and the repository.
type app struct {
	ctx            context.Context
	stdin          *os.File
	stdout, stderr io.Writer
	// The styles are plain unless the stream is a terminal.
	style, errStyle style

	offline, json bool
	started       bool
	opened        *gitops.Workspace
	pager         io.Closer
}

func newApp(ctx context.Context) *app {
	return &app{ctx: ctx, stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, style: styleFor(os.Stdout), errStyle: styleFor(os.Stderr)}
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd()))
}

// workspace opens the repository around the user's folder, once.
func (a *app) workspace() (w *gitops.Workspace, err error) {
	if a.opened == nil {
		options := gitops.Options{Offline: a.offline, Notify: func(message string) { a.note(message) }}
		if isTerminal(os.Stderr) {
			options.Progress = os.Stderr
		}
		a.opened, err = gitops.Open(a.ctx, options)
	}
	return a.opened, err
}

func (a *app) close() {
	a.endPaging()
	if a.opened != nil {
		a.opened.Close()
	}
}
