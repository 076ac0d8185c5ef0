// Package bisect finds the version of an ability, or the hand edit, that broke a command.
package bisect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"git-loopengine/gitops"
	"git-loopengine/gitops/history"
	"git-loopengine/internal/git"
	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

// Options say what to search.
type Options struct {
	// Agent and Ability may be "".
	Agent, Ability string
	// Good and Bad are revisions or versions. Bad may be "" for HEAD.
	Good, Bad string
	Command   []string
	// WithEnv copies the project's .env files into the worktree.
	WithEnv bool
	// Output gets all that the command prints.
	Output io.Writer
	// Starting is called before the command first runs, and Tried after each state.
	Starting func()
	Tried    func(Try)
	Notify   func(string)
}

// Cause is the kind of thing that broke the command.
type Cause string

// Install is an add or a removal. Other is no ability at all. With Undecided, skips left several suspects.
const (
	Version   Cause = "version"
	Edit      Cause = "edit"
	Install   Cause = "install"
	Other     Cause = "other"
	Undecided Cause = "undecided"
)

// Report is what a search found.
type Report struct {
	Cause Cause `json:"cause"`
	// Commit brought the cause in. A search of versions has none.
	Commit *history.Commit `json:"commit,omitempty"`
	// Change is what happened to the guilty ability there.
	Change *history.AbilityChange `json:"change,omitempty"`
	// FirstBad and LastGood are versions.
	FirstBad string `json:"firstBad,omitempty"`
	LastGood string `json:"lastGood,omitempty"`
	// Suspects are the states that could not be told apart. The last is known to be bad.
	Suspects []string `json:"suspects,omitempty"`
	// GoBack is the command that undoes the cause, where there is one.
	GoBack string   `json:"goBack,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	Tries  []Try    `json:"tries"`
	// Runs counts the times that the command ran.
	Runs int `json:"runs"`
	// Before is the last good tree, and After the first bad one.
	Before, After git.Tree `json:"-"`
}

// state is a project that can be tried.
type state struct {
	label string
	// commit is the one that has the tree, or that it was made from.
	commit git.Commit
	tree   git.Tree
	// unmakeable says why there is no tree.
	unmakeable string
}

func stateAt(commit git.Commit) state {
	return state{label: commit.ID.Short() + " " + commit.Subject(), commit: commit, tree: commit.Tree}
}

type search struct {
	Options
	*Report
	ctx     context.Context
	in      *gitops.Installer
	repo    *git.Repo
	head    git.Commit
	differ  *history.Differ
	sandbox *sandbox
}

// Run searches. It changes nothing in the user's repository, and closing that removes the worktree.
func Run(ctx context.Context, in *gitops.Installer, options Options) (*Report, error) {
	head, errHead := in.Locator.Repo.Head()
	// A change of style can break a command too.
	differ, err := history.NewDiffer(in.Locator, func(project.Ability) project.Ignore { return project.Exactly })
	if err = cmp.Or(errHead, err); err != nil {
		return nil, err
	}
	s := &search{
		Options: options, Report: &Report{}, ctx: ctx, in: in, repo: in.Locator.Repo, head: head, differ: differ,
	}
	good, err := s.parseEnd("--good", s.Good)
	if err != nil {
		return nil, err
	}
	bad, err := s.parseEnd("--bad", cmp.Or(s.Bad, "HEAD"))
	if err != nil {
		return nil, err
	}
	if good.version == "" && bad.version == "" {
		return s.Report, s.revisions(good.commit, bad.commit)
	}
	return s.Report, s.givenVersions(good, bad)
}

// end is what --good or --bad names: a version, or else a commit.
type end struct {
	version string
	commit  git.Commit
}

// parseEnd takes 1.2.0 after an ability for its version, even if the project has such a tag,
// and v1.2.0 for the tag if there is one.
func (s *search) parseEnd(flag, typed string) (end, error) {
	commit, err := s.repo.Commit(typed)
	missing := errors.Is(err, git.ErrMissing)
	switch {
	case npmrange.Valid(typed) && (missing || s.Ability != "" && !strings.HasPrefix(typed, "v")):
		return end{version: npmrange.Clean(typed)}, nil
	case missing:
		return end{}, fmt.Errorf("%s %s is neither a revision nor a version such as 1.2.0\n"+
			"see both with `git loopengine log`", flag, text.OneLine(typed))
	default:
		return end{commit: commit}, err
	}
}

// confirm makes sure that there is something to find.
func (s *search) confirm(good, bad state) error {
	for _, end := range []struct {
		state
		want Verdict
	}{{good, Good}, {bad, Bad}} {
		verdict, err := s.try(end.state)
		if err != nil {
			return err
		}
		last := s.Tries[len(s.Tries)-1]
		switch label := text.OneLine(end.label); verdict {
		case end.want:
		case Skip:
			return fmt.Errorf("the %s end, %s, cannot be tried: %s\nchoose another --%[1]s",
				end.want, label, last.Reason)
		case Good:
			return fmt.Errorf("the command passes at the bad end, %s, so there is nothing to find\n"+
				"only what is committed is tried; commit your changes, or choose another --bad", label)
		default:
			return fmt.Errorf("the command fails at the good end, %s: %s\n%s", label, last.Reason, s.adviceAtGood())
		}
	}
	return nil
}

func (s *search) adviceAtGood() string {
	advice := "choose an older --good\n" +
		"if the command needs a file that is not committed there, name it by its absolute path"
	if !s.WithEnv {
		advice += "\nif it needs .env, pass --with-env"
	}
	if len(s.Command) == 1 && strings.Contains(s.Command[0], " ") {
		advice = "no shell reads the command; to use one, write: -- sh -c " + text.ShellWord(s.Command[0])
	}
	return advice
}

// among searches states of which the first is good and the last bad, and which build gives by position.
// If skips leave several suspects, it notes them and sets the cause.
func (s *search) among(
	last int, likely map[int]bool, build func(position int) (state, error),
) (good, bad int, err error) {
	made := map[int]state{}
	once := func(position int) (_ state, err error) {
		if _, done := made[position]; !done {
			made[position], err = build(position)
		}
		return made[position], err
	}
	good, bad, err = narrow(last, likely, func(position int) (Verdict, error) {
		candidate, err := once(position)
		if err != nil {
			return "", err
		}
		return s.try(candidate)
	})
	for position := good; position <= bad && err == nil; position++ {
		var candidate state
		if candidate, err = once(position); position > good && bad-good > 1 {
			s.Cause, s.Suspects = Undecided, append(s.Suspects, candidate.label)
		}
	}
	s.Before, s.After = made[good].tree, made[bad].tree
	return good, bad, err
}

// installedIn returns an ability as a tree has it, adopted in memory if need be. It has no Lock if it is not there.
func (s *search) installedIn(tree git.Tree, subject history.Subject) (project.Ability, error) {
	a, exists := s.differ.Head.At(tree).Agent(subject.Project, subject.Agent)
	if !exists {
		return project.Ability{}, fmt.Errorf("the agent %s is not there yet, or no longer", subject.Agent)
	}
	installed, err := a.Ability(subject.Ability)
	if err != nil || installed.Entry == nil {
		return project.Ability{Agent: a, Name: subject.Ability}, err
	}
	return s.in.Adopted(s.ctx, installed)
}

func (s *search) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}
