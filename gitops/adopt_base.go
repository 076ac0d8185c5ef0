package gitops

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/source"
	"git-loopengine/ability/source/npmrange"
	"git-loopengine/ability/source/npmspec"
	"git-loopengine/gitops/git"
)

// maxOlderReleases bounds the search for the version that a stale asset came from.
const maxOlderReleases = 12

// adoptedBase is what another installer put into an agent, before anybody edited it.
type adoptedBase struct {
	install *ability.Install
	// hashes are the record's for the published content, by installed path.
	hashes map[string]string
	origin string
	notes  []string
}

// baseSearch weighs the source against the project's own history. `npx loopengine` upgrades
// only tools and SKILL.md, never installs new ones, and records the hash of what it merged, so
// neither the recorded version nor the hashes alone say what the agent was given.
type baseSearch struct {
	adoptedBase
	w         *Workspace
	installed Installed
	changes   []recordChange
	// past is what history shows was installed. Its assets are proven when a package or a trailer file gave them.
	past         holdings
	assetsProven bool
}

func (w *Workspace) findBase(installed Installed, spec string) (base adoptedBase, err error) {
	s := &baseSearch{w: w, installed: installed, adoptedBase: adoptedBase{hashes: map[string]string{}}}
	for _, hash := range installed.Entry.ContentHashes {
		s.hashes[hash.Path] = hash.SHA256
	}
	placement, noSource := w.recordedPackage(installed, spec)
	if w.ctx.Err() != nil || noSource != nil && spec != "" {
		return base, errors.Join(w.ctx.Err(), noSource)
	}
	if s.changes, err = w.recordChanges(installed); err != nil {
		return base, err
	}
	if err := s.readPast(); err != nil {
		return base, err
	}
	if noSource == nil {
		err = s.fromPackage(placement)
	} else {
		err = s.fromHistory(noSource)
	}
	return s.adoptedBase, err
}

// recordedPackage fetches the version that an entry names, from spec or else from the entry's own.
func (w *Workspace) recordedPackage(installed Installed, spec string) (*ability.Placement, error) {
	fetcher, entry := w.Fetcher(installed.Agent.Project), installed.Entry
	fetch, specs := fetcher.FetchRecorded, source.SpecsAt(entry.Spec, installed.Name, entry.Version)
	if spec != "" {
		fetch, specs = fetcher.Fetch, []string{spec}
	}
	var failure error
	for _, candidate := range specs {
		pkg, err := fetch(w.ctx, candidate)
		if err == nil && (pkg.Name != installed.Name || pkg.Version != entry.Version) {
			err = fmt.Errorf("%s is %s %s, and the record has %s %s", pkg.Origin, pkg.Name, pkg.Version, installed.Name, entry.Version)
		}
		if err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		placement, err := w.placeAsRecorded(installed, pkg)
		if err != nil || spec != "" || entry.Spec != "" {
			return placement, err
		}
		// Without a spec, the registry's package of that name may be a stranger's.
		published, err := placement.RecordEntry()
		if err == nil && !slices.ContainsFunc(published.ContentHashes, func(hash agent.Hash) bool { return slices.Contains(entry.ContentHashes, hash) }) {
			err = fmt.Errorf("no file of %s %s from %s has a hash of the record", pkg.Name, pkg.Version, pkg.Origin)
		}
		return placement, err
	}
	return nil, failure
}

func (w *Workspace) placeAsRecorded(installed Installed, pkg *source.Package) (*ability.Placement, error) {
	loaded, findings := w.load(pkg)
	if loaded == nil {
		return nil, &PackageError{Name: pkg.Name, Version: pkg.Version, Findings: findings}
	}
	placement, err := ability.PlaceAsRecorded(loaded, *installed.Entry, installed.Install)
	if err != nil {
		return nil, err
	}
	return placement, w.store(installed.Agent, placement)
}

// upgraded says whether history shows the other installer at work after the first install.
func (s *baseSearch) upgraded() bool {
	return len(s.changes) > 1 || s.installed.Install != nil
}

