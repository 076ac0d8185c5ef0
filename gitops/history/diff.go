package history

import (
	"cmp"
	"context"

	"git-loopengine/ability/agent"
	"git-loopengine/gitops"
	"git-loopengine/gitops/merge"
	"git-loopengine/internal/git"
	"git-loopengine/project"
)

// Diff is an ability's local edits, or what an upgrade would do to it.
type Diff struct {
	Subject
	Version string               `json:"version"`
	Edits   []project.Difference `json:"edits,omitempty"`
	Upgrade *gitops.Result       `json:"upgrade,omitempty"`
	// Patch is for people to read, and has the repository's paths.
	Patch string `json:"patch"`
	Error string `json:"error,omitempty"`
}

// Empty says that there is no difference.
func (d Diff) Empty() bool {
	return len(d.Edits) == 0 && d.Upgrade == nil
}

// Diffs compares each ability with what was published or, if upgrade is not nil,
// with what that upgrade would make of it.
// One of several abilities that fails gets an Error, and the rest go on.
func Diffs(
	ctx context.Context, in *gitops.Installer, abilities []project.Ability, upgrade *gitops.UpgradeOptions,
) ([]Diff, error) {
	diffs := make([]Diff, len(abilities))
	for i, installed := range abilities {
		diffs[i] = Diff{Subject: SubjectOf(installed), Version: installed.Pin().Version}
		installed, err := in.Adopted(ctx, installed)
		if err == nil && upgrade != nil {
			err = diffs[i].upstream(ctx, in, installed, *upgrade)
		} else if err == nil {
			err = diffs[i].local(ctx, in, installed)
		}
		if err != nil && (len(abilities) == 1 || ctx.Err() != nil) {
			return nil, err
		} else if err != nil {
			diffs[i].Error = err.Error()
		}
	}
	return diffs, nil
}

func (d *Diff) local(ctx context.Context, in *gitops.Installer, installed project.Ability) (err error) {
	if d.Edits, err = installed.Edits(in.Formatter.Ignore(ctx, installed)); err != nil || len(d.Edits) == 0 {
		return err
	}
	a := installed.Agent
	if err := in.Sources.RestoreBase(ctx, installed, ""); err != nil {
		return err
	}
	published, err := merge.AsPublished(a, installed.Lock)
	if err != nil {
		return err
	}
	// Only what was edited is undone, so that the formatter's changes stay out.
	undo := git.Edits{}
	for _, edit := range d.Edits {
		at := a.Path(edit.File())
		if undo[at], err = published.Tree().Entry(at); err != nil {
			return err
		}
		if edit.Kind == project.FilePart {
			if err := undoFile(in.Formatter, a, edit, undo); err != nil {
				return err
			}
		}
	}
	from, err := a.Tree().Edit(undo)
	if err != nil {
		return err
	}
	d.Patch, err = a.Repo().Patch(from, a.Tree())
	return err
}

// undoFile adds to undo the published file, in the user's line ends and formatting.
// It deletes a file that the user added or moved.
func undoFile(formatter project.Formatter, a *project.Agent, edit project.Difference, undo git.Edits) error {
	ours, oursAt, err := ourVersion(a, edit)
	if err != nil || !ours.Exists() {
		return err
	}
	at := a.Path(edit.Name)
	published := undo[at]
	if undo[oursAt] = (git.Entry{}); edit.Change == project.Added {
		return nil
	}
	if published, err = project.InStyleOf(a.Repo(), ours, published); err != nil {
		return err
	}
	formatted, err := formatter.FormatSides(a, git.Stages{Path: at, Base: published, Ours: ours})
	undo[at] = formatted.Base
	return err
}

// ourVersion returns an edited file and its path in the repository, wherever history shows that the user moved it.
func ourVersion(a *project.Agent, edit project.Difference) (ours git.Entry, at string, err error) {
	at = a.Path(edit.Name)
	if edit.Change == project.Deleted {
		if at, err = a.MovedTo(a.Path(edit.Name)); err != nil || at == "" {
			return ours, at, err
		}
	}
	ours, err = a.Tree().Entry(at)
	return ours, at, err
}

func (d *Diff) upstream(
	ctx context.Context, in *gitops.Installer, installed project.Ability, options gitops.UpgradeOptions,
) error {
	pkg, err := in.Successor(ctx, installed, options)
	if err != nil || pkg == nil {
		return err
	}
	// Looking is how the user finds out whether to allow them.
	proposal, err := in.Propose(ctx, installed, pkg, gitops.InstallOptions{AllowForeignRules: true})
	if err != nil || proposal.Unchanged {
		return err
	}
	a := installed.Agent
	result, errDescribe := in.Describe(proposal)
	bookkeeping, errFiles := a.Tree().FilesAt([]string{a.Path(agent.RecordFile), installed.LockFile()})
	to, err := proposal.Merged.Agent.Tree().Edit(bookkeeping)
	if err = cmp.Or(errDescribe, errFiles, err); err != nil {
		return err
	}
	d.Upgrade = &result
	d.Patch, err = a.Repo().Patch(a.Tree(), to)
	return err
}
