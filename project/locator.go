package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/internal/files"
	"git-loopengine/internal/git"
)

// Locator says which projects and agents the user means, from the folder that they are in. Close it when done.
type Locator struct {
	// Repo is nil outside a repository.
	Repo *git.Repo
	// Top is the repository's folder on disk, or else the project's. Dir is the user's folder below it, or "".
	Top, Dir string
	// Disk is the files as they are now.
	Disk *Snapshot
}

// Open finds the repository around a folder. It needs no commit, nor even a repository.
func Open(ctx context.Context, dir string) (*Locator, error) {
	repo, err := git.Open(ctx, dir)
	if errors.Is(err, git.ErrNoRepository) {
		return OpenWithoutGit(dir)
	} else if err != nil {
		return nil, err
	}
	return newLocator(repo, repo.Top, repo.Prefix), nil
}

// OpenWithoutGit finds the project around a folder, for a deployment that may have no git.
func OpenWithoutGit(dir string) (*Locator, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	for top := dir; err == nil && top != filepath.Dir(top); top = filepath.Dir(top) {
		if OnDisk(nil, top).IsProject("") {
			return newLocator(nil, top, strings.TrimPrefix(filepath.ToSlash(dir[len(top):]), "/")), nil
		}
	}
	return newLocator(nil, dir, ""), err
}

func newLocator(repo *git.Repo, top, dir string) *Locator {
	return &Locator{Repo: repo, Top: top, Dir: dir, Disk: OnDisk(repo, top)}
}

// Close releases the repository.
func (l *Locator) Close() {
	if l.Repo != nil {
		l.Repo.Close()
	}
}

// Path returns the place on disk of a path in the repository.
func (l *Locator) Path(at string) string { return filepath.Join(l.Top, filepath.FromSlash(at)) }

// Shown returns a path of the repository as the user would type it from where they are.
func (l *Locator) Shown(at string) string {
	shown, _ := filepath.Rel(l.Path(l.Dir), l.Path(at)) // both are absolute
	return filepath.ToSlash(shown)
}

// ErrNoProject says that no loopengine project is at or above the user's folder.
var ErrNoProject = errors.New("this folder is not in a loopengine project: " +
	"no folder above it has package.json and agents/\n" +
	"change to the project's folder and run this again")

// IsProject says whether a folder has package.json and agents/.
func (s *Snapshot) IsProject(dir string) bool {
	return s.IsDir(path.Join(dir, agent.AgentsDir)) && s.Has(path.Join(dir, ability.PackageFile)) &&
		!slices.ContainsFunc(strings.Split(dir, "/"), IsForeign)
}

// Project returns the nearest project at or above the user's folder. It may be one that is not
// committed yet, or one that a sparse checkout leaves out.
func (l *Locator) Project(s *Snapshot) (string, error) {
	for _, dir := range files.Upward(l.Dir) {
		if l.Disk.IsProject(dir) || s.IsProject(dir) {
			return dir, nil
		}
	}
	return "", ErrNoProject
}

// Projects returns the project that the user is in or, above any, every project below their folder.
func (l *Locator) Projects(s *Snapshot) ([]string, error) {
	if project, err := l.Project(s); err == nil {
		return []string{project}, nil
	}
	projects, err := s.ProjectsBelow(l.Dir)
	if err == nil && len(projects) == 0 {
		err = fmt.Errorf("%w; no project is below it either", ErrNoProject)
	}
	return projects, err
}

// ProjectsBelow returns every project in a folder, at any depth. On disk it passes over what git ignores.
func (s *Snapshot) ProjectsBelow(dir string) (projects []string, err error) {
	var candidates []string
	switch {
	case !s.OnDisk():
		tree, errTree := s.Tree.Subtree(dir)
		inside, errFiles := tree.Files()
		for file := range inside {
			candidates = append(candidates, path.Join(dir, file))
		}
		err = cmp.Or(errTree, errFiles)
	case s.Repo != nil:
		candidates, err = s.Repo.Worktree.FilesNamed(ability.PackageFile)
	default:
		err = fs.WalkDir(s.Sub(""), path.Clean(dir), func(file string, entry fs.DirEntry, unreadable error) error {
			if candidates = append(candidates, file); unreadable != nil || entry.IsDir() && IsForeign(entry.Name()) {
				return fs.SkipDir
			}
			return nil
		})
	}
	for _, file := range candidates {
		project := files.Parent(file)
		if path.Base(file) == ability.PackageFile && files.Within(file, path.Clean(dir)) && s.IsProject(project) {
			projects = append(projects, project)
		}
	}
	slices.Sort(projects)
	return projects, err
}

// WorkTree returns a commit's snapshot with the uncommitted changes of the agents' tracked files.
// Unlike Disk, it has each file as git would store it, and so under the id that a lock gives.
func (l *Locator) WorkTree(head *Snapshot) (*Snapshot, error) {
	projects, err := l.Projects(head)
	if err != nil {
		return nil, err
	}
	dirs := AgentFolders(projects)
	var changed, unwatched []git.Uncommitted
	var links Links
	var reading errgroup.Group
	reading.Go(func() (err error) {
		links, err = head.AgentLinks(dirs)
		return err
	})
	reading.Go(func() (err error) {
		unwatched, err = l.Repo.Worktree.Unwatched(dirs...)
		return err
	})
	changed, err = l.Repo.Worktree.Status(dirs...)
	if err := errors.Join(err, reading.Wait()); err != nil {
		return nil, err
	}
	if len(links) > 0 {
		if changed, err = l.Repo.Worktree.Status(append(dirs, links.Targets()...)...); err != nil {
			return nil, err
		}
	}
	// A file that is staged and unwatched is in both lists, and the disk has the last word.
	edits, err := l.Repo.Worktree.OnDisk(append(changed, unwatched...))
	if err != nil {
		return nil, err
	}
	edited, err := head.Edit(edits)
	if err != nil {
		return nil, err
	}
	return links.Followed(edited)
}

// AgentFolders returns the agents/ folder of each project.
func AgentFolders(projects []string) []string {
	dirs := make([]string, len(projects))
	for i, project := range projects {
		dirs[i] = path.Join(project, agent.AgentsDir)
	}
	return dirs
}

// IsBookkeeping says whether a file is one that is read to list an agent's abilities and their rules.
func IsBookkeeping(file string) bool {
	_, _, shared := agent.SharedFile(file)
	return shared || path.Ext(file) == ability.LockSuffix
}

// Head returns the snapshot of the commit that is checked out.
func (l *Locator) Head() (*Snapshot, error) {
	if l.Repo == nil {
		return nil, git.ErrNoRepository
	}
	head, err := l.Repo.Head()
	return l.Disk.At(head.Tree), err
}

// Index returns the snapshot of what a commit made now would hold.
func (l *Locator) Index(staged git.Staged) (*Snapshot, error) {
	if l.Repo == nil {
		return nil, git.ErrNoRepository
	}
	head, err := l.Repo.HeadTree()
	if err != nil {
		return nil, err
	}
	return l.Disk.At(head).Edit(staged.Edits)
}
