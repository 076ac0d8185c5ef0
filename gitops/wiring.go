package gitops

import (
	"bytes"
	"fmt"
	"slices"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/ability/specialist"
	"git-loopengine/ability/toolindex"
	"git-loopengine/internal/git"
)

// WithPublished returns the agent with an ability reset to its installed version as published.
// The files' content may not be in the repository: see RestoreBase.
func (a *Agent) WithPublished(install *ability.Lock) (*Agent, error) {
	return a.publishedBefore(install, install)
}

// publishedBefore returns the base of a merge from old, which may be nil, to next. It lacks any
// file of the user's own at a path that next brings, so that both sides are seen to add it.
func (a *Agent) publishedBefore(old, next *ability.Lock) (base *Agent, err error) {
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
		if base, err = a.replace(old, old, published); err != nil {
			return nil, err
		}
		if err := base.dropRemarks(edits, old); err != nil {
			return nil, err
		}
	}
	return base.edit(edits)
}

// dropRemarks adds to edits the removal of what people wrote into an ability's entries and rules, so that a merge sees it as theirs.
func (a *Agent) dropRemarks(edits git.Edits, install *ability.Lock) error {
	if tools := install.Tools(); len(tools) > 0 {
		index, err := a.Index()
		if err == nil {
			err = a.rewrite(edits, agent.IndexFile, func([]byte) ([]byte, error) { return index.WithoutRemarks(tools) })
		}
		if err != nil {
			return err
		}
	}
	if len(install.Rules) == 0 {
		return nil
	}
	rules, err := a.Rules()
	var remarked []string
	isPublished := publishedRules(install)
	for _, rule := range rules.Rules {
		if rule.Remarks != "" && isPublished(rule.Name) {
			remarked = append(remarked, rule.Name)
		}
	}
	if err != nil || len(remarked) == 0 {
		return err
	}
	return a.rewrite(edits, agent.RulesFile, func(data []byte) ([]byte, error) { return actauth.WithoutRemarks(data, remarked) })
}

// replace returns the agent with one version of an ability in place of another, by force and
// fully wired. Either version may be nil. A nil entry leaves a remaining ability's record as it is.
func (a *Agent) replace(from, to *ability.Lock, entry *record.Entry) (*Agent, error) {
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
		edits[a.Path(ability.LockPath(to.Name))] = git.Entry{Mode: git.ModeFile, ID: a.repo.PutBlob(to.Bytes())}
	}
	if from == to {
		clear(edits) // the trailer file stays byte for byte
	}
	for _, file := range after.Files {
		edits[a.Path(file.Installed)] = FileEntry(file)
	}

	rewrites := []struct {
		file    string
		rewrite func([]byte) ([]byte, error)
	}{
		{agent.IndexFile, func(index []byte) ([]byte, error) { return a.rewire(index, before.Tools(), after.Tools()) }},
		{agent.RulesFile, func(rules []byte) ([]byte, error) {
			return actauth.Replace(rules, before.InstalledRules(), after.InstalledRules())
		}},
		{agent.RecordFile, func(record []byte) ([]byte, error) { return rerecord(record, from, to, entry) }},
	}
	for _, shared := range rewrites {
		if err := a.rewrite(edits, shared.file, shared.rewrite); err != nil {
			return nil, err
		}
	}
	return a.edit(edits)
}

func (a *Agent) edit(edits git.Edits) (*Agent, error) {
	root, err := a.Root.Edit(edits)
	if err != nil {
		return nil, err
	}
	return a.At(root), nil
}

// rewrite adds to edits what change makes of one of the agent's files. Nil stands for no file.
func (a *Agent) rewrite(edits git.Edits, file string, change func([]byte) ([]byte, error)) error {
	old, err := a.Content(file)
	if err != nil {
		return err
	}
	changed, err := change(old)
	if err != nil || bytes.Equal(old, changed) {
		return a.placed(file, err)
	}
	entry, err := a.Root.Entry(a.Path(file))
	edits[a.Path(file)] = a.fileWith(entry, changed)
	return err
}

// fileWith returns an entry of like's mode that holds content.
func (a *Agent) fileWith(like git.Entry, content []byte) git.Entry {
	if content == nil {
		return git.Entry{}
	}
	return git.Entry{Mode: git.FileMode(like.Mode == git.ModeExecutable), ID: a.repo.PutBlob(content)}
}

func (a *Agent) rewire(index []byte, before, after []toolindex.Tool) ([]byte, error) {
	if index == nil && len(after) > 0 {
		if js, err := a.Root.Entry(a.Path(agent.IndexFileJS)); err != nil || js.Exists() {
			return nil, fmt.Errorf("%s lists the agent's tools, and a new index.ts would hide it\nrun `git mv %[1]s %s`, commit, and run this again",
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

func rerecord(data []byte, from, to *ability.Lock, entry *record.Entry) ([]byte, error) {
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

// Specialists returns the agent's specialists, domains, servers and grants, less those that do not parse.
func (a *Agent) Specialists() (*specialist.Set, error) {
	folder, err := a.Folder()
	set, _ := specialist.Load(folder)
	return set, err
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(item string) bool { return slices.Contains(some, item) })
}
