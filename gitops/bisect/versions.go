package bisect

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"git-loopengine/ability/source"
	"git-loopengine/gitops"
	"git-loopengine/gitops/history"
	"git-loopengine/internal/git"
	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

// versions makes the states that one project would have with other versions of one ability.
type versions struct {
	s         *search
	installed project.Ability
	commit    git.Commit
	fetcher   *source.Fetcher
	releases  func() ([]source.Release, error)
}

// bound is the good or the bad end of a search of versions.
type bound struct {
	pin source.Pin
	state
}

func (s *search) versionsOf(installed project.Ability, commit git.Commit) *versions {
	fetcher := s.in.Sources.Of(installed.Agent.Project)
	return &versions{s, installed, commit, fetcher, sync.OnceValues(func() ([]source.Release, error) {
		return fetcher.Releases(s.ctx, installed.Lock.Pin)
	})}
}

// between returns the releases strictly between two versions, in order from the first.
// Prereleases count only if one of the two is one.
func (v *versions) between(from, to string) []source.Release {
	releases, _ := v.releases() // search says so
	direction := npmrange.Compare(to, from)
	releases = slices.DeleteFunc(slices.Clone(releases), func(release source.Release) bool {
		return npmrange.Compare(release.Version, from)*direction <= 0 ||
			npmrange.Compare(to, release.Version)*direction <= 0 ||
			isPrerelease(release.Version) && !isPrerelease(from) && !isPrerelease(to)
	})
	if direction < 0 {
		slices.Reverse(releases)
	}
	return releases
}

func isPrerelease(version string) bool {
	return strings.Contains(npmrange.Clean(version), "-")
}

func (v *versions) labelled(version string) state {
	return state{label: v.installed.Name + " " + version, commit: v.commit}
}

func (v *versions) installedState() state {
	installed := v.labelled(v.installed.Lock.Version)
	installed.tree = v.installed.Agent.Tree()
	return installed
}

func (v *versions) pinned(pin source.Pin) state {
	pkg, err := v.fetcher.FetchPinned(v.s.ctx, pin)
	return v.with(pin.Version, pkg, err)
}

func (v *versions) released(release source.Release) state {
	pkg, err := v.fetcher.FetchRecorded(v.s.ctx, release.Spec)
	return v.with(release.Version, pkg, err)
}

// with returns the project upgraded to a package, or why that cannot be done.
func (v *versions) with(version string, pkg *source.Package, err error) state {
	made := v.labelled(version)
	if err == nil && pkg.Name != v.installed.Name {
		err = fmt.Errorf("it is the package %s", pkg.Name)
	}
	var proposal gitops.Proposal
	if err == nil {
		// Foreign rules are allowed here: they last only for this run, and may be the fault that we are looking for.
		proposal, err = v.s.in.Propose(v.s.ctx, v.installed, pkg, gitops.InstallOptions{AllowForeignRules: true})
	}
	switch invalid, isInvalid := errors.AsType[*gitops.PackageError](err); {
	case isInvalid:
		made.unmakeable = "it cannot be installed: " + text.FirstLine(invalid.Findings.Errors().Error())
	case err != nil:
		made.unmakeable = text.FirstLine(err.Error())
	case len(proposal.Merged.Conflicts) > 0:
		made.unmakeable = "it conflicts with your edits of " + v.s.in.Locator.Shown(proposal.Merged.Conflicts[0].Path)
	default:
		made.tree = proposal.Merged.Agent.Tree()
		if needs := proposal.InstallCommands; len(needs) > 0 {
			v.s.note("%s ran without npm packages that it needs: %s", made.label, strings.Join(needs, "; "))
		}
	}
	return made
}

// search finds the first bad version between two whose verdicts are known.
func (v *versions) search(good, bad bound) error {
	s := v.s
	releases := slices.Concat(
		[]source.Release{{Version: good.pin.Version}},
		v.between(good.pin.Version, bad.pin.Version), []source.Release{{Version: bad.pin.Version}})
	last := len(releases) - 1
	bad.label = v.labelled(bad.pin.Version).label
	lastGood, firstBad, err := s.among(last, nil, func(position int) (state, error) {
		switch position {
		case 0:
			return good.state, nil
		case last:
			return bad.state, nil
		default:
			return v.released(releases[position]), s.ctx.Err()
		}
	})
	if err != nil {
		return err
	}
	if listed, err := v.releases(); err == nil && len(listed) == 0 && good.pin.Version != bad.pin.Version {
		s.note("its source lists no versions, so none in between was tried")
	} else if err != nil {
		s.note("any versions in between were not tried: %s", text.FirstLine(err.Error()))
		s.Cause, s.Suspects = Undecided, []string{bad.label + ", or a version before it"}
	}
	if s.LastGood = releases[lastGood].Version; s.Cause != Undecided {
		s.Cause, s.FirstBad = Version, releases[firstBad].Version
	}
	if releases[lastGood].Spec == "" {
		releases[lastGood].Spec = v.specOf(good.pin)
	}
	if spec := releases[lastGood].Spec; spec != "" {
		s.GoBack, err = v.upgradeCommand(spec)
	}
	return err
}

