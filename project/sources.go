package project

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/source"
	"git-loopengine/internal/git"
	"git-loopengine/internal/memo"
	"git-loopengine/internal/text"
)

// Sources reaches the packages that the abilities of a repository come from. Close it when done.
type Sources struct {
	repo     *git.Repo
	options  source.Options
	fetchers memo.Table[string, *source.Fetcher]
}

// NewSources takes from options what holds for every project: Offline, Progress and Notify.
func NewSources(repo *git.Repo, options source.Options) *Sources {
	options.Repository, options.Cwd, options.Git = repo.Top, repo.Path(repo.Prefix), git.Remote{}
	return &Sources{repo: repo, options: options}
}

// Of returns the fetcher of a project, whose npm configuration it uses.
func (s *Sources) Of(project string) *source.Fetcher {
	fetcher, _ := s.fetchers.Get(project, func() (*source.Fetcher, error) {
		options := s.options
		options.Project = s.repo.Path(project)
		return source.NewFetcher(options), nil
	})
	return fetcher
}

// Close releases every package that was fetched.
func (s *Sources) Close() {
	for _, fetcher := range s.fetchers.Clear() {
		_ = fetcher.Close() // what is left is in a folder for temporary files
	}
}

// NoBaseError says that the published content of some edited files cannot be had.
type NoBaseError struct {
	Ability Ability
	Files   []ability.File
	// Cause is why the source did not supply them.
	Cause error
}

func (e *NoBaseError) Error() string {
	var paths []string
	for _, file := range e.Files {
		paths = append(paths, e.Ability.Agent.Path(file.Installed))
	}
	return fmt.Sprintf("the published content is not in this clone for these edited files of %s %s, "+
		"so nothing was changed:\n"+
		"  %s\nits source cannot supply it: %s\n"+
		"get it with `git fetch --unshallow`, or `git fetch origin %s`, "+
		"or name a copy of that version with `upgrade --base <spec>`",
		e.Ability.Name, e.Ability.Lock.Version, strings.Join(paths, "\n  "), text.FirstLine(e.Cause.Error()),
		text.ShellWord(e.Ability.VendorBranch()))
}

// RestoreBase makes the published content of an ability readable from the repository. It comes from
// the object database, else from the cache or the pinned source, or from spec if that is not "".
// It counts only if it has the ids that the lock gives.
func (s *Sources) RestoreBase(ctx context.Context, a Ability, spec string) error {
	missing, err := missingFiles(a)
	if err != nil || len(missing) == 0 {
		return err
	}
	var pkg *source.Package
	switch fetcher := s.Of(a.Agent.Project); {
	case spec != "":
		pkg, err = fetcher.Fetch(ctx, spec)
	case a.Lock.Resolved == "":
		err = errors.New("it was adopted from this repository's history, without a source")
	default:
		pkg, err = fetcher.FetchPinned(ctx, a.Lock.Pin)
	}
	if err == nil {
		outline := ability.Outline(pkg) // today's checks may refuse what was installed
		missing = slices.DeleteFunc(missing, func(file ability.File) bool {
			found, errStore := a.Agent.Supplies(file, outline.Contents(file.Published)...)
			err = errors.Join(err, errStore)
			return found
		})
	}
	if len(missing) == 0 || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	if err == nil {
		err = fmt.Errorf("%s has other content than was installed", pkg.Origin)
	}
	return &NoBaseError{a, missing, err}
}

func missingFiles(a Ability) ([]ability.File, error) {
	var missing []ability.File
	for _, file := range a.Lock.Files {
		ours, err := a.Agent.Tree().Entry(a.Agent.Path(file.Installed))
		there := string(ours.ID) == file.ID
		if err == nil && !there {
			there, err = a.Agent.Repo().Has(git.ID(file.ID))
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

// Supplies says whether one of the versions of a package's file is the content that the lock names, and stores it.
// Whoever installed it may have had other line-end settings than this clone has.
func (a *Agent) Supplies(file ability.File, versions ...source.File) (bool, error) {
	wanted := git.ID(file.ID)
	for _, content := range versions {
		data, err := content.Bytes()
		if err != nil {
			return false, err
		}
		if a.Repo().PutBlob(data) == wanted || a.Repo().PutBlob(text.ToLF(data)) == wanted {
			return true, nil
		}
		ids, err := a.Repo().Worktree.Store([]git.Incoming{
			{Path: a.Path(file.Installed), Size: content.Size, Open: content.Open},
		})
		if err != nil || ids[0] == wanted {
			return err == nil, err
		}
	}
	return false, nil
}