func (s *baseSearch) readPast() (err error) {
	first := s.installed
	if len(s.changes) > 0 {
		first = s.changes[0].after
	}
	if s.past, err = recordedHoldings(first); err != nil {
		return err
	}
	// The first commit may hold edits already, so a trailer file or the package itself is believed before it.
	known := first.Install
	if known != nil && s.w.RestoreBase(first, "") != nil {
		known = nil
	} else if known == nil && s.upgraded() {
		if placement, err := s.w.recordedPackage(first, ""); err == nil {
			known = &placement.Install
		}
	}
	if s.assetsProven = known != nil; s.assetsProven {
		clear(s.past.files)
		for _, file := range known.Files {
			s.past.files[file.Installed] = FileEntry(file)
		}
		for _, rule := range known.Rules {
			rule.Published.Name = rule.Name
			s.past.rules[rule.Name] = rule.Published
		}
	}
	for _, change := range s.changes[min(1, len(s.changes)):] {
		if err := s.past.replay(change); err != nil {
			return err
		}
	}
	for _, hash := range s.installed.Entry.ContentHashes {
		entry := s.past.files[hash.Path]
		matches, err := s.w.entryHasHash(entry, hash.SHA256)
		if err == nil && !matches {
			if entry = (git.Entry{}); !s.upgraded() {
				entry, err = s.w.withHash(s.installed.Agent, hash)
			}
		}
		if err != nil {
			return err
		}
		s.past.files[hash.Path] = entry
	}
	maps.DeleteFunc(s.past.files, func(at string, entry git.Entry) bool { return !entry.Exists() || !s.recorded(at) })
	return nil
}

// recorded says whether the entry lists the tool or skill that a file belongs to. It lists no specialist's files.
func (s *baseSearch) recorded(at string) bool {
	entry := s.installed.Entry
	switch top, inside, _ := strings.Cut(at, "/"); top {
	case ability.ToolsDir:
		return slices.Contains(entry.Tools, ability.ToolName(at))
	case ability.SkillsDir:
		return slices.ContainsFunc(entry.Skills, func(skill string) bool { return strings.HasPrefix(inside, skill+"/") })
	default:
		return s.past.files[at].Exists()
	}
}

func (s *baseSearch) fromHistory(noSource error) error {
	var unknown []string
	for _, file := range ability.HashedPaths(*s.installed.Entry) {
		if !s.past.files[file].Exists() {
			unknown = append(unknown, s.installed.Agent.Path(file))
		}
	}
	for _, rule := range s.installed.Entry.ActauthRules {
		if _, known := s.past.rules[rule]; !known && rule != "" {
			unknown = append(unknown, "the rule "+rule)
		}
	}
	why, deepen := "history does not hold these as published:\n  "+strings.Join(unknown, "\n  "), ""
	// Without the commit that installed it, a hash may be that of merged text, and a rule or an asset anybody's.
	cutOff := len(s.changes) == 0 || s.changes[0].cutOff && !s.assetsProven
	if cutOff {
		why, deepen = "this shallow clone lacks the commit that installed it", "run `git fetch --unshallow`, or "
	}
	if len(unknown) > 0 || cutOff {
		return fmt.Errorf("%w in %s %s, so nothing was changed\n%s\nits source is of no use either: %s\n%sname a copy of that version: git loopengine adopt %s --spec <spec>",
			ErrNotAdoptable, s.installed.Name, s.installed.Entry.Version, why, firstLine(noSource.Error()), deepen, s.installed.Arguments())
	}
	s.install, s.origin = s.past.install(s.installed), "this repository's history"
	s.notes = append(s.notes, fmt.Sprintf("the source was of no use (%s), so its rules and assets are taken to have been unedited in commit %s",
		firstLine(noSource.Error()), s.changes[0].commit.Short()))
	return nil
}

func (s *baseSearch) fromPackage(placement *ability.Placement) error {
	published, err := placement.RecordEntry()
	if err != nil {
		return err
	}
	s.origin = placement.Ability.Origin
	s.install = &ability.Install{Pin: placement.Pin, Namespace: placement.Namespace, MCP: placement.MCP}
	if len(placement.Ability.Manifest.GeneratedFrom) > 0 && !placement.MCP.Equal(s.installed.Entry.MCP) {
		// The other installer's upgrade takes all the tools of a generated ability, which is no edit.
		s.install.MCP, s.install.Partial = s.installed.Entry.MCP, true
	}
	left := maps.Clone(s.past.files)
	for _, file := range placement.Files {
		delete(left, file.Installed)
		var base git.Entry
		if i := slices.IndexFunc(published.ContentHashes, func(hash agent.Hash) bool { return hash.Path == file.Installed }); !s.recorded(file.Installed) {
			// It was never installed.
		} else if i >= 0 {
			base, err = s.baseOfHashed(file, published.ContentHashes[i].SHA256)
		} else {
			base, err = s.baseOfAsset(file, placement.Pin)
		}
		if err != nil {
			return err
		}
		s.install.Partial = s.install.Partial || base != FileEntry(file)
		if file.ID, file.Executable = string(base.ID), base.Mode == git.ModeExecutable; base.Exists() {
			s.install.Files = append(s.install.Files, file)
		}
	}
	// What upstream has dropped is still there. Without proof that it is upstream's, it becomes the user's.
	for _, at := range slices.Sorted(maps.Keys(left)) {
		if s.hashes[at] != "" || s.assetsProven {
			s.install.Files, s.install.Partial = append(s.install.Files, fileOf(s.installed, at, left[at])), true
		}
	}
	return s.takeRules(placement)
}