// upgradeCommand is for HEAD, where the agent may have another name. It runs in the project's
// folder, to which a recorded path is relative.
func (v *versions) upgradeCommand(spec string) (string, error) {
	today := project.Ability{Name: v.installed.Name, Agent: &project.Agent{Location: v.installed.Agent.Location}}
	changes, err := v.s.differ.Between(v.commit.Tree, v.s.head.Tree)
	for _, change := range changes {
		if change.Action == history.Move && change.Earlier() == history.SubjectOf(v.installed) {
			today.Agent.ID = change.Agent
		}
	}
	command := "git"
	if dir := v.s.in.Locator.Shown(v.installed.Agent.Project); dir != "." {
		command += " -C " + text.ShellWord(dir)
	}
	return command + " loopengine upgrade " + today.Arguments() + " --spec " + text.ShellWord(spec), err
}

// specOf returns a spec that still gets a pin's package, or "". A tag may have moved, and a folder been overwritten.
func (v *versions) specOf(pin source.Pin) string {
	release, _ := v.find(pin.Version)
	for _, spec := range []string{release.Spec, pin.Spec, pin.Resolved} {
		if spec == "" {
			continue
		}
		pkg, err := v.fetcher.FetchRecorded(v.s.ctx, spec)
		if err == nil && pkg.Version == pin.Version && (pin.Integrity == "" || pkg.Integrity == pin.Integrity) {
			return spec
		}
	}
	return ""
}

func (v *versions) find(version string) (source.Release, bool) {
	releases, _ := v.releases()
	i := slices.IndexFunc(releases, func(release source.Release) bool {
		return npmrange.Compare(release.Version, version) == 0
	})
	if i >= 0 {
		return releases[i], true
	}
	return source.Release{}, false
}

// givenVersions searches on the bad commit, or on HEAD. An end that is a commit stands for the version that it has.
func (s *search) givenVersions(good, bad end) error {
	subject, err := s.onlySubject()
	if err != nil {
		return err
	}
	base := s.head
	if bad.version == "" {
		base = bad.commit
	}
	installed, err := s.installedAt(base, subject)
	if err != nil {
		return err
	}
	if good.version == "" {
		then, err := s.installedAt(good.commit, subject)
		if err != nil {
			return err
		}
		good.version = then.Lock.Version
	}
	if bad.version = cmp.Or(bad.version, installed.Lock.Version); npmrange.Compare(good.version, bad.version) == 0 {
		return fmt.Errorf("%s would be both the good and the bad version\nchoose another --good, or name a --bad",
			bad.version)
	}
	v := s.versionsOf(installed, base)
	from, err := v.given(good.version)
	if err != nil {
		return err
	}
	to, err := v.given(bad.version)
	if err != nil {
		return err
	}
	if err := s.confirm(from.state, to.state); err != nil {
		return err
	}
	s.Change = &history.AbilityChange{
		Action: history.Upgrade, Subject: subject, From: good.version, Version: bad.version, Spec: to.pin.Spec,
	}
	return v.search(from, to)
}

func (s *search) onlySubject() (history.Subject, error) {
	abilities, err := s.in.Locator.Select(s.differ.Head, s.Agent, strings.Fields(s.Ability))
	if err != nil {
		return history.Subject{}, err
	}
	if len(abilities) != 1 {
		return history.Subject{}, errors.New("a version needs its ability\n" +
			"name it first: git loopengine bisect <ability> --good <version> -- <command>")
	}
	return history.SubjectOf(abilities[0]), nil
}

func (s *search) installedAt(commit git.Commit, subject history.Subject) (project.Ability, error) {
	installed, err := s.installedIn(commit.Tree, subject)
	if err == nil && installed.Lock == nil {
		err = fmt.Errorf("%s is not installed at %s\nsee when it was with `git loopengine log %s`",
			subject.Ability, commit.ID.Short(), text.ShellWord(subject.Ability))
	}
	return installed, err
}

// given returns the end for a version that the user typed.
func (v *versions) given(version string) (bound, error) {
	pin := v.installed.Lock.Pin
	if npmrange.Compare(version, pin.Version) == 0 {
		return bound{pin, v.installedState()}, nil
	}
	if release, found := v.find(version); found {
		return bound{source.Pin{Version: release.Version, Spec: release.Spec}, v.released(release)}, nil
	}
	releases, err := v.releases()
	switch {
	case err != nil:
		return bound{}, err
	case len(releases) == 0:
		return bound{}, fmt.Errorf("the source of %s, %s, lists no versions: only a registry and git tags do\n"+
			"give --good a revision from `git loopengine log`", pin.Name, pin.Spec)
	default:
		return bound{}, fmt.Errorf("%s has no version %s\nits source has %s to %s",
			pin.Name, version, releases[0].Version, releases[len(releases)-1].Version)
	}
}
