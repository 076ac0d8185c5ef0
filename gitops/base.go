package gitops

import (
	"errors"
	"fmt"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/source"
	"git-loopengine/internal/git"
	"git-loopengine/internal/text"
)

// ErrNoBase is wrapped by the error for published content that cannot be had.
var ErrNoBase = errors.New("the published content is not in this clone")

// RestoreBase makes the published content of an installed ability readable from the repository.
// It comes from the object database, else the cache, else the pinned source, or from spec if
// that is not "", and counts only if it has the ids of the trailer file.
func (w *Workspace) RestoreBase(installed Installed, spec string) error {
	missing, err := w.missingFiles(installed)
	if err != nil || len(missing) == 0 {
		return err
	}
	install, fetcher := installed.Lock, w.Fetcher(installed.Agent.Project)
	var pkg *source.Package
	switch {
	case spec != "":
		pkg, err = fetcher.Fetch(w.ctx, spec)
	case install.Resolved == "":
		err = errors.New("it was adopted from this repository's history, without a source")
	default:
		pkg, err = fetcher.FetchPinned(w.ctx, install.Pin)
	}
	if err == nil {
		missing, err = w.storeMatching(installed.Agent, pkg, missing)
	}
	if w.ctx.Err() != nil {
		return w.ctx.Err()
	}
	if err == nil && len(missing) > 0 {
		err = fmt.Errorf("%s has other content than was installed", pkg.Origin)
	}
	if err != nil {
		return noBase(installed, missing, err)
	}
	return nil
}

func noBase(installed Installed, missing []ability.File, cause error) error {
	var paths []string
	for _, file := range missing {
		paths = append(paths, installed.Agent.Path(file.Installed))
	}
	reason, _, _ := strings.Cut(cause.Error(), "\n")
	return fmt.Errorf("%w for these edited files of %s %s, so nothing was changed:\n  %s\nits source cannot supply it: %s\n"+
		"get it with `git fetch --unshallow`, or `git fetch origin %s`, or name a copy of that version with `upgrade --base <spec>`",
		ErrNoBase, installed.Name, installed.Lock.Version, strings.Join(paths, "\n  "), reason, text.ShellWord(installed.Agent.VendorBranch(installed.Name)))
}

func (w *Workspace) missingFiles(installed Installed) ([]ability.File, error) {
	var missing []ability.File
	for _, file := range installed.Lock.Files {
		ours, err := installed.Agent.Root.Entry(installed.Agent.Path(file.Installed))
		there := string(ours.ID) == file.ID
		if err == nil && !there {
			there, err = w.Repo.Has(git.ID(file.ID))
		}
		if err != nil {
			return nil, err
		}
		if !there {
			missing = append(missing, file)
		}
	}
	return missing, nil
}

// storeMatching stores the package's content of the wanted files, and returns those that it does not have.
func (w *Workspace) storeMatching(a *Agent, pkg *source.Package, wanted []ability.File) ([]ability.File, error) {
	outline := ability.Outline(pkg) // today's checks may refuse what was installed
	var unmatched []ability.File
	for _, file := range wanted {
		if found, err := w.StoreAs(a, file, outline.Contents(file.Published)...); err != nil {
			return wanted, err
		} else if !found {
			unmatched = append(unmatched, file)
		}
	}
	return unmatched, nil
}

// StoreAs stores a package's file and says whether one of its versions is the content that the trailer file names.
// Whoever installed it may have had other line-end settings than this clone has.
func (w *Workspace) StoreAs(a *Agent, file ability.File, versions ...source.File) (bool, error) {
	wanted := git.ID(file.ID)
	for _, content := range versions {
		data, err := content.Bytes()
		if err != nil {
			return false, err
		}
		if w.Repo.PutBlob(data) == wanted || w.Repo.PutBlob(text.ToLF(data)) == wanted {
			return true, nil
		}
		ids, err := w.Repo.Store([]git.Incoming{{Path: a.Path(file.Installed), Size: content.Size, Open: content.Open}})
		if err != nil || ids[0] == wanted {
			return err == nil, err
		}
	}
	return false, nil
}

// prepareStore starts git for store while a package is on its way. An error comes again there.
func (w *Workspace) prepareStore() {
	w.ahead.Go(func() { _ = w.Repo.PrepareStore() })
}

// store fills in the ids of a placement's files.
func (w *Workspace) store(a *Agent, placement *ability.Placement) error {
	incoming := make([]git.Incoming, len(placement.Files))
	for i, file := range placement.Files {
		incoming[i] = git.Incoming{Path: a.Path(file.Installed), Size: placement.Content[i].Size, Open: placement.Content[i].Open}
	}
	ids, err := w.Repo.Store(incoming)
	for i, id := range ids {
		placement.Files[i].ID = string(id)
	}
	return err
}
