package gitops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/record"
	"git-loopengine/ability/source"
	"git-loopengine/internal/git"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

// adoptedBase is what another installer put into an agent, before anybody edited it.
type adoptedBase struct {
	lock *ability.Lock
	// hashes are the record's for the published content, by installed path.
	hashes map[string]string
	origin string
	notes  []string
}

// baseSearch finds an adoptedBase, from the source and from the project's history. The record alone is not enough.
// `npx loopengine` upgrades only tools and SKILL.md, never installs new ones, and records the hash of what it merged.
type baseSearch struct {
	adoptedBase
	ctx       context.Context
	in        *Installer
	repo      *git.Repo
	head      git.ID
	installed project.Ability
	changes   []recordChange
	// past is what history shows was installed. Its assets are proven only if a package or a lock confirms them.
	past         recordedParts
	assetsProven bool
}

func findBase(
	ctx context.Context, in *Installer, installed project.Ability, spec string,
) (base adoptedBase, err error) {
	head, err := in.Locator.Repo.Head()
	if err != nil {
		return base, err
	}
	s := &baseSearch{
		ctx: ctx, in: in, repo: in.Locator.Repo, head: head.ID, installed: installed,
		adoptedBase: adoptedBase{hashes: map[string]string{}},
	}
	for _, hash := range installed.Entry.ContentHashes {
		s.hashes[hash.Path] = hash.SHA256
	}
	placement, noSource := s.recordedPackage(installed, spec)
	if s.ctx.Err() != nil || noSource != nil && spec != "" {
		return base, errors.Join(s.ctx.Err(), noSource)
	}
	if s.changes, err = s.recordChanges(installed); err != nil {
		return base, err
	}
	if err := s.readPast(spec); err != nil {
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
func (s *baseSearch) recordedPackage(installed project.Ability, spec string) (*ability.Placement, error) {
	fetcher, entry := s.in.Sources.Of(installed.Agent.Project), installed.Entry
	fetch, specs := fetcher.FetchRecorded, source.SpecsAt(installed.RecordedSpec(), installed.Name, entry.Version)
	if spec != "" {
		fetch, specs = fetcher.Fetch, []string{spec}
	}
	var failure error
	for _, candidate := range specs {
		pkg, err := fetch(s.ctx, candidate)
		if err == nil && (pkg.Name != installed.Name || pkg.Version != entry.Version) {
			err = fmt.Errorf("%s is %s %s, and the record has %s %s",
				pkg.Origin, pkg.Name, pkg.Version, installed.Name, entry.Version)
		}
		if err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		placement, err := s.placeAsRecorded(installed, pkg)
		if err != nil || spec != "" || !source.FromRegistry(entry.Spec) {
			return placement, err
		}
		// The registry's package of that name may be a stranger's.
		published, err := placement.RecordEntry()
		if err == nil && !sharesContent(*entry, published) {
			err = fmt.Errorf("no file of %s %s from %s has a hash of the record", pkg.Name, pkg.Version, pkg.Origin)
		}
		return placement, err
	}
	return nil, failure
}

// sharesContent says whether a package has a file that the record has the hash of or, lacking files,
// the same MCP server.
func sharesContent(entry, published record.Entry) bool {
	if len(entry.ContentHashes) == 0 && entry.MCP != nil && published.MCP != nil {
		return entry.MCP.Equal(&record.MCP{Server: published.MCP.Server, Tools: entry.MCP.Tools})
	}
	return slices.ContainsFunc(published.ContentHashes, func(hash record.Hash) bool {
		return slices.Contains(entry.ContentHashes, hash)
	})
}

func (s *baseSearch) placeAsRecorded(installed project.Ability, pkg *source.Package) (*ability.Placement, error) {
	loaded, err := s.in.load(pkg, nil)
	if err != nil {
		return nil, err
	}
	placement, err := ability.PlaceAsRecorded(loaded.Ability, *installed.Entry, installed.Lock)
	if err != nil {
		return nil, err
	}
	return placement, store(installed.Agent, placement)
}

// upgraded says whether history shows the other installer at work after the first install.
func (s *baseSearch) upgraded() bool {
	return len(s.changes) > 1 || s.installed.Lock != nil
}

// readPast is given the spec that the user named for the recorded version, if any.
func (s *baseSearch) readPast(spec string) (err error) {
	first := s.installed
	if len(s.changes) > 0 {
		first = s.changes[0].after
	}
	if s.past, err = readRecordedParts(first); err != nil {
		return err
	}
	// The first commit may hold edits already, so a lock or the package itself counts for more.
	known := first.Lock
	if known != nil && (known.Unproven() || s.in.Sources.RestoreBase(s.ctx, first, "") != nil) {
		known = nil
	} else if known == nil && s.upgraded() {
		if first.Entry.Version != s.installed.Entry.Version {
			spec = ""
		}
		if placement, err := s.recordedPackage(first, spec); err == nil {
			known = &placement.Lock
		}
	}
	if s.assetsProven = known != nil; s.assetsProven {
		clear(s.past.files)
		for _, file := range known.Files {
			s.past.files[file.Installed] = project.FileEntry(file)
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
		matches, err := s.entryHasHash(entry, hash.SHA256)
		if err == nil && !matches {
			if entry = (git.Entry{}); !s.upgraded() {
				entry, err = s.withHash(s.installed.Agent, hash)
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
		return slices.ContainsFunc(entry.Skills, func(skill string) bool {
			return strings.HasPrefix(inside, skill+"/")
		})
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
	// We do not have the commit that installed it. So a hash may be that of merged text,
	// and a rule or an asset may be the user's.
	cutOff := len(s.changes) == 0 || s.changes[0].cutOff && !s.assetsProven
	if cutOff {
		why, deepen = "this shallow clone lacks the commit that installed it", "run `git fetch --unshallow`, or "
	}
	if len(unknown) > 0 || cutOff {
		return fmt.Errorf("%w in %s %s, so nothing was changed\n%s\nits source is of no use either: %s\n"+
			"%sname a copy of that version: git loopengine adopt %s --spec <spec>",
			ErrNotAdoptable, s.installed.Name, s.installed.Entry.Version, why, text.FirstLine(noSource.Error()), deepen,
			s.installed.Arguments())
	}
	s.lock, s.origin = s.past.lock(s.installed), "this repository's history"
	s.notes = append(s.notes, fmt.Sprintf("the source was of no use (%s), so its assets count as yours, "+
		"and its rules as they were in commit %s; "+
		"`git loopengine adopt %s --spec <spec>` names a copy of that version",
		text.FirstLine(noSource.Error()), s.changes[0].commit.Short(), s.installed.Arguments()))
	return nil
}
