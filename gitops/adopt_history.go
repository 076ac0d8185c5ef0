package gitops

import (
	"errors"
	"maps"
	"slices"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/gitops/merge"
	"git-loopengine/internal/git"
	"git-loopengine/project"
)

// recordedParts are an ability's files by installed path, and its rules by installed name.
type recordedParts struct {
	files map[string]git.Entry
	rules map[string]actauth.Rule
}

// readRecordedParts returns what the agent has of all that the record's entry lists, edits included.
func readRecordedParts(installed project.Ability) (recordedParts, error) {
	held := recordedParts{rules: map[string]actauth.Rule{}}
	content, err := project.Ability{Agent: installed.Agent, Name: installed.Name,
		Entry: installed.Entry}.Actual(project.FilePart, project.RulePart)
	held.files = content.Files()
	maps.DeleteFunc(held.files, func(_ string, entry git.Entry) bool { return !entry.IsFile() })
	for part, value := range content {
		if value.Rule != nil {
			held.rules[part.Name] = *value.Rule
		}
	}
	return held, err
}

// lock returns the parts as a lock, with the rules in the record's order.
func (parts recordedParts) lock(installed project.Ability) *ability.Lock {
	lock := &ability.Lock{Pin: installed.Pin(), MCP: installed.Entry.MCP}
	for _, at := range slices.Sorted(maps.Keys(parts.files)) {
		lock.Files = append(lock.Files, fileOf(installed, at, parts.files[at]))
	}
	for _, name := range installed.Entry.ActauthRules {
		if rule, held := parts.rules[name]; held {
			lock.Rules = append(lock.Rules, ability.RecordedRule(installed.Name, rule))
		}
	}
	return lock
}

func fileOf(installed project.Ability, at string, entry git.Entry) ability.File {
	file := ability.File{
		ID: string(entry.ID), Executable: entry.Mode == git.ModeExecutable, Installed: at,
		Published: ability.PublishedPath(installed.Name, at),
	}
	if installed.Lock != nil {
		if i := slices.IndexFunc(installed.Lock.Files, func(f ability.File) bool { return f.Installed == at }); i >= 0 {
			file.Published = installed.Lock.Files[i].Published
		}
	}
	return file
}

// asItIs takes an ability as the agent has it now, for a forced removal that needs no base.
func asItIs(installed project.Ability) (project.Ability, error) {
	held, err := readRecordedParts(installed)
	if err != nil {
		return installed, err
	}
	for _, tool := range installed.Entry.Tools {
		// A tool whose file is gone may still be in the index.
		if file := ability.ToolPath(tool); !held.files[file].Exists() {
			held.files[file] = merge.FileWith(installed.Agent, git.Entry{}, []byte{})
		}
	}
	installed = project.Ability{
		Agent: installed.Agent, Name: installed.Name, Lock: held.lock(installed), Entry: installed.Entry,
	}
	return installed, checkRecorded(installed.Agent, installed.Lock)
}

// recordChange is a commit that changed an ability's entry in the record.
type recordChange struct {
	commit git.ID
	// before has no Entry in the commit that installed the ability.
	before, after project.Ability
	// cutOff says that a shallow clone ends here, so that anything may have come before.
	cutOff bool
}

// recordChanges returns the commits that made an entry what it is, oldest first. They start
// where the ability was installed, or last agreed with a lock.
func (s *baseSearch) recordChanges(installed project.Ability) ([]recordChange, error) {
	var changes []recordChange
	for tip := s.head; tip != ""; {
		var commit git.Commit
		for changing, err := range s.repo.Changing(tip, installed.Agent.Path(agent.RecordFile)) {
			if err != nil {
				return nil, err
			}
			commit = changing
			break
		}
		change := recordChange{commit: commit.ID, after: abilityAt(installed, commit.Tree)}
		if change.after.Entry == nil {
			break
		}
		tip = ""
		for _, id := range commit.Parents {
			parent, err := s.repo.Commit(string(id))
			if errors.Is(err, git.ErrMissing) {
				change.cutOff = true
				continue
			} else if err != nil {
				return nil, err
			}
			if before := abilityAt(installed, parent.Tree); before.Entry != nil &&
				(tip == "" || sameEntry(before, change.after)) {
				tip, change.before = id, before
			}
		}
		if change.before.Entry == nil || !sameEntry(change.before, change.after) {
			changes = append(changes, change)
		}
		if change.before.Entry != nil && change.before.State() != project.NotAdopted &&
			!sameEntry(change.before, change.after) {
			changes = append(changes, recordChange{commit: tip, after: change.before})
			break
		}
	}
	slices.Reverse(changes)
	return changes, nil
}

// abilityAt has no Entry where the tree lacks the ability, or has a record that does not parse.
func abilityAt(installed project.Ability, root git.Tree) project.Ability {
	if root.ID == "" {
		return project.Ability{}
	}
	found, _ := installed.Agent.At(root).Ability(installed.Name)
	return found
}

func sameEntry(a, b project.Ability) bool {
	return a.Entry.Version == b.Entry.Version && slices.Equal(a.Entry.ContentHashes, b.Entry.ContentHashes) &&
		slices.Equal(a.Entry.ActauthRules, b.Entry.ActauthRules)
}

// replay applies one of the other installer's upgrades to the base. If it merged into an edited file,
// the result mixes upstream's text and the user's, and that file's base becomes unknown.
func (parts recordedParts) replay(change recordChange) error {
	before, err := readRecordedParts(change.before)
	if err != nil {
		return err
	}
	after, err := readRecordedParts(change.after)
	if err != nil {
		return err
	}
	for _, hash := range change.after.Entry.ContentHashes {
		if slices.Contains(change.before.Entry.ContentHashes, hash) {
			continue
		}
		if before.files[hash.Path].ID == parts.files[hash.Path].ID {
			parts.files[hash.Path] = after.files[hash.Path]
		} else {
			delete(parts.files, hash.Path)
		}
	}
	for name, rule := range after.rules {
		// It leaves an edited rule alone.
		if was, had := before.rules[name]; !had || was.Equal(parts.rules[name]) {
			parts.rules[name] = rule
		}
	}
	return nil
}

// withHash returns the version of a file, at or before HEAD, that the record's hash is of.
func (s *baseSearch) withHash(a *project.Agent, hash record.Hash) (git.Entry, error) {
	for commit, err := range s.repo.Changing(s.head, a.Path(hash.Path)) {
		if err != nil {
			return git.Entry{}, err
		}
		entry, err := commit.Tree.Entry(a.Path(hash.Path))
		if err != nil {
			return git.Entry{}, err
		}
		if matches, err := s.entryHasHash(entry, hash.SHA256); err != nil || matches {
			return entry, err
		}
	}
	return git.Entry{}, nil
}

func (s *baseSearch) entryHasHash(entry git.Entry, recorded string) (bool, error) {
	if !entry.IsFile() {
		return false, nil
	}
	content, err := s.repo.Blob(entry.ID)
	return err == nil && project.HasHash(content, recorded), err
}