func (s *baseSearch) baseOfHashed(file ability.File, publishedHash string) (git.Entry, error) {
	recorded := agent.Hash{Path: file.Installed, SHA256: s.hashes[file.Installed]}
	ours, err := s.installed.Agent.Root.Entry(s.installed.Agent.Path(file.Installed))
	if err == nil && recorded.SHA256 != publishedHash && string(ours.ID) != file.ID {
		// An upgrade that met an edit may have kept the old hash, and the old base with it.
		if n := len(s.changes); n > 1 && slices.Contains(s.changes[n-1].before.Entry.ContentHashes, recorded) && s.past.files[file.Installed].Exists() {
			return s.past.files[file.Installed], nil
		}
		if !s.upgraded() {
			s.notes = append(s.notes, fmt.Sprintf("the record's hash of %s is not the source's; whether an upgrade merged an edit or the source has changed since, the difference is kept as your edit", file.Installed))
		}
	}
	s.hashes[file.Installed] = publishedHash
	return s.withInstalledMode(file), err
}

// withInstalledMode allows for an installer that does not keep the executable bit.
func (s *baseSearch) withInstalledMode(file ability.File) git.Entry {
	entry := FileEntry(file)
	if first := s.past.files[file.Installed]; first.Mode == git.ModeFile {
		entry.Mode = first.Mode
	}
	return entry
}

func (s *baseSearch) baseOfAsset(file ability.File, pin source.Pin) (git.Entry, error) {
	at := s.installed.Agent.Path(file.Installed)
	ours, err := s.installed.Agent.Root.Entry(at)
	first := s.past.files[file.Installed]
	switch {
	case err != nil || string(ours.ID) == file.ID:
		return s.withInstalledMode(file), err
	case s.upgraded() && first.Exists():
		return first, nil
	case !ours.Exists():
		for _, err := range s.w.Repo.Changing(s.w.Head.ID, at) {
			return FileEntry(file), err // the user deleted it
		}
		return git.Entry{}, nil
	case s.inOlderRelease(file, ours, pin):
		return ours, nil
	default:
		return s.withInstalledMode(file), nil
	}
}

// inOlderRelease recognises an asset that was installed with an earlier version, where a squash has hidden the upgrade.
func (s *baseSearch) inOlderRelease(file ability.File, ours git.Entry, pin source.Pin) bool {
	fetcher := s.w.Fetcher(s.installed.Agent.Project)
	releases, _ := fetcher.Releases(s.w.ctx, pin) // without them the asset counts as edited, which loses nothing
	releases = slices.DeleteFunc(releases, func(release source.Release) bool { return npmrange.Compare(release.Version, pin.Version) >= 0 })
	file.ID = string(ours.ID)
	for _, release := range slices.Backward(releases[max(0, len(releases)-maxOlderReleases):]) {
		pkg, err := fetcher.FetchRecorded(s.w.ctx, release.Spec)
		if err != nil {
			return false
		}
		if content, found := pkg.File(file.Published); found {
			if same, _ := s.w.StoreAs(s.installed.Agent, file, content); same {
				return true
			}
		}
	}
	return false
}

func (s *baseSearch) takeRules(placement *ability.Placement) error {
	file, err := s.installed.Agent.Rules()
	if err != nil {
		return err
	}
	left := slices.Clone(s.installed.Entry.ActauthRules)
	for _, rule := range placement.Rules {
		nameless := rule.Published.Name == "" && slices.ContainsFunc(file.Rules, func(there actauth.Rule) bool {
			return there.Name == "" && there.Tool == rule.Published.Tool && there.Scope == rule.Published.Scope
		})
		if !nameless && !slices.Contains(left, rule.Name) {
			s.install.Partial = true
			continue
		}
		s.install.Rules, left = append(s.install.Rules, rule), without(left, []string{rule.Name})
	}
	for _, name := range left {
		if rule, known := s.past.rules[name]; known {
			s.install.Rules, s.install.Partial = append(s.install.Rules, ability.RecordedRule(s.installed.Name, rule)), true
		}
	}
	return nil
}

// withoutCredentials returns a recorded spec as we may write and show it. Other installers record it as typed.
func withoutCredentials(spec string) string {
	parsed, err := npmspec.Parse(spec)
	if err != nil || spec == "" {
		return ""
	}
	return parsed.String()
}
