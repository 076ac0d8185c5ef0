package merge

import (
	"bytes"
	"fmt"
	"slices"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/ability/toolindex"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/project"
)

// AsPublished returns the agent with an ability reset to its installed version as published.
// The files' content may not be in the repository: see RestoreBase.
func AsPublished(a *project.Agent, lock *ability.Lock) (*project.Agent, error) {
	return baseOf(a, lock, lock)
}

// baseOf returns the base of a merge from old, which may be nil, to next. If the user has a file of their own
// at a path that next brings, the base lacks it. Git then sees both sides add it, which is a conflict.
func baseOf(a *project.Agent, old, next *ability.Lock) (base *project.Agent, err error) {
	base, edits := a, git.Edits{}
	for _, file := range next.Files {
		edits[a.Path(file.Installed)] = git.Entry{}
	}
	if old != nil {
		for _, file := range old.Files {
			delete(edits, a.Path(file.Installed))
		}
		recorded, err := a.Record()
		if err != nil {
			return nil, err
		}
		var published *record.Entry
		if entry, recorded := recorded.Get(old.Name); recorded && !entry.MCP.Equal(old.MCP) {
			entry.MCP, published = old.MCP, &entry
		}
		if base, err = Replace(a, old, old, published); err != nil {
			return nil, err
		}
		if err := dropRemarks(base, edits, old); err != nil {
			return nil, err
		}
	}
	return Edit(base, edits)
}

// dropRemarks adds to edits the removal of people's comments from an ability's entries and rules.
// With a base that lacks them, the merge sees them as edits and keeps them.
func dropRemarks(a *project.Agent, edits git.Edits, lock *ability.Lock) error {
	if tools := lock.Tools(); len(tools) > 0 {
		index, err := a.Index()
		if err == nil {
			err = Rewrite(a, edits, agent.IndexFile, func([]byte) ([]byte, error) {
				return index.WithoutRemarks(tools)
			})
		}
		if err != nil {
			return err
		}
	}
	if len(lock.Rules) == 0 {
		return nil
	}
	rules, err := a.Rules()
	var remarked []string
	isPublished := PublishedRules(lock)
	for _, rule := range rules.Rules {
		if rule.Remarks != "" && isPublished(rule.Name) {
			remarked = append(remarked, rule.Name)
		}
	}
	if err != nil || len(remarked) == 0 {
		return err
	}
	return Rewrite(a, edits, agent.RulesFile, func([]byte) ([]byte, error) { return rules.WithoutRemarks(remarked) })
}

// Replace returns the agent with one version of an ability in place of another, by force and
// fully wired. Either version may be nil. A nil entry leaves a remaining ability's record as it is.
func Replace(a *project.Agent, from, to *ability.Lock, entry *record.Entry) (*project.Agent, error) {
	edits := git.Edits{}
	none := &ability.Lock{}
	before, after := none, none
	if from != nil {
		before = from
		edits[a.Path(ability.LockPath(from.Name))] = git.Entry{}
	}
	for _, file := range before.Files {
		edits[a.Path(file.Installed)] = git.Entry{}
	}
	if to != nil {
		after = to
		edits[a.Path(ability.LockPath(to.Name))] = git.Entry{Mode: git.ModeFile, ID: a.Repo().PutBlob(to.Bytes())}
	}
	if from == to {
		clear(edits) // the trailer file stays byte for byte
	}
	for _, file := range after.Files {
		edits[a.Path(file.Installed)] = project.FileEntry(file)
	}

	rewrites := []struct {
		file    string
		rewrite func([]byte) ([]byte, error)
	}{
		{agent.IndexFile, func(index []byte) ([]byte, error) {
			return rewire(a, index, before.Tools(), after.Tools())
		}},
		{agent.RulesFile, func(rules []byte) ([]byte, error) {
			return a.Snapshot.ParseRules(rules).Replace(before.InstalledRules(), after.InstalledRules())
		}},
		{agent.RecordFile, func(record []byte) ([]byte, error) { return SetEntry(record, from, to, entry) }},
	}
	for _, shared := range rewrites {
		if err := Rewrite(a, edits, shared.file, shared.rewrite); err != nil {
			return nil, err
		}
	}
	return Edit(a, edits)
}

// Edit returns the agent with some files of its tree changed.
func Edit(a *project.Agent, edits git.Edits) (*project.Agent, error) {
	if target, _, _ := a.Snapshot.Resolve(a.Path("")); target != a.Path("") {
		return nil, fmt.Errorf("the folder of the agent %s is reached through a link, "+
			"and git cannot commit through one\n"+
			"put the real folder at %s, commit, and run this again", a.ID, a.Path(""))
	}
	edited, err := a.Snapshot.Edit(edits)
	return a.In(edited), err
}

// Rewrite adds to edits what change makes of one of the agent's files. Nil stands for no file.
func Rewrite(a *project.Agent, edits git.Edits, file string, change func([]byte) ([]byte, error)) error {
	old, err := a.Tree().Content(a.Path(file)) // which refuses a link, since we would replace it
	if err != nil {
		return err
	}
	changed, err := change(old)
	if err != nil || bytes.Equal(old, changed) {
		return finding.InFile(a.Path(file), err)
	}
	entry, err := a.Tree().Entry(a.Path(file))
	edits[a.Path(file)] = FileWith(a, entry, changed)
	return err
}

// FileWith returns an entry of like's mode that holds content.
func FileWith(a *project.Agent, like git.Entry, content []byte) git.Entry {
	if content == nil {
		return git.Entry{}
	}
	return git.Entry{Mode: git.FileMode(like.Mode == git.ModeExecutable), ID: a.Repo().PutBlob(content)}
}

func rewire(a *project.Agent, index []byte, before, after []toolindex.Tool) ([]byte, error) {
	if index == nil && len(after) > 0 {
		if js, err := a.Tree().Entry(a.Path(agent.IndexFileJS)); err != nil || js.Exists() {
			return nil, fmt.Errorf("%s lists the agent's tools, and a new index.ts would hide it\n"+
				"run `git mv %[1]s %s`, commit, and run this again",
				a.Path(agent.IndexFileJS), a.Path(agent.IndexFile))
		}
	}
	if len(before) == 0 {
		return toolindex.Replace(index, before, after)
	}
	parsed, err := a.Index()
	if err != nil {
		return nil, err
	}
	// A tool that the user moved is imported from its new place, and its entry is theirs now.
	var kept, wanted []toolindex.Tool
	for _, tool := range before {
		if !parsed.Wired(tool) && slices.Contains(after, tool) {
			if _, clash := toolindex.Replace(index, []toolindex.Tool{tool}, []toolindex.Tool{tool}); clash != nil {
				after = slices.DeleteFunc(slices.Clone(after), func(other toolindex.Tool) bool { return other == tool })
				continue
			}
		}
		kept = append(kept, tool)
		if parsed.Wired(tool) {
			wanted = append(wanted, tool)
		}
	}
	if slices.Equal(kept, after) && slices.Equal(wanted, after) {
		return index, nil
	}
	return toolindex.Replace(index, kept, after)
}

// SetEntry returns the record with the entry of to, or without that of from if to is nil.
func SetEntry(data []byte, from, to *ability.Lock, entry *record.Entry) ([]byte, error) {
	if to != nil && entry == nil || to == nil && data == nil {
		return data, nil
	}
	record, err := record.Parse(data)
	if err != nil {
		return nil, err
	}
	if to == nil {
		record.Delete(from.Name)
	} else {
		record.Set(to.Name, *entry)
	}
	return record.Bytes(), nil
}
