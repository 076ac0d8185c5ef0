package gitops

import (
	"fmt"
	"maps"
	"slices"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/record"
	"git-loopengine/ability/source"
	"git-loopengine/internal/git"
	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/internal/sets"
	"git-loopengine/project"
)

// maxOlderReleases bounds the search for the version that a stale asset came from.
const maxOlderReleases = 12

// fromPackage takes the recorded version as the base, less what the other installer never copied.
func (s *baseSearch) fromPackage(placement *ability.Placement) error {
	published, err := placement.RecordEntry()
	if err != nil {
		return err
	}
	s.origin = placement.Ability.Origin
	s.lock = &ability.Lock{
		Pin: placement.Pin, Namespace: placement.Namespace, MCP: placement.MCP, MCPOff: placement.MCPOff,
	}
	left := maps.Clone(s.past.files)
	for _, file := range placement.Files {
		delete(left, file.Installed)
		var base git.Entry
		i := slices.IndexFunc(published.ContentHashes, func(hash record.Hash) bool {
			return hash.Path == file.Installed
		})
		if !s.recorded(file.Installed) {
			// It was never installed.
		} else if i >= 0 {
			base, err = s.baseOfHashed(file, published.ContentHashes[i].SHA256)
		} else {
			base, err = s.baseOfAsset(file, placement.Pin)
		}
		if err != nil {
			return err
		}
		s.lock.Partial = s.lock.Partial || base != project.FileEntry(file)
		if file.ID, file.Executable = string(base.ID), base.Mode == git.ModeExecutable; base.Exists() {
			s.lock.Files = append(s.lock.Files, file)
		}
	}
	// Upstream dropped this, and the other installer left it.
	// Unless we can prove that it is upstream's, it is the user's.
	for _, at := range slices.Sorted(maps.Keys(left)) {
		if s.hashes[at] != "" || s.assetsProven {
			s.lock.Files, s.lock.Partial = append(s.lock.Files, fileOf(s.installed, at, left[at])), true
		}
	}
	return s.takeRules(placement)
}

func (s *baseSearch) baseOfHashed(file ability.File, publishedHash string) (git.Entry, error) {
	recorded := record.Hash{Path: file.Installed, SHA256: s.hashes[file.Installed]}
	ours, err := s.installed.Agent.Tree().Entry(s.installed.Agent.Path(file.Installed))
	if err == nil && recorded.SHA256 != publishedHash && string(ours.ID) != file.ID {
		// An upgrade that met an edit may have kept the old hash, and the old base with it.
		n := len(s.changes)
		if n > 1 && slices.Contains(s.changes[n-1].before.Entry.ContentHashes, recorded) &&
			s.past.files[file.Installed].Exists() {
			return s.past.files[file.Installed], nil
		}
		if !s.upgraded() {
			s.notes = append(s.notes, fmt.Sprintf("the record's hash of %s is not the source's; "+
				"whether an upgrade merged an edit or the source has changed since, "+
				"the difference is kept as your edit", file.Installed))
		}
	}
	s.hashes[file.Installed] = publishedHash
	return s.withInstalledMode(file), err
}

// withInstalledMode allows for an installer that does not keep the executable bit.
func (s *baseSearch) withInstalledMode(file ability.File) git.Entry {
	entry := project.FileEntry(file)
	if first := s.past.files[file.Installed]; first.Mode == git.ModeFile {
		entry.Mode = first.Mode
	}
	return entry
}

func (s *baseSearch) baseOfAsset(file ability.File, pin source.Pin) (git.Entry, error) {
	at := s.installed.Agent.Path(file.Installed)
	ours, err := s.installed.Agent.Tree().Entry(at)
	first := s.past.files[file.Installed]
	switch {
	case err != nil || string(ours.ID) == file.ID:
		return s.withInstalledMode(file), err
	case s.upgraded() && first.Exists() &&
		(s.assetsProven || string(first.ID) == file.ID || s.inOlderRelease(file, first, pin)):
		return first, nil
	case s.upgraded() && ours.Exists():
		if s.inOlderRelease(file, ours, pin) {
			return ours, nil
		}
		s.notes = append(s.notes,
			at+" counts as your own file, since nothing shows what was published when it was installed")
		return git.Entry{}, nil
	case !ours.Exists():
		for _, err := range s.repo.Changing(s.head, at) {
			return project.FileEntry(file), err // the user deleted it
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
	fetcher := s.in.Sources.Of(s.installed.Agent.Project)
	releases, _ := fetcher.Releases(s.ctx, pin) // without them the asset counts as edited, which loses nothing
	releases = slices.DeleteFunc(releases, func(release source.Release) bool {
		return npmrange.Compare(release.Version, pin.Version) >= 0
	})
	file.ID = string(ours.ID)
	for _, release := range slices.Backward(releases[max(0, len(releases)-maxOlderReleases):]) {
		pkg, err := fetcher.FetchRecorded(s.ctx, release.Spec)
		if err != nil {
			return false
		}
		if content, found := pkg.File(file.Published); found {
			if same, _ := s.installed.Agent.Supplies(file, content); same {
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
			s.lock.Partial = true
			continue
		}
		s.lock.Rules, left = append(s.lock.Rules, rule), sets.Without(left, []string{rule.Name})
	}
	for _, name := range left {
		// A rule that the console wrote for a tool of the server is a person's choice.
		if rule, known := s.past.rules[name]; known &&
			!slices.Contains(ability.RecordedTools(record.Entry{MCP: placement.Ability.MCP}), rule.Tool) {
			s.lock.Rules, s.lock.Partial = append(s.lock.Rules, ability.RecordedRule(s.installed.Name, rule)), true
		}
	}
	return nil
}
