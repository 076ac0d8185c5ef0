package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"git-loopengine/ability"
	"git-loopengine/ability/source"
	"git-loopengine/internal/dotenv"
	"git-loopengine/internal/files"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/memo"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
	"git-loopengine/project"
)

// Options say what to check. Without Staged or Revision it is the work tree.
type Options struct {
	// Dir is the user's folder, and Folder the one that they named from there, if any.
	Dir, Folder string
	// Agent limits the check to the agents with this ID.
	Agent    string
	Staged   bool
	Revision string
	// New limits a check of the index to what the commit brings in, in any agent.
	New bool
}

// Report is what a check found.
type Report struct {
	// Top is the folder that the paths are relative to: the repository's, if there is one.
	Top      string
	Findings finding.List
	// Agents counts the agents that were checked.
	Agents int
	// IsPackage reports whether it was an ability's folder, of which npm would leave out LeftOut.
	IsPackage bool
	LeftOut   []source.Skipped
}

// Run checks the project around a folder, or all of those below it, or the ability that it holds.
func Run(ctx context.Context, options Options) (Report, error) {
	dir := options.Dir
	if filepath.IsAbs(options.Folder) {
		dir = options.Folder
	} else if options.Folder != "" {
		dir = filepath.Join(dir, options.Folder)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return Report{}, fmt.Errorf("%s is not a folder\nname a project's or an ability's folder",
			text.OneLine(options.Folder))
	}
	if options.Staged || options.New {
		return runStaged(ctx, dir, options)
	}
	l, err := project.Open(ctx, dir)
	if err != nil {
		return Report{}, err
	}
	defer l.Close()
	c := newChecker(l.Disk)
	if options.Revision != "" {
		c.Snapshot, err = atRevision(l, options.Revision)
	} else if isPackage(l, options.Folder != "") {
		return runPackage(l)
	}
	if err != nil {
		return Report{}, err
	}
	agents, err := agentsMeant(l, c.Snapshot, options)
	if err != nil {
		return Report{}, err
	}
	found, err := c.check(agents)
	return Report{Top: l.Top, Findings: found, Agents: len(agents)}, err
}

func newChecker(s *project.Snapshot) *checker {
	return &checker{Snapshot: s, analysed: &memo.Table[string, finding.List]{}}
}

func agentsMeant(l *project.Locator, s *project.Snapshot, options Options) ([]*project.Agent, error) {
	if options.Folder != "" {
		options.Agent = cmp.Or(options.Agent, l.AgentHere())
		if inside, err := s.ProjectsBelow(l.Dir); options.Agent == "" && len(inside) > 0 && err == nil {
			return s.Agents(inside...)
		}
	}
	agents, err := l.Agents(s, options.Agent)
	if len(agents) > 0 {
		return agents, err
	}
	if onDisk, _ := l.Projects(l.Disk); len(onDisk) > 0 && !slices.ContainsFunc(onDisk, s.IsProject) {
		return nil, errors.New("there is no project here in the index or commit that was asked for, " +
			"only in the work tree\n" +
			"`git add` its package.json and agents/, or run `git loopengine check` alone")
	} else if errors.Is(err, project.ErrNoProject) {
		err = fmt.Errorf("%w, or name an ability's folder", project.ErrNoProject)
	}
	return nil, err
}

func atRevision(l *project.Locator, revision string) (*project.Snapshot, error) {
	if l.Repo == nil {
		return nil, git.ErrNoRepository
	}
	commit, err := l.Repo.Commit(revision)
	if errors.Is(err, git.ErrMissing) {
		err = fmt.Errorf("%q is not a commit of this repository\nname a branch, a tag or a commit id", revision)
	}
	return l.Disk.At(commit.Tree), err
}

// runStaged checks the index. With New it covers every project that the commit touches, wherever the user is.
func runStaged(ctx context.Context, dir string, options Options) (Report, error) {
	// Most commits touch no agent, and this one process tells.
	staged, unread := git.ReadStaged(ctx, dir)
	var touched []string
	if options.New && unread == nil {
		if touched, unread = touchedBy(ctx, dir, staged); unread == nil && len(touched) == 0 {
			return Report{Top: dir}, nil
		}
	}
	go typescript.PrepareParser()
	l, err := project.Open(ctx, dir)
	if err != nil {
		return Report{}, err
	}
	defer l.Close()
	index, err := l.Index(staged)
	if err = cmp.Or(err, unread); err != nil {
		return Report{}, err
	}
	c := newChecker(index)
	c.stagedEnv = slices.DeleteFunc(sets.SortedKeys(staged.Edits), func(file string) bool {
		return !dotenv.IsFile(file)
	})
	var agents []*project.Agent
	if options.New {
		agents, err = affected(index, touched)
	} else {
		agents, err = agentsMeant(l, index, options)
	}
	if err != nil {
		return Report{}, err
	}
	found, err := c.check(agents)
	if err == nil && options.New {
		found, err = c.onlyNew(found, touched)
	}
	return Report{Top: l.Top, Findings: withUnmerged(found, staged, agents), Agents: len(agents)}, err
}

// isPackage also takes a named folder for an ability when it lacks only the manifest.
func isPackage(l *project.Locator, named bool) bool {
	if has := l.Disk.Has(path.Join(l.Dir, ability.ManifestFile)); has || !named {
		return has && !l.Disk.IsProject(l.Dir)
	}
	projects, _ := l.Projects(l.Disk) // with an error there is none
	return l.Disk.Has(path.Join(l.Dir, ability.PackageFile)) &&
		!slices.ContainsFunc(projects, func(project string) bool { return files.Within(project, l.Dir) })
}

func runPackage(l *project.Locator) (Report, error) {
	found, leftOut, err := checkPackage(l.Path(l.Dir))
	for i := range found {
		found[i].File = path.Join(l.Dir, found[i].File)
	}
	return Report{Top: l.Top, Findings: found, IsPackage: true, LeftOut: leftOut}, err
}
