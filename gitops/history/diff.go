package history

import (
	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/gitops"
	"git-loopengine/internal/git"
)

// Diff is an ability's local edits, or what an upgrade would do to it.
type Diff struct {
	Subject
	Version string         `json:"version"`
	Edits   []gitops.Edit  `json:"edits,omitempty"`
	Upgrade *gitops.Result `json:"upgrade,omitempty"`
	// Patch is for people to read, and has the repository's paths.
	Patch string `json:"patch"`
	Error string `json:"error,omitempty"`
}

// Empty says that there is no difference.
func (d Diff) Empty() bool {
	return len(d.Edits) == 0 && d.Upgrade == nil
}

// LocalDiffs compares the abilities of the work tree, all or those named, with what was published.
func LocalDiffs(w *gitops.Workspace, agentID string, names []string) ([]Diff, error) {
	root, err := w.WorkTree()
	if err != nil {
		return nil, err
	}
	agents, err := w.Agents(root, agentID)
	if err != nil {
		return nil, err
	}
	abilities, err := gitops.Abilities(agents, names...)
	if err != nil {
		return nil, err
	}
	return eachDiff(w, abilities, func(installed gitops.Installed, diff *Diff) error { return diff.local(w, installed) })
}

// UpstreamDiffs compares the abilities of HEAD with what an upgrade would make of them. The spec may be "".
func UpstreamDiffs(w *gitops.Workspace, agentID string, names []string, spec string) ([]Diff, error) {
	abilities, err := w.Select(agentID, names, true)
	if err != nil {
		return nil, err
	}
	return eachDiff(w, abilities, func(installed gitops.Installed, diff *Diff) error { return diff.upstream(w, installed, spec) })
}

// eachDiff gives an Error to one of several abilities that fails, and goes on with the rest.
func eachDiff(w *gitops.Workspace, abilities []gitops.Installed, compare func(gitops.Installed, *Diff) error) ([]Diff, error) {
	diffs := make([]Diff, len(abilities))
	for i, installed := range abilities {
		diffs[i] = Diff{Subject: SubjectOf(installed), Version: installed.Pin().Version}
		installed, err := w.Adopted(installed)
		if err == nil {
			err = compare(installed, &diffs[i])
		}
		if err != nil && (len(abilities) == 1 || w.Context().Err() != nil) {
			return nil, err
		} else if err != nil {
			diffs[i].Error = err.Error()
		}
	}
	return diffs, nil
}

func (d *Diff) local(w *gitops.Workspace, installed gitops.Installed) (err error) {
	if d.Edits, err = w.Edits(installed); err != nil || len(d.Edits) == 0 {
		return err
	}
	a := installed.Agent
	if err := w.RestoreBase(installed, ""); err != nil {
		return err
	}
	published, err := a.WithPublished(installed.Lock)
	if err != nil {
		return err
	}
	// Only what was edited is undone, so that the formatter's changes stay out.
	undo := git.Edits{}
	for _, edit := range d.Edits {
		at := a.Path(fileOf(edit))
		if undo[at], err = published.Root.Entry(at); err != nil {
			return err
		}
		if edit.Kind == gitops.EditedFile {
			if err := undoFile(w, a, edit, undo); err != nil {
				return err
			}
		}
	}
	from, err := a.Root.Edit(undo)
	if err != nil {
		return err
	}
	return d.setPatch(w, from, a.Root)
}

// undoFile gives the published file in undo the user's own line ends and formatting, and takes away a file that they added or moved.
func undoFile(w *gitops.Workspace, a *gitops.Agent, edit gitops.Edit, undo git.Edits) error {
	ours, oursAt, err := ourVersion(w, a, edit)
	if err != nil || !ours.Exists() {
		return err
	}
	at := a.Path(edit.Name)
	published := undo[at]
	if undo[oursAt] = (git.Entry{}); edit.Change == gitops.Added {
		return nil
	}
	if published, err = w.InStyleOf(ours, published); err == nil {
		undo[at], err = w.FormattedLike(a, at, published, ours)
	}
	return err
}

// ourVersion returns an edited file and its path in the repository, wherever history shows that the user moved it.
func ourVersion(w *gitops.Workspace, a *gitops.Agent, edit gitops.Edit) (ours git.Entry, at string, err error) {
	at = a.Path(edit.Name)
	if edit.Change == gitops.Deleted {
		if at, err = w.MovedTo(a, a.Path(edit.Name)); err != nil || at == "" {
			return ours, at, err
		}
	}
	ours, err = a.Root.Entry(at)
	return ours, at, err
}

func (d *Diff) upstream(w *gitops.Workspace, installed gitops.Installed, spec string) error {
	pkg, err := w.Successor(installed, gitops.UpgradeOptions{Spec: spec})
	if err != nil || pkg == nil {
		return err
	}
	// Looking is how the user finds out whether to allow them.
	change, err := w.Compute(installed, pkg, gitops.InstallOptions{AllowForeignRules: true})
	if err != nil || change.Result.Outcome == gitops.Unchanged {
		return err
	}
	d.Upgrade = change.Result
	bookkeeping := git.Edits{}
	for _, file := range []string{agent.RecordFile, ability.LockPath(installed.Name)} {
		at := installed.Agent.Path(file)
		if bookkeeping[at], err = change.Before.Root.Entry(at); err != nil {
			return err
		}
	}
	to, err := change.After.Root.Edit(bookkeeping)
	if err != nil {
		return err
	}
	return d.setPatch(w, change.Before.Root, to)
}

func (d *Diff) setPatch(w *gitops.Workspace, from, to git.Tree) error {
	patch, err := w.Repo.Patch(from, to, false)
	d.Patch = string(patch)
	return err
}
