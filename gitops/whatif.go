package gitops

import (
	"fmt"

	"git-loopengine/internal/git"
)

// Adopted returns an ability as `adopt` would leave it, in memory. One that is ours already stays as it is.
func (w *Workspace) Adopted(installed Installed) (Installed, error) {
	if installed.Entry == nil {
		return installed, fmt.Errorf("another installer has removed %s\nclear what is left with `git loopengine remove %s`", installed.Name, installed.Arguments())
	}
	return (&Plan{w: w, tip: installed.Agent.Root}).adoptIfNeeded(installed, "")
}

// WithAbility returns the agent with one ability as published in place of another. Either may be the zero Installed.
func (a *Agent) WithAbility(from, to Installed) (*Agent, error) {
	return a.replace(from.Lock, to.Lock, to.Entry)
}

// FormattedLike returns a published file as the user's formatter writes it, if their own version is formatted.
func (w *Workspace) FormattedLike(a *Agent, at string, published, ours git.Entry) (git.Entry, error) {
	sides := []git.Stages{{Path: at, Base: published, Ours: ours}}
	err := w.formatSides(a, sides)
	return sides[0].Base, err
}
