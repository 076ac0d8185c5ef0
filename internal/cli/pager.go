package cli

import (
	"io"
	"os"

	"git-loopengine/internal/git"
)

// page sends the rest of standard output through the user's pager, if it goes to a terminal.
// Call it when the result is ready: hints that come later would be drawn over.
func (a *app) page() {
	if a.json || a.in == nil || a.stdout != io.Writer(os.Stdout) || !isTerminal(os.Stdout) {
		return
	}
	// Without a pager the output is still whole, so a failure to start one is no error.
	if pager, err := git.Pager(a.in.Locator.Repo, os.Stdout, os.Stderr); err == nil && pager != nil {
		a.stdout, a.pager = pager, pager
	}
}

// endPaging waits until the user has left the pager.
func (a *app) endPaging() {
	if a.pager != nil {
		_ = a.pager.Close()
		a.stdout, a.pager = os.Stdout, nil
	}
}
